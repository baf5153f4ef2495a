//! Webhooks. Telegram signs nothing: it repeats a secret that it was given when the webhook was
//! set.

use assent_adapter::{Error, ErrorKind, Result, Settings, Webhook};
use subtle::ConstantTimeEq;
use teloxide_core::payloads::SetWebhook;
use url::Url;
use uuid::Uuid;

use crate::{api::Api, bot::ALLOWED_UPDATES};

pub const SECRET_KEY: &str = "webhook_secret";
const SECRET_HEADER: &str = "x-telegram-bot-api-secret-token";
const LONGEST_SECRET: usize = 256;

pub struct Secret(String);

impl Secret {
    /// Makes one if the settings have none.
    pub fn ensure(settings: &mut Settings) -> Result<()> {
        if settings.get(SECRET_KEY).is_none() {
            settings.set(SECRET_KEY, &Uuid::new_v4().simple().to_string());
        }
        Self::read(settings).map(drop)
    }

    pub fn read(settings: &Settings) -> Result<Self> {
        let secret = settings.require(SECRET_KEY)?;
        if secret.len() > LONGEST_SECRET
            || !secret
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "_-".contains(c))
        {
            let rule = format!(
                "{SECRET_KEY} may hold only letters, digits, _ and -, and at most {LONGEST_SECRET}"
            );
            return Err(Error::new(ErrorKind::BadSettings, rule));
        }
        Ok(Self(secret.to_owned()))
    }

    pub fn admits(&self, request: Webhook<'_>) -> bool {
        request
            .headers
            .get(SECRET_HEADER)
            .is_some_and(|given| given.as_bytes().ct_eq(self.0.as_bytes()).into())
    }
}

pub async fn register(api: &Api, url: Option<&Url>, secret: &Secret) -> Result<()> {
    let Some(url) = url else {
        tracing::warn!(
            "the gateway has no public address, so the Telegram webhook is left as it is"
        );
        return Ok(());
    };
    let secret_token = Some(secret.0.clone());
    let allowed_updates = Some(ALLOWED_UPDATES.to_vec());
    Ok(api
        .tell(SetWebhook {
            secret_token,
            allowed_updates,
            ..SetWebhook::new(url.clone())
        })
        .await?)
}
