use std::{path::PathBuf, sync::Arc};

use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use url::Url;

use crate::{AccountId, Adapter, Host, Result, Setting, Settings, Transport};

/// A kind of chat service, from which bots are made.
#[async_trait]
pub trait Platform: Send + Sync {
    /// As typed in `assent bot add`.
    fn name(&self) -> &'static str;

    /// The `--set` keys that it takes.
    fn settings(&self) -> &'static [Setting];

    /// How a bot with these settings gets its events.
    fn transport(&self, settings: &Settings) -> Result<Transport>;

    /// Proves the settings against the platform, and learns who the bot is. It may add settings
    /// that it generates, such as a webhook secret. It must not disturb a bot that is running
    /// with the same settings.
    async fn check(&self, settings: &mut Settings) -> Result<Profile>;

    /// Makes the bot. One that takes webhooks must open even while its platform is down.
    async fn open(&self, setup: BotSetup) -> Result<Arc<dyn Adapter>>;

    /// The key under which the bot [remembers](Host::remember) how far it has read, if it does. A
    /// restored backup forgets that value, so that the bot does not answer again what it has
    /// answered since.
    fn cursor_key(&self, _profile: &Profile) -> Option<String> {
        None
    }

    /// A link that opens a chat with the bot, with the code filled in where the platform can do
    /// that.
    fn connect_link(&self, _profile: &Profile, _code: &str) -> Option<String> {
        None
    }
}

/// Who a bot is on its platform.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Profile {
    pub account: AccountId,
    /// What people search for, such as `@assent_bot`.
    pub handle: String,
    /// Opaque: whatever else the adapter needs, such as a workspace or an application id.
    pub detail: String,
    /// What the operator should do next, such as open an invite link.
    pub next_steps: Vec<String>,
}

pub struct BotSetup {
    pub settings: Settings,
    pub profile: Profile,
    pub host: Arc<dyn Host>,
    /// A folder for this bot alone, on this node. It may not exist yet.
    pub folder: PathBuf,
    /// Where the platform can reach the bot's webhook, when the gateway has a public address.
    pub webhook_url: Option<Url>,
    pub commands: Vec<MenuCommand>,
}

/// A chat command, for the platform's menu.
#[derive(Clone, Debug)]
pub struct MenuCommand {
    /// In lower case, with no prefix.
    pub name: &'static str,
    /// How what follows the name is written. Empty when nothing does.
    pub usage: &'static str,
    pub about: String,
}
