//! What each of the homeserver's and the SDK's failures means for a retry.

use std::{fmt::Display, time::SystemTime};

use assent_adapter::{Error, ErrorKind};
use matrix_sdk::{
    HttpError,
    ruma::api::error::{Error as MatrixError, ErrorKind as Code, RetryAfter},
};

pub fn sdk(error: impl Into<matrix_sdk::Error>) -> Error {
    match error.into() {
        matrix_sdk::Error::Http(error) => http(&error),
        matrix_sdk::Error::WrongRoomState(_) => not_in_room(),
        other => Error::new(ErrorKind::TryLater(None), other),
    }
}

fn http(error: &HttpError) -> Error {
    match (error, error.as_client_api_error()) {
        (_, Some(answer)) => refusal(answer),
        (HttpError::Reqwest(error), _) => network(error),
        (HttpError::Cached(error), _) => http(error),
        // The parser's own words could quote a message.
        _ => unreadable(),
    }
}

pub fn refusal(answer: &MatrixError) -> Error {
    let kind = match (answer.status_code.as_u16(), answer.error_kind()) {
        (_, Some(Code::LimitExceeded(limit))) => {
            ErrorKind::TryLater(limit.retry_after.and_then(|wait| match wait {
                RetryAfter::Delay(delay) => Some(delay),
                RetryAfter::DateTime(time) => time.duration_since(SystemTime::now()).ok(),
            }))
        }
        (_, Some(Code::ResourceLimitExceeded(_))) => ErrorKind::QuotaSpent,
        (401, _) => ErrorKind::BadSettings,
        (408 | 429 | 503, _) => ErrorKind::TryLater(None),
        (500.., _) => ErrorKind::ServerError,
        _ => ErrorKind::Refused,
    };
    Error::new(kind, format!("the homeserver answered {answer}"))
}

pub fn network(error: &reqwest::Error) -> Error {
    Error::network("the homeserver", !error.is_connect(), error)
}

pub fn unreadable() -> Error {
    Error::new(
        ErrorKind::Unknown,
        "the answer is not one that a Matrix homeserver gives",
    )
}

pub fn not_in_room() -> Error {
    refused("the bot is not in that room")
}

pub fn refused(cause: impl ToString) -> Error {
    Error::new(ErrorKind::Refused, cause)
}

pub fn bad_settings(cause: impl ToString) -> Error {
    Error::new(ErrorKind::BadSettings, cause)
}

/// The error for a failure of the SDK's store on the disk.
pub fn key_store(cause: impl Display) -> Error {
    Error::new(
        ErrorKind::TryLater(None),
        format!("the key store cannot be used: {cause}"),
    )
}
