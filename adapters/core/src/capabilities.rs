//! What a bot can do, as data.

use std::time::Duration;

/// What a bot can do. The gateway decides by these, and never by which platform it is talking to.
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    pub transport: Transport,
    /// What people should start a command with: `/`, or `!` where clients keep the slash for
    /// themselves.
    pub command_prefix: char,
    /// Whether a send that is repeated with the same [`Envelope::key`](crate::Envelope::key) is
    /// delivered only once.
    pub idempotent_send: bool,
    /// The shortest pause between edits of a message, or `None` if messages cannot be edited.
    pub edit_every: Option<Duration>,
    /// How often the typing indicator must be renewed, or `None` if there is none.
    pub typing_every: Option<Duration>,
    /// For how long after the bot answers someone in a thread their next message there needs no
    /// mention.
    pub follow_up_within: Duration,
    /// Whether what was said while the bot was away reaches it before anything newer does.
    pub catches_up: bool,
    /// The rate that the platform allows the whole bot.
    pub sends_per_second: u32,
    /// The pause that the platform wants, on average, between messages to one direct chat.
    pub direct_gap: Duration,
    /// The pause that the platform wants, on average, between messages to one group.
    pub group_gap: Duration,
    /// How many messages [`Adapter::send_batch`](crate::Adapter::send_batch) takes, or 1 where
    /// there is nothing to gain from sending several at once.
    pub batch_limit: usize,
    /// The largest file that the bot can send, in bytes.
    pub upload_limit: u64,
}

/// How a bot's events reach it.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    /// Events come to [`Adapter::webhook`](crate::Adapter::webhook), on any node.
    Webhook,
    /// Events come through [`Adapter::listen`](crate::Adapter::listen). The bot runs on one node at
    /// a time.
    Connection,
}
