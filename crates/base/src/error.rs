//! The error that the layers below the tools return. Tools return `ToolError`, models
//! their own, and the command line `anyhow`.

use crate::language::Localized;

pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why an operation failed. Callers match on the variant, never on its text.
#[derive(Debug, thiserror::Error)]
pub enum Error {
    /// The request cannot be done as asked. The words are for the person who asked.
    #[error("{0}")]
    Invalid(Localized),
    /// The thing does not exist, or belongs to another org. The words are for the person who asked.
    #[error("{0}")]
    NotFound(Localized),
    #[error("the database failed: {0}")]
    Database(#[from] sqlx::Error),
    #[error("Redis failed: {0}")]
    Redis(#[from] redis::RedisError),
    #[error(transparent)]
    Io(#[from] std::io::Error),
    /// Stored data is damaged, or was written by a newer version.
    #[error("stored data cannot be read: {0}")]
    Unreadable(String),
    /// The work was cancelled, or another node took it over. Nothing more may be written for it.
    #[error("the lease on this work was lost")]
    LeaseLost,
}

impl Error {
    pub fn invalid(words: impl ToString) -> Self {
        Self::Invalid(Localized::new(words))
    }

    pub fn not_found(words: impl ToString) -> Self {
        Self::NotFound(Localized::new(words))
    }

    pub fn unreadable(cause: impl ToString) -> Self {
        Self::Unreadable(cause.to_string())
    }

    /// Whether the request was at fault, and not the gateway. If so, the words may be shown in
    /// chat, and a retry is pointless.
    pub fn is_refusal(&self) -> bool {
        matches!(self, Self::Invalid(_) | Self::NotFound(_))
    }
}
