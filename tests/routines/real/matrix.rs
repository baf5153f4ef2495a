//! People on Synapse, in plain HTTP.

use std::cell::RefCell;

use assent_testkit::binary::until;
use reqwest::{Client, Method};
use serde_json::{Value, json};

pub const PASSWORD: &str = "correct-horse";

pub fn homeserver() -> String {
    std::env::var("TEST_MATRIX_URL").expect("TEST_MATRIX_URL should name a Synapse")
}

pub struct Account {
    pub id: String,
    token: String,
    http: Client,
}

impl Account {
    pub async fn register(name: &str) -> Self {
        let mut account = Self {
            id: String::new(),
            token: "none".to_owned(),
            http: Client::builder().no_proxy().build().unwrap(),
        };
        let name = format!("{name}-{:x}", rand::random::<u64>());
        let body =
            json!({ "username": name, "password": PASSWORD, "auth": { "type": "m.login.dummy" } });
        let url = format!("{}/_matrix/client/v3/register", homeserver());
        let answer = account.http.post(url).json(&body).send().await.unwrap();
        let answer: Value = answer.json().await.unwrap();
        account.id = answer["user_id"].as_str().unwrap().to_owned();
        account.token = answer["access_token"].as_str().unwrap().to_owned();
        account
    }

    async fn call(&self, method: Method, path: &str, body: Value) -> Value {
        let url = format!("{}/_matrix/client/v3/{path}", homeserver());
        let mut request = self.http.request(method, url).bearer_auth(&self.token);
        if !body.is_null() {
            request = request.json(&body);
        }
        let answer = request.send().await.unwrap().error_for_status().unwrap();
        answer.json().await.unwrap()
    }

    /// Makes a room, and waits for the bot to accept its invite.
    pub async fn room_with(&self, bot: &Self) -> String {
        let made = self
            .call(Method::POST, "createRoom", json!({ "invite": [bot.id] }))
            .await;
        let room = made["room_id"].as_str().unwrap();
        let path = format!("rooms/{room}/joined_members");
        let has_joined = async || {
            self.call(Method::GET, &path, Value::Null).await["joined"][&bot.id].is_object()
        };
        until("the bot to join", has_joined).await;
        room.to_owned()
    }

    pub async fn bring(&self, room: &str, guest: &Self) {
        let invite = json!({ "user_id": guest.id });
        self.call(Method::POST, &format!("rooms/{room}/invite"), invite)
            .await;
        guest
            .call(Method::POST, &format!("rooms/{room}/join"), json!({}))
            .await;
    }

    pub async fn send(&self, room: &str, kind: &str, content: Value) {
        let path = format!("rooms/{room}/send/{kind}/{}", rand::random::<u64>());
        self.call(Method::PUT, &path, content).await;
    }

    pub async fn say(&self, room: &str, text: &str) {
        self.send(
            room,
            "m.room.message",
            json!({ "msgtype": "m.text", "body": text }),
        )
        .await;
    }

    /// A reaction is Matrix's button.
    pub async fn press_yes(&self, room: &str, prompt: &Value) {
        let relation =
            json!({ "rel_type": "m.annotation", "event_id": prompt["event_id"], "key": "✅" });
        self.send(room, "m.reaction", json!({ "m.relates_to": relation }))
            .await;
    }

    /// All that `from` has written in a room, edits included, oldest first.
    pub async fn messages(&self, room: &str, from: &Self) -> Vec<Value> {
        let path = format!("rooms/{room}/messages?dir=f&limit=500");
        let page = self.call(Method::GET, &path, Value::Null).await;
        let mut events = page["chunk"].as_array().unwrap().clone();
        events.retain(|event| event["type"] == "m.room.message" && event["sender"] == *from.id);
        events
    }

    /// The first of those messages that has these words, once there is one.
    pub async fn hears(&self, room: &str, from: &Self, words: &str) -> Value {
        self.finds(room, from, words, |event| body(event).contains(words))
            .await
    }

    /// The first of those messages that is an upload of this type, once there is one.
    pub async fn receives(&self, room: &str, from: &Self, kind: &str) -> Value {
        self.finds(room, from, kind, |event| {
            event["content"]["msgtype"] == kind
        })
        .await
    }

    async fn finds(
        &self,
        room: &str,
        from: &Self,
        what: &str,
        is_it: impl Fn(&Value) -> bool,
    ) -> Value {
        let found = RefCell::new(None);
        until(what, async || {
            let heard = self.messages(room, from).await.into_iter().find(&is_it);
            found.replace(heard);
            found.borrow().is_some()
        })
        .await;
        found.take().unwrap()
    }
}

pub fn body(event: &Value) -> &str {
    event["content"]["body"].as_str().unwrap_or_default()
}

/// The root of the thread that a message is in.
pub fn thread_of(event: &Value) -> &Value {
    &event["content"]["m.relates_to"]["event_id"]
}
