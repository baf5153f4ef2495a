//! The Messaging API's side of the double.

use std::{
    collections::{HashMap, VecDeque},
    sync::{Arc, Mutex},
};

use assent_adapter::{MessageId, Place};
use assent_contract::{Post, Shown, Upload};
use axum::{
    Json, Router,
    extract::State,
    http::{HeaderMap, Method, StatusCode, Uri, header::DATE},
    response::{IntoResponse, Response},
};
use bytes::Bytes;
use jiff::{Timestamp, fmt::rfc2822::DateTimePrinter};
use serde_json::{Value, json};

pub const TOKEN: &str = "test-access-token";
pub const BOT: &str = "U0";

const INVALID: Refusal = Refusal(400, "The request body has 1 error(s)");

pub type Shared = Arc<Mutex<ApiState>>;

/// What LINE holds and has been sent. A test may change any of it.
#[derive(Default)]
pub struct ApiState {
    /// Each id takes a second on the double's clock.
    serial: i64,
    pub revoked: bool,
    pub quota_spent: bool,
    pub endpoint: Option<String>,
    /// The unused reply tokens, and where each was given.
    pub reply_tokens: HashMap<String, Place>,
    retry_keys: HashMap<String, Value>,
    /// The body of each request that sent a message.
    pub payloads: Vec<Value>,
    pub pushes: usize,
    /// The name of each person who has added the bot, by user id.
    pub friends: HashMap<String, String>,
    pub loading: Vec<Place>,
    /// `None`: still being prepared.
    pub files: HashMap<String, Option<Bytes>>,
    pub posts: Vec<(Place, Post)>,
    pub uploads: Vec<(Place, Upload)>,
    /// A Flex message is refused, as an invalid one is.
    pub refuses_flex: bool,
    /// The actions of the latest message's buttons.
    pub actions: Vec<Value>,
    /// How the next sends will fail.
    pub faults: VecDeque<Refusal>,
}

/// The status and the message of an error.
pub struct Refusal(pub u16, pub &'static str);

pub fn router(state: Shared) -> Router {
    Router::new().fallback(call).with_state(state)
}

async fn call(
    State(state): State<Shared>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let mut state = state.lock().unwrap();
    let path: Vec<_> = uri
        .path()
        .strip_prefix("/v2/bot/")
        .unwrap_or_default()
        .split('/')
        .collect();
    let outcome = if state.revoked || headers["authorization"] != format!("Bearer {TOKEN}") {
        Err(Refusal(401, "Authentication failed"))
    } else {
        state.answer(
            method.as_str(),
            &path,
            &headers,
            &serde_json::from_slice(&body).unwrap_or_default(),
        )
    };
    let refuse = |Refusal(status, message)| {
        (
            StatusCode::from_u16(status).unwrap(),
            Json(json!({ "message": message })),
        )
    };
    let date = DateTimePrinter::new()
        .timestamp_to_rfc9110_string(&state.now())
        .unwrap();
    ([(DATE, date)], outcome.map_err(refuse)).into_response()
}

impl ApiState {
    pub fn next_id(&mut self) -> i64 {
        self.serial += 1;
        self.serial
    }

    pub fn now(&self) -> Timestamp {
        Timestamp::from_second(1_700_000_000 + self.serial).unwrap()
    }

    fn answer(
        &mut self,
        method: &str,
        path: &[&str],
        headers: &HeaderMap,
        body: &Value,
    ) -> Result<Response, Refusal> {
        let word = |key: &str| body[key].as_str().unwrap_or_default();
        let retry_key = headers
            .get("x-line-retry-key")
            .map(|key| key.to_str().unwrap());
        let answer = match (method, path) {
            ("GET", ["info"]) => {
                json!({ "userId": BOT, "basicId": "@assent", "displayName": "Assent" })
            }
            ("GET", ["profile", user]) => {
                let name = self.friends.get(*user).ok_or(Refusal(404, "Not found"))?;
                json!({ "userId": user, "displayName": name })
            }
            ("GET", ["message", id, "content"]) => {
                let file = self.files.get(*id).ok_or(Refusal(404, "Not found"))?;
                return Ok(file.clone().ok_or(StatusCode::ACCEPTED).into_response());
            }
            ("PUT", ["channel", "webhook", "endpoint"])
                if word("endpoint").starts_with("https://") =>
            {
                self.endpoint = Some(word("endpoint").into());
                json!({})
            }
            ("POST", ["chat", "loading", "start"]) => {
                let seconds = body["loadingSeconds"].as_u64().unwrap();
                if !word("chatId").starts_with('U')
                    || !(5..=60).contains(&seconds)
                    || !seconds.is_multiple_of(5)
                {
                    return Err(INVALID);
                }
                self.loading.push(Place::room(word("chatId")));
                json!({})
            }
            ("POST", ["message", "reply"]) if retry_key.is_none() => {
                self.faults.pop_front().map_or(Ok(()), Err)?;
                let place = self.reply_tokens.get(word("replyToken")).cloned();
                let place = place.ok_or(Refusal(400, "Invalid reply token"))?;
                let receipt = self.post(&place, body)?;
                self.reply_tokens.remove(word("replyToken"));
                receipt
            }
            ("POST", ["message", "push"]) => {
                return self.push(&Place::room(word("to")), retry_key.unwrap(), body);
            }
            _ => return Err(Refusal(400, "The request is not understood")),
        };
        Ok(Json(answer).into_response())
    }

    fn push(&mut self, place: &Place, key: &str, body: &Value) -> Result<Response, Refusal> {
        self.faults.pop_front().map_or(Ok(()), Err)?;
        if key.parse::<uuid::fmt::Hyphenated>().is_err() {
            return Err(Refusal(
                400,
                "The value for the 'X-Line-Retry-Key' parameter is invalid",
            ));
        }
        if let Some(receipt) = self.retry_keys.get(key) {
            return Ok((StatusCode::CONFLICT, Json(receipt.clone())).into_response());
        }
        if self.quota_spent {
            return Err(Refusal(429, "You have reached your monthly limit."));
        }
        let receipt = self.post(place, body)?;
        self.pushes += 1;
        self.retry_keys.insert(key.into(), receipt.clone());
        Ok(Json(receipt).into_response())
    }

    /// Takes all of a request's messages, or none.
    fn post(&mut self, place: &Place, body: &Value) -> Result<Value, Refusal> {
        let messages = body["messages"].as_array().unwrap();
        let has_flex = messages.iter().any(|message| message["type"] == "flex");
        if !(1..=5).contains(&messages.len()) || (has_flex && self.refuses_flex) {
            return Err(INVALID);
        }
        let contents: Result<Vec<_>, _> = messages.iter().map(content_of).collect();
        let mut sent = Vec::new();
        for content in contents? {
            let id = MessageId::new(self.next_id());
            sent.push(json!({ "id": id }));
            match content {
                Content::Picture(url) => self.uploads.push((place.clone(), Upload::Link(url))),
                Content::Words(shown, actions) => {
                    let payload = |action: &Value| {
                        let payload = action["data"].as_str().or(action["text"].as_str());
                        payload.unwrap().to_owned()
                    };
                    let post = Post {
                        id,
                        shown,
                        buttons: actions.iter().map(payload).collect(),
                        pings: false,
                        unfurls: false,
                    };
                    self.posts.push((place.clone(), post));
                    self.actions = actions;
                }
            }
        }
        self.payloads.push(body.clone());
        Ok(json!({ "sentMessages": sent }))
    }
}

enum Content {
    Picture(String),
    /// With the actions of its buttons.
    Words(Shown, Vec<Value>),
}

fn content_of(message: &Value) -> Result<Content, Refusal> {
    let https = |key: &str| {
        let url = message[key].as_str();
        url.filter(|url| url.starts_with("https://")).ok_or(INVALID)
    };
    let words = |text: &Value, buttons: &Value| {
        let shown = read(text.as_str().ok_or(INVALID)?).map_err(|why| Refusal(400, why))?;
        let buttons = buttons.as_array().into_iter().flatten();
        let actions = buttons.map(|button| button["action"].clone());
        Ok(Content::Words(shown, actions.collect()))
    };
    match message["type"].as_str() {
        Some("text") => words(&message["text"], &message["quickReply"]["items"]),
        _ if !message["quoteToken"].is_null() => Err(INVALID),
        Some("image") => {
            https("previewImageUrl")?;
            Ok(Content::Picture(https("originalContentUrl")?.into()))
        }
        Some("flex") => {
            let bubble = &message["contents"];
            let alt_text = message["altText"].as_str().unwrap_or_default();
            if !(1..=1500).contains(&alt_text.encode_utf16().count())
                || bubble.to_string().len() > 30_000
            {
                return Err(INVALID);
            }
            let text = &bubble["body"]["contents"][0];
            assert_eq!(text["wrap"], true, "LINE would show only the first line");
            words(&text["text"], &bubble["footer"]["contents"])
        }
        _ => Err(INVALID),
    }
}

/// What a reader sees of a text, or why LINE refuses it.
pub fn read(text: &str) -> Result<Shown, &'static str> {
    match text.encode_utf16().count() {
        5001.. => Err("Length must be between 0 and 5000"),
        _ if text.trim().is_empty() => Err("May not be empty"),
        _ => Ok(Shown {
            text: text.into(),
            ..Shown::default()
        }),
    }
}
