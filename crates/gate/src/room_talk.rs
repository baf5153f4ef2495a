//! Whether somebody else has spoken in a group since a prompt, in which case a bare YES may be
//! meant for them.
//!
//! Only the time is kept, beside each prompt that waits there: not who spoke, nor what they said.

use assent_adapter::{AccountId, Place};
use assent_base::error::Result;
use assent_core::{
    delivery::{Conversation, ThreadId},
    tenancy::{Account, BotId},
};
use assent_store::{Reader, Store, Tx};
use jiff::Timestamp;

use super::{ActionId, Gate};

/// Starts to keep watch for a prompt that waits in a group.
pub(super) async fn watch(tx: &mut Tx, asked_in: &Conversation, action: ActionId) -> Result<()> {
    let Some(place) = asked_in.place.as_ref().filter(|_| !asked_in.direct) else {
        return Ok(());
    };
    let key = place_key(tx.store(), asked_in.account.bot, place);
    let now = tx.now();
    // Until a watch began, anyone may have spoken.
    let sql = "UPDATE waiting SET place = $3, other_spoke_at = $4, other_spoke_below_at = $4 \
               WHERE thread = $1 AND action_id = $2 AND place IS NULL";
    tx.sql(sql)
        .bind(asked_in.thread())
        .bind(action)
        .bind(key)
        .bind(now)
        .defer()
        .await
}

/// When somebody else last spoke where the prompt is. `with_threads` counts the threads under it
/// too.
pub(super) async fn other_spoke_at(
    store: &Store,
    thread: &ThreadId,
    action: ActionId,
    with_threads: bool,
) -> Result<Option<Timestamp>> {
    let sql = "SELECT other_spoke_at, other_spoke_below_at FROM waiting WHERE thread = $1 AND \
               action_id = $2 AND place IS NOT NULL";
    let times: Option<(Timestamp, Timestamp)> =
        store.read(sql).bind(thread).bind(action).optional().await?;
    Ok(times.map(|(here, below)| if with_threads { here.max(below) } else { here }))
}

impl Gate {
    /// Notes a message in a group for everyone else whose prompt waits there. With none waiting, it
    /// writes nothing.
    pub async fn note_group_message(
        &self,
        bot: BotId,
        place: &Place,
        speaker: Option<&AccountId>,
    ) -> Result<()> {
        let here = place;
        let above = Place::room(&place.room);
        let keys = [here, &above].map(|place| place_key(&self.store, bot, place));
        let sql = "SELECT w.place, w.thread, w.action_id FROM waiting w JOIN actions a ON a.id = \
                   w.action_id WHERE w.place IN ($1, $2) AND a.due_at IS NOT NULL ORDER BY \
                   w.thread, w.action_id";
        let mut prompts: Vec<(String, String, ActionId)> = self
            .store
            .read(sql)
            .bind(&keys[0])
            .bind(&keys[1])
            .all()
            .await?;
        if let Some(speaker) = speaker {
            let account = Account {
                bot,
                id: speaker.clone(),
            };
            let own = [here, &above].map(|place| {
                Conversation {
                    account: account.clone(),
                    place: Some(place.clone()),
                    direct: false,
                }
                .thread()
                .to_string()
            });
            prompts.retain(|(_, thread, _)| !own.contains(thread));
        }
        for (key, thread, action) in prompts {
            let sql = match key == keys[0] {
                true => {
                    "UPDATE waiting SET other_spoke_at = $3 WHERE thread = $1 AND action_id = $2"
                }
                false => {
                    "UPDATE waiting SET other_spoke_below_at = $3 WHERE thread = $1 AND action_id \
                     = $2"
                }
            };
            // One row at a time, so that it cannot deadlock with a turn that ends several.
            let mut tx = self.store.begin().await?;
            let now = tx.now();
            tx.sql(sql)
                .bind(thread)
                .bind(action)
                .bind(now)
                .run()
                .await?;
            tx.commit_durably().await?;
        }
        Ok(())
    }
}

fn place_key(store: &Store, bot: BotId, place: &Place) -> String {
    store
        .vault()
        .hash("place", serde_json::json!([bot, place]).to_string())
}
