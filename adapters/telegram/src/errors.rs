//! What each of Telegram's errors means for a retry.

use assent_adapter::{Error, ErrorKind};
use reqwest::StatusCode;
use teloxide_core::{ApiError, RequestError, types::ChatId};

/// A failed call. The adapter recovers from the first three kinds by itself.
pub enum CallError {
    /// The group became a supergroup with this id.
    Moved(ChatId),
    BadMarkup,
    NotModified,
    Other(Error),
}

impl CallError {
    pub fn new(error: RequestError, token: &str) -> Self {
        let error = match error {
            RequestError::MigrateToChatId(chat) => return Self::Moved(chat),
            RequestError::Api(ApiError::CantParseEntities(_)) => return Self::BadMarkup,
            RequestError::Api(ApiError::MessageNotModified) => return Self::NotModified,
            RequestError::Api(ApiError::InvalidToken) => bad_token(),
            RequestError::Api(ApiError::Unknown(description)) => from_description(&description),
            RequestError::Api(known) => from_description(&known.to_string()),
            RequestError::RetryAfter(wait) => Error::new(
                ErrorKind::TryLater(Some(wait.duration())),
                "Telegram's rate limit was reached",
            ),
            RequestError::Network(error) => {
                Error::network("Telegram", !error.is_connect(), &*error)
            }
            // An upload's status is hidden, but a proxy's error page names it.
            RequestError::InvalidJson { raw, .. } => {
                server_error_in(&raw).unwrap_or_else(unreadable)
            }
            RequestError::Io(error) => Error::new(ErrorKind::Unknown, error),
        };
        Self::Other(Error::new(
            error.kind,
            error.cause.replace(token, "<token>"),
        ))
    }
}

impl From<CallError> for Error {
    fn from(failure: CallError) -> Self {
        let cause = match failure {
            CallError::Moved(_) => "the Telegram group has a new id",
            CallError::BadMarkup => "Telegram could not read the message's markup",
            CallError::NotModified => "the message already says that",
            CallError::Other(error) => return error,
        };
        Self::new(ErrorKind::Refused, cause)
    }
}

/// teloxide drops the status code, but each description starts with its name.
fn from_description(description: &str) -> Error {
    let kind = match description.split(':').next().unwrap_or_default() {
        "Unauthorized" if description.contains("token") => return bad_token(),
        "Bad Request" | "Forbidden" | "Unauthorized" | "Request Entity Too Large" => {
            ErrorKind::Refused
        }
        "Conflict" | "Too Many Requests" => ErrorKind::TryLater(None),
        "Logged out" => ErrorKind::BadSettings,
        name if server_error_in(name).is_some() => ErrorKind::ServerError,
        _ => ErrorKind::Unknown,
    };
    Error::new(kind, format!("Telegram says: {description}"))
}

pub fn server_error(status: StatusCode) -> Error {
    let kind = match status {
        StatusCode::SERVICE_UNAVAILABLE => ErrorKind::TryLater(None),
        _ => ErrorKind::ServerError,
    };
    Error::new(kind, format!("Telegram answered with HTTP {status}"))
}

fn server_error_in(text: &str) -> Option<Error> {
    let mut statuses = (500..=504).filter_map(|code| StatusCode::from_u16(code).ok());
    statuses
        .find(|status| {
            status
                .canonical_reason()
                .is_some_and(|name| text.contains(name))
        })
        .map(server_error)
}

/// The parser's own words could quote a message.
pub fn unreadable() -> Error {
    Error::new(ErrorKind::Unknown, "the answer was not the Bot API's")
}

fn bad_token() -> Error {
    Error::new(
        ErrorKind::BadSettings,
        "Telegram does not know this token: send /token to @BotFather and copy it whole",
    )
}
