//! The inbox: events that have been stored, and wait for their turn.

use std::collections::HashSet;

use assent_adapter::{Content, Inbound, Message};
use assent_base::error::Result;
use assent_core::{
    delivery::languages,
    delivery::{Conversation, Outbox, Outgoing},
    jobs::{Job, Queue},
    say,
};
use assent_gate::{Resume, Stopped};
use assent_store::Tx;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

/// The job of handling one event.
#[derive(Serialize, Deserialize)]
pub struct ReceivedEvent {
    pub conversation: Conversation,
    pub event: Inbound,
    pub arrived_at: Timestamp,
    /// If the event is a `stop`: the job whose place in the queue it took.
    pub interrupted: Option<InterruptedJob>,
    /// If the event is a `stop`: the actions that it reached.
    #[serde(default)]
    pub stopped: Vec<Stopped>,
    /// The messages that came later and belong to the same request, in order of arrival.
    #[serde(default)]
    pub later_pieces: Vec<Message>,
    #[serde(default)]
    pub last_piece_at: Option<Timestamp>,
}

impl ReceivedEvent {
    pub fn message(&self) -> Option<&Message> {
        match &self.event.content {
            Content::Message(message) => Some(message),
            _ => None,
        }
    }

    /// Its own message, and then the later pieces.
    pub fn messages(&self) -> impl Iterator<Item = &Message> {
        self.message().into_iter().chain(&self.later_pieces)
    }

    pub fn newest_arrived_at(&self) -> Timestamp {
        self.last_piece_at.unwrap_or(self.arrived_at)
    }
}

impl Job for ReceivedEvent {
    const KIND: &'static str = "received";
}

/// What a `stop` took the place of.
#[derive(Serialize, Deserialize)]
pub enum InterruptedJob {
    Turn,
    /// The agent must still learn how its action ended.
    Resume(Box<Resume>),
}

/// Empties the inbox of a restored backup, whose messages may have been handled since it was made.
/// Each conversation is told once.
pub async fn skip_queued_messages(tx: &mut Tx, queue: &Queue) -> Result<()> {
    let outbox = Outbox::new(queue);
    let mut told = HashSet::new();
    for ReceivedEvent { conversation, .. } in queue.take_all(tx, None).await? {
        if told.insert(conversation.thread()) {
            let language = languages::of_reader(tx, &conversation).await?;
            let receipt = Outgoing::Receipt(language.show(say::chat::skipped_after_restore()));
            outbox.send(tx, &conversation, receipt).await?;
        }
    }
    Ok(())
}
