//! Calls to the Messaging API.

use std::time::Duration;

use assent_adapter::{Error, ErrorKind, Result, Settings, read_limited};
use bytes::Bytes;
use futures::TryStreamExt;
use reqwest::{Client, Method, RequestBuilder, Response, StatusCode, redirect::Policy};
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use url::Url;

use crate::errors;

const API_HOST: &str = "https://api.line.me";
const FILE_HOST: &str = "https://api-data.line.me";
const CONNECT_TIMEOUT: Duration = Duration::from_secs(5);
const CALL_TIMEOUT: Duration = Duration::from_secs(20);
const FILE_TIMEOUT: Duration = Duration::from_secs(300);
const MAX_RESPONSE_BYTES: u64 = 1 << 20;

pub struct Api {
    http: Client,
    token: String,
    /// If set, it replaces both of LINE's hosts.
    api_url: Option<Url>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BotInfo {
    pub user_id: String,
    pub basic_id: String,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct UserProfile {
    pub display_name: String,
}

impl Api {
    pub fn new(settings: &Settings) -> Result<Self> {
        let token = settings.require("access_token")?.to_owned();
        if !token.chars().all(|c| c.is_ascii_graphic()) {
            return Err(Error::new(
                ErrorKind::BadSettings,
                "access_token must be one word: copy it again",
            ));
        }
        // A redirect could lead to an address that the gateway never allowed.
        let builder = settings
            .network
            .http()
            .connect_timeout(CONNECT_TIMEOUT)
            .timeout(CALL_TIMEOUT)
            .redirect(Policy::none());
        let http = builder
            .build()
            .map_err(|error| Error::new(ErrorKind::TryLater(None), error))?;
        Ok(Self {
            http,
            token,
            api_url: settings.url("api_url")?,
        })
    }

    pub async fn info(&self) -> Result<BotInfo> {
        read(send(self.request(API_HOST, Method::GET, "info")).await?).await
    }

    /// It is refused for someone who has not added the bot, or has blocked it.
    pub async fn profile(&self, user: &str) -> Result<UserProfile> {
        if !user.chars().all(|c| c.is_ascii_alphanumeric()) {
            return Err(Error::new(
                ErrorKind::Refused,
                "that is not a LINE user's id",
            ));
        }
        let request = self.request(API_HOST, Method::GET, &format!("profile/{user}"));
        read(send(request).await?).await
    }

    /// Makes a call whose result is of no interest.
    pub async fn execute(&self, method: Method, path: &str, body: &Value) -> Result<()> {
        send(self.request(API_HOST, method, path).json(body))
            .await
            .map(drop)
    }

    pub fn post(&self, path: &str, body: &Value) -> RequestBuilder {
        self.request(API_HOST, Method::POST, path).json(body)
    }

    pub async fn download(&self, message: &str, limit: u64) -> Result<Bytes> {
        let response = self.content(message).await?;
        if response.status() == StatusCode::ACCEPTED {
            return Err(Error::new(
                ErrorKind::TryLater(None),
                "LINE is still preparing the file",
            ));
        }
        body(response, limit).await
    }

    /// Asks for a message's file, without reading it yet. It is refused if the message has none.
    pub async fn content(&self, message: &str) -> Result<Response> {
        if !message.chars().all(|c| c.is_ascii_alphanumeric()) {
            return Err(Error::new(
                ErrorKind::Refused,
                "that is not a LINE message's id",
            ));
        }
        let request = self.request(
            FILE_HOST,
            Method::GET,
            &format!("message/{message}/content"),
        );
        send(request.timeout(FILE_TIMEOUT)).await
    }

    fn request(&self, host: &str, method: Method, path: &str) -> RequestBuilder {
        let base = self
            .api_url
            .as_ref()
            .map_or(host, |url| url.as_str().trim_end_matches('/'));
        self.http
            .request(method, format!("{base}/v2/bot/{path}"))
            .bearer_auth(&self.token)
    }
}

async fn send(request: RequestBuilder) -> Result<Response> {
    let response = request.send().await.map_err(errors::network)?;
    if response.status().is_success() {
        Ok(response)
    } else {
        Err(error_of(response).await)
    }
}

/// The error that an unsuccessful response stands for.
pub async fn error_of(response: Response) -> Error {
    let status = response.status();
    let body: errors::ErrorBody = read(response).await.unwrap_or_default();
    body.into_error(status)
}

pub async fn read<T: DeserializeOwned>(response: Response) -> Result<T> {
    let unreadable = || Error::new(ErrorKind::Unknown, "the answer was not the Messaging API's");
    serde_json::from_slice(&body(response, MAX_RESPONSE_BYTES).await?).map_err(|_| unreadable())
}

async fn body(response: Response, limit: u64) -> Result<Bytes> {
    let declared = response.content_length();
    read_limited(
        response.bytes_stream().map_err(errors::network),
        declared,
        limit,
    )
    .await
}
