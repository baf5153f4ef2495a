use assent_base::error::Error;

pub type AiResult<T> = Result<T, AiError>;

/// Why a model gave no answer. But for `Internal`, the words are fit to show in chat as they are.
#[derive(Debug, thiserror::Error)]
pub enum AiError {
    #[error(
        "AI is off: {org} has no model provider. To turn it on, run `assent provider add openai \
         --org {}` (or anthropic, google, ollama and more).",
        quoted(org)
    )]
    Off { org: String },
    #[error("{0}")]
    OrgBudgetExceeded(String),
    #[error("{0}")]
    ProviderBudgetExceeded(String),
    /// A guardrail stopped the input or the answer.
    #[error("{0}")]
    Blocked(String),
    /// The org's settings cannot serve this request: a model with no price under a cap, or one that
    /// takes no tools.
    #[error("{0}")]
    Unsuitable(String),
    /// The provider failed, or its breaker is open.
    #[error("{0}")]
    Provider(String),
    /// The provider is up, and will not take this request.
    #[error("{0}")]
    Rejected(String),
    #[error(transparent)]
    Internal(#[from] Error),
}

impl AiError {
    pub fn code(&self) -> &'static str {
        match self {
            Self::Off { .. } => "ai_off",
            Self::OrgBudgetExceeded(_) => "org_budget_exceeded",
            Self::ProviderBudgetExceeded(_) => "provider_budget_exceeded",
            Self::Blocked(_) => "guardrail_blocked",
            Self::Unsuitable(_) => "model_unsuitable",
            Self::Provider(_) | Self::Rejected(_) => "provider_unavailable",
            Self::Internal(_) => "internal",
        }
    }

    pub fn status(&self) -> http::StatusCode {
        match self {
            Self::Off { .. } | Self::Unsuitable(_) => http::StatusCode::CONFLICT,
            Self::OrgBudgetExceeded(_) | Self::ProviderBudgetExceeded(_) => {
                http::StatusCode::TOO_MANY_REQUESTS
            }
            Self::Blocked(_) => http::StatusCode::UNPROCESSABLE_ENTITY,
            Self::Provider(_) | Self::Rejected(_) => http::StatusCode::BAD_GATEWAY,
            Self::Internal(_) => http::StatusCode::INTERNAL_SERVER_ERROR,
        }
    }
}

/// A name as one word of a shell command. Names hold no double quote, dollar or backslash.
pub(super) fn quoted(name: &str) -> String {
    if name.contains([' ', '\'', '&']) {
        format!("\"{name}\"")
    } else {
        name.to_owned()
    }
}
