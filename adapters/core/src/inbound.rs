//! What people send to a bot. An adapter drops service notices, the bot's own messages, and edits
//! that do not mention the bot.

use serde::{Deserialize, Serialize};

use crate::{
    ids::{AccountId, EventId, MessageId, MessageOrder, Place, ReplyToken},
    outbound::Verdict,
    overhearing::BotMessage,
};

/// Something that happened in a chat.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Inbound {
    pub id: EventId,
    pub place: Place,
    /// Whether the room holds only the sender and the bot. Secrets are sent only to such a room.
    pub direct: bool,
    /// `None` where the platform names no person, as for an anonymous admin or a channel.
    pub sender: Option<Sender>,
    /// Comes back in the [`Envelope`](crate::Envelope) of the answer.
    pub reply_token: Option<ReplyToken>,
    pub content: Content,
}

/// The person who caused an event.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sender {
    pub id: AccountId,
    /// For display only.
    pub name: Option<String>,
}

/// What kind of event it is.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[expect(clippy::large_enum_variant, reason = "nearly every event is a message")]
pub enum Content {
    Message(Message),
    Press(Press),
    /// A message that could not be read. The text says why, and is sent to its sender.
    Unreadable(String),
    /// Something in a group that asks nothing of the bot, such as a sticker. The gateway must still
    /// hear of it, because the next "yes" there may be an answer to it and not to the bot.
    Chatter,
    /// Chatter from another bot, with its text, for whatever watches the room.
    FromBot(BotMessage),
    /// The person has added the bot to their contacts, and has not written yet.
    Added,
}

impl Content {
    /// For a message in a direct chat that holds nothing the gateway can use, such as a sticker.
    pub fn unsupported() -> Self {
        Self::Unreadable("I can read only text, pictures and files.".to_owned())
    }
}

/// A message that a person sent.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Message {
    /// `None` if it left no message in the room, as a slash command may not.
    pub id: Option<MessageId>,
    /// Set only where it can be compared with [`Sent::order`](crate::Sent::order).
    pub order: Option<MessageOrder>,
    /// The text as the person typed it, without the bot's mention or any quoted reply. A platform's
    /// own slash command is written as `/name arguments`.
    pub text: String,
    /// Whether it mentions the bot, or is one of the bot's own slash commands.
    pub mentioned: bool,
    /// Whether the words are not the sender's own or were not typed, as in a forward, a quote or a
    /// file's caption. Such a message never approves anything.
    pub secondhand: bool,
    /// The message that it replies to, or that it forwards.
    pub reply_to: Option<Quote>,
    pub attachments: Vec<Attachment>,
    /// Other people's messages that it shows, beyond `reply_to`.
    #[serde(default)]
    pub quoted: Vec<Quote>,
    /// Set if this is a later version of the message `id`. An edit never approves anything.
    #[serde(default)]
    pub edit: Option<Edit>,
    /// Set if more may follow that belongs to the same request.
    #[serde(default)]
    pub piece: Option<Piece>,
    /// Each mention in the text of someone other than this bot. The author of a message that it
    /// only replies to is not among them.
    #[serde(default)]
    pub mentions: Vec<Mention>,
}

/// One mention of a person, or of a set of people such as `@here`.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Mention {
    /// `None` for a set of people, and where the platform does not tell whose account it is.
    pub id: Option<AccountId>,
    /// What that person calls themselves, which proves nothing.
    pub name: Option<String>,
    /// The words that stand for it in [`Message::text`]. Empty if they are not known.
    pub text: String,
}

/// What a platform tells of an account when it is asked.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct AccountInfo {
    /// What its owner calls themselves, which proves nothing.
    pub name: Option<String>,
    /// No person would read a direct message to it, even if the platform accepted one.
    pub is_unreachable: bool,
}

impl Message {
    /// Whether it mentions the bot, or replies to it and mentions nobody else.
    pub fn addresses_the_bot(&self) -> bool {
        let is_reply = self.reply_to.as_ref().is_some_and(|quote| quote.ours);
        self.mentioned || (is_reply && self.mentions.is_empty())
    }
}

/// What is known of the message that an edit changes.
#[derive(Clone, Copy, Debug, PartialEq, Serialize, Deserialize)]
pub struct Edit {
    /// When it was first sent, in seconds since 1970.
    pub first_sent_at: i64,
}

/// How a message may be only a piece of what its sender sent. The gateway waits a moment for the
/// rest, and takes one turn for all of it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Piece {
    /// One of several files that were sent together.
    Album {
        id: String,
        /// This file's place in the album, if the order of messages does not give it.
        index: Option<u32>,
        total: Option<u32>,
    },
    /// A text so long that the client may have split it.
    Paste {
        /// It fills a message, so the cut may be in the middle of a word.
        is_full: bool,
    },
    /// All of its words and files are forwarded. A comment on it is a message of its own.
    Forward,
    /// A copy that may lack the message's files. A whole one with the same event id is expected.
    Preview,
}

/// An earlier message, as far as the platform tells of it.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct Quote {
    pub id: Option<MessageId>,
    /// For display only.
    pub author: Option<String>,
    /// Who wrote it, if the platform vouches for that.
    #[serde(default)]
    pub account: Option<AccountId>,
    /// When it was sent, in seconds since 1970.
    #[serde(default)]
    pub sent_at: Option<i64>,
    /// Whether this bot wrote it.
    pub ours: bool,
    /// With its blocks and embeds as text. Empty when unknown.
    pub text: String,
    #[serde(default)]
    pub attachments: Vec<Attachment>,
}

/// A press of Yes or No on a prompt, by button or by reaction. At least one of `action` and
/// `prompt` must be set.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Press {
    pub verdict: Verdict,
    /// The id from [`Outbound::buttons`](crate::Outbound::buttons), if the platform carries it
    /// back.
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
    /// Whatever the adapter needs to find the file again. The gateway does not look inside it.
    pub handle: String,
}

/// A display name, made fit to stand for a mention in a message's text. Its owner chose it, yet it
/// passes for the sender's words, so it is cut short and can hold no line break, markup or link.
pub fn mention_name(name: &str) -> String {
    const MAX_CHARS: usize = 40;
    let is_plain = |c: &char| !c.is_control() && !".。．:/\\<>[]{}`\"\u{2028}\u{2029}".contains(*c);
    name.chars().filter(is_plain).take(MAX_CHARS).collect()
}
