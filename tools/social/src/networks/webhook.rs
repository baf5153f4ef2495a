//! A `POST` to the org's own address, signed as Standard Webhooks are.

use assent_adapter::{Error, ErrorKind, Result, Setting, Settings};
use assent_base::egress::GivenBy;
use async_trait::async_trait;
use base64::{Engine, prelude::BASE64_STANDARD};
use hmac::{Hmac, Mac};
use reqwest::{Method, header::CONTENT_TYPE};
use serde_json::{Value, json};
use sha2::Sha256;
use url::Url;

use super::{
    ChannelSession, ChannelSetup, NetworkAccount, NetworkInfo, NetworkReceipt, OutgoingItem,
    PostPicture, SocialNetwork, api::NetworkApi,
};

static INFO: NetworkInfo = NetworkInfo {
    credentials: &[
        Setting {
            key: "url",
            about: "Where each post is sent",
            secret: false,
        },
        Setting {
            key: "secret",
            about: "What each request is signed with",
            secret: true,
        },
    ],
    ..NetworkInfo::basic("webhook", "Webhook", 20_000)
};

pub(super) struct Webhook;

fn endpoint(credentials: &Settings, given_by: GivenBy) -> Result<(Url, NetworkApi)> {
    let url = credentials
        .url("url")?
        .ok_or_else(|| Error::new(ErrorKind::MissingSetting("url"), "url is missing"))?;
    Ok((url.clone(), NetworkApi::new("the webhook", url, given_by)?))
}

fn signer(credentials: &Settings) -> Result<Hmac<Sha256>> {
    let secret = credentials.require("secret")?;
    let wrong = || Error::new(ErrorKind::BadSettings, "after whsec_, a secret is base64");
    let key = match secret.strip_prefix("whsec_") {
        Some(encoded) => BASE64_STANDARD.decode(encoded).map_err(|_| wrong())?,
        None => secret.into(),
    };
    Mac::new_from_slice(&key).map_err(|_| wrong())
}

#[async_trait]
impl SocialNetwork for Webhook {
    fn info(&self) -> &NetworkInfo {
        &INFO
    }

    /// It sends nothing: a receiver might publish whatever it is sent.
    async fn check(&self, setup: ChannelSetup<'_>) -> Result<NetworkAccount> {
        let ChannelSetup {
            store,
            credentials,
            given_by,
            ..
        } = setup;
        let (url, _) = endpoint(credentials, given_by)?;
        signer(credentials)?;
        // The path of such an address is often a secret itself.
        let id = store.vault().hash("webhook", url.as_str());
        Ok(NetworkAccount {
            id,
            handle: url.host_str().map(str::to_owned),
            ..NetworkAccount::default()
        })
    }

    async fn publish(
        &self,
        session: &ChannelSession<'_>,
        item: &OutgoingItem<'_>,
    ) -> Result<NetworkReceipt> {
        let credentials = &session.credentials;
        let pictures = item.pictures.iter().map(|PostPicture { file, alt }| {
            json!({
                "name": file.name,
                "mediaType": file.media_type,
                "alt": alt,
                "base64": BASE64_STANDARD.encode(&file.bytes),
            })
        });
        let data = json!({
            "postId": item.post_id,
            "channel": session.channel_name,
            "position": item.thread.len() + 1,
            "replyTo": item.parent.map(|parent| &parent.id),
            "content": item.text,
            "attachments": pictures.collect::<Vec<_>>(),
        });
        let body =
            json!({ "type": "post.publish", "timestamp": item.since, "data": data }).to_string();
        let id = format!("msg_{:032x}", item.idempotency_key());
        let time = session.store.clock().now().as_second();
        let signature = signer(credentials)?
            .chain_update(format!("{id}.{time}.{body}"))
            .finalize()
            .into_bytes();

        let (_, api) = endpoint(credentials, session.given_by)?;
        let request = api
            .request(Method::POST, &[])
            .header(CONTENT_TYPE, "application/json")
            .header("webhook-id", &id)
            .header("webhook-timestamp", time)
            .header(
                "webhook-signature",
                format!("v1,{}", BASE64_STANDARD.encode(signature)),
            )
            .body(body);
        let answer = api.bytes(request).await?;
        let answer: Value = serde_json::from_slice(&answer).unwrap_or_default();
        let url = answer["url"].as_str().and_then(|url| Url::parse(url).ok());
        Ok(NetworkReceipt {
            id,
            detail: None,
            url: url
                .filter(|url| matches!(url.scheme(), "http" | "https"))
                .map(String::from),
        })
    }
}
