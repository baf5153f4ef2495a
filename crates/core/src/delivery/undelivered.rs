//! Queued messages that cannot go as they were meant to, because their bot is removed or they come
//! from a backup.

use assent_base::error::Result;
use assent_store::Tx;

use super::{Conversation, Outbox, Outgoing, outbox::Send};
use crate::tenancy::{Account, BotId, Member, identity, links};

/// Moves the receipts that are queued on a bot to their readers' accounts on other bots. Call it
/// while the bot's links still exist. Returns how many receipts have nowhere to go.
pub async fn forward_receipts(tx: &mut Tx, outbox: &Outbox, bot: BotId) -> Result<usize> {
    let mut undeliverable = 0;
    for send in outbox
        .queue
        .take_all::<Send>(tx, Some(&bot.to_string()))
        .await?
    {
        let Outgoing::Receipt(text) = &send.message else {
            continue;
        };
        let reader = identity::identify(tx, &send.to.account, None)
            .await?
            .members;
        if let Some(account) = other_account(tx, &reader, bot).await? {
            outbox
                .send(tx, &Conversation::direct_with(account), send.message)
                .await?;
            continue;
        }
        undeliverable += 1;
        // With several orgs it is not known whose admins may read it.
        if let [member] = &reader[..] {
            let words = format!(
                "I can no longer reach {}, who was to be told:\n{text}",
                member.name
            );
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
        let mut accounts = Vec::from_iter(links.iter().map(links::AccountLink::account));
        accounts.retain(|account| {
            account.bot != removed && shared.as_ref().is_none_or(|it| it.contains(account))
        });
        shared = Some(accounts);
    }
    Ok(shared.and_then(|mut accounts| accounts.pop()))
}

/// Empties the outbox of all but its receipts.
pub async fn keep_only_receipts(tx: &mut Tx, outbox: &Outbox) -> Result<()> {
    for send in outbox.queue.take_all::<Send>(tx, None).await? {
        if matches!(send.message, Outgoing::Receipt(_)) {
            outbox.queue.enqueue(tx, send.to.outbox(), &send).await?;
        }
    }
    Ok(())
}
