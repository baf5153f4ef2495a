//! Webhooks. The signature covers no time, so only the event's id stops a replay.

use assent_adapter::{Error, ErrorKind, Result, Settings, Webhook};
use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, Mac};
use reqwest::Method;
use serde::Deserialize;
use serde_json::{json, value::RawValue};
use sha2::Sha256;
use url::Url;

use crate::{api::Api, inbound::Event};

/// The key with which LINE signs its webhooks.
pub struct ChannelSecret(Hmac<Sha256>);

#[derive(Deserialize)]
struct WebhookBody<'a> {
    /// Left unread, so that one that cannot be read does not hold up the rest.
    #[serde(borrow)]
    events: Vec<&'a RawValue>,
}

impl ChannelSecret {
    pub fn read(settings: &Settings) -> Result<Self> {
        let key = Hmac::new_from_slice(settings.require("channel_secret")?.as_bytes());
        key.map(Self)
            .map_err(|error| Error::new(ErrorKind::BadSettings, error))
    }

    /// Checks a request's signature, and returns its events. LINE's own test of the address has
    /// none.
    pub fn verify(&self, request: Webhook<'_>) -> Result<Vec<Event>> {
        let signature = request
            .headers
            .get("x-line-signature")
            .and_then(|given| BASE64_STANDARD.decode(given).ok());
        let expected = self.0.clone().chain_update(request.body);
        if signature.is_none_or(|signature| expected.verify_slice(&signature).is_err()) {
            return Err(Error::new(
                ErrorKind::Forged,
                "the webhook's signature does not match the channel_secret",
            ));
        }
        let events = readable::<WebhookBody>(request.body)
            .map(|delivery| delivery.events)
            .unwrap_or_default();
        Ok(events
            .iter()
            .filter_map(|event| readable(event.get().as_bytes()))
            .collect())
    }
}

fn readable<'a, T: Deserialize<'a>>(json: &'a [u8]) -> Option<T> {
    // serde's description could quote the message.
    serde_json::from_slice(json)
        .inspect_err(|_| tracing::warn!("skipped a LINE event that could not be read"))
        .ok()
}

pub async fn register(api: &Api, url: Option<&Url>) -> Result<()> {
    let Some(url) = url else {
        tracing::warn!("the gateway has no public address, so the LINE webhook is left as it is");
        return Ok(());
    };
    api.execute(
        Method::PUT,
        "channel/webhook/endpoint",
        &json!({ "endpoint": url }),
    )
    .await
}
