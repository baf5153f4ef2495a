//! The error of a model call.

use assent_base::{error::Error, language::Localized};
use assent_core::say;

use crate::chat::Capacity;

pub type AiResult<T> = Result<T, AiError>;

/// Why a model gave no answer. Except for `Internal`, its text can be shown in chat as it is.
#[derive(Debug, thiserror::Error)]
pub enum AiError {
    /// The org has no provider.
    #[error("{}", say::ai::off(org, &shell_word(org)))]
    Off { org: String },
    /// The org's own cap has too little left for the call.
    #[error("{0}")]
    OrgBudgetExceeded(Localized),
    /// The cap on one provider has too little left. Another provider could still answer.
    #[error("{0}")]
    ProviderBudgetExceeded(Localized),
    /// A guardrail stopped the input or the answer.
    #[error("{0}")]
    Blocked(Localized),
    /// A cap applies, and the model's price is not known.
    #[error("{0}")]
    PriceUnknown(Localized),
    /// The org's settings cannot serve this request, such as with a model that takes no tools.
    #[error("{0}")]
    Unsuitable(Localized),
    /// The provider failed, or its breaker is open.
    #[error("{0}")]
    Provider(Localized),
    /// The provider is working, but refused this particular request.
    #[error("{0}")]
    Rejected(Localized),
    /// The request did not fit the model's context. One that is fitted to `capacity` can succeed.
    #[error("{message}")]
    TooLong {
        message: Localized,
        capacity: Capacity,
    },
    /// The gateway itself failed, for example to reach its database.
    #[error(transparent)]
    Internal(#[from] Error),
}

impl AiError {
    /// A stable name for the kind of error, for the API, logs and traces.
    pub fn code(&self) -> &'static str {
        match self {
            Self::Off { .. } => "ai_off",
            Self::OrgBudgetExceeded(_) => "org_budget_exceeded",
            Self::ProviderBudgetExceeded(_) => "provider_budget_exceeded",
            Self::Blocked(_) => "guardrail_blocked",
            Self::PriceUnknown(_) | Self::Unsuitable(_) | Self::TooLong { .. } => {
                "model_unsuitable"
            }
            Self::Provider(_) | Self::Rejected(_) => "provider_unavailable",
            Self::Internal(_) => "internal",
        }
    }

    /// The HTTP status with which the API reports it.
    pub fn status(&self) -> http::StatusCode {
        match self {
            Self::Off { .. }
            | Self::PriceUnknown(_)
            | Self::Unsuitable(_)
            | Self::TooLong { .. } => http::StatusCode::CONFLICT,
            Self::OrgBudgetExceeded(_) | Self::ProviderBudgetExceeded(_) => {
                http::StatusCode::TOO_MANY_REQUESTS
            }
            Self::Blocked(_) => http::StatusCode::UNPROCESSABLE_ENTITY,
            Self::Provider(_) | Self::Rejected(_) => http::StatusCode::BAD_GATEWAY,
            Self::Internal(_) => http::StatusCode::INTERNAL_SERVER_ERROR,
        }
    }
}

/// Quotes a name so that a shell reads it as one word. Names cannot hold a double quote, a dollar
/// sign or a backslash, so nothing needs escaping.
pub(crate) fn shell_word(name: &str) -> String {
    if name.contains([' ', '\'', '&']) {
        format!("\"{name}\"")
    } else {
        name.to_owned()
    }
}
