//! A Discord server, as the contract sees it.

pub mod api;
pub mod gateway;
pub mod markup;
mod socket;

use std::time::Duration;

use assent_adapter::{AccountId, Part, Place, Settings, TopicId, Verdict};
use assent_contract::{Act, Double, KeepsPayloads, Person, Post, Request, Shown, Upload};
use async_trait::async_trait;
use axum::http::StatusCode;
use bytes::Bytes;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::watch};

use self::api::{ApiState, GUILD, ME, Shared, TOKEN};

/// The name and the data of a gateway event.
pub type Event = (&'static str, Value);

/// The double of Discord, with one server.
pub struct DiscordDouble {
    pub state: Shared,
}

/// The id of the channel that a place is. A thread is a channel of its own.
pub fn channel(place: &Place) -> &str {
    place
        .topic
        .as_ref()
        .map_or(place.room.as_str(), TopicId::as_str)
}

fn merged(mut base: Value, fields: Value) -> Value {
    base.as_object_mut()
        .unwrap()
        .extend(fields.as_object().unwrap().clone());
    base
}

impl DiscordDouble {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let state = Shared::new(watch::Sender::default());
        api::change(&state, |state| {
            state.origin = format!("http://{}", listener.local_addr().unwrap());
            state.content_intent = true;
        });
        let routes = api::router(state.clone()).merge(socket::router(state.clone()));
        tokio::spawn(axum::serve(listener, routes).into_future());
        Self { state }
    }

    pub fn change<T>(&self, action: impl FnOnce(&mut ApiState) -> T) -> T {
        api::change(&self.state, action)
    }

    fn add_channel(&self, fields: Value) -> String {
        let id = self.change(ApiState::snowflake);
        self.change(|state| {
            state
                .channels
                .insert(id.clone(), merged(json!({ "id": id }), fields))
        });
        id
    }

    fn located(&self, from: &Person, place: &Place) -> Value {
        let guild = (*place != from.direct).then_some(GUILD);
        json!({
            "id": self.change(ApiState::snowflake),
            "channel_id": channel(place),
            "guild_id": guild,
        })
    }

    /// A new message with these fields.
    pub fn message(&self, from: &Person, place: &Place, fields: Value) -> Event {
        let plain = json!({
            "type": 0,
            "author": { "id": from.account, "username": "ana" },
            "content": "",
        });
        (
            "MESSAGE_CREATE",
            merged(merged(self.located(from, place), plain), fields),
        )
    }

    /// A new press of a button or use of a command, with these fields.
    pub fn interaction(&self, from: &Person, place: &Place, fields: Value) -> Event {
        let user = json!({ "id": from.account, "username": "ana" });
        let who = if *place == from.direct {
            json!({ "user": user })
        } else {
            json!({ "member": { "user": user } })
        };
        (
            "INTERACTION_CREATE",
            merged(
                merged(self.located(from, place), who),
                merged(json!({ "token": "t" }), fields),
            ),
        )
    }
}

#[async_trait]
impl Double for DiscordDouble {
    type Event = Event;

    fn settings(&self) -> Settings {
        Settings::from([("token", TOKEN), ("api_url", &self.state.borrow().origin)])
    }

    async fn person(&self) -> Person {
        let account = AccountId::new(self.change(ApiState::snowflake));
        Person {
            direct: Place::room(self.add_channel(json!({ "type": 1, "recipient": account }))),
            account,
        }
    }

    async fn group(&self) -> Place {
        let category = self.change(ApiState::snowflake);
        Place::room(self.add_channel(json!({ "type": 0, "parent_id": category })))
    }

    async fn thread(&self, group: &Place) -> Option<Place> {
        let id = self.add_channel(json!({ "type": 11, "parent_id": group.room }));
        Some(Place {
            room: group.room.clone(),
            topic: Some(TopicId::new(id)),
        })
    }

    fn event(&self, from: &Person, place: &Place, act: Act<'_>) -> Option<Event> {
        let bot = |id| json!({ "id": id, "username": "bot", "bot": true });
        let fields = match act {
            Act::Say(words) => json!({ "content": words }),
            Act::Mention(words) => {
                json!({ "content": format!("<@{ME}> {words}"), "mentions": [bot(ME)] })
            }
            Act::Edit(words) => {
                return Some((
                    "MESSAGE_UPDATE",
                    self.message(from, place, json!({ "content": words })).1,
                ));
            }
            Act::OtherBot(words) => json!({ "content": words, "author": bot("7") }),
            Act::Echo(words) => json!({ "content": words, "author": bot(ME) }),
            Act::Attach {
                name,
                media_type,
                bytes,
            } => {
                let id = self.change(ApiState::snowflake);
                let url = format!("{}/cdn/{id}", self.state.borrow().origin);
                self.change(|state| state.files.insert(id, Bytes::copy_from_slice(bytes)));
                json!({
                    "attachments": [{
                        "filename": name,
                        "content_type": media_type,
                        "size": bytes.len(),
                        "url": url,
                    }],
                })
            }
            Act::Press(post, verdict) => {
                let data = json!({
                    "component_type": 2,
                    "custom_id": post.buttons[usize::from(verdict == Verdict::No)],
                });
                return Some(self.interaction(
                    from,
                    place,
                    json!({ "type": 3, "data": data, "message": { "id": post.id } }),
                ));
            }
        };
        Some(self.message(from, place, fields))
    }

    async fn deliver(&self, (name, data): &Event) -> Vec<Request> {
        self.change(|state| {
            let mut data = data.clone();
            if *name == "MESSAGE_CREATE" {
                if !state.content_intent
                    && data["guild_id"].is_string()
                    && data["mentions"][0]["id"] != ME
                {
                    data["content"] = "".into();
                }
                if let Some(channel) = state.channels.get_mut(data["channel_id"].as_str().unwrap())
                {
                    channel["last_message_id"] = data["id"].clone();
                }
                state.messages.push(data.clone());
            }
            if let Some(session) = &mut state.gateway.session {
                session.push((name, data));
            }
        });
        Vec::new()
    }

    fn posts(&self, place: &Place) -> Vec<Post> {
        self.state
            .borrow()
            .posts
            .iter()
            .filter(|(at, _)| at == channel(place))
            .map(|(_, post)| post.clone())
            .collect()
    }

    fn uploads(&self, place: &Place) -> Vec<Upload> {
        let state = self.state.borrow();
        state
            .uploads
            .iter()
            .filter(|(at, _)| at == channel(place))
            .map(|(_, bytes)| Upload::Bytes(bytes.clone()))
            .collect()
    }

    fn read(part: &Part) -> Result<Shown, String> {
        markup::read(&part.markup)
    }

    fn limit_next_send(&self) -> Option<Duration> {
        let refusal = (
            StatusCode::TOO_MANY_REQUESTS,
            json!({ "message": "You are being rate limited.", "retry_after": 1.5 }),
        );
        self.change(|state| state.failure = Some(("POST/channels", refusal)));
        Some(Duration::from_millis(1500))
    }

    fn revoke(&self) {
        self.change(|state| state.revoked = true);
    }
}

impl KeepsPayloads for DiscordDouble {
    fn payloads(&self) -> Vec<Value> {
        self.state.borrow().payloads.clone()
    }
}
