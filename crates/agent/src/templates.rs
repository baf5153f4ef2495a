//! Saved prompts and templates as they take effect: an org's own, then the operator's defaults,
//! then those that are built in. A template replaces the instructions of one of the agent's roles.

use assent_ai::{prompts, prompts::PromptKind};
use assent_base::error::{Error, Result};
use assent_core::{audit::Actor, tenancy::OrgId};
use assent_gate::pack::Inventory;
use assent_store::Store;

use crate::roles::AgentRoles;

/// The text that is in effect under a name.
pub struct EffectivePrompt {
    pub name: String,
    pub from: PromptSource,
    pub text: String,
}

/// Who set a prompt.
#[derive(Clone, Copy, PartialEq, strum::Display)]
#[strum(serialize_all = "lowercase")]
pub enum PromptSource {
    Org,
    Global,
    #[strum(to_string = "built in")]
    BuiltIn,
}

/// With no `org`, this gives what is in effect for an org that has none of its own.
pub async fn in_effect(
    store: &Store,
    inventory: &Inventory,
    org: Option<OrgId>,
    kind: PromptKind,
) -> Result<Vec<EffectivePrompt>> {
    let mut all = Vec::new();
    for stored in prompts::list(store, org, kind).await? {
        all.push(EffectivePrompt {
            name: stored.name,
            from: match stored.org_id {
                Some(_) => PromptSource::Org,
                None => PromptSource::Global,
            },
            text: stored.text,
        });
    }
    if kind != PromptKind::Template {
        return Ok(all);
    }
    for role in AgentRoles::of(inventory).all() {
        if !all.iter().any(|stored| stored.name == role.name()) {
            all.push(EffectivePrompt {
                name: role.name().to_owned(),
                from: PromptSource::BuiltIn,
                text: role.instructions.clone(),
            });
        }
    }
    Ok(all)
}

/// Saves a prompt or a template. A template must be named after a role, or nothing would read it.
pub async fn save(
    store: &Store,
    inventory: &Inventory,
    org: Option<OrgId>,
    by: Actor<'_>,
    kind: PromptKind,
    name: &str,
    text: &str,
) -> Result<()> {
    check_name(inventory, kind, name)?;
    prompts::save(store, org, by, kind, name, text).await
}

/// Refuses a template that is named after no role.
pub fn check_name(inventory: &Inventory, kind: PromptKind, name: &str) -> Result<()> {
    let roles: Vec<_> = AgentRoles::of(inventory)
        .all()
        .map(|role| role.name())
        .collect();
    if kind == PromptKind::Template && !roles.contains(&name.trim().to_lowercase().as_str()) {
        let known = roles.join(", ");
        return Err(Error::invalid(format!(
            "there is no template named {name}; the templates are: {known}"
        )));
    }
    Ok(())
}
