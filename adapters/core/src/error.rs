//! An adapter's error, whose kind tells the gateway what to do next.

use std::time::Duration;

/// The result of every fallible method in this crate.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure in talking to a platform.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Error {
    pub kind: ErrorKind,
    /// What went wrong, in words for the operator. It must hold no secret and no text of a message.
    pub cause: String,
}

/// What is known of a failure. The gateway acts on this alone.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum ErrorKind {
    /// This setting is needed and was not given.
    MissingSetting(&'static str),
    /// A setting or credential is wrong. The bot stops until the operator mends it.
    BadSettings,
    /// A webhook's signature is wrong, missing or too old.
    Forged,
    /// The gateway could not store an event, so it must not be acknowledged.
    NotStored,
    /// The platform will never take this request: the bot is blocked, the room is gone, the file is
    /// too large.
    Refused,
    /// The account's allowance is spent. A retry will not help soon.
    QuotaSpent,
    /// The request surely had no effect. Try again, after the platform's delay where it named one.
    TryLater(Option<Duration>),
    /// The platform answered with an error of its own, such as HTTP 502. The request has then
    /// seldom taken effect, so a message is sent again. A caller that must never act twice treats
    /// this as [`Unknown`](Self::Unknown).
    ServerError,
    /// No answer came, so the request may or may not have had its effect.
    Unknown,
}

impl Error {
    pub fn new(kind: ErrorKind, cause: impl ToString) -> Self {
        Self {
            kind,
            cause: cause.to_string(),
        }
    }

    /// The error for a request that got no answer. Its kind is [`TryLater`](ErrorKind::TryLater) if
    /// it never `connected`, and otherwise [`Unknown`](ErrorKind::Unknown).
    pub fn network(
        platform: &str,
        connected: bool,
        error: &(dyn std::error::Error + 'static),
    ) -> Self {
        // The outer errors add little but the URL.
        let root = std::iter::successors(Some(error), |error| error.source())
            .last()
            .unwrap_or(error);
        if connected {
            Self::new(
                ErrorKind::Unknown,
                format!("{platform} did not answer: {root}"),
            )
        } else {
            Self::new(
                ErrorKind::TryLater(None),
                format!("could not reach {platform}: {root}"),
            )
        }
    }

    pub(crate) fn unsupported(what: &str) -> Self {
        Self::new(ErrorKind::Refused, format!("this platform cannot {what}"))
    }
}

/// Turns a [`Refused`](ErrorKind::Refused) error into `None`. It is for looking up what the bot can
/// do without, such as a message that has been deleted or is hidden from it.
pub fn unless_refused<T>(result: Result<T>) -> Result<Option<T>> {
    match result {
        Err(error) if error.kind == ErrorKind::Refused => Ok(None),
        result => result.map(Some),
    }
}
