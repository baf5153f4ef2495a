//! Signing in and out.

use assent_adapter::{ErrorKind, Result, Settings};
use matrix_sdk::ruma::{OwnedDeviceId, OwnedUserId};
use reqwest::Method;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    api::{self, Api},
    errors,
};

/// A bot's settings, validated: its homeserver, and how to sign in there.
pub struct Login {
    pub api: Api,
    user: Option<String>,
    pub secret: Credential,
    pub recovery_key: Option<String>,
}

pub enum Credential {
    Password(String),
    Token(String),
}

/// One signed-in device.
#[derive(Serialize, Deserialize)]
pub struct Session {
    pub user_id: OwnedUserId,
    pub device_id: OwnedDeviceId,
    pub access_token: String,
}

/// Which of the bot's public keys the homeserver holds.
pub struct PublishedKeys {
    pub device: bool,
    /// The account's cross-signing keys.
    pub identity: bool,
}

impl Login {
    pub fn from_settings(settings: &Settings) -> Result<Self> {
        settings.require("api_url")?;
        let homeserver = settings.url("api_url")?.ok_or_else(errors::unreadable)?;
        let secret = match (settings.get("access_token"), settings.get("password")) {
            (Some(_), Some(_)) => {
                return Err(errors::bad_settings(
                    "give password or access_token, not both",
                ));
            }
            (Some(token), None) if !token.bytes().all(|byte| byte.is_ascii_graphic()) => {
                return Err(errors::bad_settings(
                    "access_token holds a space or a character that no token has",
                ));
            }
            (Some(token), None) => Credential::Token(token.to_owned()),
            (None, _) => {
                settings.require("user")?;
                Credential::Password(settings.require("password")?.to_owned())
            }
        };
        // `@assent` and `assent:example.org` are easily typed, and no homeserver takes them.
        let user = settings
            .get("user")
            .map(|user| user.trim_start_matches('@'));
        let user = user.map(|user| {
            if user.contains(':') {
                format!("@{user}")
            } else {
                user.to_owned()
            }
        });
        let recovery_key = settings.get("recovery_key").map(str::to_owned);
        Ok(Self {
            api: Api::new(homeserver, settings.network)?,
            user,
            secret,
            recovery_key,
        })
    }

    /// A password makes a new device each time. A token has its device already.
    pub async fn sign_in(&self) -> Result<Session> {
        let session = match &self.secret {
            Credential::Password(password) => self.with_password(password).await,
            Credential::Token(token) => self.with_token(token).await,
        };
        session.map_err(|error| match error.kind {
            ErrorKind::Refused => errors::bad_settings(format!(
                "cannot sign in at {}: {error}",
                self.api.homeserver
            )),
            _ => error,
        })
    }

    async fn with_password(&self, password: &str) -> Result<Session> {
        let body = json!({
            "type": "m.login.password",
            "identifier": { "type": "m.id.user", "user": self.user },
            "password": password,
            "initial_device_display_name": "assent",
        });
        api::json(
            self.api
                .request(Method::POST, "client/v3/login")
                .json(&body),
        )
        .await
    }

    async fn with_token(&self, token: &str) -> Result<Session> {
        #[derive(Deserialize)]
        struct Owner {
            user_id: OwnedUserId,
            device_id: Option<OwnedDeviceId>,
        }
        let request = self
            .api
            .request(Method::GET, "client/v3/account/whoami")
            .bearer_auth(token);
        let Owner { user_id, device_id } = api::json(request).await?;
        let names_owner = |user: &str| {
            [user_id.as_str(), user_id.localpart()]
                .iter()
                .any(|id| id.eq_ignore_ascii_case(user))
        };
        if let Some(user) = self.user.as_deref().filter(|user| !names_owner(user)) {
            return Err(errors::bad_settings(format!(
                "access_token belongs to {user_id}, not to {user}"
            )));
        }
        let no_device = || {
            errors::bad_settings(
                "access_token has no device, which encryption needs: use the password",
            )
        };
        Ok(Session {
            user_id,
            device_id: device_id.ok_or_else(no_device)?,
            access_token: token.to_owned(),
        })
    }
}

impl Session {
    /// Also deletes the device.
    pub async fn sign_out(&self, api: &Api) -> Result<()> {
        let request = api
            .request(Method::POST, "client/v3/logout")
            .bearer_auth(&self.access_token);
        api::send(request.json(&json!({}))).await.map(drop)
    }

    /// Asks the homeserver itself, since the SDK's answer would include keys that it has made and
    /// not yet uploaded.
    pub async fn published_keys(&self, api: &Api) -> Result<PublishedKeys> {
        let user = self.user_id.as_str();
        let device = self.device_id.as_str();
        let request = api
            .request(Method::POST, "client/v3/keys/query")
            .bearer_auth(&self.access_token);
        let keys: Value =
            api::json(request.json(&json!({ "device_keys": { user: [device] } }))).await?;
        Ok(PublishedKeys {
            device: keys["device_keys"][user][device].is_object(),
            identity: keys["master_keys"][user].is_object(),
        })
    }
}
