//! The brake: while an org is frozen, no write runs and no post goes out.

use assent_base::error::{Error, Result};
use assent_core::{
    audit,
    delivery::Outbox,
    tenancy::{Member, Role, members, orgs},
};
use assent_store::Tx;
use serde_json::json;

/// Tells the other admins, and returns what they were told, which ends in `meaning`.
pub async fn set(
    tx: &mut Tx,
    outbox: &Outbox,
    admin: &Member,
    frozen: bool,
    meaning: &str,
) -> Result<String> {
    let org = &admin.org;
    let state = if frozen { "frozen" } else { "unfrozen" };
    audit::record(tx, org.id, admin.into(), &format!("org.{state}"), json!({})).await?;
    if !orgs::set_frozen(tx, org.id, frozen).await? {
        return Err(Error::invalid(format!("{} is already {state}", org.name)));
    }
    let news = format!("{} is {state}, by {}. {meaning}", org.name, admin.name);
    for other in members::all(tx, org.id)
        .await?
        .iter()
        .filter(|it| it.role == Role::Admin && it.id != admin.id)
    {
        outbox.tell_member(tx, org.id, other.id, &news).await?;
    }
    Ok(news)
}
