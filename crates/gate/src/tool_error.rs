//! The one error type of tools and of the gate's checks.

use std::fmt;

use assent_base::{error::Error, language::Localized};
use assent_core::say;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::output::Printed;

pub type ToolResult<T> = Result<T, ToolError>;

/// Why a call was refused or failed, worded so that a person can read it and a model can correct
/// itself. It displays in the current language.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct ToolError {
    pub code: ErrorCode,
    /// In English, for a model or a client.
    pub message: String,
    /// The same in every language. It is not stored.
    #[serde(skip)]
    localized: Option<Box<Localized>>,
    /// What a read printed before it failed. The gate fills this in.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub output: Option<Box<Printed>>,
}

/// The kind of a [`ToolError`]. Callers match on this, never on the message.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ErrorCode {
    InvalidArguments,
    NotFound,
    /// A role, a mode, the firewall, a policy or a freeze forbids the call.
    Forbidden,
    /// The org has not set up what the tool needs, such as a provider.
    NotConfigured,
    /// It surely did not take effect.
    Failed,
    /// The gateway's own store is away. It did not take effect, and may be tried again.
    Unavailable,
    /// A write may or may not have taken effect.
    OutcomeUnknown,
}

impl ToolError {
    pub fn new(code: ErrorCode, message: impl ToString) -> Self {
        let words = Localized::new(message);
        Self {
            code,
            message: words.english().to_owned(),
            localized: Some(Box::new(words)),
            output: None,
        }
    }

    /// Its message, for a person.
    pub fn words(&self) -> Localized {
        match self.localized.as_deref() {
            Some(words) if words.english() == self.message => words.clone(),
            _ => Localized::from(self.message.as_str()),
        }
    }

    pub fn invalid(message: impl ToString) -> Self {
        Self::new(ErrorCode::InvalidArguments, message)
    }

    pub fn not_found(message: impl ToString) -> Self {
        Self::new(ErrorCode::NotFound, message)
    }

    pub fn forbidden(message: impl ToString) -> Self {
        Self::new(ErrorCode::Forbidden, message)
    }

    pub fn not_configured(message: impl ToString) -> Self {
        Self::new(ErrorCode::NotConfigured, message)
    }

    pub fn failed(message: impl ToString) -> Self {
        Self::new(ErrorCode::Failed, message)
    }

    pub(super) fn stale() -> Self {
        Self::failed(say::gate_receipts::step_target_changed())
    }

    /// The one shape that every failure has for a model or a client.
    pub fn to_json(&self) -> Value {
        json!({ "error": self })
    }
}

impl fmt::Display for ToolError {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.words())
    }
}

impl std::error::Error for ToolError {}

impl From<Error> for ToolError {
    fn from(error: Error) -> Self {
        match error {
            Error::Invalid(message) => Self::invalid(message),
            Error::NotFound(message) => Self::not_found(message),
            error => {
                tracing::warn!(%error, "a tool could not use the store");
                Self::new(ErrorCode::Unavailable, say::gate_rules::store_unavailable())
            }
        }
    }
}
