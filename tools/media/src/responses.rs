//! Submits and polls a provider's job, and reads from each response how far the job has got.

use assent_ai::{ProviderError, ProviderErrorKind};
use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use http::Method;
use reqwest::RequestBuilder;
use serde_json::{Value, json};
use url::Url;
use wildmatch::WildMatch;

use super::{
    client::ProviderClient,
    template::{self, Values, pick, pick_text},
    vendors::{MediaEndpoint, ResultEncoding, StatusPatterns},
};

/// The most results that one job may ask for, and that are kept of it.
pub const MAX_RESULTS: usize = 9;
/// The places in a response where providers say why there is no result.
const REASON_PATHS: &[&str] = &[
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
    "errors.0.message",
    "response.raiMediaFilteredReasons.0",
    "promptFeedback.blockReason",
    "candidates.0.finishReason",
    "status_details",
    "reason",
    "base_resp.status_msg",
    "message",
    "msg",
];

/// One result of a job, as the provider delivers it.
pub enum Output {
    Url(Url),
    Inline(Bytes),
}

/// What a response says of a job.
pub enum Progress {
    /// The provider has taken the job, and gave this reference to poll it by.
    Accepted(String),
    Pending,
    Ready(Vec<Output>),
    /// The provider itself says that the job failed, so it does not bill for it.
    Failed(ProviderError),
}

impl MediaEndpoint {
    pub(super) async fn submit(
        &self,
        client: &ProviderClient,
        request: RequestBuilder,
    ) -> Result<Progress, ProviderError> {
        let body = client.send(request).await?;
        if self.result.is_empty() {
            return Ok(Progress::Ready(vec![Output::Inline(body)]));
        }
        let response = serde_json::from_slice(&assent_base::json::repair(&body))?;
        let progress = match &self.job {
            Some(path) => pick_text(&response, path).map(Progress::Accepted),
            None => self.results(&response)?.map(Progress::Ready),
        };
        match progress {
            Some(progress) => Ok(progress),
            None => failed(&response, None),
        }
    }

    pub(super) async fn poll(
        &self,
        client: &ProviderClient,
        model: &str,
        job: &str,
    ) -> Result<Progress, ProviderError> {
        let poll = &client.vendor.poll;
        let mut values = Values::from_iter([
            ("model".to_owned(), json!(model)),
            ("job".to_owned(), json!(job)),
        ]);
        let path = self.address(&poll.path, job, &values)?;
        let mut response = match &poll.body {
            Some(body) => {
                let body = template::fill_json(body, &values);
                let request = client.request(Method::POST, &path)?.json(&body);
                client.json(request).await?
            }
            None => client.get(&path).await?,
        };
        if matching_status(&response, &poll.failed).is_none() {
            if matching_status(&response, &poll.done).is_none() {
                return Ok(Progress::Pending);
            }
            if let Some(then) = &poll.then {
                values.extend(response.as_object().cloned().unwrap_or_default());
                response = client.get(&self.address(then, job, &values)?).await?;
            }
        }
        if let Some(status) = matching_status(&response, &poll.failed) {
            return failed(&response, Some(status));
        }
        Ok(match self.results(&response)? {
            Some(results) => Progress::Ready(results),
            None if poll.patient => Progress::Pending,
            None => failed(&response, None)?,
        })
    }

    /// Fills in a polling address. A template that starts with `{job}` is for a provider whose
    /// reference to a job is a whole URL.
    fn address(&self, template: &str, job: &str, values: &Values) -> Result<String, ProviderError> {
        match template.strip_prefix("{job}") {
            Some(rest) => Ok(format!("{job}{rest}")),
            None => template::fill_path(&template.replace("{path}", &self.path), values)
                .map_err(unreadable),
        }
    }

    /// The results at the first of the endpoint's paths that has any.
    fn results(&self, response: &Value) -> Result<Option<Vec<Output>>, ProviderError> {
        // The transcript of a silent recording is empty, and is a result all the same.
        let may_be_empty = self.encoding == Some(ResultEncoding::Text);
        for path in &self.result {
            let outputs = pick(response, path)
                .into_iter()
                .filter_map(Value::as_str)
                .filter(|found| may_be_empty || !found.is_empty())
                .take(MAX_RESULTS)
                .map(|found| self.decode(found))
                .collect::<Result<Vec<_>, _>>()?;
            if !outputs.is_empty() {
                return Ok(Some(outputs));
            }
        }
        Ok(None)
    }

    fn decode(&self, found: &str) -> Result<Output, ProviderError> {
        let bytes = match self.encoding {
            Some(ResultEncoding::Text) => found.as_bytes().to_vec(),
            _ if found.starts_with("http:") || found.starts_with("https:") => {
                return found.parse().map(Output::Url).map_err(unreadable);
            }
            Some(ResultEncoding::Hex) => hex::decode(found).map_err(unreadable)?,
            None => {
                let data = found.split_once(";base64,").map_or(found, |(_, data)| data);
                BASE64_STANDARD.decode(data).map_err(unreadable)?
            }
        };
        Ok(Output::Inline(bytes.into()))
    }
}

/// The first value in `response` that matches one of `statuses`.
fn matching_status(response: &Value, statuses: &StatusPatterns) -> Option<String> {
    statuses.iter().find_map(|(path, patterns)| {
        let counts = |value: &String| {
            patterns
                .iter()
                .any(|it| WildMatch::new_case_insensitive(it).matches(value))
        };
        pick_text(response, path).filter(counts)
    })
}

/// Reads why a response has no result. If it gives no reason, the result may just be somewhere
/// unexpected, and billed, so that is an error and not a [`Progress::Failed`].
fn failed(response: &Value, status: Option<String>) -> Result<Progress, ProviderError> {
    let means_success =
        |text: &str| text.eq_ignore_ascii_case("success") || text.eq_ignore_ascii_case("ok");
    let reason = REASON_PATHS
        .iter()
        .filter_map(|path| pick_text(response, path))
        .find(|reason| !means_success(reason))
        .or(status)
        .ok_or_else(|| unreadable("it has no result, and no reason"))?;
    let refusal = ProviderError::new(ProviderErrorKind::Refused, format!("it says: {reason}"));
    Ok(Progress::Failed(refusal))
}

fn unreadable(why: impl std::fmt::Display) -> ProviderError {
    ProviderError::new(
        ProviderErrorKind::Silent,
        format!("its answer makes no sense: {why}"),
    )
}
