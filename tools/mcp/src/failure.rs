//! Why a request to a server failed, and whether the server may have acted on it all the same.
//!
//! That decides between `Failed` and `Unknown` in a write's receipt. So an error is
//! [`NotDone`](McpFailure::NotDone) only where that is certain, and anything unforeseen is
//! [`Unknown`](McpFailure::Unknown).

use std::{error::Error, io};

use assent_base::{
    egress,
    text::{first_and_last_words, one_line},
};
use assent_gate::ToolError;
use http::StatusCode;
use rmcp::{ServiceError, model::ErrorCode as RpcCode, service::ClientInitializeError};

use super::http_client::{HttpError, too_large};

/// How much of a server's own words is kept in a failure.
pub const CAUSE_CHARS: usize = 400;
/// The JSON-RPC errors that a server gives before it runs a tool.
const REFUSALS: [RpcCode; 4] = [
    RpcCode::PARSE_ERROR,
    RpcCode::INVALID_REQUEST,
    RpcCode::METHOD_NOT_FOUND,
    RpcCode::INVALID_PARAMS,
];

/// Why a request to an MCP server got no result. Its words hold no address or credential.
#[derive(Clone, Debug, thiserror::Error)]
pub enum McpFailure {
    /// The server no longer knows this session, and did not act.
    #[error("the server ended the session")]
    SessionOver,
    /// The server wants a login, or a newer one, and did not act.
    #[error("it refused the credentials")]
    Unauthorized,
    /// The server was not reached, or refused the request outright.
    #[error("{0}")]
    NotDone(String),
    /// The server may or may not have acted.
    #[error("{0}")]
    Unknown(String),
}

impl From<assent_base::error::Error> for McpFailure {
    fn from(error: assent_base::error::Error) -> Self {
        Self::NotDone(ToolError::from(error).message)
    }
}

impl McpFailure {
    /// Classifies the failure of a request in an open session.
    pub(crate) fn of_request(error: ServiceError) -> Self {
        match error {
            ServiceError::McpError(error) if REFUSALS.contains(&error.code) => {
                Self::NotDone(brief(error.message))
            }
            ServiceError::McpError(error) => Self::Unknown(brief(error.message)),
            ServiceError::TransportSend(error) => Self::of_transport(error.error),
            ServiceError::TransportClosed => Self::Unknown("the connection was lost".to_owned()),
            ServiceError::ResponseTooLarge { .. } => Self::Unknown(too_large()),
            other => Self::Unknown(brief(other)),
        }
    }

    /// Classifies the failure to open a session. No tool has been called, so it is never unknown.
    pub(crate) fn of_handshake(error: ClientInitializeError) -> Self {
        let error = match error {
            ClientInitializeError::LegacyFallbackFailed { fallback, .. } => {
                return Self::of_handshake(*fallback);
            }
            ClientInitializeError::TransportError { error, .. } => error.error,
            other => return Self::NotDone(brief(other)),
        };
        if let Some(HttpError::HttpStatus(refusal)) = error.downcast_ref::<HttpError>() {
            match refusal.status {
                429 => return Self::NotDone("it is limiting requests".to_owned()),
                500..=599 => return Self::NotDone(refusal.to_string()),
                _ => {}
            }
        }
        match Self::of_transport(error) {
            Self::Unauthorized => Self::Unauthorized,
            other => Self::NotDone(other.to_string()),
        }
    }

    fn of_transport(error: Box<dyn Error + Send + Sync>) -> Self {
        match error.downcast::<HttpError>() {
            Ok(error) => Self::of_http(*error),
            Err(other) if is_broken_pipe(&*other) => {
                Self::NotDone("its program has stopped".to_owned())
            }
            Err(other) => Self::Unknown(brief(other)),
        }
    }

    pub(crate) fn of_http(error: HttpError) -> Self {
        match error {
            HttpError::Client(error) if error.is_connect() => {
                Self::NotDone(egress::describe(error))
            }
            HttpError::Client(error) => Self::Unknown(egress::describe(error)),
            HttpError::SessionExpired => Self::SessionOver,
            HttpError::AuthRequired(_) => Self::Unauthorized,
            HttpError::InsufficientScope(_) => {
                Self::NotDone("the credentials lack a scope that it wants".to_owned())
            }
            HttpError::HttpStatus(refusal) => match StatusCode::from_u16(refusal.status) {
                Ok(status) => Self::of_status(status),
                Err(_) => Self::Unknown(brief(refusal)),
            },
            HttpError::ResponseBodyTooLarge { .. } => Self::Unknown(too_large()),
            HttpError::UnexpectedServerResponse(cause) => Self::Unknown(brief(cause)),
            HttpError::Sse(_) => Self::Unknown("its stream of events broke off".to_owned()),
            other => Self::Unknown(brief(other)),
        }
    }

    /// Only a 4xx says that the server did not act. A 5xx may come from a proxy, after it did.
    fn of_status(status: StatusCode) -> Self {
        if status == StatusCode::UNAUTHORIZED {
            return Self::Unauthorized;
        }
        let cause = format!("it answered HTTP {status}");
        if status.is_client_error() {
            Self::NotDone(cause)
        } else {
            Self::Unknown(cause)
        }
    }
}

/// A program acts only on a whole line, and one that had closed its input cannot have read the
/// line's end.
fn is_broken_pipe(error: &(dyn Error + 'static)) -> bool {
    error
        .downcast_ref::<io::Error>()
        .is_some_and(|error| error.kind() == io::ErrorKind::BrokenPipe)
}

/// A cause on one line, with its middle left out if it is long.
pub fn brief(cause: impl ToString) -> String {
    one_line(&first_and_last_words(&cause.to_string(), CAUSE_CHARS))
}

#[cfg(test)]
mod tests {
    use rmcp::transport::streamable_http_client::HttpStatusError;

    use super::*;

    fn of_status(status: u16) -> McpFailure {
        McpFailure::of_http(HttpStatusError::new(status, None).into())
    }

    #[test]
    fn only_a_client_error_proves_that_the_server_did_not_act() {
        assert!(matches!(of_status(401), McpFailure::Unauthorized));
        for status in [400, 403, 404, 429] {
            assert!(
                matches!(of_status(status), McpFailure::NotDone(_)),
                "{status}"
            );
        }
        for status in [302, 500, 502, 504] {
            assert!(
                matches!(of_status(status), McpFailure::Unknown(_)),
                "{status}"
            );
        }
        assert_eq!(of_status(403).to_string(), "it answered HTTP 403 Forbidden");
    }

    #[test]
    fn words_that_look_like_a_refusal_prove_nothing() {
        let error = HttpError::UnexpectedServerResponse("HTTP 403 Forbidden: no".into());
        assert!(matches!(McpFailure::of_http(error), McpFailure::Unknown(_)));
    }
}
