//! What each of Discord's failures means for a retry.

use std::time::Duration;

use assent_adapter::{Error, ErrorKind};
use reqwest::{Response, header::RETRY_AFTER};
use serde_json::Value;

pub async fn refusal(response: Response) -> Error {
    let status = response.status();
    let header = response
        .headers()
        .get(RETRY_AFTER)
        .and_then(|wait| wait.to_str().ok()?.parse().ok());
    let body: Value = response.json().await.unwrap_or_default();
    let wait = body["retry_after"]
        .as_f64()
        .or(header)
        .and_then(|wait| Duration::try_from_secs_f64(wait).ok());
    let kind = match status.as_u16() {
        401 => return bad_token(),
        408 | 429 | 503 => ErrorKind::TryLater(wait),
        500.. => ErrorKind::ServerError,
        _ => ErrorKind::Refused,
    };
    match (body["message"].as_str(), body["code"].as_u64()) {
        (Some(message), Some(code @ 1..)) => {
            Error::new(kind, format!("Discord refused: {message} ({code})"))
        }
        _ => Error::new(kind, format!("Discord answered with HTTP {status}")),
    }
}

pub fn bad_token() -> Error {
    Error::new(ErrorKind::BadSettings, "Discord refused the token")
}

/// The address is left out: an interaction's and an attachment's are secrets.
pub fn network(error: reqwest::Error) -> Error {
    Error::network("Discord", !error.is_connect(), &error.without_url())
}

pub fn connection_failed(cause: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::TryLater(None),
        format!("the connection to Discord's gateway failed: {cause}"),
    )
}
