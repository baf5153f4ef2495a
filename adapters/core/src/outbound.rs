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
}

/// A piece of rendered text that fits one message.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// The text in the platform's own markup.
    pub markup: String,
    /// The same words without markup, for notifications and as a fallback.
    pub plain: String,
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
}

/// One message to send.
#[derive(Clone, Copy, Debug)]
pub struct Outbound<'a> {
    pub part: &'a Part,
    /// If set, the message is a prompt that asks to approve the action with this id. Add
    /// [`Button::both`] to it, where the platform has buttons.
    pub buttons: Option<&'a str>,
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

/// One button of a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Button<'a> {
    pub verdict: Verdict,
    /// The id of the action that the prompt asks about.
    pub action: &'a str,
}

impl<'a> Button<'a> {
    /// The Yes and No buttons of a prompt, in that order.
    pub fn both(action: &'a str) -> [Self; 2] {
        [Verdict::Yes, Verdict::No].map(|verdict| Self { verdict, action })
    }

    /// The text on the button.
    pub fn label(&self) -> &'static str {
        match self.verdict {
            Verdict::Yes => "Yes",
            Verdict::No => "No",
        }
    }

    /// The payload that the platform sends back on a press, such as `yes a1b2`. It is also valid as
    /// a typed answer, so it suits a button that posts a message for the person.
    pub fn data(&self) -> String {
        format!("{} {}", self.label().to_lowercase(), self.action)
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
