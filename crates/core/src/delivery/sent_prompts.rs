//! When and where each prompt reached its platform, which is what a YES is held against.

use assent_adapter::{MessageOrder, RoomId, Sent};
use assent_base::error::Result;
use assent_store::{Reader, Store, Tx, id};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::ThreadId;
use crate::jobs::Job;

id!(PromptId);

impl PromptId {
    pub fn for_new_prompt() -> Self {
        Self::generate()
    }
}

/// Tells the gate that a prompt is [lost](PromptStatus::Lost).
#[derive(Serialize, Deserialize)]
pub struct PromptLost {
    pub thread: ThreadId,
    pub prompt: PromptId,
}

impl Job for PromptLost {
    const KIND: &'static str = "unshown";
}

pub enum PromptStatus {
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

pub async fn status(store: &Store, id: PromptId) -> Result<PromptStatus> {
    let select = store
        .read("SELECT began_at, room, message_id, message_order FROM sent_prompts WHERE id = $1");
    Ok(match select.bind(id).optional().await? {
        None => PromptStatus::Queued,
        Some((began_at, Some(room), Some(id), order)) => PromptStatus::Shown(Shown {
            began_at,
            room,
            sent: Sent {
                id,
                order: Option::map(order, MessageOrder),
            },
        }),
        Some(_) => PromptStatus::Lost,
    })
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
