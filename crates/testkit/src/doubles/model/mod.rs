//! A model provider. It gives the answers that a test has lined up, in order, and after those it
//! does what its [`Unscripted`] setting says.

mod completion;
mod reply;
mod request;
pub mod wires;

use std::{
    collections::VecDeque,
    convert::Infallible,
    sync::{Arc, LazyLock},
};

use assent_base::clock::Clock;
use axum::{
    Json, Router,
    body::{Body, Bytes},
    extract::{DefaultBodyLimit, State},
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use parking_lot::Mutex;
use regex::Regex;
pub use reply::{Completion, KEY, ModelReply};
pub use request::ModelRequest;
use serde_json::{Value, json};
use tokio::sync::{Notify, watch};

use crate::loopback;

const CHAT_PATH: &str = "/v1/chat/completions";
/// A body is sent in pieces of this many bytes, which cut through lines, frames and characters.
const PIECE_BYTES: usize = 61;

/// What the model does when its script is empty.
#[derive(Clone, Copy, Default, PartialEq)]
pub enum Unscripted {
    /// It says `NOTHING`, the word by which a model declines to add to a receipt.
    #[default]
    SaysNothing,
    Refuses,
    /// It answers `ask-X` with `answer-X`, and `deploy-X` by calling `infra__deploy`, so that many
    /// people can talk to it at once. It keeps only the latest request.
    FollowsCues,
    /// It answers on every [wire](wires) as that vendor documents, under any base path. With the
    /// other settings it is an OpenAI-compatible server at `/v1`.
    PlaysEveryVendor,
}

/// The double of a model provider. Its clones share one script and one log.
#[derive(Clone)]
pub struct ModelDouble {
    /// Notified when it starts on a reply that is held or that hangs.
    pub asked: Arc<Notify>,
    /// Notified when the client gives up on a reply that hangs.
    pub abandoned: Arc<Notify>,
    script: Arc<Mutex<Script>>,
    log: watch::Sender<Log>,
    is_holding: watch::Sender<bool>,
    clock: Clock,
}

#[derive(Default)]
struct Script {
    replies: VecDeque<ModelReply>,
    unscripted: Unscripted,
    padding: String,
}

#[derive(Default)]
struct Log {
    /// How many requests there have been, including those that are no longer kept.
    count: usize,
    requests: Vec<ModelRequest>,
}

impl Default for ModelDouble {
    fn default() -> Self {
        Self::new(&Clock::system())
    }
}

impl ModelDouble {
    pub fn new(clock: &Clock) -> Self {
        Self {
            asked: Arc::default(),
            abandoned: Arc::default(),
            script: Arc::default(),
            log: watch::Sender::default(),
            is_holding: watch::Sender::new(false),
            clock: clock.clone(),
        }
    }

    /// Listens on a new port, and returns the `base_url` of an OpenAI-compatible provider there.
    pub async fn serve(&self) -> String {
        format!("{}/v1", loopback::listen(self.router()).await)
    }

    pub(crate) fn router(&self) -> Router {
        Router::new()
            .fallback(answer)
            .layer(DefaultBodyLimit::disable())
            .with_state(self.clone())
    }

    /// Adds a reply to the end of the script.
    pub fn will(&self, reply: ModelReply) {
        self.will_all([reply]);
    }

    pub fn will_all(&self, replies: impl IntoIterator<Item = ModelReply>) {
        self.script.lock().replies.extend(replies);
    }

    /// Adds that many errors to the script, each of which asks for no wait.
    pub fn will_fail(&self, times: usize, status: u16) {
        self.will_all(vec![ModelReply::failing(status, "0"); times]);
    }

    pub fn forget_script(&self) {
        self.script.lock().replies.clear();
    }

    pub fn when_unscripted(&self, unscripted: Unscripted) {
        self.script.lock().unscripted = unscripted;
    }

    /// Sets the text that goes before each answer to an `ask-X` cue.
    pub fn pad_answers(&self, padding: &str) {
        self.script.lock().padding = padding.into();
    }

    /// While this is set, requests are logged and not answered.
    pub fn hold(&self, is_holding: bool) {
        self.is_holding.send_replace(is_holding);
    }

    /// How many requests it has received.
    pub fn count(&self) -> usize {
        self.log.borrow().count
    }

    /// Waits until it has received that many requests in all.
    pub async fn until_received(&self, count: usize) {
        let mut log = self.log.subscribe();
        log.wait_for(|log| log.count >= count).await.unwrap();
    }

    pub fn received(&self) -> Vec<ModelRequest> {
        self.log.borrow().requests.clone()
    }

    /// The body of each request.
    pub fn requests(&self) -> Vec<Value> {
        let log = self.log.borrow();
        log.requests.iter().map(|it| it.body.clone()).collect()
    }

    pub fn last(&self) -> ModelRequest {
        self.log.borrow().requests.last().unwrap().clone()
    }

    /// The messages of the latest request, as JSON text.
    pub fn last_heard(&self) -> String {
        self.last().body["messages"].to_string()
    }

    /// Takes the requests since the last call. It asserts that the script is used up, and that a
    /// provider whose model has a `context` of that many tokens would have accepted each request.
    pub fn take_checked(&self, context: usize) -> Vec<ModelRequest> {
        let mut requests = Vec::new();
        self.log
            .send_modify(|log| requests = std::mem::take(&mut log.requests));
        for request in &requests {
            assert_eq!(request.refusal(context), None, "{}", request.body);
        }
        let is_played = self.script.lock().replies.is_empty();
        assert!(is_played, "the script was not played to its end");
        requests
    }

    /// Logs a request, and returns its number.
    fn record(&self, request: &ModelRequest, unscripted: Unscripted) -> usize {
        let mut serial = 0;
        self.log.send_modify(|log| {
            if unscripted == Unscripted::FollowsCues {
                log.requests.clear();
            }
            log.requests.push(request.clone());
            serial = log.count;
            log.count += 1;
        });
        serial
    }

    async fn next_reply(&self, request: &ModelRequest) -> ModelReply {
        let mut is_holding = self.is_holding.subscribe();
        is_holding.wait_for(|holds| !holds).await.unwrap();
        let mut script = self.script.lock();
        if let Some(reply) = script.replies.pop_front() {
            return reply;
        }
        match script.unscripted {
            Unscripted::SaysNothing => ModelReply::saying("NOTHING"),
            Unscripted::Refuses => ModelReply::refusing(),
            Unscripted::FollowsCues => reply_to_cue(request, &script.padding),
            Unscripted::PlaysEveryVendor => ModelReply::Documented(wires::ANSWER),
        }
    }
}

async fn answer(
    State(model): State<ModelDouble>,
    uri: Uri,
    headers: HeaderMap,
    raw: Bytes,
) -> Response {
    let unscripted = model.script.lock().unscripted;
    match (unscripted, uri.path()) {
        (Unscripted::PlaysEveryVendor, _) | (_, CHAT_PATH) => {}
        (Unscripted::FollowsCues, "/v1/models") => {
            return Json(json!({ "data": [{ "id": "scripted" }] })).into_response();
        }
        _ => return StatusCode::NOT_FOUND.into_response(),
    }
    let request = ModelRequest {
        uri: uri.to_string(),
        headers,
        body: serde_json::from_slice(&raw).unwrap_or_default(),
        raw,
        at: model.clock.now(),
    };
    let serial = model.record(&request, unscripted);
    match model.next_reply(&request).await {
        ModelReply::Completion(completion) => {
            if completion.release.is_some() {
                model.asked.notify_one();
            }
            completion::respond(completion, serial, request.body["stream"] == true).await
        }
        ModelReply::Documented(text) => documented(uri.path(), &request.body, text),
        ModelReply::Raw(body) => in_pieces(body.as_bytes()),
        ModelReply::Error {
            status,
            retry_after,
            message,
        } => {
            let retry_after = retry_after.map(|wait| [("retry-after", wait)]);
            let status = StatusCode::from_u16(status).unwrap();
            (status, retry_after, error_body(&message)).into_response()
        }
        ModelReply::ErrorBody(status, body) => {
            (StatusCode::from_u16(status).unwrap(), Json(body)).into_response()
        }
        ModelReply::Hang => {
            let _abandoned = NotifyOnDrop(&model.abandoned);
            model.asked.notify_one();
            std::future::pending().await
        }
    }
}

/// Follows the last cue in the latest message. The MCP double answers a call with `finished-X`.
fn reply_to_cue(request: &ModelRequest, padding: &str) -> ModelReply {
    static CUE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(ask|deploy|finished)-([a-z0-9]+)").unwrap());
    let messages = request.body["messages"].as_array().unwrap();
    let said = messages.last().unwrap()["content"].to_string();
    let cue = CUE.captures_iter(&said).last().map(|cue| cue.extract().1);
    match cue {
        Some(["ask", mark]) => ModelReply::saying(&format!("{padding}answer-{mark}")),
        Some(["deploy", service]) => {
            ModelReply::calling("infra__deploy", json!({ "service": service }))
        }
        Some(_) => ModelReply::saying("NOTHING"),
        None => ModelReply::saying("Noted."),
    }
}

fn documented(path: &str, body: &Value, text: &str) -> Response {
    if let Some(whole) = wires::whole_answer(path, body) {
        return Json(whole).into_response();
    }
    match wires::stream(path, body, text) {
        Ok(bytes) => in_pieces(&bytes),
        Err(refusal) => (StatusCode::BAD_REQUEST, error_body(refusal)).into_response(),
    }
}

fn in_pieces(bytes: &[u8]) -> Response {
    let pieces: Vec<_> = bytes
        .chunks(PIECE_BYTES)
        .map(|piece| Ok::<_, Infallible>(piece.to_vec()))
        .collect();
    Body::from_stream(futures::stream::iter(pieces)).into_response()
}

fn error_body(message: &str) -> Json<Value> {
    Json(json!({ "error": { "message": message } }))
}

struct NotifyOnDrop<'a>(&'a Notify);

impl Drop for NotifyOnDrop<'_> {
    fn drop(&mut self) {
        self.0.notify_one();
    }
}
