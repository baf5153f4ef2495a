//! The ways in for someone who is no member here and has sent no code: their workspace may join,
//! they were invited, or they ask to join.

use std::time::Duration;

use assent_adapter::{AccountId, AccountInfo, Content, Inbound};
use assent_base::{
    error::{Error, Result},
    text::clip,
};
use assent_core::{
    delivery::Outgoing,
    jobs::Lease,
    say, spell,
    tenancy::{
        Account, Member, OrgId, account_counters, account_counters::Counter, identity, invitations,
        join_rules, join_rules::JoinRule, known_accounts, links, orgs,
    },
};
use assent_gate::ErrorCode;

use super::{hints, turn::ChatTurn};
use crate::admin::{self, accounts::NewAccount, join_requests};

const LOOK_UP_TIMEOUT: Duration = Duration::from_secs(10);
/// How much of an account's own name is kept.
const MAX_NAME_CHARS: usize = 64;
const HOUR: Duration = Duration::from_hours(1);
/// For one org. Each is a message to every one of its admins.
const JOIN_REQUESTS_PER_HOUR: u32 = 60;
/// An invited account gets a new code no sooner than this.
const NEW_CODE_AFTER: Duration = Duration::from_mins(1);

/// Adds the sender of a message, if the bot lets their workspace join. Returns whether they are a
/// member of its org now.
pub async fn admit(turn: &ChatTurn<'_>, event: &Inbound) -> Result<bool> {
    let mut store = &turn.services.store;
    let account = &turn.conversation.account;
    let Content::Message(_) = event.content else {
        return Ok(false);
    };
    let Some(rule) = join_rules::of_bot(&mut store, account.bot).await? else {
        return Ok(false);
    };
    let is_another_orgs_room = pinned_org(turn)
        .await?
        .is_some_and(|org| org != rule.org_id);
    if is_another_orgs_room || !turn.bot.bot.serves(rule.org_id) {
        return Ok(false);
    }
    if !known_accounts::contains(&mut store, rule.org_id, &account.id).await?
        && is_full_member(turn, &rule).await
    {
        let new = sender(turn, event).await;
        let mut tx = store.begin().await?;
        if let Some(member) = admin::join_rules::admit(&mut tx, &rule, &new).await? {
            let Member {
                org, name, role, ..
            } = &member;
            let welcome = say::people::joined_with_workspace(&org.name, name, role);
            let welcome = turn.text_in(member.language(), welcome);
            let outbox = &turn.services.outbox;
            outbox
                .send(&mut tx, turn.conversation, Outgoing::Notice(welcome))
                .await?;
        }
        tx.commit().await?;
    }
    // A message of theirs in another room may have added them meanwhile.
    let identity = identity::identify(&mut store, account, None).await?;
    Ok(identity.in_org(rule.org_id).is_some())
}

/// A look-up that fails adds nobody.
async fn is_full_member(turn: &ChatTurn<'_>, rule: &JoinRule) -> bool {
    let account = &turn.conversation.account.id;
    let asking = turn.bot.adapter.is_full_member(account, &rule.workspace);
    let cause = match turn
        .services
        .store
        .clock()
        .timeout(LOOK_UP_TIMEOUT, asking)
        .await
    {
        Some(Ok(is_full_member)) => return is_full_member,
        Some(Err(error)) => error.cause,
        None => "no answer in time".to_owned(),
    };
    tracing::warn!(
        bot = turn.bot.bot.name,
        cause,
        "could not tell whether a stranger may join"
    );
    false
}

/// Answers someone who is no member here, and ends the turn. `command` is the one that they typed.
pub async fn answer(
    turn: &ChatTurn<'_>,
    event: &Inbound,
    command: Option<&str>,
    lease: &mut Lease,
) -> Result<()> {
    if let Some(org) = inviting_org(turn).await? {
        return give_code(turn, org, lease).await;
    }
    if command == Some("join") {
        return ask_to_join(turn, event, lease).await;
    }
    hints::tell_stranger(turn, lease).await
}

async fn ask_to_join(turn: &ChatTurn<'_>, event: &Inbound, lease: &mut Lease) -> Result<()> {
    let services = turn.services;
    let account = &turn.conversation.account;
    let asked_before = say::people::join_asked_before(spell::duration(join_requests::WAIT));
    let Some(org) = org_to_ask(turn).await? else {
        return hints::say_metered(turn, say::people::join_where(), lease).await;
    };
    if account_counters::count(&mut &services.store, account, Counter::JoinRequest).await? > 0 {
        return hints::say_metered(turn, asked_before, lease).await;
    }
    if services.limiter.count(&format!("joins:{org}"), HOUR).await > JOIN_REQUESTS_PER_HOUR {
        return hints::say_metered(turn, say::people::join_too_busy(), lease).await;
    }
    let new = sender(turn, event).await;
    let mut tx = services.store.begin().await?;
    // The same account may be asking in another room at this moment.
    if account_counters::add(&mut tx, account, Counter::JoinRequest, join_requests::WAIT).await? > 1
    {
        drop(tx);
        return hints::say_metered(turn, asked_before, lease).await;
    }
    match join_requests::ask(&mut tx, &services.gate, org, new, turn.conversation).await {
        Ok(()) => {
            turn.send(
                &mut tx,
                Outgoing::Notice(turn.text(say::people::join_asked())),
            )
            .await?;
            lease.finish(tx).await
        }
        Err(failure) if failure.code == ErrorCode::Unavailable => Err(Error::unreadable(failure)),
        // Why is the org's own business.
        Err(_) => {
            drop(tx);
            hints::say_metered(turn, say::people::join_nobody_to_ask(), lease).await
        }
    }
}

/// The room's org, or else the bot's, or else the only one.
async fn org_to_ask(turn: &ChatTurn<'_>) -> Result<Option<OrgId>> {
    let bot = &turn.bot.bot;
    match pinned_org(turn).await?.or(bot.org_id) {
        Some(org) => Ok(bot.serves(org).then_some(org)),
        None => orgs::only(&mut &turn.services.store).await,
    }
}

/// The org that has an open invitation for the sender, if one has.
pub async fn inviting_org(turn: &ChatTurn<'_>) -> Result<Option<OrgId>> {
    let account = &turn.conversation.account;
    let invited_as = invitations::open_for(&mut &turn.services.store, account).await?;
    let mut orgs = invited_as.iter().map(|member| member.org.id);
    Ok(orgs.find(|org| turn.bot.bot.serves(*org)))
}

async fn give_code(turn: &ChatTurn<'_>, org: OrgId, lease: &mut Lease) -> Result<()> {
    if !turn.conversation.direct {
        return hints::say_metered(turn, say::people::invited_write_directly(), lease).await;
    }
    let account = &turn.conversation.account;
    let mut tx = turn.services.store.begin().await?;
    if account_counters::count(&mut tx, account, Counter::InvitationCode).await? == 0
        && let Some(words) = admin::invitations::renew_code(&mut tx, account, org).await?
    {
        account_counters::add(&mut tx, account, Counter::InvitationCode, NEW_CODE_AFTER).await?;
        turn.send(&mut tx, Outgoing::Notice(turn.text(words)))
            .await?;
    }
    lease.finish(tx).await
}

/// The org that the room is pinned to. A stranger's identity does not hold it.
async fn pinned_org(turn: &ChatTurn<'_>) -> Result<Option<OrgId>> {
    let Some(room) = turn.conversation.group() else {
        return Ok(None);
    };
    links::pinned_org(&mut &turn.services.store, turn.bot.bot.id, room).await
}

/// The sender's account, with its name if the platform tells it.
async fn sender(turn: &ChatTurn<'_>, event: &Inbound) -> NewAccount {
    let id = &turn.conversation.account.id;
    let name = match event.sender.as_ref().and_then(|sender| sender.name.clone()) {
        Some(name) => Some(name),
        None => account_info(turn, id).await.name,
    };
    new_account(turn, id, name)
}

/// An account on the turn's bot.
pub fn new_account(turn: &ChatTurn<'_>, id: &AccountId, name: Option<String>) -> NewAccount {
    let bot = &turn.bot.bot;
    NewAccount {
        account: Account {
            bot: bot.id,
            id: id.clone(),
        },
        name: name.map(|name| clip(&name, MAX_NAME_CHARS)),
        bot_name: bot.name.clone(),
        platform: bot.platform.clone(),
    }
}

/// What the platform tells of an account, which is nothing if it does not answer.
pub async fn account_info(turn: &ChatTurn<'_>, account: &AccountId) -> AccountInfo {
    let asking = turn.bot.adapter.account_info(account);
    let answer = turn
        .services
        .store
        .clock()
        .timeout(LOOK_UP_TIMEOUT, asking)
        .await;
    answer.and_then(Result::ok).unwrap_or_default()
}
