//! LINE as a [`Platform`]: its settings, their check, and the opening of a bot.

use std::sync::Arc;

use assent_adapter::{
    AccountId, Adapter, BotSetup, Overhears, Platform, Profile, Result, Setting, Settings,
    Transport,
};
use async_trait::async_trait;
use url::form_urlencoded::byte_serialize;

use crate::{api::Api, bot::Bot, webhook::ChannelSecret};

const SETTINGS: [Setting; 3] = [
    Setting {
        key: "channel_secret",
        about: "the channel secret, under Basic settings",
        secret: true,
    },
    Setting {
        key: "access_token",
        about: "the channel access token, under Messaging API",
        secret: true,
    },
    Setting {
        key: "api_url",
        about: "a Messaging API server other than LINE's",
        secret: false,
    },
];

const NEXT_STEPS: [&str; 3] = [
    "Set ASSENT_PUBLIC_URL to an https address, and `serve` registers the webhook.",
    "In the LINE Developers Console, under Messaging API, turn on Use webhook and Webhook \
     redelivery.",
    "In the LINE Official Account Manager, turn off auto-response messages, and allow group chats \
     if you want them.",
];

/// The LINE platform.
pub struct Line;

#[async_trait]
impl Platform for Line {
    fn name(&self) -> &'static str {
        "line"
    }

    fn settings(&self) -> &'static [Setting] {
        &SETTINGS
    }

    fn transport(&self, _settings: &Settings) -> Result<Transport> {
        Ok(Transport::Webhook)
    }

    /// Only a webhook can prove the channel secret.
    async fn check(&self, settings: &mut Settings) -> Result<Profile> {
        ChannelSecret::read(settings)?;
        let me = Api::new(settings)?.info().await?;
        Ok(Profile {
            account: AccountId::new(me.user_id),
            handle: me.basic_id,
            detail: String::new(),
            next_steps: NEXT_STEPS.map(String::from).to_vec(),
        })
    }

    async fn overhears(&self, _settings: &Settings) -> Result<Overhears> {
        Ok(Overhears::People)
    }

    async fn open(&self, setup: BotSetup) -> Result<Arc<dyn Adapter>> {
        Ok(Arc::new(Bot::new(setup)?))
    }

    fn connect_link(&self, profile: &Profile, code: &str) -> Option<String> {
        let id: String = byte_serialize(profile.handle.as_bytes()).collect();
        Some(format!("https://line.me/R/oaMessage/{id}/?{code}"))
    }
}
