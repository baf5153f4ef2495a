//! What the parts of a running bot share.

use std::sync::{Arc, atomic::AtomicBool};

use assent_adapter::Host;
use serenity::all::{ApplicationId, UserId};
use tokio::sync::Mutex;

use crate::{api::Api, channel_cache::ChannelCache, forwards::LastForwards, progress::Progress};

/// One bot's clients, identity and caches.
pub struct BotState {
    pub api: Api,
    pub host: Arc<dyn Host>,
    /// The bot's own account.
    pub me: UserId,
    pub application: ApplicationId,
    /// Whether a question at the top of a channel gets a thread of its own.
    pub opens_threads: bool,
    /// Held from the storing of an interaction to its acknowledgement, before which its token
    /// cannot be used.
    pub acknowledging: Mutex<()>,
    pub channel_cache: ChannelCache,
    pub last_forwards: LastForwards,
    pub progress: Progress,
    /// Set once Discord has refused the message-content intent, although the app's flags allow it.
    pub content_refused: AtomicBool,
    /// Whether the latest connection has that intent. Without it, other people's messages are
    /// blank.
    pub reads_content: AtomicBool,
}
