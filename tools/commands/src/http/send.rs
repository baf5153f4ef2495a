//! Sends a request, and decides what its answer says of the outcome.
//!
//! A read follows redirects within its origin. A write follows none: it is sent once, on a
//! connection that was opened for it.

use assent_base::{egress, language::Localized};
use assent_gate::{ErrorCode, Output, ToolError, ToolResult};
use reqwest::{
    Client, Method, Response, StatusCode,
    header::{CONTENT_LENGTH, LOCATION},
};
use url::Url;

use super::request::FilledRequest;
use crate::say;

const MAX_REDIRECTS: usize = 5;

/// What a server answered to a write that it took.
pub struct Written {
    pub status: StatusCode,
    /// For the receipt: that more is to come, or that the answer is not whole.
    pub note: Localized,
}

/// Writes the answer's body to `output`, and fails unless its status is a success.
pub async fn read(request: &FilledRequest, output: &Output) -> ToolResult<StatusCode> {
    let response = fetch(request).await?;
    let status = response.status();
    let refusal = (!status.is_success()).then(|| refusal(&response));
    let copied = copy_body(response, output).await;
    match refusal.or(copied.err()) {
        Some(cause) => Err(ToolError::failed(cause)),
        None => Ok(status),
    }
}

/// The answer to a read, whatever its status, with its body still to be read.
pub async fn fetch(request: &FilledRequest) -> ToolResult<Response> {
    let client = egress::client_for(&request.url, request.given_by)
        .map_err(|cause| unsent(&request.url, &cause))?;
    let may_follow = matches!(request.method.as_str(), "GET" | "HEAD");
    let mut url = request.url.clone();
    let mut redirects = 0;
    loop {
        let response = send(&client, request, url, ErrorCode::Failed).await?;
        let target = redirect_target(&response).filter(|it| it.origin() == request.url.origin());
        match target {
            Some(target) if may_follow && redirects < MAX_REDIRECTS => url = target,
            _ => return Ok(response),
        }
        redirects += 1;
    }
}

/// Writes the answer's body to `output`. It fails with `OutcomeUnknown`, unless the request was
/// not sent or the server says that it did nothing.
pub async fn write(request: &FilledRequest, output: &Output) -> ToolResult<Written> {
    let client = egress::unpooled_client_for(&request.url, request.given_by)
        .map_err(|cause| unsent(&request.url, &cause))?;
    let url = request.url.clone();
    let response = send(&client, request, url, ErrorCode::OutcomeUnknown).await?;
    let status = response.status();
    let refusal = (!status.is_success()).then(|| refusal(&response));
    let copied = copy_body(response, output).await;
    let note = match (refusal, copied) {
        (Some(cause), _) if is_surely_not_done(status) => return Err(ToolError::failed(cause)),
        (Some(cause), _) => return Err(ToolError::new(ErrorCode::OutcomeUnknown, cause)),
        (None, _) if status == StatusCode::ACCEPTED => say::accepted_for_later(&status).into(),
        (None, Err(cause)) => cause,
        (None, Ok(())) => Localized::default(),
    };
    Ok(Written { status, note })
}

/// A server may fail half-way, and a proxy may have passed the request on, so a 5xx says nothing.
/// Nor does a 302 or a 303, which is also how a form reports success.
fn is_surely_not_done(status: StatusCode) -> bool {
    status.is_client_error()
        || matches!(
            status,
            StatusCode::MOVED_PERMANENTLY
                | StatusCode::TEMPORARY_REDIRECT
                | StatusCode::PERMANENT_REDIRECT
                | StatusCode::NOT_IMPLEMENTED
        )
}

/// `unanswered` is the kind of failure if the request may have arrived.
async fn send(
    client: &Client,
    request: &FilledRequest,
    url: Url,
    unanswered: ErrorCode,
) -> ToolResult<Response> {
    let method = Method::from_bytes(request.method.as_bytes()).map_err(ToolError::failed)?;
    let mut builder = client.request(method.clone(), url);
    for (name, value) in &request.headers {
        builder = builder.header(name, value.as_bytes());
    }
    builder = match &request.body {
        Some(body) => builder.body(body.clone()),
        // Some servers refuse these methods with no length.
        None if matches!(method, Method::POST | Method::PUT | Method::PATCH) => {
            builder.header(CONTENT_LENGTH, 0)
        }
        None => builder,
    };
    builder.send().await.map_err(|error| {
        if error.is_connect() || error.is_builder() {
            return unsent(&request.url, &egress::describe(error));
        }
        let cause = say::no_answer(&host_of(&request.url), &egress::describe(error));
        ToolError::new(unanswered, cause)
    })
}

async fn copy_body(mut response: Response, output: &Output) -> Result<(), Localized> {
    let broke_off = |error| Localized::new(say::answer_broke_off(&egress::describe(error)));
    while let Some(chunk) = response.chunk().await.map_err(broke_off)? {
        output.write(&chunk);
    }
    Ok(())
}

/// In words, what a server said that was no success.
pub fn refusal(response: &Response) -> Localized {
    let host = host_of(response.url());
    match redirect_target(response) {
        Some(target) => say::redirected(&host, &response.status(), &host_of(&target)).into(),
        None => say::answered(&host, &response.status()).into(),
    }
}

fn redirect_target(response: &Response) -> Option<Url> {
    if !response.status().is_redirection() {
        return None;
    }
    let location = response.headers().get(LOCATION)?.to_str().ok()?;
    response.url().join(location).ok()
}

fn unsent(url: &Url, cause: &dyn std::fmt::Display) -> ToolError {
    ToolError::failed(say::cannot_connect(&host_of(url), cause))
}

/// The rest of an address may hold a secret.
fn host_of(url: &Url) -> String {
    url.origin().ascii_serialization()
}
