//! Telegram as a [`Platform`]: its settings, their check, and the opening of a bot.

use std::sync::Arc;

use assent_adapter::{
    AccountId, Adapter, BotSetup, Overhears, Platform, Profile, Result, Setting, Settings,
    Transport,
};
use async_trait::async_trait;
use teloxide_core::payloads::GetMe;

use crate::{
    api::Api,
    bot::Bot,
    webhook::{self, WebhookSecret},
    wire,
};

const SETTINGS: [Setting; 4] = [
    Setting {
        key: "token",
        about: "the bot's token, from @BotFather",
        secret: true,
    },
    Setting {
        key: "transport",
        about: "polling (the default) or webhook",
        secret: false,
    },
    Setting {
        key: webhook::SECRET_KEY,
        about: "proves that a webhook is Telegram's; made if left out",
        secret: true,
    },
    Setting {
        key: "api_url",
        about: "a Bot API server other than Telegram's",
        secret: false,
    },
];

/// The Telegram platform.
pub struct Telegram;

#[async_trait]
impl Platform for Telegram {
    fn name(&self) -> &'static str {
        "telegram"
    }

    fn settings(&self) -> &'static [Setting] {
        &SETTINGS
    }

    fn transport(&self, settings: &Settings) -> Result<Transport> {
        match settings.choice("transport", &["polling", "webhook"])? {
            "webhook" => Ok(Transport::Webhook),
            _ => Ok(Transport::Connection),
        }
    }

    async fn check(&self, settings: &mut Settings) -> Result<Profile> {
        let api = Api::new(settings)?;
        let mut next_steps = Vec::new();
        if self.transport(settings)? == Transport::Webhook {
            WebhookSecret::ensure(settings)?;
            next_steps.push(
                "Set ASSENT_PUBLIC_URL to an https address, and `serve` registers the webhook."
                    .into(),
            );
        }
        let me: wire::Me = api.call(GetMe::new()).await?;
        if !me.can_read_all_group_messages {
            next_steps.push(
                "For mentions and a typed YES to arrive in groups, send /setprivacy to @BotFather \
                 and choose Disable before you add the bot to one. Commands, replies and buttons \
                 work either way."
                    .into(),
            );
        }
        let handle = format!("@{}", me.username);
        Ok(Profile {
            account: AccountId::new(me.id),
            handle,
            detail: String::new(),
            next_steps,
        })
    }

    async fn overhears(&self, settings: &Settings) -> Result<Overhears> {
        let me: wire::Me = Api::new(settings)?.call(GetMe::new()).await?;
        Ok(if me.can_read_all_group_messages {
            Overhears::People
        } else {
            Overhears::Nobody
        })
    }

    async fn open(&self, setup: BotSetup) -> Result<Arc<dyn Adapter>> {
        let secret = match self.transport(&setup.settings)? {
            Transport::Webhook => Some(WebhookSecret::read(&setup.settings)?),
            Transport::Connection => None,
        };
        Ok(Arc::new(Bot::new(setup, secret)?))
    }

    fn connect_link(&self, profile: &Profile, code: &str) -> Option<String> {
        Some(format!(
            "https://t.me/{}?start={code}",
            profile.handle.trim_start_matches('@')
        ))
    }
}
