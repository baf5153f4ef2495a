//! What each of Slack's failures means for a retry.

use std::time::Duration;

use assent_adapter::{Error, ErrorKind};
use reqwest::{Response, header::RETRY_AFTER};
use serde_json::Value;

/// Slack refuses with HTTP 200 and `ok: false`. `key` names the setting whose token was used.
pub fn refusal(method: &str, key: &str, answer: &Value) -> Error {
    let code = answer["error"].as_str().unwrap_or("no reason given");
    let kind = match code {
        "invalid_auth"
        | "not_authed"
        | "token_revoked"
        | "token_expired"
        | "account_inactive"
        | "not_allowed_token_type" => {
            return Error::new(
                ErrorKind::BadSettings,
                format!("Slack refused {key} ({code})"),
            );
        }
        "ratelimited"
        | "rate_limited"
        | "service_unavailable"
        | "request_timeout"
        | "team_added_to_org"
        | "org_login_required" => ErrorKind::TryLater(None),
        "internal_error" | "fatal_error" => ErrorKind::ServerError,
        "message_limit_exceeded" => ErrorKind::QuotaSpent,
        _ => ErrorKind::Refused,
    };
    let advice = match (code, answer["needed"].as_str()) {
        ("missing_scope", Some(scope)) => format!("; give {key} the scope {scope}"),
        ("not_in_channel", _) => "; invite the bot to the channel".to_owned(),
        ("messages_tab_disabled", _) => "; turn on the Messages tab under App Home".to_owned(),
        _ => String::new(),
    };
    Error::new(kind, format!("Slack refused {method}: {code}{advice}"))
}

pub fn status(what: &str, response: &Response) -> Error {
    let retry_after = response.headers().get(RETRY_AFTER);
    let wait = retry_after
        .and_then(|seconds| seconds.to_str().ok()?.parse().ok())
        .map(Duration::from_secs);
    let kind = match response.status().as_u16() {
        408 | 429 | 503 => ErrorKind::TryLater(wait),
        500.. => ErrorKind::ServerError,
        _ => ErrorKind::Refused,
    };
    Error::new(
        kind,
        format!("Slack answered {what} with HTTP {}", response.status()),
    )
}

/// The error for a request that got no answer. It leaves out the address, since an upload's is a
/// secret.
pub fn network(error: reqwest::Error) -> Error {
    Error::network("Slack", !error.is_connect(), &error.without_url())
}

pub fn connection_failed(cause: impl std::fmt::Display) -> Error {
    Error::new(
        ErrorKind::TryLater(None),
        format!("the Socket Mode connection failed: {cause}"),
    )
}
