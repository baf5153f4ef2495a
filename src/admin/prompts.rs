//! An org's saved prompts, and its own versions of the templates that brief the agent.

use assent_agent::briefs;
use assent_ai::{prompts, prompts::PromptKind};

use super::{context::Admin, error::AdminResult};

pub async fn save(admin: &Admin<'_>, kind: PromptKind, name: &str, text: &str) -> AdminResult<()> {
    let by = admin.authorize()?;
    Ok(briefs::save(admin.store, Some(admin.org.id), by, kind, name, text).await?)
}

/// Removes the org's own text, so that the default applies again if there is one.
pub async fn remove(admin: &Admin<'_>, kind: PromptKind, name: &str) -> AdminResult<()> {
    let by = admin.authorize()?;
    Ok(prompts::remove(admin.store, Some(admin.org.id), by, kind, name).await?)
}
