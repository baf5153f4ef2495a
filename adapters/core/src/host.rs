//! What the gateway offers to a bot, and the states in which it sees the bot's connection.

use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use crate::{
    error::Result,
    ids::{AccountId, RoomId},
    inbound::Inbound,
};

/// The gateway, as one bot sees it. Every error from it has the kind
/// [`NotStored`](crate::ErrorKind::NotStored).
#[async_trait]
pub trait Host: Send + Sync {
    /// Stores an event durably, unless it is a repeat or is not meant for the bot. Acknowledge the
    /// event, or move a cursor past it, only after this has returned `Ok`.
    async fn receive(&self, event: Inbound) -> Result<()>;

    /// Whether these words would be a YES, a NO or a `stop`, which belong where they were said.
    fn is_answer(&self, text: &str) -> bool;

    /// Reads a value that this bot stored with [`Self::remember`].
    async fn recall(&self, key: &str) -> Result<Option<String>>;

    /// Stores a small value, such as a cursor or a session. It is encrypted, outlives restarts, and
    /// follows the bot to another node.
    async fn remember(&self, key: &str, value: &str) -> Result<()>;

    /// Like [`Self::remember`], for a credential. The gateway also removes it from any tool's
    /// result that holds it.
    async fn remember_secret(&self, key: &str, value: &str) -> Result<()> {
        self.remember(key, value).await
    }

    /// Reports that a room has a new id, so that what the gateway knows of the room follows it.
    async fn room_moved(&self, from: RoomId, to: RoomId) -> Result<()>;

    /// Reports that the platform has closed a person's account. Once this returns `Ok`, the account
    /// is nobody's.
    async fn account_deactivated(&self, account: AccountId) -> Result<()>;

    /// Reports whether a group is shared with another organisation, on a platform that marks that.
    /// Call it before [`Self::receive`] of the event that tells.
    async fn room_sharing(&self, room: &RoomId, sharing: Sharing) -> Result<()>;

    /// Reports that the connection is up. The gateway works out every other [`Health`] from the
    /// errors that the adapter returns.
    fn connected(&self);

    /// Reports that the platform has withdrawn the bot's credentials. The bot is stopped until its
    /// settings change.
    fn credentials_revoked(&self, cause: String);
}

/// What a platform says of a group at one moment.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Sharing {
    /// People of another organisation can read it.
    pub is_shared: bool,
    /// By the platform's clock, in seconds since 1970. Events may arrive out of order.
    pub at: i64,
}

/// The state of a bot's connection to its platform. A failing state carries its cause.
#[derive(Clone, Debug, PartialEq, Eq, Serialize, Deserialize)]
pub enum Health {
    /// No node is running the bot.
    Stopped,
    Connecting,
    Connected,
    /// The connection dropped, and is being tried again.
    Reconnecting(String),
    /// The bot stays stopped until its settings change.
    BadCredentials(String),
    /// The platform's allowance of messages is used up.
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
