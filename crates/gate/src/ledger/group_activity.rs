//! When somebody else last spoke in a group where a prompt waits. After that, a bare YES may be
//! meant for them.
//!
//! Only the time is kept, beside each prompt that waits there: not who spoke, nor what they said.

use assent_adapter::{AccountId, Place};
use assent_base::error::Result;
use assent_core::{
    delivery::{Conversation, ThreadId},
    tenancy::{Account, BotId},
};
use assent_store::{Reader, Store, Tx, record};
use jiff::Timestamp;

use crate::action::ActionId;

record! {
    /// When somebody other than the person who was asked last spoke.
    pub struct OthersSpoke {
        /// In the place where the prompt is.
        pub other_spoke_at: Timestamp,
        /// In a platform's thread under that place.
        pub other_spoke_below_at: Timestamp,
    }
}

record! {
    struct WatchedPrompt {
        place: String,
        thread: String,
        action_id: ActionId,
    }
}

/// Starts to note messages for a prompt, if it waits in a group.
pub async fn watch(tx: &mut Tx, asked_in: &Conversation, action: ActionId) -> Result<()> {
    let Some(place) = asked_in.place.as_ref().filter(|_| !asked_in.direct) else {
        return Ok(());
    };
    let key = place_key(tx.store(), asked_in.account.bot, place);
    // Until the watch began, anyone may have spoken.
    let now = tx.now();
    let sql = "UPDATE waiting SET place = $3, other_spoke_at = $4, other_spoke_below_at = $4 \
               WHERE thread = $1 AND action_id = $2 AND place IS NULL";
    let update = tx.sql(sql).bind(asked_in.thread()).bind(action);
    update.bind(key).bind(now).defer().await
}

/// Returns `None` if the prompt is not watched.
pub async fn read(
    store: &Store,
    thread: &ThreadId,
    action: ActionId,
) -> Result<Option<OthersSpoke>> {
    let sql = "SELECT other_spoke_at, other_spoke_below_at FROM waiting \
               WHERE thread = $1 AND action_id = $2 AND place IS NOT NULL";
    store.read(sql).bind(thread).bind(action).optional().await
}

/// Notes a message beside each prompt that waits, for someone other than the speaker, in its place
/// or in the room above that.
pub async fn note_message(
    store: &Store,
    bot: BotId,
    place: &Place,
    speaker: Option<&AccountId>,
) -> Result<()> {
    let room = Place::room(&place.room);
    let key = place_key(store, bot, place);
    let room_key = place_key(store, bot, &room);
    let select = store.read(
        "SELECT w.place, w.thread, w.action_id FROM waiting w \
         JOIN actions a ON a.id = w.action_id \
         WHERE w.place IN ($1, $2) AND a.due_at IS NOT NULL \
         ORDER BY w.thread, w.action_id",
    );
    let mut prompts: Vec<WatchedPrompt> = select.bind(&key).bind(&room_key).all().await?;
    if let Some(speaker) = speaker {
        let own_threads = [place, &room].map(|place| thread_of(bot, speaker, place).to_string());
        prompts.retain(|prompt| !own_threads.contains(&prompt.thread));
    }
    for prompt in prompts {
        let sql = if prompt.place == key {
            "UPDATE waiting SET other_spoke_at = $3 WHERE thread = $1 AND action_id = $2"
        } else {
            "UPDATE waiting SET other_spoke_below_at = $3 WHERE thread = $1 AND action_id = $2"
        };
        // One row at a time, so that it cannot deadlock with a turn that ends several.
        let mut tx = store.begin().await?;
        let now = tx.now();
        let update = tx.sql(sql).bind(prompt.thread).bind(prompt.action_id);
        update.bind(now).run().await?;
        tx.commit_durably().await?;
    }
    Ok(())
}

fn thread_of(bot: BotId, speaker: &AccountId, place: &Place) -> ThreadId {
    let conversation = Conversation {
        account: Account {
            bot,
            id: speaker.clone(),
        },
        place: Some(place.clone()),
        direct: false,
    };
    conversation.thread()
}

fn place_key(store: &Store, bot: BotId, place: &Place) -> String {
    let name = serde_json::json!([bot, place]).to_string();
    store.vault().hash("place", name)
}
