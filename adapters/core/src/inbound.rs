//! What people send. Adapters drop edits, service notices, and the bot's own messages.

use serde::{Deserialize, Serialize};

use crate::{AccountId, EventId, MessageId, MessageOrder, Place, ReplyToken, Verdict};

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inbound {
    pub id: EventId,
    pub place: Place,
    /// The room holds the sender and the bot, and nobody else.
    pub direct: bool,
    /// `None` where the platform names no person: an anonymous admin, a channel.
    pub sender: Option<Sender>,
    pub reply_token: Option<ReplyToken>,
    pub content: Content,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sender {
    pub id: AccountId,
    /// For display only.
    pub name: Option<String>,
}

#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Content {
    Message(Message),
    Press(Press),
    /// A message that could not be read, with the reason in words for its sender.
    Unreadable(String),
    /// Something in a group that asks nothing of the bot, such as a sticker or another bot's
    /// message. The next `yes` there may be an answer to it.
    Chatter,
}

#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message {
    pub id: Option<MessageId>,
    /// Set only where it can be compared with [`Sent::order`](crate::Sent::order).
    pub order: Option<MessageOrder>,
    /// As the person typed it, less the bot's mention and any quoted reply. A native command reads
    /// `/name rest`.
    pub text: String,
    /// It mentions the bot, or is one of the bot's native commands.
    pub mentioned: bool,
    /// The words are not the sender's own or were not typed: a forward, a quote, a file's caption.
    /// Never a YES.
    pub secondhand: bool,
    pub reply_to: Option<Quote>,
    pub attachments: Vec<Attachment>,
}

/// An earlier message, as far as the platform tells of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Quote {
    pub id: Option<MessageId>,
    pub author: Option<String>,
    /// This bot wrote it.
    pub ours: bool,
    /// With its blocks and embeds as text. Empty when unknown.
    pub text: String,
}

/// A press of a prompt's Yes or No, by button or by reaction. At least one of `action` and `prompt`
/// is set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Press {
    pub verdict: Verdict,
    pub action: Option<String>,
    /// The message that was pressed or reacted to.
    pub prompt: Option<MessageId>,
}

/// A file that is still on the platform. [`Adapter::download`](crate::Adapter::download) gets its
/// bytes.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Attachment {
    pub name: Option<String>,
    /// As the sender's client declared it.
    pub media_type: Option<String>,
    pub size: Option<u64>,
    /// Opaque: whatever the adapter needs to find the file again.
    pub handle: String,
}
