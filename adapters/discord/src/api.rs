//! The REST API. Every request goes to `api_url` when that is set.

use std::time::Duration;

use assent_adapter::{Error, ErrorKind, Network, Result, Settings, platform_address, read_limited};
use bytes::Bytes;
use futures::TryStreamExt;
use reqwest::{
    Client, Method, RequestBuilder, Response,
    header::{AUTHORIZATION, HeaderValue},
    redirect::Policy,
};
use serde::de::DeserializeOwned;
use serenity::constants::USER_AGENT;
use url::Url;

use crate::{errors, route::Route};

const DISCORD: &str = "https://discord.com";
const DOMAINS: [&str; 3] = ["discord.gg", "discordapp.com", "discordapp.net"];
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
pub const TRANSFER_TIMEOUT: Duration = Duration::from_secs(120);
const CALL_TIMEOUT: Duration = Duration::from_secs(20);

pub struct Api {
    client: Client,
    pub network: Network,
    url: Url,
    authorization: HeaderValue,
}

impl Api {
    pub fn new(settings: &Settings) -> Result<Self> {
        let token = settings.require("token")?;
        let mut authorization =
            HeaderValue::try_from(format!("Bot {}", token.trim_start_matches("Bot "))).map_err(
                |_| {
                    Error::new(
                        ErrorKind::BadSettings,
                        "token holds a character that no token has",
                    )
                },
            )?;
        authorization.set_sensitive(true);
        let url = settings
            .url("api_url")?
            .unwrap_or_else(|| DISCORD.parse().expect("a valid address"));
        let client = settings
            .network
            .http()
            .user_agent(USER_AGENT)
            .redirect(Policy::none())
            .connect_timeout(CONNECT_TIMEOUT);
        Ok(Self {
            client: client.build().map_err(errors::network)?,
            network: settings.network,
            url,
            authorization,
        })
    }

    pub fn origin(&self) -> &str {
        self.url.as_str().trim_end_matches('/')
    }

    pub fn token(&self) -> &str {
        self.authorization
            .to_str()
            .unwrap_or_default()
            .trim_start_matches("Bot ")
    }

    pub fn request(&self, method: Method, route: Route<'_>) -> RequestBuilder {
        let url = format!("{}{}", self.origin(), route.path());
        self.client
            .request(method, url)
            .header(AUTHORIZATION, &self.authorization)
            .timeout(CALL_TIMEOUT)
    }

    pub async fn get<T: DeserializeOwned>(&self, route: Route<'_>) -> Result<T> {
        fetch(self.request(Method::GET, route)).await
    }

    pub fn address(&self, address: &str) -> Result<Url> {
        platform_address(address, &self.url, &DOMAINS)
    }

    /// An attachment's address is signed, so the token stays here.
    pub async fn download(&self, address: &str, limit: u64) -> Result<Bytes> {
        let request = self
            .client
            .get(self.address(address)?)
            .timeout(TRANSFER_TIMEOUT);
        let response = send(request).await.map_err(|error| match error.kind {
            ErrorKind::BadSettings => {
                Error::new(ErrorKind::Refused, "Discord would not give the file")
            }
            _ => error,
        })?;
        let declared = response.content_length();
        read_limited(
            response.bytes_stream().map_err(errors::network),
            declared,
            limit,
        )
        .await
    }
}

pub async fn send(request: RequestBuilder) -> Result<Response> {
    let response = request.send().await.map_err(errors::network)?;
    if response.status().is_success() {
        Ok(response)
    } else {
        Err(errors::refusal(response).await)
    }
}

pub async fn fetch<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    let body = send(request)
        .await?
        .bytes()
        .await
        .map_err(errors::network)?;
    // serde's own words could quote a message.
    serde_json::from_slice(&body)
        .map_err(|_| Error::new(ErrorKind::Unknown, "Discord's answer could not be read"))
}
