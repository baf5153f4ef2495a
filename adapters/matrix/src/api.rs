//! Plain requests to the homeserver: those that come before there is a device, and files, which the
//! SDK would read whole.

use std::time::Duration;

use assent_adapter::{Network, Result};
use matrix_sdk::ruma::api::{EndpointError, error::Error as MatrixError};
use reqwest::{Method, RequestBuilder, Response, redirect::Policy};
use serde::de::DeserializeOwned;
use url::Url;

use crate::errors;

pub const TIMEOUT: Duration = Duration::from_secs(30);
const MAX_REDIRECTS: usize = 3;

#[derive(Clone)]
pub struct Api {
    pub http: reqwest::Client,
    pub homeserver: Url,
}

impl Api {
    pub fn new(homeserver: Url, network: Network) -> Result<Self> {
        // A homeserver may keep its files elsewhere. Nothing else has a reason to redirect.
        let redirects = Policy::custom(move |next| {
            // A guard sees only names.
            let escapes_guard = network.guard.is_some() && next.url().domain().is_none();
            let for_a_file = next
                .previous()
                .first()
                .is_some_and(|url| url.path().contains("/media/download/"));
            if for_a_file
                && !escapes_guard
                && next.url().scheme() == "https"
                && next.previous().len() <= MAX_REDIRECTS
            {
                next.follow()
            } else {
                next.stop()
            }
        });
        let http = network
            .http()
            .user_agent("assent")
            .connect_timeout(TIMEOUT)
            .redirect(redirects)
            .build();
        Ok(Self {
            http: http.map_err(|error| errors::network(&error))?,
            homeserver,
        })
    }

    /// `path` is what follows `/_matrix/`.
    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        let base = self.homeserver.as_str().trim_end_matches('/');
        self.http
            .request(method, format!("{base}/_matrix/{path}"))
            .timeout(TIMEOUT)
    }
}

pub async fn send(request: RequestBuilder) -> Result<Response> {
    let response = request
        .send()
        .await
        .map_err(|error| errors::network(&error))?;
    if response.status().is_success() {
        return Ok(response);
    }
    let status = response.status();
    let headers = response.headers().clone();
    let mut answer = http::Response::new(response.bytes().await.unwrap_or_default());
    *answer.status_mut() = status;
    *answer.headers_mut() = headers;
    Err(errors::refusal(&MatrixError::from_http_response(answer)))
}

pub async fn json<T: DeserializeOwned>(request: RequestBuilder) -> Result<T> {
    let body = send(request)
        .await?
        .bytes()
        .await
        .map_err(|error| errors::network(&error))?;
    serde_json::from_slice(&body).map_err(|_| errors::unreadable())
}
