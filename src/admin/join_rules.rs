//! Letting a whole workspace join an org. Only the operator sets that up.
//!
//! No person looks at each newcomer, so a newcomer cannot second until an admin has given them a
//! role or a group.

use assent_adapter::Platform;
use assent_base::error::{Error, Result};
use assent_core::{
    audit::{self, Actor},
    delivery::bots::Bot,
    tenancy::{
        Member, Role, join_rules, join_rules::JoinRule, known_accounts, links, members, orgs,
    },
};
use assent_store::{Store, Tx};
use serde_json::json;

use super::{accounts::NewAccount, context::Admin, error::AdminResult, names::TakenNames};

/// Makes the bot add full members of its workspace to the org, in place of any rule that it had.
/// `workspace` is an id as the operator typed it.
pub async fn set(
    admin: &Admin<'_>,
    platform: &dyn Platform,
    bot: &Bot,
    role: Role,
    workspace: Option<&str>,
) -> AdminResult<JoinRule> {
    let by = admin.authorize_operator()?;
    let org = &admin.org;
    if !bot.serves(org.id) {
        return Err(Error::invalid(format!("{} does not serve {}", bot.name, org.name)).into());
    }
    let rule = JoinRule {
        bot_id: bot.id,
        org_id: org.id,
        role,
        workspace: platform.workspace(&bot.profile.0, workspace)?,
    };
    // Only the log knows of an account that was unlinked before known accounts were kept.
    let ever_linked = audit::members::accounts_ever_linked(&mut &*admin.store, org.id).await?;
    let mut tx = admin.store.begin().await?;
    remove_in(&mut tx, bot).await?;
    let detail = json!({ "bot": bot.name, "role": role, "workspace": rule.workspace });
    audit::record(&mut tx, org.id, by, "join_rule.set", detail).await?;
    for account in &ever_linked {
        known_accounts::add(&mut tx, org.id, account).await?;
    }
    join_rules::add(&mut tx, &rule).await?;
    tx.commit().await?;
    Ok(rule)
}

/// Ends the bot's rule, if it has one. Those who have joined stay. The caller must know that it is
/// the operator who asks.
pub async fn remove_as_operator(store: &Store, bot: &Bot) -> AdminResult<()> {
    let mut tx = store.begin().await?;
    remove_in(&mut tx, bot).await?;
    Ok(tx.commit().await?)
}

async fn remove_in(tx: &mut Tx, bot: &Bot) -> Result<()> {
    let Some(old) = join_rules::take(tx, bot.id).await? else {
        return Ok(());
    };
    let detail = json!({ "bot": bot.name });
    audit::record(tx, old.org_id, Actor::Operator, "join_rule.removed", detail).await
}

/// Adds and links an account that its platform has found to be a full member of the rule's
/// workspace. Returns `None` if the org knows the account, or the rule has changed meanwhile.
pub async fn admit(tx: &mut Tx, rule: &JoinRule, new: &NewAccount) -> Result<Option<Member>> {
    orgs::lock(tx, rule.org_id).await?;
    if join_rules::of_bot(tx, rule.bot_id).await?.as_ref() != Some(rule)
        || known_accounts::contains(tx, rule.org_id, &new.account.id).await?
    {
        return Ok(None);
    }
    let org = orgs::get(tx, rule.org_id).await?;
    let name = TakenNames::read(tx, org.id).await?.free_name_for(new);
    let mut member = audit::members::add_in(tx, &org, Actor::Gateway, &name, rule.role).await?;
    member.is_confirmed = false;
    members::set_confirmed(tx, &member, false).await?;
    links::link(tx, &new.account, new.name.as_deref(), &member).await?;
    new.record(tx, &member).await?;
    Ok(Some(member))
}
