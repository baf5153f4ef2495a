//! When and where each prompt reached its platform, which is what a YES is held against.

use assent_adapter::{Order, RoomId, Sent};
use assent_base::error::Result;
use assent_store::{Reader, Store, Tx, id};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{Conversation, Outbox, ThreadId};
use crate::jobs::Job;

id!(PromptId);

impl PromptId {
    pub fn for_new_prompt() -> Self {
        Self::generate()
    }
}

/// Tells the gate that a prompt is [lost](Fate::Lost).
#[derive(Serialize, Deserialize)]
pub struct Unshown {
    pub thread: ThreadId,
    pub prompt: PromptId,
}

impl Job for Unshown {
    const KIND: &'static str = "unshown";
}

pub enum Fate {
    Queued,
    Shown(Shown),
    /// The platform refused it, or it expired first.
    Lost,
}

pub struct Shown {
    /// When the accepted send of its last part began.
    pub began_at: Timestamp,
    pub room: RoomId,
    pub sent: Sent,
}

pub async fn fate(store: &Store, id: PromptId) -> Result<Fate> {
    let select = store
        .read("SELECT began_at, room, message_id, message_order FROM sent_prompts WHERE id = $1");
    Ok(match select.bind(id).optional().await? {
        None => Fate::Queued,
        Some((began_at, Some(room), Some(id), order)) => Fate::Shown(Shown {
            began_at,
            room,
            sent: Sent {
                id,
                order: Option::map(order, Order),
            },
        }),
        Some(_) => Fate::Lost,
    })
}

/// A quick YES can overtake the platform's word that it took the prompt, so this waits out any send
/// in flight. If the prompt is still queued after that, its accepted send has yet to begin.
pub async fn fate_once_sent(
    store: &Store,
    outbox: &Outbox,
    to: &Conversation,
    id: PromptId,
) -> Result<Fate> {
    loop {
        let known = fate(store, id).await?;
        if !matches!(known, Fate::Queued) {
            return Ok(known);
        }
        if !outbox.queue.wait_while_running(&to.outbox_lane()).await? {
            return fate(store, id).await;
        }
    }
}

/// `None` records a prompt as lost.
pub(super) async fn record(tx: &mut Tx, id: PromptId, shown: Option<&Shown>) -> Result<()> {
    let began_at = shown.map_or_else(|| tx.now(), |shown| shown.began_at);
    tx.sql(
        "INSERT INTO sent_prompts (id, began_at, room, message_id, message_order) VALUES ($1, $2, \
         $3, $4, $5) ON CONFLICT DO NOTHING",
    )
    .bind(id)
    .bind(began_at)
    .bind(shown.map(|shown| &shown.room))
    .bind(shown.map(|shown| &shown.sent.id))
    .bind(
        shown
            .and_then(|shown| shown.sent.order)
            .map(|order| order.0),
    )
    .defer()
    .await
}
