//! The providers, operations and models that are no longer served, from `data/ended.toml`.

use std::sync::LazyLock;

use serde::Deserialize;
use wildmatch::WildMatch;

use super::Operation;

static ENDED: LazyLock<Vec<Ended>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Table {
        ended: Vec<Ended>,
    }
    toml::from_str::<Table>(include_str!("../data/ended.toml"))
        .expect("the table of what has ended is valid")
        .ended
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct Ended {
    provider: String,
    operation: Option<Operation>,
    #[serde(default)]
    models: Vec<String>,
    why: String,
}

/// Why a whole provider is gone, if it is.
pub fn provider(id: &str) -> Option<&'static str> {
    why(id, |it| it.operation.is_none() && it.models.is_empty())
}

pub fn operation(provider: &str, operation: Operation) -> Option<&'static str> {
    why(provider, |it| it.operation == Some(operation))
}

pub fn model(provider: &str, model: &str) -> Option<&'static str> {
    why(provider, |it| {
        it.models
            .iter()
            .any(|pattern| WildMatch::new(pattern).matches(model))
    })
}

fn why(provider: &str, fits: impl Fn(&Ended) -> bool) -> Option<&'static str> {
    let found = ENDED
        .iter()
        .find(|it| it.provider == provider && fits(it))?;
    Some(&found.why)
}
