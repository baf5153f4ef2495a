//! What the bot sends.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::ids::{MessageId, MessageOrder, Place, ReplyToken};

/// Text of any length, before an adapter renders and splits it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Text {
    /// Markdown, as a model writes it.
    Markdown(String),
    /// Shown character for character, whatever markup it seems to hold.
    Plain(String),
    /// Like `Plain`, but each run of lines that start with [`OUTPUT_GUTTER`] is shown as a block of
    /// code. A platform that has none shows it as `Plain`, gutters and all.
    WithOutput(String),
}

/// Starts each line of what a program printed.
pub const OUTPUT_GUTTER: &str = "┃ ";

/// A piece of rendered text that fits one message.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// The text in the platform's own markup.
    pub markup: String,
    /// The same words without markup, for notifications and as a fallback.
    pub plain: String,
    /// Whether it was rendered from anything but [`Text::Markdown`].
    pub is_verbatim: bool,
}

/// Where a send goes, and how a repeat of it is recognised.
#[derive(Clone, Copy, Debug)]
pub struct Envelope<'a> {
    pub place: &'a Place,
    /// A random number that is the same on every try of one send. If the platform takes an
    /// idempotency key, derive it from this.
    pub key: u128,
    /// The token of the event that is being answered. It may have expired, or been used by an
    /// earlier message.
    pub reply_token: Option<&'a ReplyToken>,
    /// Whether it is the second or a later part of one long message.
    pub is_continuation: bool,
}

impl<'a> Envelope<'a> {
    /// The envelope of a message that answers no event.
    pub fn new(place: &'a Place, key: u128) -> Self {
        Self {
            place,
            key,
            reply_token: None,
            is_continuation: false,
        }
    }

    /// The token, if this send should be shown as a reply. Only a message's first part should.
    pub fn token_to_quote(&self) -> Option<&'a ReplyToken> {
        self.reply_token.filter(|_| !self.is_continuation)
    }
}

/// One message to send.
#[derive(Clone, Copy, Debug)]
pub struct Outbound<'a> {
    pub part: &'a Part,
    pub purpose: Purpose,
    /// If set, the message is a prompt. Add [`Buttons::both`] to it, where the platform has buttons.
    pub buttons: Option<Buttons<'a>>,
}

impl<'a> Outbound<'a> {
    /// A message without buttons.
    pub fn new(part: &'a Part, purpose: Purpose) -> Self {
        Self {
            part,
            purpose,
            buttons: None,
        }
    }
}

/// What a message is for. Platforms have ways of their own to send some of these.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Purpose {
    /// Words for everyone in the place, such as a model's answer.
    Reply,
    /// The gateway's own answer to one person, such as a command's.
    Notice,
    Prompt,
    Receipt,
}

impl Purpose {
    /// Whether its reader must be notified of it.
    pub fn notifies(self) -> bool {
        matches!(self, Self::Prompt | Self::Receipt)
    }
}

/// One of several things that are sent in one request.
#[derive(Clone, Copy, Debug)]
pub enum BatchItem<'a> {
    Message(Outbound<'a>),
    File(&'a File),
}

/// An unfinished answer that a platform shows in a way of its own.
#[derive(Clone, Debug, PartialEq)]
pub struct Stream {
    pub id: MessageId,
    /// Whether it stays in the chat once it has ended. The answer is then an edit of `id`, and
    /// otherwise a new message.
    pub leaves_message: bool,
}

/// A file to send.
#[derive(Clone, Debug)]
pub struct File {
    pub name: String,
    pub media_type: String,
    pub bytes: Bytes,
    /// Where the gateway serves it, for platforms that fetch files rather than take uploads.
    pub url: Option<Url>,
}

/// What the platform says of a message that it accepted.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sent {
    pub id: MessageId,
    /// Set it wherever the platform tells, on the same scale as
    /// [`Message::order`](crate::Message::order).
    pub order: Option<MessageOrder>,
}

/// A person's answer to a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Yes,
    No,
}

/// The Yes and No buttons of a prompt.
#[derive(Clone, Copy, Debug)]
pub struct Buttons<'a> {
    /// The id of the action that the prompt asks about.
    pub action: &'a str,
    /// The text on each button, in the prompt's language.
    pub yes: &'a str,
    pub no: &'a str,
}

impl<'a> Buttons<'a> {
    /// Each button with its text, Yes first.
    pub fn both(self) -> [(Button<'a>, &'a str); 2] {
        let action = self.action;
        let button = |verdict| Button { verdict, action };
        [
            (button(Verdict::Yes), self.yes),
            (button(Verdict::No), self.no),
        ]
    }
}

/// One button of a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Button<'a> {
    pub verdict: Verdict,
    /// The id of the action that the prompt asks about.
    pub action: &'a str,
}

impl<'a> Button<'a> {
    /// What tells it from the other button, in every language.
    pub fn name(&self) -> &'static str {
        match self.verdict {
            Verdict::Yes => "yes",
            Verdict::No => "no",
        }
    }

    /// The payload that the platform sends back on a press, such as `yes a1b2`. It is also valid as
    /// a typed answer, so it suits a button that posts a message for the person.
    pub fn data(&self) -> String {
        format!("{} {}", self.name(), self.action)
    }

    /// Reads a payload that [`Self::data`] made.
    pub fn from_data(data: &'a str) -> Option<Self> {
        let (word, action) = data.split_once(' ')?;
        let verdict = match word {
            "yes" => Verdict::Yes,
            "no" => Verdict::No,
            _ => return None,
        };
        Some(Self { verdict, action })
    }
}
