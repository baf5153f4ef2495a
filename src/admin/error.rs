//! Why a change of settings was not made.

use assent_adapter::ErrorKind;
use assent_ai::AiError;
use assent_base::error::Error;
use assent_gate::{ErrorCode, ToolError};

/// What each change of settings returns.
pub type AdminResult<T> = Result<T, AdminError>;

/// Keeps each cause whole, since the ways in show different parts of it: the operator reads the
/// database's own error, and a member does not.
#[derive(Debug, thiserror::Error)]
pub enum AdminError {
    /// The input is unfit, names something that is missing, or the store failed.
    #[error(transparent)]
    Base(#[from] Error),
    /// A rule or the gate refused the change.
    #[error(transparent)]
    Refused(#[from] ToolError),
    /// A model provider failed its check.
    #[error(transparent)]
    Provider(#[from] AiError),
    /// A chat platform or a network did not accept the credentials.
    #[error(transparent)]
    Credentials(#[from] assent_adapter::Error),
}

impl AdminError {
    /// The key of a credential that is needed and was not given, if that is the cause.
    pub fn missing_setting(&self) -> Option<&'static str> {
        match self {
            Self::Credentials(error) => match error.kind {
                ErrorKind::MissingSetting(key) => Some(key),
                _ => None,
            },
            _ => None,
        }
    }
}

impl From<AdminError> for ToolError {
    fn from(error: AdminError) -> Self {
        // A platform's own words for a missing setting name a flag of the command line.
        if let Some(key) = error.missing_setting() {
            return Self::invalid(format!("fill in the {}", key.replace('_', " ")));
        }
        match error {
            AdminError::Base(error) | AdminError::Provider(AiError::Internal(error)) => {
                error.into()
            }
            AdminError::Refused(refusal) => refusal,
            AdminError::Provider(failure) => Self::failed(failure),
            AdminError::Credentials(refusal) => Self::invalid(refusal),
        }
    }
}

impl From<AdminError> for Error {
    fn from(error: AdminError) -> Self {
        match error {
            AdminError::Base(error) | AdminError::Provider(AiError::Internal(error)) => error,
            AdminError::Refused(failure) if failure.code == ErrorCode::Unavailable => {
                Self::unreadable(failure)
            }
            refusal => Self::invalid(refusal),
        }
    }
}
