//! A stand-in for LINE: its people here, and its API in [`api`].

pub mod api;

use std::{sync::MutexGuard, time::Duration};

use assent_adapter::{AccountId, Part, Place, Settings, Verdict};
use assent_contract::{Act, Double, KeepsPayloads, Person, Post, Request, Shown, Upload};
use async_trait::async_trait;
use axum::http::HeaderMap;
use base64::{Engine, prelude::BASE64_STANDARD};
use bytes::Bytes;
use hmac::{Hmac, Mac};
use serde_json::{Value, json};
use sha2::Sha256;
use tokio::net::TcpListener;

use self::api::{ApiState, BOT, Refusal, Shared, TOKEN};
use super::at_place;

const SECRET: &str = "test-secret";

/// The double of LINE.
pub struct LineDouble {
    state: Shared,
    url: String,
}

impl LineDouble {
    pub async fn start() -> Self {
        let state = Shared::default();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, api::router(state.clone())).into_future());
        Self { state, url }
    }

    pub fn state(&self) -> MutexGuard<'_, ApiState> {
        self.state.lock().unwrap()
    }

    /// An event of this kind, with these fields under the kind's name.
    pub fn happening(&self, from: &Person, place: &Place, kind: &str, fields: Value) -> Value {
        let mut state = self.state();
        let id = state.next_id();
        let token = format!("reply{id}");
        state.reply_tokens.insert(token.clone(), place.clone());
        let source = if *place == from.direct {
            json!({ "type": "user", "userId": from.account })
        } else {
            json!({ "type": "group", "groupId": place.room, "userId": from.account })
        };
        json!({
            "type": kind,
            kind: fields,
            "mode": "active",
            "timestamp": state.now().as_millisecond(),
            "source": source,
            "webhookEventId": format!("EVENT{id}"),
            "deliveryContext": { "isRedelivery": false },
            "replyToken": token,
        })
    }

    pub fn message(&self, from: &Person, place: &Place, mut fields: Value) -> Value {
        fields["id"] = self.state().next_id().to_string().into();
        fields["quoteToken"] = format!("quote{}", fields["id"].as_str().unwrap()).into();
        self.happening(from, place, "message", fields)
    }
}

/// A webhook that carries these events, signed as LINE would sign it.
pub fn signed(events: &[Value]) -> Request {
    let body = json!({ "destination": BOT, "events": events })
        .to_string()
        .into_bytes();
    let signature = Hmac::<Sha256>::new_from_slice(SECRET.as_bytes())
        .unwrap()
        .chain_update(&body)
        .finalize();
    let mut headers = HeaderMap::new();
    headers.insert(
        "x-line-signature",
        BASE64_STANDARD
            .encode(signature.into_bytes())
            .parse()
            .unwrap(),
    );
    Request { headers, body }
}

#[async_trait]
impl Double for LineDouble {
    type Event = Value;

    fn settings(&self) -> Settings {
        Settings::from([
            ("channel_secret", SECRET),
            ("access_token", TOKEN),
            ("api_url", &self.url),
        ])
    }

    async fn person(&self) -> Person {
        let id = format!("U{:032x}", self.state().next_id());
        Person {
            account: AccountId::new(&id),
            direct: Place::room(id),
        }
    }

    async fn group(&self) -> Place {
        Place::room(format!("C{:032x}", self.state().next_id()))
    }

    fn event(&self, from: &Person, place: &Place, act: Act<'_>) -> Option<Value> {
        let message = |fields| self.message(from, place, fields);
        Some(match act {
            Act::Say(text) => message(json!({ "type": "text", "text": text })),
            Act::Mention(text) => {
                let mention = json!({
                    "mentionees": [{ "type": "user", "index": 0, "length": 7, "isSelf": true }],
                });
                message(json!({
                    "type": "text",
                    "text": format!("@Assent {text}"),
                    "mention": mention,
                }))
            }
            Act::Edit(text) => {
                let mut edit = message(json!({ "type": "text", "text": text }));
                edit["type"] = "messageEdited".into();
                edit
            }
            Act::OtherBot(_) | Act::Echo(_) => return None,
            Act::Press(_, verdict) => {
                let action = self.state().actions[usize::from(verdict == Verdict::No)].clone();
                if action["type"] == "message" {
                    return Some(message(json!({ "type": "text", "text": action["text"] })));
                }
                let mut press =
                    self.happening(from, place, "postback", json!({ "data": action["data"] }));
                if *place != from.direct {
                    press["source"]["userId"].take();
                }
                press
            }
            Act::Attach { bytes, .. } => {
                let event =
                    message(json!({ "type": "image", "contentProvider": { "type": "line" } }));
                let id = event["message"]["id"].as_str().unwrap();
                self.state()
                    .files
                    .insert(id.into(), Some(Bytes::copy_from_slice(bytes)));
                event
            }
        })
    }

    async fn deliver(&self, event: &Value) -> Vec<Request> {
        vec![signed(std::slice::from_ref(event))]
    }

    fn posts(&self, place: &Place) -> Vec<Post> {
        at_place(place, &self.state().posts)
    }

    fn uploads(&self, place: &Place) -> Vec<Upload> {
        at_place(place, &self.state().uploads)
    }

    fn read(part: &Part) -> Result<Shown, String> {
        Ok(api::read(&part.markup)?)
    }

    fn limit_next_send(&self) -> Option<Duration> {
        self.state().faults.push_back(Refusal(
            429,
            "The API rate limit has been exceeded. Try again later.",
        ));
        None
    }

    fn revoke(&self) {
        self.state().revoked = true;
    }
}

impl KeepsPayloads for LineDouble {
    fn payloads(&self) -> Vec<Value> {
        self.state().payloads.clone()
    }
}
