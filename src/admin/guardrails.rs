//! The patterns that an org looks for in what goes to a model, and in what comes back.

use assent_ai::{
    guardrails,
    guardrails::{GuardrailRule, GuardrailStage},
};
use assent_store::Tx;

use super::{context::Admin, error::AdminResult};

/// Replaces the rule on one stage, or removes it if `rule` is `None`.
pub async fn set(
    admin: &Admin<'_>,
    stage: GuardrailStage,
    rule: Option<GuardrailRule>,
) -> AdminResult<()> {
    let by = admin.authorize()?;
    Ok(guardrails::set(admin.store, admin.org.id, by, stage, rule).await?)
}

pub async fn set_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    stage: GuardrailStage,
    rule: Option<GuardrailRule>,
) -> AdminResult<()> {
    let by = admin.authorize()?;
    Ok(guardrails::set_in(tx, admin.org.id, by, stage, rule).await?)
}

/// Stops applying a stage's rule. `rule` is kept, so that its patterns are there when it is set
/// again.
pub async fn switch_off(
    admin: &Admin<'_>,
    stage: GuardrailStage,
    rule: GuardrailRule,
) -> AdminResult<()> {
    let by = admin.authorize()?;
    Ok(guardrails::switch_off(admin.store, admin.org.id, by, stage, rule).await?)
}
