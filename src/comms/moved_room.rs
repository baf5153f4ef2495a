//! Follows a group to the new id that its platform has given it.

use assent_adapter::{Place, RoomId};
use assent_agent::history;
use assent_base::error::Result;
use assent_core::{
    delivery::{Conversation, ThreadId},
    files,
    tenancy::{Account, BotId, links},
};
use assent_store::Tx;

/// Moves the room's history, files and logs, and then what each person has of their own.
///
/// A thread's key is a hash that does not tell its room, so each account of the bot is tried.
pub async fn move_conversations(tx: &mut Tx, bot: BotId, from: &RoomId, to: &RoomId) -> Result<()> {
    let old = Conversation::with_room(bot, Place::room(from));
    let new = Conversation::with_room(bot, Place::room(to));
    move_thread(tx, &old.thread(), &new.thread()).await?;
    files::move_to_thread(tx, &old.room_key(), &new.room_key()).await?;
    for id in links::accounts_of_bot(tx, bot).await? {
        let account = Account { bot, id };
        let thread_in = |room| {
            let conversation = Conversation {
                account: account.clone(),
                place: Some(Place::room(room)),
                direct: false,
            };
            conversation.thread()
        };
        move_thread(tx, &thread_in(from), &thread_in(to)).await?;
    }
    Ok(())
}

async fn move_thread(tx: &mut Tx, old: &ThreadId, new: &ThreadId) -> Result<()> {
    if history::move_thread(tx, old, new).await? {
        files::move_to_thread(tx, &old.to_string(), &new.to_string()).await?;
    }
    Ok(())
}
