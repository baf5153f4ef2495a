//! How a request to a provider failed, and whether it is worth trying again.

use std::time::Duration;

use assent_base::{json, language::Localized, text::first_and_last_words};
use assent_core::say;
use http::{HeaderMap, StatusCode};
use jiff::Timestamp;
use serde_json::Value;

use super::cause::{ProviderErrorKind, kind_of};
use crate::chat::Usage;

const MAX_SHOWN_CHARS: usize = 400;

/// A failed request to a provider.
#[derive(Debug)]
pub struct ProviderError {
    pub kind: ProviderErrorKind,
    /// The cause, as a clause such as `it answered 503: overloaded`. It may quote the provider, and
    /// so a prompt or a key. Never log it, and show it only through [`Self::redacted`].
    pub message: Localized,
    /// What the request cost, if the provider said so before it failed.
    pub(crate) usage: Option<Usage>,
}

impl ProviderError {
    pub fn new(kind: ProviderErrorKind, message: impl ToString) -> Self {
        Self {
            kind,
            message: Localized::new(message),
            usage: None,
        }
    }

    /// An error of the kind [`ProviderErrorKind::Broken`].
    pub fn broken(message: impl ToString) -> Self {
        Self::new(ProviderErrorKind::Broken, message)
    }

    /// An error that the provider reported in the middle of a stream.
    pub(crate) fn in_stream(error: &Value) -> Self {
        let Some(detail) = detail_in(error) else {
            return Self::broken(say::ai::cause_broke_off_unexplained());
        };
        let kind = kind_of(None, error, &detail, None);
        let cause = match kind {
            ProviderErrorKind::Declined => say::ai::cause_filtered(&detail),
            _ => say::ai::cause_broke_off(&detail),
        };
        Self::new(kind, cause)
    }

    /// The message, made fit to show: short, on one line, and with none of `secrets`, which a
    /// provider may echo.
    pub fn redacted<'a>(&self, secrets: impl Iterator<Item = &'a str>) -> String {
        let mut message = self.message.to_string();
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
        let reason = status.canonical_reason().unwrap_or_default();
        let detail = detail_in(&body).unwrap_or_else(|| reason.to_owned());
        let wait = retry_after(headers, now);
        let kind = kind_of(Some(status.as_u16()), &body, &detail, wait);
        let code = u32::from(status.as_u16());
        let cause = match kind {
            ProviderErrorKind::Denied => say::ai::cause_credentials_refused(code, &detail),
            ProviderErrorKind::OutOfCredit => say::ai::cause_out_of_credit(code, &detail),
            ProviderErrorKind::Declined => say::ai::cause_filtered(&detail),
            _ => say::ai::cause_http_status(code, &detail),
        };
        Self::new(kind, cause)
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

/// An error's text. A hub's own words may be only "Provider returned error", so the reasons that it
/// passes on are added.
fn detail_in(body: &Value) -> Option<String> {
    let message = message_in(body)?;
    let metadata = &body["error"]["metadata"];
    if let Some(reasons) = metadata["reasons"].as_array() {
        let reasons: Vec<_> = reasons.iter().filter_map(Value::as_str).collect();
        return Some(format!("{message} ({})", reasons.join(", ")));
    }
    let Some(raw) = metadata["raw"].as_str() else {
        return Some(message.to_owned());
    };
    let upstream = serde_json::from_str(raw).unwrap_or_default();
    Some(format!(
        "{message}: {}",
        message_in(&upstream).unwrap_or(raw)
    ))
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
