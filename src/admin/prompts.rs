//! An org's saved prompts, and its own versions of the templates that brief the agent.

use assent_agent::templates;
use assent_ai::{prompts, prompts::PromptKind};
use assent_gate::pack::Inventory;
use assent_store::Tx;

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

pub async fn save_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    inventory: &Inventory,
    kind: PromptKind,
    name: &str,
    text: &str,
) -> AdminResult<()> {
    let by = admin.authorize()?;
    templates::check_name(inventory, kind, name)?;
    Ok(prompts::save_in(tx, Some(admin.org.id), by, kind, name, text).await?)
}

pub async fn remove_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    kind: PromptKind,
    name: &str,
) -> AdminResult<()> {
    let by = admin.authorize()?;
    Ok(prompts::remove_in(tx, Some(admin.org.id), by, kind, name).await?)
}

/// Removes the org's own text, so that the default applies again if there is one.
pub async fn remove(admin: &Admin<'_>, kind: PromptKind, name: &str) -> AdminResult<()> {
    let by = admin.authorize()?;
    Ok(prompts::remove(admin.store, Some(admin.org.id), by, kind, name).await?)
}
