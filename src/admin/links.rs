//! Unlinking a member's chat accounts, and linking one on the operator's word.

use assent_base::error::Error;
use assent_core::{
    audit,
    delivery::bots,
    tenancy::{Member, links},
};
use assent_store::Tx;
use serde_json::json;

use super::{accounts::NewAccount, context::Admin, error::AdminResult};

/// Unlinks all of a member's accounts, and revokes their codes, sessions and tokens. Returns how
/// many accounts they had.
pub async fn remove_all(admin: &Admin<'_>, member: &Member) -> AdminResult<u64> {
    let mut tx = admin.store.begin().await?;
    let unlinked = remove_all_in(admin, &mut tx, member).await?;
    tx.commit().await?;
    Ok(unlinked)
}

pub async fn remove_all_in(admin: &Admin<'_>, tx: &mut Tx, member: &Member) -> AdminResult<u64> {
    Ok(audit::members::unlink(tx, member, admin.authorize()?).await?)
}

/// Unlinks a member's accounts on one bot, and returns how many there were. Their codes, sessions
/// and tokens stay.
pub async fn remove_on_bot(admin: &Admin<'_>, member: &Member, bot_name: &str) -> AdminResult<u64> {
    let by = admin.authorize()?;
    let org = admin.org.id;
    let mut tx = admin.store.begin().await?;
    let detail = json!({ "member": member.name, "bot": bot_name });
    audit::record(&mut tx, org, by, "link.removed", detail).await?;
    let bot = bots::named(&mut tx, bot_name).await?;
    let mut on_bot = links::list(&mut tx, org, Some(member.id)).await?;
    on_bot.retain(|link| link.bot_id == bot.id);
    if on_bot.is_empty() {
        let refusal = format!("{} has no account on {}", member.name, bot.name);
        return Err(Error::invalid(refusal).into());
    }
    for link in &on_bot {
        links::unlink(&mut tx, &link.account(), org).await?;
    }
    tx.commit().await?;
    Ok(on_bot.len() as u64)
}

/// Links an account with no code, which only the operator may do. The member's other accounts are
/// told.
pub async fn add_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    member: &Member,
    new: &NewAccount,
) -> AdminResult<()> {
    let by = admin.authorize_operator()?;
    let detail = json!({ "member": member.name, "bot": new.bot_name, "account": new.account.id });
    audit::record(tx, admin.org.id, by, "link.added", detail).await?;
    links::link(tx, &new.account, new.name.as_deref(), member).await?;
    assent_gate::ask_new_seconders(tx, admin.org.id).await?;
    Ok(new.announce(tx, &admin.outbox, member).await?)
}
