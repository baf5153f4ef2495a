//! An org as a whole: its creation, its time zone and language, freezing it, and its removal.

use assent_ai::budget::InstanceCap;
use assent_base::{error::Error, language::Language};
use assent_core::{
    audit,
    audit::Actor,
    catalogue::{Argument, Phrase},
    tenancy::{Org, OrgId, orgs},
};
use assent_gate::{ToolError, freeze};
use assent_store::Tx;
use jiff::tz::TimeZone;
use serde::Serialize;
use serde_json::json;

use super::{context::Admin, error::AdminResult};
use crate::removal::Removals;

/// An org as the audit log and the command line describe it.
#[derive(Serialize)]
pub struct OrgSummary<'a> {
    id: OrgId,
    name: &'a str,
    timezone: Option<&'a str>,
    language: Language,
    frozen: bool,
}

impl<'a> From<&'a Org> for OrgSummary<'a> {
    fn from(org: &'a Org) -> Self {
        Self {
            id: org.id,
            name: &org.name,
            timezone: org.timezone.iana_name(),
            language: org.language,
            frozen: org.frozen,
        }
    }
}

/// Creates an org with no members. The caller must know that it is the operator who asks.
pub async fn create_in(tx: &mut Tx, name: &str, timezone: TimeZone) -> AdminResult<Org> {
    let org = orgs::create(tx, name, timezone).await?;
    let detail = json!(OrgSummary::from(&org));
    audit::record(tx, org.id, Actor::Operator, "org.created", detail).await?;
    Ok(org)
}

pub async fn set_timezone(admin: &Admin<'_>, timezone: TimeZone) -> AdminResult<Org> {
    let mut tx = admin.store.begin().await?;
    let org = set_timezone_in(admin, &mut tx, timezone).await?;
    tx.commit().await?;
    Ok(org)
}

pub async fn set_timezone_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    timezone: TimeZone,
) -> AdminResult<Org> {
    let by = admin.authorize()?;
    let org = Org {
        timezone,
        ..admin.org.clone()
    };
    orgs::set_timezone(tx, org.id, &org.timezone).await?;
    let detail = json!(OrgSummary::from(&org));
    audit::record(tx, org.id, by, "org.changed", detail).await?;
    Ok(org)
}

/// Sets the language of the org's cards, and of each member who has chosen none.
pub async fn set_language(admin: &Admin<'_>, language: Language) -> AdminResult<Org> {
    let mut tx = admin.store.begin().await?;
    let org = set_language_in(admin, &mut tx, language).await?;
    tx.commit().await?;
    Ok(org)
}

pub async fn set_language_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    language: Language,
) -> AdminResult<Org> {
    let by = admin.authorize()?;
    orgs::lock(tx, admin.org.id).await?;
    orgs::set_language(tx, admin.org.id, language).await?;
    let org = orgs::get(tx, admin.org.id).await?;
    let detail = json!(OrgSummary::from(&org));
    audit::record(tx, org.id, by, "org.changed", detail).await?;
    Ok(org)
}

/// Freezes or unfreezes the org, and tells its other admins. Returns what they were told, which
/// ends in `meaning`.
pub async fn set_frozen(admin: &Admin<'_>, frozen: bool, meaning: &str) -> AdminResult<String> {
    let mut tx = admin.store.begin().await?;
    let news = set_frozen_in(admin, &mut tx, frozen, meaning.into()).await?;
    tx.commit().await?;
    Ok(news.to_string())
}

pub async fn set_frozen_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    frozen: bool,
    meaning: Argument,
) -> AdminResult<Phrase> {
    admin.authorize()?;
    let Some(member) = admin.acting_member() else {
        return Err(ToolError::forbidden("an org is frozen and unfrozen by its admins").into());
    };
    Ok(freeze::set(tx, &admin.outbox, member, frozen, meaning).await?)
}

/// Deletes the org with all that is its own, which only the operator may do. Returns a line for
/// each piece of work that this ended.
pub async fn remove(admin: &Admin<'_>, removals: &Removals) -> AdminResult<Vec<String>> {
    admin.authorize_operator()?;
    let org = &admin.org;
    let instance_cap = InstanceCap::load(admin.store).await?;
    if instance_cap.is_some_and(|cap| cap.org_id == org.id) {
        let refusal = format!(
            "the instance's budget alerts {}'s admins, and would go with them; \
             set it for another org, or remove it, first",
            org.name
        );
        return Err(Error::invalid(refusal).into());
    }
    Ok(removals.org(org.id, json!(OrgSummary::from(org))).await?)
}
