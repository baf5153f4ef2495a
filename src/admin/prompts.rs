//! An org's saved prompts, and its own versions of the templates that brief the agent.

use assent_agent::templates;
use assent_ai::{prompts, prompts::PromptKind};
use assent_gate::pack::Inventory;

use super::{context::Admin, error::AdminResult};

pub async fn save(
    admin: &Admin<'_>,
    inventory: &Inventory,
    kind: PromptKind,
    name: &str,
    text: &str,
) -> AdminResult<()> {
    let by = admin.authorize()?;
    Ok(templates::save(
        admin.store,
        inventory,
        Some(admin.org.id),
        by,
        kind,
        name,
        text,
    )
    .await?)
}

/// Removes the org's own text, so that the default applies again if there is one.
pub async fn remove(admin: &Admin<'_>, kind: PromptKind, name: &str) -> AdminResult<()> {
    let by = admin.authorize()?;
    Ok(prompts::remove(admin.store, Some(admin.org.id), by, kind, name).await?)
}
