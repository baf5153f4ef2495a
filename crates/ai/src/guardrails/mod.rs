//! Guardrails: patterns that an org searches for in what goes to a model and in what comes back.
//!
//! - A match blocks the text, is redacted from it, or adds a warning, as the stage's rule says.
//! - Text that a rule may block or redact is never streamed.
//! - An org's own patterns are never written to the audit log.
//! - Patterns miss what is worded in a new way. They are a filter, and approval by a person is what
//!   keeps a model from acting.

mod matcher;
mod patterns;
mod stages;
#[cfg(test)]
mod tests;

use assent_base::error::{Error, Result};
use assent_core::{audit::Actor, tenancy::OrgId};
use assent_store::{Store, Tx};
use matcher::Matcher;
use serde_json::json;
pub(crate) use stages::{Guardrails, Output};

pub use crate::settings::{Concern, GuardrailAction, GuardrailRule, GuardrailStage, Sensitivity};
use crate::settings::{change, change_in};

/// Sets a stage's rule, or with `None` removes it. A rule with an unusable pattern is refused.
pub async fn set(
    store: &Store,
    org: OrgId,
    actor: Actor<'_>,
    stage: GuardrailStage,
    rule: Option<GuardrailRule>,
) -> Result<()> {
    let mut tx = store.begin().await?;
    set_in(&mut tx, org, actor, stage, rule).await?;
    tx.commit().await
}

/// Like [`set`], in the caller's transaction.
pub async fn set_in(
    tx: &mut Tx,
    org: OrgId,
    actor: Actor<'_>,
    stage: GuardrailStage,
    rule: Option<GuardrailRule>,
) -> Result<()> {
    if let Some(rule) = &rule {
        Matcher::new(rule)?;
    }
    change_in(tx, org, actor, "guardrail.changed", |settings| {
        let was_off = settings.guardrails_off.remove(&stage).is_some();
        let Some(rule) = rule else {
            if settings.guardrails.remove(&stage).is_none() && !was_off {
                return Err(Error::not_found(format!(
                    "there is no guardrail on {stage}"
                )));
            }
            return Ok(json!({"stage": stage, "action": null}));
        };
        let detail = json!({
            "stage": stage,
            "action": rule.action,
            "sensitivity": rule.sensitivity,
            "categories": rule.categories,
            // Only their number, since a pattern may spell out the secret that it looks for.
            "patterns": rule.patterns.len(),
        });
        settings.guardrails.insert(stage, rule);
        Ok(detail)
    })
    .await?;
    Ok(())
}

/// Stops applying a stage's rule, and keeps `rule` until the stage is [`set`] again.
pub async fn switch_off(
    store: &Store,
    org: OrgId,
    actor: Actor<'_>,
    stage: GuardrailStage,
    rule: GuardrailRule,
) -> Result<()> {
    Matcher::new(&rule)?;
    change(store, org, actor, "guardrail.changed", |settings| {
        let detail = json!({"stage": stage, "action": null, "patterns": rule.patterns.len()});
        settings.guardrails.remove(&stage);
        settings.guardrails_off.insert(stage, rule);
        Ok(detail)
    })
    .await?;
    Ok(())
}
