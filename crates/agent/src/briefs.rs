//! Saved prompts and templates as they apply: an org's own, the operator's defaults, and those
//! built in.

use assent_ai::{prompts, prompts::PromptKind};
use assent_base::error::{Error, Result};
use assent_core::{audit::Actor, tenancy::OrgId};
use assent_store::Store;

use super::templates;

pub struct Applying {
    pub name: String,
    pub from: Source,
    pub text: String,
}

#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum Source {
    Org,
    Global,
    #[strum(to_string = "built in")]
    BuiltIn,
}

/// With no `org`, what applies to an org that has none of its own.
pub async fn applying(
    store: &Store,
    org: Option<OrgId>,
    kind: PromptKind,
) -> Result<Vec<Applying>> {
    let stored = prompts::list(store, org, kind)
        .await?
        .into_iter()
        .map(|prompt| Applying {
            name: prompt.name,
            from: if prompt.org_id.is_some() {
                Source::Org
            } else {
                Source::Global
            },
            text: prompt.text,
        });
    let mut applying = Vec::from_iter(stored);
    for (name, text) in templates().filter(|_| kind == PromptKind::Template) {
        if !applying.iter().any(|stored| stored.name == name) {
            applying.push(Applying {
                name,
                from: Source::BuiltIn,
                text,
            });
        }
    }
    Ok(applying)
}

/// A template must replace one that is built in, or nothing would read it.
pub async fn save(
    store: &Store,
    org: Option<OrgId>,
    by: Actor<'_>,
    kind: PromptKind,
    name: &str,
    text: &str,
) -> Result<()> {
    let roles = Vec::from_iter(templates().map(|(role, _)| role));
    if kind == PromptKind::Template && !roles.contains(&name.trim().to_lowercase()) {
        let known = roles.join(", ");
        return Err(Error::invalid(format!(
            "there is no template named {name}; the templates are: {known}"
        )));
    }
    prompts::save(store, org, by, kind, name, text)
        .await
        .map(drop)
}
