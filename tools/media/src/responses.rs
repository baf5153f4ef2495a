//! What a provider's answers say of a job: at its submission, and at each poll.

use assent_ai::{ProviderError, ProviderErrorKind};
use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use http::Method;
use reqwest::RequestBuilder;
use serde_json::{Value, json};
use url::Url;
use wildmatch::WildMatch;

use super::{
    connection::Connection,
    template::{self, Values, pick, pick_text},
    vendors::{Encoding, Endpoint, Signs},
};

pub const MAX_RESULTS: usize = 9;
/// Where providers say why there is no result.
const REASONS: &[&str] = &[
    "error.message",
    "error.description",
    "error",
    "error_message",
    "failure",
    "failure_reason",
    "data.error.message",
    "data.error",
    "data.errorMessage",
    "data.failure_message",
    "output.message",
    "response.generateVideoResponse.raiMediaFilteredReasons.0",
    "response.raiMediaFilteredReasons.0",
    "promptFeedback.blockReason",
    "candidates.0.finishReason",
    "status_details",
    "reason",
    "base_resp.status_msg",
    "message",
    "msg",
];

pub enum Artefact {
    At(Url),
    Here(Bytes),
}

pub enum Progress {
    /// The provider has it, and knows it by this.
    Accepted(String),
    Pending,
    Ready(Vec<Artefact>),
    /// The provider says so itself, and so does not bill it.
    Failed(ProviderError),
}

impl Endpoint {
    pub(super) async fn submit(
        &self,
        to: &Connection,
        request: RequestBuilder,
    ) -> Result<Progress, ProviderError> {
        let body = to.send(request).await?;
        if self.result.is_empty() {
            return Ok(Progress::Ready(vec![Artefact::Here(body)]));
        }
        let answer = serde_json::from_slice(&assent_base::json::repair(&body))?;
        match &self.job {
            Some(place) => pick_text(&answer, place)
                .map_or_else(|| failed(&answer, None), |job| Ok(Progress::Accepted(job))),
            None => self.results(&answer)?.map_or_else(
                || failed(&answer, None),
                |results| Ok(Progress::Ready(results)),
            ),
        }
    }

    pub(super) async fn poll(
        &self,
        to: &Connection,
        model: &str,
        job: &str,
    ) -> Result<Progress, ProviderError> {
        let poll = &to.vendor.poll;
        let mut values = Values::from_iter([
            ("model".to_owned(), json!(model)),
            ("job".to_owned(), json!(job)),
        ]);
        let path = self.address(&poll.path, job, &values)?;
        let mut answer = match &poll.body {
            Some(body) => {
                to.json(
                    to.request(Method::POST, &path)?
                        .json(&template::fill_json(body, &values)),
                )
                .await?
            }
            None => to.get(&path).await?,
        };
        if sign(&answer, &poll.failed).is_none() {
            if sign(&answer, &poll.done).is_none() {
                return Ok(Progress::Pending);
            }
            if let Some(then) = &poll.then {
                values.extend(answer.as_object().cloned().unwrap_or_default());
                answer = to.get(&self.address(then, job, &values)?).await?;
            }
        }
        if let Some(status) = sign(&answer, &poll.failed) {
            return failed(&answer, Some(status));
        }
        Ok(match self.results(&answer)? {
            Some(results) => Progress::Ready(results),
            None if poll.patient => Progress::Pending,
            None => failed(&answer, None)?,
        })
    }

    /// A template that starts with the job is for a provider that names its jobs by their
    /// addresses.
    fn address(&self, template: &str, job: &str, values: &Values) -> Result<String, ProviderError> {
        match template.strip_prefix("{job}") {
            Some(rest) => Ok(format!("{job}{rest}")),
            None => template::fill_path(&template.replace("{path}", &self.path), values)
                .map_err(senseless),
        }
    }

    fn results(&self, answer: &Value) -> Result<Option<Vec<Artefact>>, ProviderError> {
        let counts = |found: &&str| !found.is_empty() || self.encoding == Some(Encoding::Text);
        let at = |place: &String| {
            Vec::from_iter(
                pick(answer, place)
                    .into_iter()
                    .filter_map(Value::as_str)
                    .filter(counts),
            )
        };
        let found = self.result.iter().map(at).find(|found| !found.is_empty());
        found
            .map(|found| {
                found
                    .into_iter()
                    .take(MAX_RESULTS)
                    .map(|it| self.decode(it))
                    .collect()
            })
            .transpose()
    }

    fn decode(&self, found: &str) -> Result<Artefact, ProviderError> {
        let bytes = match self.encoding {
            Some(Encoding::Text) => found.as_bytes().to_vec(),
            _ if found.starts_with("http:") || found.starts_with("https:") => {
                return found.parse().map(Artefact::At).map_err(senseless);
            }
            Some(Encoding::Hex) => hex::decode(found).map_err(senseless)?,
            None => BASE64_STANDARD
                .decode(found.split_once(";base64,").map_or(found, |it| it.1))
                .map_err(senseless)?,
        };
        Ok(Artefact::Here(bytes.into()))
    }
}

/// The value in `answer` that is one of `signs`.
fn sign(answer: &Value, signs: &Signs) -> Option<String> {
    signs.iter().find_map(|(place, patterns)| {
        let counts = |value: &String| {
            patterns
                .iter()
                .any(|it| WildMatch::new_case_insensitive(it).matches(value))
        };
        pick_text(answer, place).filter(counts)
    })
}

/// With no word of a failure, the result may only be somewhere else than its row says, and billed.
fn failed(answer: &Value, status: Option<String>) -> Result<Progress, ProviderError> {
    let is_news = |reason: &String| {
        !["success", "ok"]
            .iter()
            .any(|fine| reason.eq_ignore_ascii_case(fine))
    };
    let reason = REASONS
        .iter()
        .filter_map(|place| pick_text(answer, place))
        .find(is_news)
        .or(status);
    let reason = reason.ok_or_else(|| senseless("it has no result, and no reason"))?;
    Ok(Progress::Failed(ProviderError::new(
        ProviderErrorKind::Refused,
        format!("it says: {reason}"),
    )))
}

fn senseless(why: impl std::fmt::Display) -> ProviderError {
    ProviderError::new(
        ProviderErrorKind::Silent,
        format!("its answer makes no sense: {why}"),
    )
}
