//! A stand-in for Telegram: its people here, and its API in [`server`](crate::server).

use std::time::Duration;

use assent_adapter::{AccountId, Part, Place, Platform, Settings, TopicId, Verdict};
use assent_contract::{Act, Double, Person, Post, Request, Shown, Upload, within};
use async_trait::async_trait;
use axum::http::HeaderMap;
use bytes::Bytes;
use serde_json::{Value, json};
use tokio::net::TcpListener;

use crate::{
    html::Reading,
    server::{self, BOT, Fault, Shared, TOKEN},
};

pub struct Telegram {
    pub world: Shared,
    url: String,
    transport: &'static str,
}

impl Telegram {
    pub async fn start(transport: &'static str) -> Self {
        let world = Shared::default();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        // As an earlier use of the token may have left it.
        world.send_modify(|world| {
            world.webhook = Some(json!({ "url": "https://old.example", "secret_token": "old" }))
        });
        let url = format!("http://{}", listener.local_addr().unwrap());
        tokio::spawn(axum::serve(listener, server::router(world.clone())).into_future());
        Self {
            world,
            url,
            transport,
        }
    }

    pub fn fail_next(&self, fault: Fault) {
        self.world
            .send_modify(|world| world.faults.push_back(fault));
    }

    /// The parameters of each call of a method, once there is one.
    pub async fn calls(&self, method: &str) -> Vec<Value> {
        let mut changes = self.world.subscribe();
        let world = within(
            method,
            changes.wait_for(|world| world.calls.iter().any(|call| call.0 == method)),
        )
        .await;
        world
            .unwrap()
            .calls
            .iter()
            .filter(|call| call.0 == method)
            .map(|call| call.1.clone())
            .collect()
    }

    /// An update that holds a message with these fields.
    pub fn message(&self, from: &Person, place: &Place, fields: Value) -> Value {
        let room: i64 = place.room.as_str().parse().unwrap();
        let chat = json!({ "id": room, "type": if room > 0 { "private" } else { "supergroup" } });
        let mut message = json!({ "message_id": self.next(), "date": 1_700_000_000, "from": user(from), "chat": chat });
        if let Some(topic) = &place.topic {
            message["message_thread_id"] = topic.as_str().parse().unwrap();
            message["is_topic_message"] = true.into();
            message["reply_to_message"] = json!({ "message_id": 1, "from": me(), "chat": chat, "forum_topic_created": { "name": "Incidents" } });
        }
        message
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        json!({ "update_id": self.next(), "message": message })
    }

    fn next(&self) -> i64 {
        let mut next = 0;
        self.world.send_modify(|world| next = world.next());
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
    json!({ "id": person.account.as_str().parse::<i64>().unwrap(), "is_bot": false, "first_name": "ana" })
}

fn only<T: Clone>(place: &Place, all: &[(Place, T)]) -> Vec<T> {
    all.iter()
        .filter(|(at, _)| at == place)
        .map(|(_, item)| item.clone())
        .collect()
}

#[async_trait]
impl Double for Telegram {
    type Event = Value;

    fn platform(&self) -> &'static dyn Platform {
        &assent_telegram::Telegram
    }

    fn settings(&self) -> Settings {
        Settings::from([
            ("token", TOKEN),
            ("api_url", &self.url),
            ("transport", self.transport),
        ])
    }

    async fn person(&self) -> Person {
        let id = 5_000_000_000 + self.next();
        Person {
            account: AccountId::new(id),
            direct: Place::room(id),
        }
    }

    async fn group(&self) -> Place {
        Place::room(-1_001_000_000_000 - self.next())
    }

    async fn thread(&self, group: &Place) -> Option<Place> {
        let topic = self.next();
        self.world.send_modify(|world| world.topics.extend([topic]));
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
                    "id": self.next().to_string(), "from": user(from), "message": prompt["message"],
                    "chat_instance": "1", "data": data,
                });
                json!({ "update_id": prompt["update_id"], "callback_query": query })
            }
            Act::Attach {
                name,
                media_type,
                bytes,
            } => {
                let id = format!("file{}", self.next());
                self.world.send_modify(|world| {
                    drop(
                        world
                            .files
                            .insert(id.clone(), Bytes::copy_from_slice(bytes)),
                    )
                });
                let file = json!({ "file_id": id, "file_name": name, "mime_type": media_type, "file_size": bytes.len() });
                message(json!({ "document": file, "caption": "yes" }))
            }
        })
    }

    async fn deliver(&self, update: &Value) -> Vec<Request> {
        let webhook = self.world.borrow().webhook.clone();
        let Some(webhook) = webhook else {
            self.world
                .send_modify(|world| world.unconfirmed.push(update.clone()));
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
        only(place, &self.world.borrow().posts)
    }

    fn uploads(&self, place: &Place) -> Vec<Upload> {
        only(place, &self.world.borrow().uploads)
    }

    fn read(part: &Part) -> Result<Shown, String> {
        Reading::plain(&part.plain, |_| false)?;
        Ok(Reading::html(&part.markup)?.shown)
    }

    fn limit_next_send(&self) -> Option<Duration> {
        self.fail_next(Fault::Advice(429, json!({ "retry_after": 7 })));
        Some(Duration::from_secs(7))
    }

    fn revoke(&self) {
        self.world.send_modify(|world| world.revoked = true);
    }
}
