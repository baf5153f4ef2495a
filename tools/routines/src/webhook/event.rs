//! What a webhook's body holds, whichever format it came in.

use std::time::Duration;

use assent_adapter::Quote;
use assent_base::{
    error::{Error, Result},
    json,
    text::{clip, one_line},
};
use serde::de::DeserializeOwned;

const LINE_CHARS: usize = 300;
/// A posted event fits one message on every platform.
const POSTED_CHARS: usize = 1700;
/// Starts each further line, so that none can pass for a receipt or for a line of a prompt.
const GUTTER: &str = "\n│ ";
/// The agent reads this much of one quote.
const QUOTE_CHARS: usize = 4000;
const MAX_QUOTES: usize = 4;

pub enum Payload {
    Alerts(Vec<Alert>),
    Event { event: Event, identity: Identity },
}

/// How a repeat of an event is known.
pub struct Identity {
    pub key: String,
    pub keep_for: Duration,
}

/// Something to post, and to look into.
pub struct Event {
    /// One line, which code has begun.
    pub headline: String,
    /// Further lines of outside text.
    pub details: Vec<String>,
    /// JSON for the agent. `None` if there is nothing to look into.
    pub data: Option<String>,
}

/// One alert of a notification.
pub struct Alert {
    /// The same for each notification of one firing, and for its resolution.
    pub key: String,
    pub is_resolved: bool,
    /// Such as `DiskFull on db-2`.
    pub name: String,
    pub summary: Option<String>,
    pub link: Option<String>,
    pub lasted: Option<Duration>,
    pub data: serde_json::Value,
}

impl Event {
    /// The message that posts it.
    pub fn text(&self) -> String {
        let mut text = line(&self.headline);
        for detail in &self.details {
            if text.len() > 4 * POSTED_CHARS {
                break;
            }
            text.push_str(GUTTER);
            text.push_str(&line(detail));
        }
        clip(&text, POSTED_CHARS)
    }

    /// The start of its data, as the agent is given it.
    pub fn quotes(&self, source: &str) -> Vec<Quote> {
        let data = self.data.as_deref().unwrap_or_default();
        let start: Vec<char> = clip(data, MAX_QUOTES * QUOTE_CHARS - 1).chars().collect();
        let quote = |part: &[char]| Quote {
            author: Some(source.to_owned()),
            text: part.iter().collect(),
            ..Quote::default()
        };
        start.chunks(QUOTE_CHARS).map(quote).collect()
    }
}

/// Outside text as one short line.
pub fn line(text: &str) -> String {
    one_line(clip(text, LINE_CHARS).replace('\r', "").trim())
}

pub fn parse<T: DeserializeOwned>(body: &str) -> Result<T> {
    if json::is_text_too_deep(body.as_bytes()) {
        return Err(Error::invalid(json::ParseError::TooDeep));
    }
    // A sender that cuts a long text short may leave half a character.
    serde_json::from_slice(&json::repair(body.as_bytes())).map_err(Error::invalid)
}
