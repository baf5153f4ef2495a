//! What the parts of a running bot share.

use std::sync::{Arc, atomic::AtomicBool};

use assent_adapter::Host;
use serenity::all::UserId;

use crate::{api::Api, channel_cache::ChannelCache, progress::Progress};

/// One bot's clients, identity and caches.
pub struct BotState {
    pub api: Api,
    pub host: Arc<dyn Host>,
    /// The bot's own account.
    pub me: UserId,
    pub channel_cache: ChannelCache,
    pub progress: Progress,
    /// Set once Discord has refused the message-content intent, although the app's flags allow it.
    pub content_refused: AtomicBool,
}
