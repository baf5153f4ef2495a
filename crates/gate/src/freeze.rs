//! The freeze: while an org is frozen, no write runs.

use assent_base::error::{Error, Result};
use assent_core::{
    audit,
    catalogue::{Argument, Phrase},
    delivery::Outbox,
    say,
    tenancy::{Member, Role, members, orgs},
};
use assent_store::Tx;
use serde_json::json;

use crate::ledger::standing;

/// Freezes or unfreezes the admin's org, and fails if it is so already. Tells the other admins, and
/// returns what they were told, which ends with the sentence `meaning`.
pub async fn set(
    tx: &mut Tx,
    outbox: &Outbox,
    admin: &Member,
    frozen: bool,
    meaning: Argument,
) -> Result<Phrase> {
    let org = &admin.org;
    let event = if frozen { "org.frozen" } else { "org.unfrozen" };
    audit::record(tx, org.id, admin.into(), event, json!({})).await?;
    if !orgs::set_frozen(tx, org.id, frozen).await? {
        let why = if frozen {
            say::gate_rules::already_frozen(&org.name)
        } else {
            say::gate_rules::already_unfrozen(&org.name)
        };
        return Err(Error::invalid(why));
    }
    standing::end_in_org(tx, org.id).await?;
    let news = if frozen {
        say::gate_rules::frozen_by(&org.name, &admin.name, meaning)
    } else {
        say::gate_rules::unfrozen_by(&org.name, &admin.name, meaning)
    };
    for other in members::all(tx, org.id).await? {
        if other.role == Role::Admin && other.id != admin.id {
            outbox.tell_member(tx, org.id, other.id, &news).await?;
        }
    }
    Ok(news)
}
