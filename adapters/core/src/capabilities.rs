use std::time::Duration;

/// What a bot can do, as data: the gateway asks this, and never which platform it is talking to.
#[derive(Clone, Copy, Debug)]
pub struct Capabilities {
    pub transport: Transport,
    /// How commands are best typed here: `/`, or `!` where clients keep the slash for themselves.
    pub command_prefix: char,
    /// A send repeated with the same key is delivered once.
    pub idempotent_send: bool,
    /// The shortest pause between edits of a message. `None`: messages cannot be edited.
    pub edit_every: Option<Duration>,
    /// How often a typing signal must be renewed. `None`: there is none.
    pub typing_every: Option<Duration>,
    /// For how long after a turn in a thread that person's next message there needs no mention.
    pub follow_up_within: Duration,
    /// What was said while the bot was away reaches it before anything newer does.
    pub catches_up: bool,
    /// The pace that the platform allows the whole bot.
    pub sends_per_second: u32,
    /// The pause that the platform wants, on average, between messages to one direct chat.
    pub direct_gap: Duration,
    /// The same for one group.
    pub group_gap: Duration,
    /// The largest file that the bot can send, in bytes.
    pub upload_limit: u64,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Transport {
    /// Events come to [`Adapter::webhook`](crate::Adapter::webhook), on any node.
    Webhook,
    /// Events come through [`Adapter::listen`](crate::Adapter::listen). The bot runs on one node at
    /// a time.
    Connection,
}
