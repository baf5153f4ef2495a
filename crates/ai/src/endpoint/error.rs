//! How a request to a provider failed, and whether it is worth trying again.

use std::time::Duration;

use assent_base::{json, text::first_and_last_words};
use assent_core::say;
use http::{HeaderMap, StatusCode};
use jiff::Timestamp;
use serde_json::Value;

const MAX_SHOWN_CHARS: usize = 400;

/// A failed request to a provider.
#[derive(Debug)]
pub struct ProviderError {
    pub kind: ProviderErrorKind,
    /// The cause, as a clause such as `it answered 503: overloaded`. It may quote the provider, and
    /// so a prompt or a key. Never log it, and show it only through [`Self::redacted`].
    pub message: String,
}

/// The kinds of failure that callers treat differently.
#[derive(Clone, Copy, Debug, PartialEq, strum::IntoStaticStr)]
#[strum(serialize_all = "snake_case")]
pub enum ProviderErrorKind {
    /// The provider is working, but refused this request.
    Refused,
    /// The provider refused the credentials.
    Denied,
    /// The provider is overloaded or failing. It may have said how long to wait.
    Busy(Option<Duration>),
    /// No connection could be made, so the request had no effect.
    Unreachable,
    /// The provider took the request, but its answer broke off or could not be read.
    Broken,
    /// The provider took the request, and then sent nothing for too long.
    Silent,
}

impl ProviderErrorKind {
    /// Whether the provider may charge for the request although it failed.
    pub fn may_be_billed(self) -> bool {
        matches!(self, Self::Broken | Self::Silent)
    }

    /// Whether the same request could succeed a moment later.
    pub fn is_transient(self) -> bool {
        matches!(self, Self::Busy(_) | Self::Unreachable | Self::Broken)
    }
}

impl ProviderError {
    pub fn new(kind: ProviderErrorKind, message: impl ToString) -> Self {
        Self {
            kind,
            message: message.to_string(),
        }
    }

    /// An error of the kind [`ProviderErrorKind::Broken`].
    pub fn broken(message: impl ToString) -> Self {
        Self::new(ProviderErrorKind::Broken, message)
    }

    /// An error that the provider reported in the middle of a stream.
    pub(crate) fn in_stream(error: &Value) -> Self {
        Self::broken(match message_in(error) {
            Some(detail) => say::ai::cause_broke_off(detail),
            None => say::ai::cause_broke_off_unexplained(),
        })
    }

    /// The message, made fit to show: short, on one line, and with none of `secrets`, which a
    /// provider may echo.
    pub fn redacted<'a>(&self, secrets: impl Iterator<Item = &'a str>) -> String {
        let mut message = self.message.clone();
        for secret in secrets {
            message = message.replace(secret, "…");
        }
        let shown = first_and_last_words(&message, MAX_SHOWN_CHARS).replace(char::is_control, " ");
        shown.trim_end_matches(['.', ' ']).to_owned()
    }

    pub(super) fn of_status(
        status: StatusCode,
        headers: &HeaderMap,
        body: &[u8],
        now: Timestamp,
    ) -> Self {
        let body: Value = serde_json::from_slice(&json::repair(body)).unwrap_or_default();
        let detail = message_in(&body)
            .or(status.canonical_reason())
            .unwrap_or_default();
        let code = u32::from(status.as_u16());
        let kind = match code {
            401..=403 => ProviderErrorKind::Denied,
            408 | 429 | 500.. => ProviderErrorKind::Busy(retry_after(headers, now)),
            _ => ProviderErrorKind::Refused,
        };
        if kind == ProviderErrorKind::Denied {
            Self::new(kind, say::ai::cause_credentials_refused(code, detail))
        } else {
            Self::new(kind, say::ai::cause_http_status(code, detail))
        }
    }
}

impl From<reqwest::Error> for ProviderError {
    fn from(error: reqwest::Error) -> Self {
        let never_connected = error.is_connect() || error.is_builder();
        let detail = assent_base::egress::describe(error);
        if never_connected {
            Self::new(
                ProviderErrorKind::Unreachable,
                say::ai::cause_unreachable(&detail),
            )
        } else {
            Self::broken(say::ai::cause_connection_broke(&detail))
        }
    }
}

/// Leaves out serde's own message, which could quote the answer.
impl From<serde_json::Error> for ProviderError {
    fn from(_: serde_json::Error) -> Self {
        Self::broken(say::ai::cause_malformed())
    }
}

/// Finds the text of an error in any of the places where vendors put it.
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

/// Reads the `Retry-After` header, which holds a number of seconds or a date.
fn retry_after(headers: &HeaderMap, now: Timestamp) -> Option<Duration> {
    let value = headers.get(http::header::RETRY_AFTER)?.to_str().ok()?;
    if let Ok(seconds) = value.parse() {
        return Duration::try_from_secs_f64(seconds).ok();
    }
    let date = jiff::fmt::rfc2822::parse(value).ok()?;
    now.duration_until(date.timestamp()).try_into().ok()
}
