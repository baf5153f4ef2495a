//! What one result costs: by the org's own price, or its model's in `data/prices.toml`, or its
//! operation's usual one.

use std::sync::LazyLock;

use assent_ai::Usd;
use assent_core::files::FileKind;
use serde::Deserialize;
use wildmatch::WildMatch;

use super::{
    Operation,
    parameters::plain_name,
    template::{self, Values},
};

static PRICES: LazyLock<Vec<ModelPrice>> = LazyLock::new(|| {
    #[derive(Deserialize)]
    struct Table {
        prices: Vec<ModelPrice>,
    }
    toml::from_str::<Table>(include_str!("../data/prices.toml"))
        .expect("the table of media prices is valid")
        .prices
});

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct ModelPrice {
    provider: String,
    models: Vec<String>,
    per_second: Option<Usd>,
    per_second_above_720p: Option<Usd>,
    least_seconds: Option<u32>,
    per_million_characters: Option<Usd>,
}

/// A price, and how it grows with a result's length.
pub struct Rate {
    /// For a result of the [priced length](Operation::priced_length).
    pub price: Usd,
    /// 0 for an operation whose results have no length.
    priced_length: u32,
    /// A shorter result costs as much as one of this length.
    least_length: u32,
}

impl Rate {
    /// With no model's own terms known, a short clip is taken to cost a whole price.
    pub fn flat(operation: Operation, price: Usd) -> Self {
        let priced_length = operation.priced_length().map_or(0, |(length, _)| length);
        Self {
            price,
            priced_length,
            least_length: if operation == Operation::Tts {
                1
            } else {
                priced_length
            },
        }
    }

    /// The model's rate for a call with these inputs, if it is listed.
    pub fn listed(
        provider: &str,
        operation: Operation,
        model: &str,
        input: &Values,
    ) -> Option<Self> {
        let fits = |pattern: &String| WildMatch::new(pattern).matches(model);
        let listed = PRICES
            .iter()
            .find(|it| it.provider == provider && it.models.iter().any(fits))?;
        let (priced_length, _) = operation.priced_length()?;
        if operation == Operation::Tts {
            let share = f64::from(priced_length) / 1e6;
            return Some(Self::flat(
                operation,
                listed.per_million_characters?.scaled(share),
            ));
        }
        if operation.makes() != FileKind::Video {
            return None;
        }
        let higher = listed
            .per_second_above_720p
            .filter(|_| is_above_720p(input));
        Some(Self {
            price: higher.or(listed.per_second)?.times(priced_length),
            priced_length,
            least_length: listed.least_seconds.unwrap_or(priced_length),
        })
    }

    /// The cost of one result. A `length` of 0 is one that the request does not name.
    pub fn cost_of(&self, length: f64) -> Usd {
        if self.priced_length == 0 {
            return self.price;
        }
        let priced_length = f64::from(self.priced_length);
        let length = if length > 0.0 {
            length.ceil()
        } else {
            priced_length
        };
        self.price
            .scaled(length.max(self.least_length.into()) / priced_length)
    }
}

/// A resolution that cannot be read, such as `4k`, counts as higher. MiniMax's 768p is priced as
/// others' 720p is.
fn is_above_720p(input: &Values) -> bool {
    let mut resolutions = input
        .iter()
        .filter(|(name, _)| plain_name(name) == "resolution");
    resolutions.any(|(_, value)| {
        let text = template::text(value).unwrap_or_default();
        let lines = text.trim_end_matches(['p', 'P']).parse::<u32>();
        !lines.is_ok_and(|lines| lines <= 768)
    })
}
