//! How a call to a provider went wrong, and what follows from that.

use std::time::Duration;

use assent_base::{json, text::first_and_last_words};
use http::{HeaderMap, StatusCode};
use jiff::Timestamp;
use serde_json::Value;

const MAX_SHOWN_CHARS: usize = 400;

#[derive(Debug)]
pub struct ProviderError {
    pub kind: ProviderErrorKind,
    /// They may quote the provider, and so a prompt: for people, never for logs.
    pub message: String,
}

#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ProviderErrorKind {
    /// It is up, and will not take this request.
    Refused,
    /// It will not take these credentials.
    Denied,
    /// It is overloaded or failing, and may have said when to come back.
    Busy(Option<Duration>),
    Unreachable,
    /// It took the request, and the answer broke off or made no sense.
    Broken,
    /// It took the request, and then said nothing for too long.
    Silent,
}

impl ProviderErrorKind {
    pub fn may_be_billed(self) -> bool {
        matches!(self, Self::Broken | Self::Silent)
    }

    pub fn is_transient(self) -> bool {
        matches!(self, Self::Busy(_) | Self::Unreachable | Self::Broken)
    }
}

impl ProviderError {
    pub fn new(kind: ProviderErrorKind, words: impl ToString) -> Self {
        Self {
            kind,
            message: words.to_string(),
        }
    }

    pub fn broken(words: impl ToString) -> Self {
        Self::new(ProviderErrorKind::Broken, words)
    }

    /// An error that came inside a stream.
    pub fn reported(error: &Value) -> Self {
        Self::broken(format!(
            "it broke off: {}",
            message_in(error).unwrap_or("no reason was given")
        ))
    }

    /// Its words as they can be shown: short, on one line, and with none of `secrets`, which a
    /// provider may echo.
    pub fn redacted<'a>(&self, secrets: impl Iterator<Item = &'a str>) -> String {
        let words = secrets.fold(self.message.clone(), |words, secret| {
            words.replace(secret, "…")
        });
        let shown = first_and_last_words(&words, MAX_SHOWN_CHARS).replace(char::is_control, " ");
        shown.trim_end_matches(['.', ' ']).to_owned()
    }

    pub(super) fn of_status(
        status: StatusCode,
        headers: &HeaderMap,
        body: &[u8],
        now: Timestamp,
    ) -> Self {
        let body: Value = serde_json::from_slice(&json::repair(body)).unwrap_or_default();
        let said = message_in(&body)
            .or(status.canonical_reason())
            .unwrap_or_default();
        let code = status.as_u16();
        match code {
            401..=403 => Self::new(
                ProviderErrorKind::Denied,
                format!("it refused the credentials ({code}: {said})"),
            ),
            408 | 429 | 500.. => Self::new(
                ProviderErrorKind::Busy(retry_after(headers, now)),
                format!("it answered {code}: {said}"),
            ),
            _ => Self::new(
                ProviderErrorKind::Refused,
                format!("it answered {code}: {said}"),
            ),
        }
    }
}

impl From<reqwest::Error> for ProviderError {
    fn from(error: reqwest::Error) -> Self {
        let (kind, what) = match error.is_connect() || error.is_builder() {
            true => (ProviderErrorKind::Unreachable, "it cannot be reached"),
            false => (ProviderErrorKind::Broken, "the connection broke"),
        };
        Self::new(
            kind,
            format!("{what} ({})", assent_base::egress::describe(error)),
        )
    }
}

/// serde's own message could quote the answer.
impl From<serde_json::Error> for ProviderError {
    fn from(_: serde_json::Error) -> Self {
        Self::broken("its answer is not in the form that this kind of provider uses")
    }
}

fn message_in(body: &Value) -> Option<&str> {
    let places = [
        "/error/message",
        "/0/error/message",
        "/error_description",
        "/error",
        "/message",
        "/Message",
        "/detail",
        "/detail/message",
        "/detail/0/msg",
        "/errors/0",
        "/err_msg",
        "/description",
        "",
    ];
    places
        .iter()
        .find_map(|place| body.pointer(place)?.as_str())
}

/// Seconds, or a date.
fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let value = headers.get(http::header::RETRY_AFTER)?.to_str().ok()?;
    match value.parse() {
        Ok(seconds) => Duration::try_from_secs_f64(seconds).ok(),
        Err(_) => now
            .duration_until(jiff::fmt::rfc2822::parse(value).ok()?.timestamp())
            .try_into()
            .ok(),
    }
}
