//! Requests to Slack's Web API.

use std::time::Duration;

use assent_adapter::{Error, ErrorKind, Network, Result, Settings, platform_address};
use reqwest::{
    Client, RequestBuilder, Response,
    header::{AUTHORIZATION, HeaderValue, LOCATION},
    redirect::Policy,
};
use serde::Serialize;
use serde_json::Value;
use url::Url;

use crate::errors;

const DEFAULT_URL: &str = "https://slack.com/api";
const DOMAINS: [&str; 2] = ["slack.com", "slack-gov.com"];
pub const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const CALL_TIMEOUT: Duration = Duration::from_secs(20);
const MAX_REDIRECTS: usize = 3;

/// A client that holds one token: the bot's, or the app's.
pub struct Api {
    pub client: Client,
    pub network: Network,
    url: Url,
    /// The setting that the token came from.
    key: &'static str,
    authorization: HeaderValue,
}

impl Api {
    /// Uses the token in the setting named `key`.
    pub fn new(settings: &Settings, key: &'static str) -> Result<Self> {
        let mut authorization = HeaderValue::try_from(format!("Bearer {}", settings.require(key)?))
            .map_err(|_| {
                Error::new(
                    ErrorKind::BadSettings,
                    format!("{key} holds a character that no token has"),
                )
            })?;
        authorization.set_sensitive(true);
        let url = settings
            .url("api_url")?
            .unwrap_or_else(|| DEFAULT_URL.parse().expect("a valid address"));
        let client = settings
            .network
            .http()
            .redirect(Policy::none())
            .connect_timeout(CONNECT_TIMEOUT)
            .build();
        Ok(Self {
            client: client.map_err(errors::network)?,
            network: settings.network,
            url,
            key,
            authorization,
        })
    }

    /// Calls a method. The arguments are sent as a form, since only some methods take JSON.
    pub async fn call(&self, method: &str, arguments: impl Serialize) -> Result<Value> {
        let arguments = serde_json::to_value(arguments)
            .map_err(|error| Error::new(ErrorKind::Refused, error))?;
        let form = form_fields(&arguments);
        let url = format!("{}/{method}", self.url.as_str().trim_end_matches('/'));
        let request = self.client.post(url).form(&form).timeout(CALL_TIMEOUT);
        let response = self.send(method, request).await?;
        let answer: Value = response.json().await.map_err(errors::network)?;
        if answer["ok"] == true {
            Ok(answer)
        } else {
            Err(errors::refusal(method, self.key, &answer))
        }
    }

    /// Sends a request with the token. Its address is the API's own, or has passed
    /// [`Self::address`].
    pub async fn send(&self, what: &str, request: RequestBuilder) -> Result<Response> {
        let response = request
            .header(AUTHORIZATION, &self.authorization)
            .send()
            .await
            .map_err(errors::network)?;
        if response.status().is_success() {
            Ok(response)
        } else {
            Err(errors::status(what, &response))
        }
    }

    /// Downloads a file. It follows redirects among Slack's own hosts and sends the token to each,
    /// which Enterprise Grid requires.
    pub async fn fetch(&self, address: &Value, timeout: Duration) -> Result<Response> {
        let mut url = self.address(address)?;
        for _ in 0..=MAX_REDIRECTS {
            let request = self
                .client
                .get(url.clone())
                .header(AUTHORIZATION, &self.authorization)
                .timeout(timeout);
            let response = request.send().await.map_err(errors::network)?;
            let next = response
                .headers()
                .get(LOCATION)
                .and_then(|to| url.join(to.to_str().ok()?).ok());
            match next {
                _ if response.status().is_success() => return Ok(response),
                Some(next) if response.status().is_redirection() => {
                    url = self.address(&next.as_str().into())?
                }
                _ => return Err(errors::status("a download", &response)),
            }
        }
        Err(Error::new(
            ErrorKind::Refused,
            "Slack redirected a download too often",
        ))
    }

    /// Parses an address from a payload, and refuses one that is not Slack's.
    pub fn address(&self, address: &Value) -> Result<Url> {
        platform_address(address.as_str().unwrap_or_default(), &self.url, &DOMAINS)
    }
}

/// Leaves out arguments that are null, and writes as JSON those that are not strings.
fn form_fields(arguments: &Value) -> Vec<(&str, String)> {
    let mut fields = Vec::new();
    for (name, value) in arguments.as_object().into_iter().flatten() {
        match value {
            Value::Null => {}
            Value::String(text) => fields.push((name.as_str(), text.clone())),
            other => fields.push((name.as_str(), other.to_string())),
        }
    }
    fields
}

/// A string that a successful answer must hold.
pub fn field<'a>(answer: &'a Value, pointer: &str) -> Result<&'a str> {
    let missing = || {
        Error::new(
            ErrorKind::Unknown,
            format!("Slack's answer lacks {pointer}"),
        )
    };
    answer
        .pointer(pointer)
        .and_then(Value::as_str)
        .ok_or_else(missing)
}
