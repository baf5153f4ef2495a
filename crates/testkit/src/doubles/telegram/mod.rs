//! A stand-in for Telegram: its people here, and its API in [`api`].

pub mod api;
pub mod html;

use std::time::Duration;

use assent_adapter::{AccountId, Part, Place, Settings, TopicId, Verdict};
use assent_contract::{Act, Double, KeepsPayloads, Person, Post, Request, Shown, Upload, within};
use async_trait::async_trait;
use axum::http::HeaderMap;
use bytes::Bytes;
use serde_json::{Value, json};
use tokio::sync::watch;

use self::{
    api::{ApiFault, ApiState, BOT, Shared, TOKEN},
    html::Reading,
};
use super::at_place;
use crate::{faults::FaultInjector, loopback};

/// The double of Telegram. Its clones are the same server.
#[derive(Clone)]
pub struct TelegramDouble {
    pub state: Shared,
    /// The bot's `api_url`.
    pub url: String,
    transport: &'static str,
}

impl TelegramDouble {
    /// `transport` is that setting of the bot: "polling" or "webhook".
    pub async fn start(transport: &'static str) -> Self {
        Self::serve(transport, ApiState::default(), &FaultInjector::default()).await
    }

    /// For long runs over webhooks. It keeps the messages that it is sent, but no log of calls.
    pub async fn for_many_chats(faults: &FaultInjector) -> Self {
        let state = ApiState {
            forgets_calls: true,
            ..ApiState::default()
        };
        Self::serve("webhook", state, faults).await
    }

    async fn serve(transport: &'static str, mut state: ApiState, faults: &FaultInjector) -> Self {
        // An earlier use of the token may have left a webhook behind.
        state.webhook = Some(json!({ "url": "https://old.example", "secret_token": "old" }));
        let state = Shared::new(state);
        let url = loopback::listen(faults.around(api::router(state.clone()))).await;
        Self {
            state,
            url,
            transport,
        }
    }

    /// Watches the text of each message that the bot sends to a chat, as it was first sent.
    pub fn sent_to(&self, chat: i64) -> watch::Receiver<Vec<String>> {
        let mut sent = None;
        self.state
            .send_modify(|state| sent = Some(state.sent.entry(chat).or_default().subscribe()));
        sent.unwrap()
    }

    pub fn fail_next(&self, fault: ApiFault) {
        self.state
            .send_modify(|state| state.faults.push_back(fault));
    }

    /// The parameters of each call of a method, once there is one.
    pub async fn calls(&self, method: &str) -> Vec<Value> {
        let mut changes = self.state.subscribe();
        let state = within(
            method,
            changes.wait_for(|state| state.calls.iter().any(|call| call.0 == method)),
        )
        .await;
        state
            .unwrap()
            .calls
            .iter()
            .filter(|call| call.0 == method)
            .map(|call| call.1.clone())
            .collect()
    }

    /// An update that holds a message with these fields.
    /// The bot, as a user in an update.
    pub fn message(&self, from: &Person, place: &Place, fields: Value) -> Value {
        let room: i64 = place.room.as_str().parse().unwrap();
        let chat = json!({ "id": room, "type": if room > 0 { "private" } else { "supergroup" } });
        let mut message = json!({
            "message_id": self.next_id(),
            "date": 1_700_000_000,
            "from": user(from),
            "chat": chat,
        });
        if let Some(topic) = &place.topic {
            message["message_thread_id"] = topic.as_str().parse().unwrap();
            message["is_topic_message"] = true.into();
            message["reply_to_message"] = json!({
                "message_id": 1,
                "from": me(),
                "chat": chat,
                "forum_topic_created": { "name": "Incidents" },
            });
        }
        message
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        json!({ "update_id": self.next_id(), "message": message })
    }

    /// A number that no message, update or chat has yet.
    pub fn next_id(&self) -> i64 {
        let mut next = 0;
        self.state.send_modify(|state| next = state.next_id());
        next
    }
}

pub fn me() -> Value {
    json!({ "id": BOT, "is_bot": true, "first_name": "Assent", "username": "assent_bot" })
}

pub fn other_bot() -> Value {
    json!({ "id": 42, "is_bot": true, "first_name": "Monitor" })
}

fn user(person: &Person) -> Value {
    json!({
        "id": person.account.as_str().parse::<i64>().unwrap(),
        "is_bot": false,
        "first_name": "ana",
    })
}

#[async_trait]
impl Double for TelegramDouble {
    type Event = Value;

    fn settings(&self) -> Settings {
        Settings::from([
            ("token", TOKEN),
            ("api_url", &self.url),
            ("transport", self.transport),
        ])
    }

    async fn person(&self) -> Person {
        let id = 5_000_000_000 + self.next_id();
        Person {
            account: AccountId::new(id),
            direct: Place::room(id),
        }
    }

    async fn group(&self) -> Place {
        Place::room(-1_001_000_000_000 - self.next_id())
    }

    async fn thread(&self, group: &Place) -> Option<Place> {
        let topic = self.next_id();
        self.state.send_modify(|state| state.topics.extend([topic]));
        Some(Place {
            room: group.room.clone(),
            topic: Some(TopicId::new(topic)),
        })
    }

    fn event(&self, from: &Person, place: &Place, act: Act<'_>) -> Option<Value> {
        let message = |fields| self.message(from, place, fields);
        Some(match act {
            Act::Say(text) => message(json!({ "text": text })),
            Act::Mention(text) => {
                let entities = json!([{ "type": "mention", "offset": 0, "length": 11 }]);
                message(json!({ "text": format!("@assent_bot {text}"), "entities": entities }))
            }
            Act::Edit(text) => {
                let update = message(json!({ "text": text, "edit_date": 1_700_000_001 }));
                json!({ "update_id": update["update_id"], "edited_message": update["message"] })
            }
            Act::OtherBot(text) => message(json!({ "text": text, "from": other_bot() })),
            Act::Echo(_) => return None,
            Act::Press(post, verdict) => {
                let id: i64 = post.id.as_str().parse().unwrap();
                let prompt =
                    message(json!({ "message_id": id, "from": me(), "text": post.shown.text }));
                let data = &post.buttons[usize::from(verdict == Verdict::No)];
                let query = json!({
                    "id": self.next_id().to_string(),
                    "from": user(from),
                    "message": prompt["message"],
                    "chat_instance": "1",
                    "data": data,
                });
                json!({ "update_id": prompt["update_id"], "callback_query": query })
            }
            Act::Attach {
                name,
                media_type,
                bytes,
            } => {
                let id = format!("file{}", self.next_id());
                self.state.send_modify(|state| {
                    drop(
                        state
                            .files
                            .insert(id.clone(), Bytes::copy_from_slice(bytes)),
                    )
                });
                let file = json!({
                    "file_id": id,
                    "file_name": name,
                    "mime_type": media_type,
                    "file_size": bytes.len(),
                });
                message(json!({ "document": file, "caption": "yes" }))
            }
        })
    }

    async fn deliver(&self, update: &Value) -> Vec<Request> {
        let webhook = self.state.borrow().webhook.clone();
        let Some(webhook) = webhook else {
            self.state
                .send_modify(|state| state.unconfirmed.push(update.clone()));
            return Vec::new();
        };
        let mut headers = HeaderMap::new();
        headers.insert(
            "x-telegram-bot-api-secret-token",
            webhook["secret_token"].as_str().unwrap().parse().unwrap(),
        );
        vec![Request {
            headers,
            body: update.to_string().into(),
        }]
    }

    fn posts(&self, place: &Place) -> Vec<Post> {
        at_place(place, &self.state.borrow().posts)
    }

    fn uploads(&self, place: &Place) -> Vec<Upload> {
        at_place(place, &self.state.borrow().uploads)
    }

    fn read(part: &Part) -> Result<Shown, String> {
        Reading::plain(&part.plain, |_| false)?;
        Ok(Reading::html(&part.markup)?.shown)
    }

    fn limit_next_send(&self) -> Option<Duration> {
        self.fail_next(ApiFault::Advice(429, json!({ "retry_after": 7 })));
        Some(Duration::from_secs(7))
    }

    fn revoke(&self) {
        self.state.send_modify(|state| state.revoked = true);
    }
}

impl KeepsPayloads for TelegramDouble {
    fn payloads(&self) -> Vec<Value> {
        let state = self.state.borrow();
        let is_message = |method: &str| matches!(method, "sendmessage" | "editmessagetext");
        let calls = state.calls.iter().filter(|(method, _)| is_message(method));
        calls.map(|(_, body)| body.clone()).collect()
    }
}
