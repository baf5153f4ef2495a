//! Why a channel takes no posts.

use serde::{Deserialize, Serialize};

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

    /// Says what is wrong with the channel of this name and kind, and what to do.
    pub(crate) fn explain(self, name: &str, kind: &str) -> String {
        match self {
            Self::Disabled => format!("{name} is disabled; `assent channel enable` turns it on"),
            Self::NeedsCredentials => {
                format!("{name} needs new credentials; run `assent channel add {kind}` again")
            }
            Self::BotRemoved => format!(
                "the bot that posted to {name} was removed; `assent channel add {kind}` gives it \
                 another"
            ),
            Self::BotRefused => format!(
                "the bot that posts to {name} needs new credentials; run `assent bot add {kind}` \
                 again"
            ),
        }
    }
}
