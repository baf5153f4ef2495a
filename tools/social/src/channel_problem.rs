//! Why a channel cannot publish.

use assent_core::catalogue::Phrase;
use serde::{Deserialize, Serialize};

use crate::say::refusals;

/// What stops a channel from publishing, until a person mends it.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub enum ChannelProblem {
    Disabled,
    /// Its network refused its credentials.
    NeedsCredentials,
    /// It is a room, and the bot that posted to it is gone.
    BotRemoved,
    /// It is a room, and the chat platform refused its bot's credentials.
    BotRefused,
}

impl ChannelProblem {
    /// What the console calls it.
    pub fn label(self) -> &'static str {
        match self {
            Self::Disabled => "Off",
            Self::NeedsCredentials => "Needs new credentials",
            Self::BotRemoved => "Its bot was removed",
            Self::BotRefused => "Its bot needs new credentials",
        }
    }

    /// Whether posts can still be queued. They then wait, as for any bot that is not running.
    pub fn posts_wait(self) -> bool {
        self == Self::BotRefused
    }

    /// Says what is wrong with the channel of this name and kind, and what to do.
    pub(crate) fn explain(self, name: &str, kind: &str) -> Phrase {
        match self {
            Self::Disabled => refusals::channel_disabled(name),
            Self::NeedsCredentials => refusals::channel_needs_credentials(name, kind),
            Self::BotRemoved => refusals::bot_removed(name, kind),
            Self::BotRefused => refusals::bot_refused(name, kind),
        }
    }
}
