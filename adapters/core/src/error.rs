use std::time::Duration;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// A failure, with its cause in words for the operator. The cause holds no secret and no message
/// text.
#[derive(Clone, Debug, thiserror::Error)]
#[error("{cause}")]
pub struct Error {
    pub kind: ErrorKind,
    pub cause: String,
}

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
    /// The platform answered with a fault of its own, such as HTTP 502. It seldom has had its
    /// effect then, so a message is sent again. What must never happen twice treats this as
    /// [`Unknown`](Self::Unknown).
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

    /// A request that got no answer. It surely had no effect only if it never `connected`.
    pub fn network(
        platform: &str,
        connected: bool,
        error: &(dyn std::error::Error + 'static),
    ) -> Self {
        // The outer errors add little but the URL.
        let root = std::iter::successors(Some(error), |error| error.source())
            .last()
            .unwrap_or(error);
        match connected {
            true => Self::new(
                ErrorKind::Unknown,
                format!("{platform} did not answer: {root}"),
            ),
            false => Self::new(
                ErrorKind::TryLater(None),
                format!("could not reach {platform}: {root}"),
            ),
        }
    }

    pub(crate) fn unsupported(what: &str) -> Self {
        Self::new(ErrorKind::Refused, format!("this platform cannot {what}"))
    }
}
