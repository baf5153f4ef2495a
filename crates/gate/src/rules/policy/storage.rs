//! The `policies` table. Each change is audited, and admins are told of one that loosens a rule.

use assent_base::{
    error::{Error, Result},
    language::Localized,
};
use assent_core::{
    audit::{self, Actor},
    delivery::Outbox,
    say,
    tenancy::{Org, OrgId, members, orgs, rooms},
};
use assent_store::{Json, Query, Reader, Record, Row, Tx};
use serde_json::json;

use super::{Amendment, Policy, Rule, Who};

impl Record for Policy {
    fn read(row: &Row) -> Result<Self> {
        let Json(rule) = row.get::<Json<Rule>>("rule")?;
        Ok(Self {
            pattern: row.get("pattern")?,
            condition: row.get("condition")?,
            rule,
        })
    }
}

/// The org's policies, by pattern and then by condition.
pub async fn list(db: &mut impl Reader, org: OrgId) -> Result<Vec<Policy>> {
    select(db, org).all().await
}

/// The statement of [`list`].
pub(crate) fn select(db: &mut impl Reader, org: OrgId) -> Query<'_> {
    let sql = "SELECT pattern, condition, rule FROM policies WHERE org_id = $1 \
               ORDER BY pattern, condition";
    db.sql(sql).bind(org)
}

/// The rule that is stored for the same pattern and condition.
pub async fn stored(db: &mut impl Reader, org: OrgId, policy: &Policy) -> Result<Option<Rule>> {
    let is_same =
        |other: &Policy| other.pattern == policy.pattern && other.condition == policy.condition;
    let found = list(db, org).await?.into_iter().find(is_same);
    Ok(found.map(|policy| policy.rule))
}

/// Returns `policy` with its stored rule, or else the default one, as amended. It takes the org's
/// lock, and stores nothing.
pub async fn amended(
    tx: &mut Tx,
    org: &Org,
    policy: Policy,
    amendment: Amendment,
) -> Result<Policy> {
    orgs::lock(tx, org.id).await?;
    let mut rule = stored(tx, org.id, &policy).await?.unwrap_or_default();
    rule.approvals = amendment.approvals.unwrap_or(rule.approvals);
    rule.wait = amendment.wait.unwrap_or(rule.wait);
    if let Some(typed) = amendment.seconders {
        rule.seconders = Who::parse(tx, org, &typed).await?;
    }
    if let Some(typed) = amendment.callers {
        rule.callers = Who::parse(tx, org, &typed).await?;
    }
    match amendment.rooms {
        Some(Some(typed)) => rule.rooms = Some(super::rooms::parse(tx, org.id, &typed).await?),
        Some(None) => rule.rooms = None,
        None => {}
    }
    match amendment.ask_in {
        Some(Some(typed)) => rule.ask_in = Some(rooms::named(tx, org.id, &typed).await?.id),
        Some(None) => rule.ask_in = None,
        None => {}
    }
    rule.standing = amendment.standing.unwrap_or(rule.standing);
    Ok(Policy { rule, ..policy })
}

/// Stores a policy, in place of any with the same pattern and condition.
pub async fn set(
    tx: &mut Tx,
    outbox: &Outbox,
    org: OrgId,
    by: Actor<'_>,
    policy: &Policy,
) -> Result<()> {
    policy.rule.validate()?;
    audit::record(tx, org, by, "policy.set", json!(policy)).await?;
    let old = stored(tx, org, policy).await?;
    let sql = "INSERT INTO policies (org_id, pattern, condition, rule) VALUES ($1, $2, $3, $4) \
               ON CONFLICT (org_id, pattern, condition) DO UPDATE SET rule = $4";
    tx.sql(sql)
        .bind(org)
        .bind(&policy.pattern)
        .bind(&policy.condition)
        .bind(Json(&policy.rule))
        .run()
        .await?;
    announce(tx, outbox, org, policy, &old.unwrap_or_default()).await
}

/// Removes the policy with the same pattern and condition, and fails if there is none.
pub async fn remove(
    tx: &mut Tx,
    outbox: &Outbox,
    org: OrgId,
    by: Actor<'_>,
    policy: &Policy,
) -> Result<()> {
    let detail = json!({ "pattern": policy.pattern, "condition": policy.condition });
    audit::record(tx, org, by, "policy.removed", detail).await?;
    let delete = tx.sql(
        "DELETE FROM policies WHERE org_id = $1 AND pattern = $2 AND condition = $3 \
         RETURNING rule",
    );
    let delete = delete
        .bind(org)
        .bind(&policy.pattern)
        .bind(&policy.condition);
    let Some(Json(old)) = delete.optional().await? else {
        let title = policy.title();
        return Err(Error::not_found(format!("there is no policy for {title}")));
    };
    let now = Policy {
        rule: Rule::default(),
        ..policy.clone()
    };
    announce(tx, outbox, org, &now, &old).await
}

/// Tells every node that settings changed, and the admins if the rule is now looser.
async fn announce(
    tx: &mut Tx,
    outbox: &Outbox,
    org: OrgId,
    now: &Policy,
    old: &Rule,
) -> Result<()> {
    if now.loosens(old, &list(tx, org).await?) {
        let members = members::all(tx, org).await?;
        let rooms = rooms::all(tx, org).await?;
        let news = Localized::from_fn(|| {
            let before = old.describe(&members, &rooms);
            let after = now.rule.describe(&members, &rooms);
            say::gate_rules::policy_loosened(&now.title(), &before, &after)
        });
        outbox.tell_admins(tx, org, &news).await?;
    }
    tx.signal_settings_of(org).await
}
