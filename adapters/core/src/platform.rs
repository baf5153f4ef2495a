//! The trait of a chat service, and what the gateway gives it to open a bot.

use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{
    adapter::Adapter,
    capabilities::Transport,
    error::{Error, Result},
    host::Host,
    ids::{AccountId, WorkspaceId},
    overhearing::Overhears,
    settings::{Setting, Settings},
};

/// A kind of chat service, from which bots are made.
#[async_trait]
pub trait Platform: Send + Sync {
    /// Its name in lower case, as typed in `assent bot add`.
    fn name(&self) -> &'static str;

    /// The `--set` keys that it takes.
    fn settings(&self) -> &'static [Setting];

    /// How a bot with these settings gets its events.
    fn transport(&self, settings: &Settings) -> Result<Transport>;

    /// Proves the settings against the platform, and learns who the bot is. It may add settings
    /// that it generates, such as a webhook secret. It must not disturb a bot that is running
    /// with the same settings.
    async fn check(&self, settings: &mut Settings) -> Result<Profile>;

    /// What a bot with these settings hears of a group. It may ask the platform.
    async fn overhears(&self, _settings: &Settings) -> Result<Overhears> {
        Ok(Overhears::Nobody)
    }

    /// Makes a running bot. A bot that takes webhooks must open even while its platform is down.
    async fn open(&self, setup: BotSetup) -> Result<Arc<dyn Adapter>>;

    /// The key under which the bot [remembers](Host::remember) how far it has read, if it does.
    /// Restoring a backup deletes that value, so that the bot does not answer again what it
    /// answered after the backup was made.
    fn cursor_key(&self, _profile: &Profile) -> Option<String> {
        None
    }

    /// The workspace whose full members may join through this bot. `typed` is the id that the
    /// operator gave, if they gave one.
    fn workspace(&self, _profile: &Profile, _typed: Option<&str>) -> Result<WorkspaceId> {
        Err(Error::unsupported(
            "tell who belongs to a team, so each person must ask with /join",
        ))
    }

    /// A link that opens a chat with the bot. Where the platform allows, it also fills in the
    /// `code` that links a person's account.
    fn connect_link(&self, _profile: &Profile, _code: &str) -> Option<String> {
        None
    }
}

/// Who a bot is on its platform.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    /// The bot's own account.
    pub account: AccountId,
    /// What people search for, such as `@assent_bot`.
    pub handle: String,
    /// Whatever else the adapter needs later, such as a workspace's id. The gateway stores it, and
    /// does not look inside it.
    pub detail: String,
    /// What the operator should do next, such as open an invite link.
    pub next_steps: Vec<String>,
}

/// What a bot is opened with.
pub struct BotSetup {
    pub settings: Settings,
    /// What [`Platform::check`] returned when the bot was added.
    pub profile: Profile,
    pub host: Arc<dyn Host>,
    /// A folder for this bot alone, on this node. It may not exist yet.
    pub folder: PathBuf,
    /// Where the platform can reach the bot's webhook, when the gateway has a public address.
    pub webhook_url: Option<Url>,
    /// The gateway's chat commands, for platforms that show a menu of them.
    pub commands: Vec<MenuCommand>,
}

/// A chat command, for the platform's menu.
#[derive(Clone, Debug)]
pub struct MenuCommand {
    /// In lower case, with no prefix.
    pub name: &'static str,
    /// How its arguments are written. It is empty if there are none.
    pub usage: &'static str,
    /// What it does, in a few words.
    pub about: String,
    /// For platforms that show each person a menu in the language of their own client.
    pub translations: Vec<MenuTranslation>,
}

/// A [`MenuCommand`]'s words in a language other than English.
#[derive(Clone, Debug)]
pub struct MenuTranslation {
    /// The language's tag, such as `ja`.
    pub language: &'static str,
    pub usage: String,
    pub about: String,
}
