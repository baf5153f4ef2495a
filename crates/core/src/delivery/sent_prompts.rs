//! When and where each prompt reached its platform. A YES counts only if it came after that.

use assent_adapter::{MessageId, MessageOrder, RoomId, Sent};
use assent_base::error::Result;
use assent_store::{Reader, Store, Tx, id, record};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::ThreadId;
use crate::jobs::Job;

id! {
    /// Identifies one sending of a prompt. An action that is asked about again gets a new one.
    PromptId
}

impl PromptId {
    pub fn for_new_prompt() -> Self {
        Self::generate()
    }
}

/// The job that tells the gate that a prompt is [lost](PromptStatus::Lost).
#[derive(Serialize, Deserialize)]
pub struct PromptLost {
    pub thread: ThreadId,
    pub prompt: PromptId,
}

impl Job for PromptLost {
    const KIND: &'static str = "unshown";
}

/// Whether a prompt has reached its platform.
pub enum PromptStatus {
    Queued,
    Shown(SentPrompt),
    /// The platform refused it, or it expired first.
    Lost,
}

/// Where and when a platform accepted a prompt.
pub struct SentPrompt {
    /// When the accepted send of its last part began.
    pub began_at: Timestamp,
    pub room: RoomId,
    pub sent: Sent,
}

record! {
    /// A lost prompt has a row with no room and no message.
    struct Stored {
        began_at: Timestamp,
        room: Option<RoomId>,
        message_id: Option<MessageId>,
        message_order: Option<i64>,
    }
}

/// What is known now. [`Outbox::prompt_status`](super::Outbox::prompt_status) also waits for a send
/// that is in flight.
pub(super) async fn status(store: &Store, id: PromptId) -> Result<PromptStatus> {
    let sql = "SELECT began_at, room, message_id, message_order FROM sent_prompts WHERE id = $1";
    let Some(stored) = store.read(sql).bind(id).optional::<Stored>().await? else {
        return Ok(PromptStatus::Queued);
    };
    let (Some(room), Some(id)) = (stored.room, stored.message_id) else {
        return Ok(PromptStatus::Lost);
    };
    let order = stored.message_order.map(MessageOrder);
    Ok(PromptStatus::Shown(SentPrompt {
        began_at: stored.began_at,
        room,
        sent: Sent { id, order },
    }))
}

/// Records a prompt as shown, or as lost if `shown` is `None`.
pub(super) async fn record(tx: &mut Tx, id: PromptId, shown: Option<&SentPrompt>) -> Result<()> {
    let began_at = shown.map_or_else(|| tx.now(), |shown| shown.began_at);
    let order = shown.and_then(|shown| shown.sent.order);
    tx.sql(
        "INSERT INTO sent_prompts (id, began_at, room, message_id, message_order)
         VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT DO NOTHING",
    )
    .bind(id)
    .bind(began_at)
    .bind(shown.map(|shown| &shown.room))
    .bind(shown.map(|shown| &shown.sent.id))
    .bind(order.map(|order| order.0))
    .defer()
    .await
}
