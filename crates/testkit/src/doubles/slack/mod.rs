//! A Slack workspace, as the contract sees it.

pub mod api;
pub mod markdown;
pub mod mrkdwn;
pub mod streams;

use std::{collections::BTreeMap, time::Duration};

use assent_adapter::{AccountId, Part, Place, Settings, TopicId, Verdict};
use assent_contract::{Act, Double, KeepsPayloads, Person, Post, Request, Shown, Upload};
use async_trait::async_trait;
use axum::http::HeaderMap;
use bytes::Bytes;
use hmac::{Hmac, Mac};
use jiff::Timestamp;
use serde_json::{Value, json};
use sha2::Sha256;
use tokio::{net::TcpListener, sync::watch};

use self::{
    api::{APP_TOKEN, ApiState, BOT_TOKEN, ME, Shared, StoredFile, TEAM},
    mrkdwn::escape,
};

const SIGNING_SECRET: &str = "test-secret";

/// The double of a Slack workspace.
pub struct SlackDouble {
    pub state: Shared,
    transport: &'static str,
}

impl SlackDouble {
    /// `transport` is that setting of the bot: "socket" or "webhook".
    pub async fn start(transport: &'static str) -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let origin = format!("http://{}", listener.local_addr().unwrap());
        let state = Shared::new(watch::Sender::new(ApiState {
            origin,
            ..ApiState::default()
        }));
        tokio::spawn(axum::serve(listener, api::router(state.clone())).into_future());
        Self { state, transport }
    }

    pub fn change<T>(&self, action: impl FnOnce(&mut ApiState) -> T) -> T {
        api::change(&self.state, action)
    }

    /// A message with these fields. One that mentions the bot comes twice, and the copies differ as
    /// Slack's do.
    pub fn message(&self, from: &Person, place: &Place, fields: Value) -> Vec<Value> {
        let ts = self.change(ApiState::ts);
        let mut message =
            json!({ "type": "message", "user": from.account, "channel": place.room, "ts": ts });
        message
            .as_object_mut()
            .unwrap()
            .extend(place.topic.iter().map(|ts| ("thread_ts".into(), json!(ts))));
        message
            .as_object_mut()
            .unwrap()
            .extend(fields.as_object().unwrap().clone());
        let mut mention = message.clone();
        mention["type"] = "app_mention".into();
        mention.as_object_mut().unwrap().remove("subtype");
        mention.as_object_mut().unwrap().remove("files");
        message["channel_type"] = if *place == from.direct {
            "im"
        } else {
            "channel"
        }
        .into();
        let mentions = message["text"]
            .as_str()
            .is_some_and(|text| text.contains(ME));
        let callback = |event| {
            json!({
                "type": "event_callback",
                "team_id": TEAM,
                "event_id": self.change(ApiState::ts),
                "event": event,
                "authorizations": [{
                    "team_id": TEAM,
                    "enterprise_id": null,
                    "user_id": ME,
                    "is_bot": true,
                }],
            })
        };
        mentions
            .then_some(mention)
            .into_iter()
            .chain([message])
            .map(callback)
            .collect()
    }

    /// A use of the slash command `/assent`.
    pub fn command(&self, from: &Person, place: &Place, text: &str) -> Vec<Value> {
        vec![json!({
            "command": "/assent",
            "text": escape(text),
            "team_id": TEAM,
            "is_enterprise_install": "false",
            "user_id": from.account,
            "user_name": "ana",
            "channel_id": place.room,
            "trigger_id": self.change(ApiState::ts),
        })]
    }
}

/// A webhook with this body, signed as Slack would have signed it at that time.
pub fn signed(body: String, at: Timestamp) -> Request {
    let mac = Hmac::<Sha256>::new_from_slice(SIGNING_SECRET.as_bytes()).unwrap();
    let signature = mac
        .chain_update(format!("v0:{}:{body}", at.as_second()))
        .finalize()
        .into_bytes();
    let mut headers = HeaderMap::new();
    headers.insert("x-slack-request-timestamp", at.as_second().into());
    headers.insert(
        "x-slack-signature",
        format!("v0={}", hex::encode(signature)).parse().unwrap(),
    );
    Request {
        headers,
        body: body.into(),
    }
}

#[async_trait]
impl Double for SlackDouble {
    type Event = Vec<Value>;

    fn settings(&self) -> Settings {
        let secret = if self.transport == "socket" {
            ("app_token", APP_TOKEN)
        } else {
            ("signing_secret", SIGNING_SECRET)
        };
        let api_url = format!("{}/api", self.state.borrow().origin);
        Settings::from([
            ("bot_token", BOT_TOKEN),
            ("transport", self.transport),
            ("api_url", &api_url),
            secret,
        ])
    }

    async fn person(&self) -> Person {
        let serial = self.change(ApiState::ts).replace('.', "");
        Person {
            account: AccountId::new(format!("U{serial}")),
            direct: Place::room(format!("D{serial}")),
        }
    }

    async fn group(&self) -> Place {
        Place::room(format!("C{}", self.change(ApiState::ts).replace('.', "")))
    }

    async fn thread(&self, group: &Place) -> Option<Place> {
        Some(Place {
            room: group.room.clone(),
            topic: Some(TopicId::new(self.change(ApiState::ts))),
        })
    }

    fn event(&self, from: &Person, place: &Place, act: Act<'_>) -> Option<Vec<Value>> {
        let fields = match act {
            Act::Say(words) => json!({ "text": escape(words) }),
            Act::Mention(words) => json!({ "text": format!("<@{ME}> {}", escape(words)) }),
            Act::Edit(words) => {
                json!({
                    "subtype": "message_changed",
                    "message": { "user": from.account, "text": words },
                })
            }
            Act::OtherBot(words) => {
                json!({ "text": format!("<@{ME}> {words}"), "bot_id": "B0OTHER" })
            }
            Act::Echo(words) => json!({ "text": words, "user": ME }),
            Act::Attach {
                name,
                media_type,
                bytes,
            } => {
                let id = format!("F{}", self.change(ApiState::ts));
                let file = StoredFile {
                    bytes: Bytes::copy_from_slice(bytes),
                    ..StoredFile::default()
                };
                self.change(|state| state.files.insert(id.clone(), file));
                let file =
                    json!({ "id": id, "name": name, "mimetype": media_type, "size": bytes.len() });
                json!({ "subtype": "file_share", "text": "", "files": [file] })
            }
            Act::Press(post, verdict) => {
                return Some(vec![json!({
                    "type": "block_actions",
                    "team": { "id": TEAM },
                    "is_enterprise_install": false,
                    "user": { "id": from.account, "username": "ana", "team_id": "T0GUEST" },
                    "container": {
                        "channel_id": place.room,
                        "message_ts": post.id,
                        "thread_ts": place.topic,
                    },
                    "actions": [{
                        "value": post.buttons[usize::from(verdict == Verdict::No)],
                        "action_ts": self.change(ApiState::ts),
                    }],
                })]);
            }
        };
        Some(self.message(from, place, fields))
    }

    async fn deliver(&self, payloads: &Vec<Value>) -> Vec<Request> {
        let mut requests = Vec::new();
        for payload in payloads {
            let (kind, body) = match payload["type"].as_str() {
                Some("event_callback") => ("events_api", payload.to_string()),
                Some(_) => (
                    "interactive",
                    serde_urlencoded::to_string([("payload", payload.to_string())]).unwrap(),
                ),
                None => (
                    "slash_commands",
                    serde_urlencoded::to_string(payload).unwrap(),
                ),
            };
            if self.transport == "socket" {
                let envelope = json!({
                    "envelope_id": self.change(ApiState::ts),
                    "type": kind,
                    "payload": payload,
                });
                self.change(|state| state.frames.push(envelope));
            } else {
                requests.push(signed(body, Timestamp::now()));
            }
        }
        requests
    }

    fn posts(&self, place: &Place) -> Vec<Post> {
        self.state
            .borrow()
            .posts
            .iter()
            .filter(|(at, _)| at == place)
            .map(|(_, post)| post.clone())
            .collect()
    }

    fn uploads(&self, place: &Place) -> Vec<Upload> {
        let state = self.state.borrow();
        state
            .shared
            .iter()
            .filter(|(at, _)| at == place)
            .map(|(_, bytes)| Upload::Bytes(bytes.clone()))
            .collect()
    }

    /// A part does not say which kind of text object will carry it; `replies` checks that choice on
    /// the wire.
    fn read(part: &Part) -> Result<Shown, String> {
        if !part.is_verbatim {
            return markdown::read(&part.markup);
        }
        mrkdwn::read(
            if part.markup == escape(&part.plain) {
                "plain_text"
            } else {
                "mrkdwn"
            },
            &part.markup,
        )
    }

    fn limit_next_send(&self) -> Option<Duration> {
        self.change(|state| state.limited = true);
        Some(Duration::from_secs(7))
    }

    fn revoke(&self) {
        self.change(|state| state.revoked = true);
    }
}

impl KeepsPayloads for SlackDouble {
    fn payloads(&self) -> Vec<Value> {
        let mut payloads = Vec::new();
        for (_, arguments) in &self.state.borrow().calls {
            if arguments.contains_key("blocks") {
                // The form's fields, sorted, with its blocks read from their JSON.
                let mut payload = json!(arguments.iter().collect::<BTreeMap<_, _>>());
                payload["blocks"] = serde_json::from_str(&arguments["blocks"]).unwrap();
                payloads.push(payload);
            }
        }
        payloads
    }
}
