//! Slack as a [`Platform`]: its settings, their check, and the opening of a bot.

use std::sync::Arc;

use assent_adapter::{
    AccountId, Adapter, BotSetup, Error, ErrorKind, Overhears, Platform, Profile, Result, Setting,
    Settings, Transport, WorkspaceId,
};
use async_trait::async_trait;
use serde_json::{Value, json};

use crate::{
    api::Api,
    bot::{Bot, EventSource},
    inbound::{self, BotIdentity},
    socket,
};

/// The Slack platform.
pub struct Slack;

const SETTINGS: &[Setting] = &[
    Setting {
        key: "bot_token",
        about: "Bot User OAuth Token (xoxb-…), under OAuth & Permissions",
        secret: true,
    },
    Setting {
        key: "transport",
        about: "socket (the default) or webhook",
        secret: false,
    },
    Setting {
        key: "app_token",
        about: "App-Level Token (xapp-…), under Basic Information; for socket",
        secret: true,
    },
    Setting {
        key: "signing_secret",
        about: "Signing Secret, under Basic Information; for webhook",
        secret: true,
    },
    Setting {
        key: "api_url",
        about: "A proxy for Slack's Web API, ending in /api",
        secret: false,
    },
];

#[async_trait]
impl Platform for Slack {
    fn name(&self) -> &'static str {
        "slack"
    }

    fn settings(&self) -> &'static [Setting] {
        SETTINGS
    }

    fn transport(&self, settings: &Settings) -> Result<Transport> {
        match settings.choice("transport", &["socket", "webhook"])? {
            "socket" => Ok(Transport::Connection),
            _ => Ok(Transport::Webhook),
        }
    }

    async fn check(&self, settings: &mut Settings) -> Result<Profile> {
        let api = Api::new(settings, "bot_token")?;
        let source = EventSource::new(self.transport(settings)?, settings)?;
        let me = api.call("auth.test", json!({})).await?;
        let (Some(user), Some(bot), Some(installation)) = (
            me["user_id"].as_str(),
            me["bot_id"].as_str(),
            inbound::installation(&me),
        ) else {
            return Err(Error::new(
                ErrorKind::BadSettings,
                "bot_token is not a bot's token: it should start xoxb-",
            ));
        };
        let handle = format!("@{}", me["user"].as_str().unwrap_or(user));
        let mut next_steps = Vec::new();
        match &source {
            // Asking for an address opens no connection, so a running bot loses no event to it.
            EventSource::Socket(app) => drop(socket::address(app).await?),
            EventSource::Webhook(_) => next_steps.push(
                "In the app's settings, give this bot's webhook as the Request URL for events, \
                 interactivity and /assent."
                    .to_owned(),
            ),
        }
        next_steps.push(format!(
            "Write to {handle} directly, or type /invite {handle} in a channel."
        ));
        // Only the connect link needs the app's id, so a token that may not ask for it is still
        // good.
        let about = api
            .call("bots.info", json!({ "bot": bot }))
            .await
            .unwrap_or_default();
        let detail =
            json!({ "installation": installation, "app": about["bot"]["app_id"] }).to_string();
        Ok(Profile {
            account: AccountId::new(user),
            handle,
            detail,
            next_steps,
        })
    }

    async fn overhears(&self, _settings: &Settings) -> Result<Overhears> {
        Ok(Overhears::PeopleAndBots)
    }

    async fn open(&self, setup: BotSetup) -> Result<Arc<dyn Adapter>> {
        let installation = installation(&setup.profile)?;
        Ok(Arc::new(Bot {
            api: Api::new(&setup.settings, "bot_token")?,
            source: EventSource::new(self.transport(&setup.settings)?, &setup.settings)?,
            me: BotIdentity {
                user: setup.profile.account.to_string(),
                installation,
            },
            host: setup.host,
        }))
    }

    /// A bot that is installed for a whole Grid organisation may be given one of its workspaces.
    fn workspace(&self, profile: &Profile, typed: Option<&str>) -> Result<WorkspaceId> {
        let own = installation(profile)?;
        let wanted = typed.map_or(own.clone(), |id| id.trim().to_uppercase());
        let is_in_grid = own.starts_with('E')
            && wanted.starts_with('T')
            && wanted.chars().all(|c| c.is_ascii_alphanumeric());
        if wanted != own && !is_in_grid {
            let why = format!(
                "this bot is installed in {own}, so name no server (on the command line: \
                 leave --server out)"
            );
            return Err(Error::new(ErrorKind::BadSettings, why));
        }
        Ok(WorkspaceId::new(wanted))
    }

    fn connect_link(&self, profile: &Profile, _code: &str) -> Option<String> {
        let app = detail(profile, "app")?;
        let team = detail(profile, "installation")?;
        Some(format!(
            "https://slack.com/app_redirect?app={app}&team={team}"
        ))
    }
}

fn installation(profile: &Profile) -> Result<String> {
    detail(profile, "installation").ok_or_else(|| {
        Error::new(
            ErrorKind::BadSettings,
            "the bot's workspace is not known: add the bot again",
        )
    })
}

/// Reads a field of the JSON that `check` put in [`Profile::detail`].
fn detail(profile: &Profile, key: &str) -> Option<String> {
    let detail: Value = serde_json::from_str(&profile.detail).ok()?;
    detail[key].as_str().map(str::to_owned)
}
