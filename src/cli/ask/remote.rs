//! Asks and notifies through the API of a gateway on another machine.

use std::time::Duration;

use anyhow::{Context, Result, anyhow};
use assent_base::{
    clock::{Clock, spell_duration},
    egress::{self, GivenBy},
};
use assent_gate::QuestionOutcome;
use bytes::Bytes;
use reqwest::{Client, Method, RequestBuilder};
use secrecy::{ExposeSecret, SecretString};
use serde_json::Value;
use url::Url;

use super::{Ask, GRACE, Notify, report};
use crate::{
    cli::{Report, flags::value_or_file},
    http::api::{AskView, NewAsk, NewNotice},
};

const REQUEST_TIMEOUT: Duration = Duration::from_secs(40);
/// A pipeline that is being cancelled allows only a few seconds.
const WITHDRAW_TIMEOUT: Duration = Duration::from_secs(5);
const RETRY_AFTER: Duration = Duration::from_secs(2);
const MAX_ANSWER_BYTES: usize = 1 << 20;

/// Another gateway, and the token for it.
pub struct Remote {
    client: Client,
    api: String,
    token: SecretString,
}

/// Why a request came to nothing.
enum Failure {
    /// The gateway may be restarting.
    Passing(anyhow::Error),
    Refused(anyhow::Error),
}

impl From<Failure> for anyhow::Error {
    fn from(failure: Failure) -> Self {
        let (Failure::Passing(error) | Failure::Refused(error)) = failure;
        error
    }
}

impl Remote {
    pub(super) fn new(url: &Url, token: &str) -> Result<Self> {
        let root = url.as_str().trim_end_matches('/');
        Ok(Self {
            client: egress::client_for(url, GivenBy::Operator)?,
            api: format!("{}/api/v1", root.trim_end_matches("/api/v1")),
            token: value_or_file("the token", token)?.trim().into(),
        })
    }

    pub async fn notify(&self, notice: &Notify) -> Result<Report> {
        let new = NewNotice {
            room: notice.room.clone(),
            text: notice.text.clone(),
        };
        send(self.request(Method::POST, "notices").json(&new)).await?;
        Ok(notice.sent())
    }

    /// Waits for the answer. If `ended` comes first, the question is withdrawn.
    pub async fn ask(&self, ask: &Ask, ended: impl Future<Output = ()>) -> Result<Report> {
        let new = NewAsk {
            room: ask.message.room.clone(),
            text: ask.message.text.clone(),
            approvers: ask.approvers.clone(),
            approvals: ask.approvals,
            wait: ask.wait.map(spell_duration),
        };
        let asked = read(&send(self.request(Method::POST, "asks").json(&new)).await?)?;
        let path = format!("asks/{}", asked.id);
        let failure = tokio::select! {
            outcome = self.until_answered(&path, &asked) => match outcome {
                Ok(outcome) => return Ok(report(&outcome)),
                Err(failure) => failure,
            },
            () = ended => anyhow!("the question was withdrawn"),
        };
        let withdrawal = self.request(Method::DELETE, &path);
        match send(withdrawal.timeout(WITHDRAW_TIMEOUT)).await {
            Ok(_) => Err(failure),
            Err(cause) => {
                let cause = anyhow::Error::from(cause);
                Err(cause.context("the question has no answer, and could not be withdrawn"))
            }
        }
    }

    async fn until_answered(&self, path: &str, asked: &AskView) -> Result<QuestionOutcome> {
        let clock = Clock::system();
        loop {
            let poll = self.request(Method::GET, path).query(&[("wait", true)]);
            match send(poll).await {
                Ok(body) => {
                    if let Some(outcome) = read(&body)?.outcome {
                        return Ok(outcome);
                    }
                }
                Err(Failure::Passing(_)) if clock.ago(GRACE) < asked.expires_at => {
                    clock.sleep(RETRY_AFTER).await;
                }
                Err(failure) => return Err(failure.into()),
            }
        }
    }

    fn request(&self, method: Method, path: &str) -> RequestBuilder {
        self.client
            .request(method, format!("{}/{path}", self.api))
            .bearer_auth(self.token.expose_secret())
            .timeout(REQUEST_TIMEOUT)
    }
}

async fn send(request: RequestBuilder) -> Result<Bytes, Failure> {
    let unreached = |cause| Failure::Passing(anyhow!("cannot reach the gateway: {cause}"));
    let sent = request.send().await;
    let response = sent.map_err(|cause| unreached(egress::describe(cause)))?;
    let status = response.status();
    let body = egress::read_capped(response, MAX_ANSWER_BYTES).await;
    let body = body.map_err(|cause| unreached(cause.to_string()))?;
    if status.is_success() {
        return Ok(body);
    }
    let answer: Value = serde_json::from_slice(&body).unwrap_or_default();
    let error = match answer["error"]["message"].as_str() {
        Some(message) => anyhow!("{}", assent_base::text::one_line(message)),
        None => anyhow!("that address answered {status}; is it an assent gateway?"),
    };
    if status.is_server_error() || status == reqwest::StatusCode::TOO_MANY_REQUESTS {
        return Err(Failure::Passing(error));
    }
    Err(Failure::Refused(error))
}

fn read(body: &[u8]) -> Result<AskView> {
    serde_json::from_slice(body).context("that address did not answer as an assent gateway does")
}
