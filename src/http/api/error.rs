//! The one shape of every failure: `{"error": {"code", "message"}}`.

use assent_ai::AiError;
use assent_base::{error::Error, text::clip};
use assent_gate::{ErrorCode, ToolError};
use axum::{
    Json,
    http::{HeaderValue, StatusCode, header},
    response::{IntoResponse, Response},
};
use schemars::JsonSchema;
use serde::Serialize;

use crate::{admin::AdminError, http::advice};

/// A message may quote its request, which can be long.
const MESSAGE_CHARS: usize = 2000;

/// What an operation's handler returns.
pub type ApiResult<T> = Result<T, ApiError>;

#[derive(Debug, Serialize, JsonSchema)]
#[schemars(rename = "Error")]
pub struct ApiError {
    pub code: Code,
    /// In words for a person. They may change, and the code will not.
    pub message: String,
}

#[derive(Serialize, JsonSchema)]
pub struct Failure {
    error: ApiError,
}

#[derive(Clone, Copy, Debug, PartialEq, Serialize, JsonSchema, strum::EnumIter)]
#[serde(rename_all = "snake_case")]
pub enum Code {
    InvalidArguments,
    Unauthenticated,
    Forbidden,
    NotFound,
    MethodNotAllowed,
    NotConfigured,
    InProgress,
    TooLarge,
    KeyReused,
    Failed,
    OutcomeUnknown,
    RateLimited,
    Unavailable,
}

impl Code {
    pub fn status(self) -> StatusCode {
        match self {
            Self::InvalidArguments => StatusCode::BAD_REQUEST,
            Self::Unauthenticated => StatusCode::UNAUTHORIZED,
            Self::Forbidden => StatusCode::FORBIDDEN,
            Self::NotFound => StatusCode::NOT_FOUND,
            Self::MethodNotAllowed => StatusCode::METHOD_NOT_ALLOWED,
            Self::NotConfigured | Self::InProgress => StatusCode::CONFLICT,
            Self::TooLarge => StatusCode::PAYLOAD_TOO_LARGE,
            Self::KeyReused | Self::Failed | Self::OutcomeUnknown => {
                StatusCode::UNPROCESSABLE_ENTITY
            }
            Self::RateLimited => StatusCode::TOO_MANY_REQUESTS,
            Self::Unavailable => StatusCode::SERVICE_UNAVAILABLE,
        }
    }

    /// An error with this code and that message.
    pub fn because(self, message: impl ToString) -> ApiError {
        ApiError {
            code: self,
            message: clip(&advice::for_page(&message.to_string()), MESSAGE_CHARS),
        }
    }
}

impl From<ToolError> for ApiError {
    fn from(error: ToolError) -> Self {
        let code = match error.code {
            ErrorCode::InvalidArguments => Code::InvalidArguments,
            ErrorCode::NotFound => Code::NotFound,
            ErrorCode::Forbidden => Code::Forbidden,
            ErrorCode::NotConfigured => Code::NotConfigured,
            ErrorCode::Failed => Code::Failed,
            ErrorCode::Unavailable => Code::Unavailable,
            ErrorCode::OutcomeUnknown => Code::OutcomeUnknown,
        };
        let mut failure = code.because(error.message);
        if let Some(output) = error.output {
            let excerpt = output.excerpt(assent_gate::Extent::ANSWER);
            failure.message.push_str(&excerpt);
        }
        failure
    }
}

impl From<Error> for ApiError {
    fn from(error: Error) -> Self {
        ToolError::from(error).into()
    }
}

impl From<AiError> for ApiError {
    fn from(error: AiError) -> Self {
        match error {
            AiError::Internal(error) => error.into(),
            AiError::Off { .. } => Code::NotConfigured.because(error),
            refusal => Code::Failed.because(refusal),
        }
    }
}

impl From<AdminError> for ApiError {
    fn from(error: AdminError) -> Self {
        match error {
            AdminError::Provider(error) => error.into(),
            other => ToolError::from(other).into(),
        }
    }
}

impl IntoResponse for ApiError {
    fn into_response(self) -> Response {
        let code = self.code;
        let mut response = (code.status(), Json(Failure { error: self })).into_response();
        let advice = match code {
            Code::Unauthenticated => {
                Some((header::WWW_AUTHENTICATE, HeaderValue::from_static("Bearer")))
            }
            Code::RateLimited => Some((header::RETRY_AFTER, HeaderValue::from_static("60"))),
            _ => None,
        };
        response.headers_mut().extend(advice);
        response
    }
}
