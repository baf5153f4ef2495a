use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::{Inbound, Result, RoomId};

/// The gateway, as one bot sees it. Every error is [`NotStored`](crate::ErrorKind::NotStored).
#[async_trait]
pub trait Host: Send + Sync {
    /// Stores an event, unless it is a repeat or chatter. Acknowledge it, or move a cursor past it,
    /// only after `Ok`.
    async fn receive(&self, event: Inbound) -> Result<()>;

    /// Reads a small value that outlives restarts and follows the bot to another node: a cursor, a
    /// session.
    async fn recall(&self, key: &str) -> Result<Option<String>>;

    /// Stores such a value, sealed.
    async fn remember(&self, key: &str, value: &str) -> Result<()>;

    /// The same for a credential, which the gateway then keeps out of tools' results.
    async fn remember_secret(&self, key: &str, value: &str) -> Result<()> {
        self.remember(key, value).await
    }

    /// A room took a new id, and what the gateway knows of it should follow.
    async fn room_moved(&self, from: RoomId, to: RoomId) -> Result<()>;

    /// The connection is up. The gateway works out every other state from the errors that the
    /// adapter returns.
    fn connected(&self);
}

/// The state of a bot's link to its platform.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Health {
    /// No node is running the bot.
    Stopped,
    Connecting,
    Connected,
    /// The link dropped, and is being tried again.
    Reconnecting(String),
    /// The bot stays stopped until its settings change.
    BadCredentials(String),
    QuotaSpent(String),
}

impl std::fmt::Display for Health {
    fn fmt(&self, f: &mut std::fmt::Formatter<'_>) -> std::fmt::Result {
        match self {
            Self::Stopped => f.write_str("stopped"),
            Self::Connecting => f.write_str("connecting"),
            Self::Connected => f.write_str("connected"),
            Self::Reconnecting(cause) => write!(f, "reconnecting: {cause}"),
            Self::BadCredentials(cause) => write!(f, "bad credentials: {cause}"),
            Self::QuotaSpent(cause) => write!(f, "quota spent: {cause}"),
        }
    }
}
