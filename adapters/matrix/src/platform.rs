//! Matrix as a [`Platform`]: its settings, their check, and the opening of a bot.

use std::sync::Arc;

use assent_adapter::{
    AccountId, Adapter, BotSetup, Overhears, Platform, Profile, Result, Setting, Settings,
    Transport,
};
use async_trait::async_trait;

use crate::{
    bot, cross_signing,
    login::{Credential, Login, Session},
    rooms, stored, sync,
};

/// The Matrix platform.
pub struct Matrix;

const SETTINGS: &[Setting] = &[
    Setting {
        key: "api_url",
        about: "The homeserver, such as https://matrix.example.org",
        secret: false,
    },
    Setting {
        key: "user",
        about: "The bot's account, such as @assent:example.org",
        secret: false,
    },
    Setting {
        key: "password",
        about: "That account's password",
        secret: true,
    },
    Setting {
        key: "access_token",
        about: "In place of the password: a token that no client has used",
        secret: true,
    },
    Setting {
        key: "recovery_key",
        about: "The account's recovery key, if it already has one",
        secret: true,
    },
];

#[async_trait]
impl Platform for Matrix {
    fn name(&self) -> &'static str {
        "matrix"
    }

    fn settings(&self) -> &'static [Setting] {
        SETTINGS
    }

    fn cursor_key(&self, profile: &Profile) -> Option<String> {
        Some(stored::key(sync::CURSOR, &profile.account))
    }

    fn transport(&self, _settings: &Settings) -> Result<Transport> {
        Ok(Transport::Connection)
    }

    async fn check(&self, settings: &mut Settings) -> Result<Profile> {
        let login = Login::from_settings(settings)?;
        let session = login.sign_in().await?;
        let profile = profile(&login, &session).await;
        // A password made a device for this check alone.
        if matches!(login.secret, Credential::Password(_)) {
            session.sign_out(&login.api).await?;
        }
        profile
    }

    async fn overhears(&self, _settings: &Settings) -> Result<Overhears> {
        // Matrix has no kind of account for bots. They send notices, and so may anyone.
        Ok(Overhears::PeopleAndClaimedBots)
    }

    async fn open(&self, setup: BotSetup) -> Result<Arc<dyn Adapter>> {
        Ok(Arc::new(bot::Bot::open(setup).await?))
    }

    fn connect_link(&self, profile: &Profile, _code: &str) -> Option<String> {
        rooms::user_id(&profile.account)
            .ok()
            .map(|user| user.matrix_to_uri().to_string())
    }
}

async fn profile(login: &Login, session: &Session) -> Result<Profile> {
    let user = &session.user_id;
    let mut next_steps = vec![format!(
        "Once the bot is running, start a chat with {user} or invite it to a room."
    )];
    if let Some(key) = &login.recovery_key {
        cross_signing::check_recovery_key(login, session, key).await?;
    } else if session.published_keys(&login.api).await?.identity {
        next_steps.push(cross_signing::NEEDS_RECOVERY_KEY.to_owned());
    }
    Ok(Profile {
        account: AccountId::new(user),
        handle: user.to_string(),
        detail: String::new(),
        next_steps,
    })
}
