//! Calls to a network's JSON API, with each failure sorted by whether it may have taken effect.

use std::time::Duration;

use assent_adapter::{Error, ErrorKind, Result};
use assent_base::{egress, egress::GivenBy, json, text::first_and_last_words};
use reqwest::{Client, Method, RequestBuilder, StatusCode, header::CONNECTION};
use serde::{Deserialize, de::DeserializeOwned};
use url::Url;

use super::rate_limit::pause_asked_by;

const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_ANSWER_BYTES: usize = 8 << 20;
const MAX_REASON_CHARS: usize = 200;

/// An HTTP client for one server, behind the egress guard.
pub struct NetworkApi {
    label: &'static str,
    base: Url,
    client: Client,
}

/// How Bluesky and Mastodon both word a refusal.
#[derive(Default, Deserialize)]
#[serde(default)]
struct Refusal {
    error: String,
    message: Option<String>,
}

impl NetworkApi {
    pub fn new(label: &'static str, base: Url, given_by: GivenBy) -> Result<Self> {
        let client = egress::unpooled_client_for(&base, given_by)
            .map_err(|cause| Error::new(ErrorKind::BadSettings, cause))?;
        Ok(Self {
            label,
            base,
            client,
        })
    }

    /// Each segment is escaped, so an id from outside cannot lead to another endpoint.
    pub fn request(&self, method: Method, segments: &[&str]) -> RequestBuilder {
        let mut url = self.base.clone();
        if let (Ok(mut path), [_, ..]) = (url.path_segments_mut(), segments) {
            path.pop_if_empty().extend(segments);
        }
        // The connection is never used again, so the server need not keep it open.
        self.client
            .request(method, url)
            .header(CONNECTION, "close")
            .timeout(TIMEOUT)
    }

    pub async fn json<T: DeserializeOwned>(&self, request: RequestBuilder) -> Result<T> {
        self.parse(&self.bytes(request).await?)
    }

    pub async fn bytes(&self, request: RequestBuilder) -> Result<bytes::Bytes> {
        self.send(request).await?.ok_or_else(|| {
            Error::new(
                ErrorKind::Refused,
                format!("{} found no such thing", self.label),
            )
        })
    }

    /// Returns `None` if the server has no such thing.
    pub async fn optional<T: DeserializeOwned>(
        &self,
        request: RequestBuilder,
    ) -> Result<Option<T>> {
        self.send(request)
            .await?
            .map(|body| self.parse(&body))
            .transpose()
    }

    fn parse<T: DeserializeOwned>(&self, body: &[u8]) -> Result<T> {
        let unreadable = |_| {
            Error::new(
                ErrorKind::Unknown,
                format!("the answer is not one that {} gives", self.label),
            )
        };
        serde_json::from_slice(&json::repair(body)).map_err(unreadable)
    }

    async fn send(&self, request: RequestBuilder) -> Result<Option<bytes::Bytes>> {
        let label = self.label;
        let response = request.send().await.map_err(|error| {
            if error.is_builder() {
                Error::new(
                    ErrorKind::BadSettings,
                    "a setting holds a character that cannot be sent",
                )
            } else {
                Error::network(label, !error.is_connect(), &error.without_url())
            }
        })?;
        let status = response.status();
        let pause = pause_asked_by(response.headers(), status);
        let body = egress::read_capped(response, MAX_ANSWER_BYTES).await;
        if status.is_success() {
            return body.map(Some).map_err(|cause| {
                Error::new(
                    ErrorKind::Unknown,
                    format!("{label}'s answer broke off: {cause}"),
                )
            });
        }
        let refusal: Refusal = body
            .ok()
            .and_then(|body| serde_json::from_slice(&body).ok())
            .unwrap_or_default();
        let kind = match (status, refusal.error.as_str()) {
            (StatusCode::NOT_FOUND, _) | (_, "NotFound") => return Ok(None),
            (StatusCode::UNAUTHORIZED, _) | (_, "ExpiredToken" | "InvalidToken") => {
                ErrorKind::BadSettings
            }
            (StatusCode::TOO_MANY_REQUESTS | StatusCode::SERVICE_UNAVAILABLE, _) => {
                ErrorKind::TryLater(pause)
            }
            (status, _) if status.is_server_error() => ErrorKind::Unknown,
            _ => ErrorKind::Refused,
        };
        let reason = refusal.message.unwrap_or(refusal.error);
        let reason = if reason.is_empty() {
            reason
        } else {
            format!(" ({})", first_and_last_words(&reason, MAX_REASON_CHARS))
        };
        Err(Error::new(
            kind,
            format!("{label} answered {status}{reason}"),
        ))
    }
}

/// For a step that posts nothing, such as a sign-in or an upload: whatever became of it, it can be
/// tried again.
pub fn as_retryable(error: Error) -> Error {
    match error.kind {
        ErrorKind::Unknown => Error {
            kind: ErrorKind::TryLater(None),
            ..error
        },
        _ => error,
    }
}
