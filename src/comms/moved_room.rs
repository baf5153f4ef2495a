//! Follows a group to the new id that its platform has given it.

use assent_adapter::{Place, RoomId};
use assent_agent::history;
use assent_base::error::Result;
use assent_core::{
    delivery::Conversation,
    files,
    tenancy::{Account, BotId, links},
};
use assent_store::Tx;

/// Moves each person's history there, and the files that they sent.
///
/// A thread's key is a hash that does not tell its room, so each account of the bot is tried.
pub async fn move_conversations(tx: &mut Tx, bot: BotId, from: &RoomId, to: &RoomId) -> Result<()> {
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
        let old = thread_in(from);
        let new = thread_in(to);
        if history::move_thread(tx, &old, &new).await? {
            files::move_to_thread(tx, &old.to_string(), &new.to_string()).await?;
        }
    }
    Ok(())
}
