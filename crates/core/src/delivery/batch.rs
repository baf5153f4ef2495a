//! Several queued messages in one request, for a platform that charges by the request.

use assent_adapter::{BatchItem, Envelope, Place, ReplyToken, Sent};
use jiff::Timestamp;

use super::{
    Outgoing,
    message::QueuedMessage,
    render::Piece,
    sent_prompts::{PromptId, SentPrompt},
};

/// Whole messages from the front of one conversation's lane, in order.
pub struct Batch<'a> {
    limit: usize,
    messages: Vec<(&'a QueuedMessage, Vec<Piece>)>,
}

/// What became of a queued message.
pub struct Outcome {
    /// The message's idempotency key, which tells it from the others in its lane.
    pub key: u128,
    pub prompt: Option<PromptId>,
    /// Where and when its last part was shown, if it was.
    pub shown: Option<SentPrompt>,
}

impl Outcome {
    pub fn of(send: &QueuedMessage, shown: Option<SentPrompt>) -> Self {
        let prompt = match send.message {
            Outgoing::Prompt { id, .. } | Outgoing::Announcement { id, .. } => Some(id),
            _ => None,
        };
        Self {
            key: send.key,
            prompt,
            shown,
        }
    }
}

impl<'a> Batch<'a> {
    /// An empty batch that holds up to `limit` pieces.
    pub fn new(limit: usize) -> Self {
        Self {
            limit,
            messages: Vec::new(),
        }
    }

    /// Adds a message if all of it fits and it answers no other event. Returns whether it did.
    pub fn add(&mut self, send: &'a QueuedMessage, pieces: Vec<Piece>) -> bool {
        let answers_another = match (self.reply_token(), &send.reply_token) {
            (Some(ours), Some(theirs)) => ours != theirs,
            _ => false,
        };
        let fits = self.piece_count() + pieces.len() <= self.limit;
        let is_added = fits && !answers_another && send.parts_sent == 0;
        if is_added {
            self.messages.push((send, pieces));
        }
        is_added
    }

    pub fn piece_count(&self) -> usize {
        self.messages.iter().map(|(_, pieces)| pieces.len()).sum()
    }

    pub fn has_receipt(&self) -> bool {
        self.sends()
            .any(|send| matches!(send.message, Outgoing::Receipt(_)))
    }

    /// It has the key of its first message, so that a retry is known as one whatever has been
    /// queued since.
    pub fn envelope<'b>(&'b self, place: &'b Place) -> Envelope<'b> {
        let key = self.sends().next().map_or(0, |first| first.key);
        Envelope {
            reply_token: self.reply_token(),
            ..Envelope::new(place, key)
        }
    }

    pub fn items(&self) -> Vec<BatchItem<'_>> {
        let mut items = Vec::new();
        for (send, pieces) in &self.messages {
            for (position, piece) in pieces.iter().enumerate() {
                let is_last = position + 1 == pieces.len();
                items.push(match piece {
                    Piece::Text(part) => BatchItem::Message(send.message.outbound(part, is_last)),
                    Piece::File(file) => BatchItem::File(file),
                });
            }
        }
        items
    }

    /// The outcome of each message that went, given what the platform said of each item. Of a
    /// retry, only those went that were in the first try.
    pub fn outcomes(&self, place: &Place, began_at: Timestamp, sent: Vec<Sent>) -> Vec<Outcome> {
        let mut sent = sent.into_iter();
        let mut outcomes = Vec::new();
        for (send, pieces) in &self.messages {
            if sent.len() < pieces.len() && !outcomes.is_empty() {
                break;
            }
            let last_part = sent.by_ref().take(pieces.len()).last();
            let shown = last_part.map(|sent| SentPrompt {
                began_at,
                room: place.room.clone(),
                sent,
            });
            outcomes.push(Outcome::of(send, shown));
        }
        outcomes
    }

    fn sends(&self) -> impl Iterator<Item = &'a QueuedMessage> {
        self.messages.iter().map(|(send, _)| *send)
    }

    fn reply_token(&self) -> Option<&'a ReplyToken> {
        self.sends().find_map(|send| send.reply_token.as_ref())
    }
}
