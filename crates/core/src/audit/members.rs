//! Changes to an org's members, each together with its audit entry. They are here because `tenancy`
//! lies below the log, and cannot write to it.

use assent_adapter::AccountId;
use assent_base::error::{Error, Result};
use assent_store::{Reader, Store, Tx};
use jiff::Timestamp;
use serde_json::json;

use super::{Actor, Stored, record};
use crate::{
    say,
    tenancy::{Member, Org, OrgId, Role, codes, codes::Code, links, members, orgs, tokens},
};

/// Adds a member, in a transaction of its own.
pub async fn add(
    store: &Store,
    org: &Org,
    by: Actor<'_>,
    name: &str,
    role: Role,
) -> Result<Member> {
    let mut tx = store.begin().await?;
    let member = add_in(&mut tx, org, by, name, role).await?;
    tx.commit().await?;
    Ok(member)
}

/// Adds a member, in the caller's transaction.
pub async fn add_in(
    tx: &mut Tx,
    org: &Org,
    by: Actor<'_>,
    name: &str,
    role: Role,
) -> Result<Member> {
    let member = members::add(tx, org, name, role).await?;
    record_member(tx, by, "member.added", &member).await?;
    Ok(member)
}

/// Changes a member's role, in a transaction of its own.
pub async fn set_role(store: &Store, member: &Member, by: Actor<'_>, role: Role) -> Result<Member> {
    let mut tx = store.begin().await?;
    let changed = set_role_in(&mut tx, member, by, role).await?;
    tx.commit().await?;
    Ok(changed)
}

/// Changes a member's role. Only the operator may demote an org's last admin.
pub async fn set_role_in(
    tx: &mut Tx,
    member: &Member,
    by: Actor<'_>,
    role: Role,
) -> Result<Member> {
    if role < Role::Admin {
        keep_an_admin(tx, member, by).await?;
    }
    members::set_role(tx, member, role).await?;
    let changed = Member {
        role,
        is_confirmed: true,
        ..member.clone()
    };
    record_member(tx, by, "member.changed", &changed).await?;
    Ok(changed)
}

/// Removes a member. Only the operator may remove an org's last admin.
pub async fn remove(tx: &mut Tx, member: &Member, by: Actor<'_>) -> Result<()> {
    keep_an_admin(tx, member, by).await?;
    members::remove(tx, member).await?;
    record_member(tx, by, "member.removed", member).await
}

/// Makes a connect code.
pub async fn invite(
    tx: &mut Tx,
    member: &Member,
    by: Actor<'_>,
    kind: codes::CodeKind,
) -> Result<(Code, Timestamp)> {
    let detail = json!({ "member": member.name, "role": member.role });
    record(tx, member.org.id, by, "member.invited", detail).await?;
    codes::issue(tx, member, kind).await
}

/// Revokes a member's accounts, sessions and tokens. Returns how many accounts they had. An org's
/// last admin cannot do that to themselves, since nobody there could let them in again.
pub async fn unlink(tx: &mut Tx, member: &Member, by: Actor<'_>) -> Result<u64> {
    if matches!(by, Actor::Member(_)) {
        keep_an_admin(tx, member, by).await?;
    }
    let revoked = tokens::list(tx, member.org.id, Some(member.id)).await?;
    let detail = json!({ "member": member.name, "tokens": revoked });
    record(tx, member.org.id, by, "link.removed", detail).await?;
    links::unlink_member(tx, member).await
}

/// Every account that the org's log says was linked, whether or not it still is.
pub async fn accounts_ever_linked(db: &mut impl Reader, org: OrgId) -> Result<Vec<AccountId>> {
    let select = db.sql("SELECT * FROM audit_log WHERE org_id = $1 AND event = 'link.added'");
    let entries: Vec<Stored> = select.bind(org).all().await?;
    let mut accounts = Vec::new();
    for stored in entries {
        let entry = stored.open(db.store().vault(), org)?;
        accounts.extend(entry.detail["account"].as_str().map(AccountId::new));
    }
    Ok(accounts)
}

/// An org without an admin could only be mended by the operator, so only the operator may leave it
/// so.
async fn keep_an_admin(tx: &mut Tx, leaving: &Member, by: Actor<'_>) -> Result<()> {
    orgs::lock(tx, leaving.org.id).await?;
    if matches!(by, Actor::Operator) {
        return Ok(());
    }
    let mut admins = members::all(tx, leaving.org.id).await?;
    admins.retain(|member| member.role == Role::Admin);
    match admins.as_slice() {
        [only] if only.id == leaving.id => Err(Error::invalid(say::tenancy::only_admin(
            &only.name,
            &only.org.name,
        ))),
        _ => Ok(()),
    }
}

async fn record_member(tx: &mut Tx, by: Actor<'_>, event: &str, member: &Member) -> Result<()> {
    let detail = json!({ "id": member.id, "name": member.name, "role": member.role });
    record(tx, member.org.id, by, event, detail).await
}
