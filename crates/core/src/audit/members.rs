//! Changes to an org's members, each with its entry in the log. `tenancy` lies below the log, and
//! cannot write one.

use assent_base::error::{Error, Result};
use assent_store::{Store, Tx};
use jiff::Timestamp;
use serde_json::json;

use super::{Actor, record};
use crate::tenancy::{Member, Org, Role, codes, codes::Code, links, members, orgs, tokens};

pub async fn add(
    store: &Store,
    org: &Org,
    by: Actor<'_>,
    name: &str,
    role: Role,
) -> Result<Member> {
    let mut tx = store.begin().await?;
    let member = add_in(&mut tx, org, by, name, role).await?;
    tx.commit().await.map(|()| member)
}

pub async fn add_in(
    tx: &mut Tx,
    org: &Org,
    by: Actor<'_>,
    name: &str,
    role: Role,
) -> Result<Member> {
    let member = members::add(tx, org, name, role).await?;
    note(tx, by, "member.added", &member).await.map(|()| member)
}

pub async fn set_role(store: &Store, member: &Member, by: Actor<'_>, role: Role) -> Result<Member> {
    let mut tx = store.begin().await?;
    let changed = set_role_in(&mut tx, member, by, role).await?;
    tx.commit().await.map(|()| changed)
}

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
        ..member.clone()
    };
    note(tx, by, "member.changed", &changed)
        .await
        .map(|()| changed)
}

pub async fn remove(tx: &mut Tx, member: &Member, by: Actor<'_>) -> Result<()> {
    keep_an_admin(tx, member, by).await?;
    members::remove(tx, member).await?;
    note(tx, by, "member.removed", member).await
}

/// Makes a connect code.
pub async fn invite(
    tx: &mut Tx,
    member: &Member,
    by: Actor<'_>,
    kind: codes::CodeKind,
) -> Result<(Code, Timestamp)> {
    record(
        tx,
        member.org.id,
        by,
        "member.invited",
        json!({ "member": member.name, "role": member.role }),
    )
    .await?;
    codes::issue(tx, member, kind).await
}

/// Returns how many accounts the member had.
pub async fn unlink(tx: &mut Tx, member: &Member, by: Actor<'_>) -> Result<u64> {
    let revoked = tokens::list(tx, member.org.id, Some(member.id)).await?;
    record(
        tx,
        member.org.id,
        by,
        "link.removed",
        json!({ "member": member.name, "tokens": revoked }),
    )
    .await?;
    links::unlink_member(tx, member).await
}

/// An org without an admin could only be mended by the operator, so only the operator may leave it
/// so.
async fn keep_an_admin(tx: &mut Tx, leaving: &Member, by: Actor<'_>) -> Result<()> {
    orgs::lock(tx, leaving.org.id).await?;
    let mut admins = members::all(tx, leaving.org.id).await?;
    admins.retain(|member| member.role == Role::Admin);
    match admins.as_slice() {
        [only] if only.id == leaving.id && !matches!(by, Actor::Operator) => {
            Err(Error::invalid(format!(
                "{} is the only admin of {}; make someone else an admin first",
                only.name, only.org.name
            )))
        }
        _ => Ok(()),
    }
}

async fn note(tx: &mut Tx, by: Actor<'_>, event: &str, member: &Member) -> Result<()> {
    record(
        tx,
        member.org.id,
        by,
        event,
        json!({ "id": member.id, "name": member.name, "role": member.role }),
    )
    .await
}
