//! What the bot sends.

use bytes::Bytes;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{MessageId, MessageOrder, Place, ReplyToken};

/// Text of any length, before an adapter renders and splits it.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub enum Text {
    /// A model's words.
    Markdown(String),
    /// Shown character for character, whatever markup it seems to hold.
    Plain(String),
}

/// As much text as one message holds.
#[derive(Clone, Debug, PartialEq)]
pub struct Part {
    /// In the platform's own dialect.
    pub markup: String,
    /// The same words without markup, for notifications and as a fallback.
    pub plain: String,
}

/// Where a send goes, and how a repeat of it is recognised.
#[derive(Clone, Copy, Debug)]
pub struct Envelope<'a> {
    pub place: &'a Place,
    /// Random, and the same on every try of one send. The adapter makes its idempotency key from
    /// it.
    pub key: u128,
    /// From the event being answered. It may be stale, or spent by an earlier message.
    pub reply_token: Option<&'a ReplyToken>,
}

#[derive(Clone, Copy, Debug)]
pub struct Outbound<'a> {
    pub part: &'a Part,
    /// Adds Yes and No buttons for the action with this id.
    pub buttons: Option<&'a str>,
}

#[derive(Clone, Debug)]
pub struct File {
    pub name: String,
    pub media_type: String,
    pub bytes: Bytes,
    /// Where the gateway serves it, for platforms that fetch files rather than take uploads.
    pub url: Option<Url>,
}

/// The platform's receipt for a message.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Sent {
    pub id: MessageId,
    pub order: Option<MessageOrder>,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Verdict {
    Yes,
    No,
}

/// One button of a prompt.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Button<'a> {
    pub verdict: Verdict,
    pub action: &'a str,
}

impl<'a> Button<'a> {
    pub fn both(action: &'a str) -> [Self; 2] {
        [Verdict::Yes, Verdict::No].map(|verdict| Self { verdict, action })
    }

    pub fn label(&self) -> &'static str {
        match self.verdict {
            Verdict::Yes => "Yes",
            Verdict::No => "No",
        }
    }

    /// The button's payload. A person could type the same words, so a button that speaks for them
    /// can use it too.
    pub fn data(&self) -> String {
        format!("{} {}", self.label().to_lowercase(), self.action)
    }

    pub fn from_data(data: &'a str) -> Option<Self> {
        match data.split_once(' ')? {
            ("yes", action) => Some(Self {
                verdict: Verdict::Yes,
                action,
            }),
            ("no", action) => Some(Self {
                verdict: Verdict::No,
                action,
            }),
            _ => None,
        }
    }
}
