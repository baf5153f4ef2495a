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

pub struct Webhook;

fn endpoint(credentials: &Settings, given_by: GivenBy) -> Result<(Url, NetworkApi)> {
    let url = credentials
        .url("url")?
        .ok_or_else(|| Error::new(ErrorKind::MissingSetting("url"), "url is missing"))?;
    Ok((url.clone(), NetworkApi::new("the webhook", url, given_by)?))
}

fn signer(credentials: &Settings) -> Result<Hmac<Sha256>> {
    let (secret, wrong) = (credentials.require("secret")?, || {
        Error::new(ErrorKind::BadSettings, "after whsec_, a secret is base64")
    });
    let key = secret
        .strip_prefix("whsec_")
        .map_or_else(|| Ok(secret.into()), |key| BASE64_STANDARD.decode(key));
    Mac::new_from_slice(&key.map_err(|_| wrong())?).map_err(|_| wrong())
}

#[async_trait]
impl SocialNetwork for Webhook {
    fn info(&self) -> &NetworkInfo {
        &INFO
    }

    /// It sends nothing: a receiver might publish whatever it is sent.
    async fn check(
        &self,
        ChannelSetup {
            store,
            credentials,
            given_by,
            ..
        }: ChannelSetup<'_>,
    ) -> Result<NetworkAccount> {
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
        part: &OutgoingItem<'_>,
    ) -> Result<NetworkReceipt> {
        let ChannelSession {
            social,
            channel,
            credentials,
        } = session;
        let pictures = part.pictures.iter().map(|PostPicture { file, alt }| {
            json!({ "name": file.name, "mediaType": file.media_type, "alt": alt, "base64": BASE64_STANDARD.encode(&file.bytes) })
        });
        let data = json!({
            "postId": part.post, "channel": channel.name, "position": part.thread.len() + 1,
            "replyTo": part.parent.map(|parent| &parent.id), "content": part.text, "attachments": Vec::from_iter(pictures),
        });
        let body =
            json!({ "type": "post.publish", "timestamp": part.since, "data": data }).to_string();
        let id = format!("msg_{:032x}", part.key());
        let time = social.store.clock().now().as_second();
        let signature = signer(credentials)?
            .chain_update(format!("{id}.{time}.{body}"))
            .finalize()
            .into_bytes();

        let (_, api) = endpoint(credentials, channel.given_by.0)?;
        let request = api
            .request(Method::POST, &[])
            .header(CONTENT_TYPE, "application/json")
            .body(body);
        let signed = request
            .header("webhook-id", &id)
            .header("webhook-timestamp", time);
        let answer = api
            .bytes(signed.header(
                "webhook-signature",
                format!("v1,{}", BASE64_STANDARD.encode(signature)),
            ))
            .await?;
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
