//! Webhooks. Telegram signs nothing: it repeats a secret that it was given when the webhook was
//! set.

use assent_adapter::{Error, ErrorKind, Result, Settings, Webhook};
use subtle::ConstantTimeEq;
use teloxide_core::payloads::SetWebhook;
use url::Url;
use uuid::Uuid;

use crate::api::{ALLOWED_UPDATES, Api};

pub const SECRET_KEY: &str = "webhook_secret";
const SECRET_HEADER: &str = "x-telegram-bot-api-secret-token";
const MAX_SECRET_CHARS: usize = 256;

/// The value that proves that a request comes from Telegram.
pub struct WebhookSecret(String);

impl WebhookSecret {
    /// Generates a secret if the settings have none, and validates it.
    pub fn ensure(settings: &mut Settings) -> Result<()> {
        if settings.get(SECRET_KEY).is_none() {
            settings.set(SECRET_KEY, &Uuid::new_v4().simple().to_string());
        }
        Self::read(settings).map(drop)
    }

    pub fn read(settings: &Settings) -> Result<Self> {
        let secret = settings.require(SECRET_KEY)?;
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_-".contains(c);
        if secret.len() > MAX_SECRET_CHARS || !secret.chars().all(is_allowed) {
            let rule = format!(
                "{SECRET_KEY} may hold only letters, digits, _ and -, and at most \
                 {MAX_SECRET_CHARS}"
            );
            return Err(Error::new(ErrorKind::BadSettings, rule));
        }
        Ok(Self(secret.to_owned()))
    }

    /// Whether a request carries this secret. The comparison takes constant time.
    pub fn is_in(&self, request: Webhook<'_>) -> bool {
        request
            .headers
            .get(SECRET_HEADER)
            .is_some_and(|given| given.as_bytes().ct_eq(self.0.as_bytes()).into())
    }
}

pub async fn register(api: &Api, url: Option<&Url>, secret: &WebhookSecret) -> Result<()> {
    let Some(url) = url else {
        tracing::warn!(
            "the gateway has no public address, so the Telegram webhook is left as it is"
        );
        return Ok(());
    };
    let request = SetWebhook {
        secret_token: Some(secret.0.clone()),
        allowed_updates: Some(ALLOWED_UPDATES.to_vec()),
        ..SetWebhook::new(url.clone())
    };
    Ok(api.execute(request).await?)
}
