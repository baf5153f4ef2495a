//! Queued messages that cannot go as they were meant to, because their bot is removed or they come
//! from a backup.

use assent_base::error::Result;
use assent_store::Tx;

use super::{Conversation, Outbox, Outgoing, message::QueuedMessage};
use crate::{
    say,
    tenancy::{Account, BotId, Member, identity, links},
};

/// Moves the receipts that are queued on a bot to their readers' accounts on other bots. Call it
/// while the bot's links still exist. Returns how many receipts have nowhere to go.
pub async fn forward_receipts(tx: &mut Tx, outbox: &Outbox, bot: BotId) -> Result<usize> {
    let mut undeliverable = 0;
    let host = bot.to_string();
    let queued: Vec<QueuedMessage> = outbox.queue.take_all(tx, Some(&host)).await?;
    // One that reports its own refusal is for that account alone.
    for send in queued.into_iter().filter(|it| it.if_refused.is_none()) {
        let Outgoing::Receipt(text) = &send.message else {
            continue;
        };
        let identity = identity::identify(tx, &send.to.account, None).await?;
        let reader = identity.members;
        if let Some(account) = other_account(tx, &reader, bot).await? {
            let direct = Conversation::direct_with(account);
            outbox.send(tx, &direct, send.message).await?;
            continue;
        }
        undeliverable += 1;
        // With several orgs it is not known whose admins may read it.
        if let [member] = &reader[..] {
            let words = say::delivery::member_unreachable(&member.name, text);
            outbox.tell_admins(tx, member.org.id, &words).await?;
        }
    }
    Ok(undeliverable)
}

/// A receipt may be from any of its reader's orgs, so the account must be theirs in every one.
async fn other_account(tx: &mut Tx, reader: &[Member], removed: BotId) -> Result<Option<Account>> {
    let mut shared: Option<Vec<Account>> = None;
    for member in reader {
        let links = links::list(tx, member.org.id, Some(member.id)).await?;
        let mut accounts: Vec<_> = links.iter().map(|link| link.account()).collect();
        accounts.retain(|account| {
            account.bot != removed && shared.as_ref().is_none_or(|it| it.contains(account))
        });
        shared = Some(accounts);
    }
    Ok(shared.and_then(|mut accounts| accounts.pop()))
}

/// Drops every queued message but the receipts, for a backup that has been restored.
pub async fn keep_only_receipts(tx: &mut Tx, outbox: &Outbox) -> Result<()> {
    for send in outbox.queue.take_all::<QueuedMessage>(tx, None).await? {
        if matches!(send.message, Outgoing::Receipt(_)) {
            outbox.queue.enqueue(tx, send.to.outbox(), &send).await?;
        }
    }
    Ok(())
}
