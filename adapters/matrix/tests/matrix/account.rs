//! An account on Synapse that speaks plain HTTP, so that a test can send exactly the event it
//! wants.

use std::sync::LazyLock;

use assent_adapter::{AccountId, Place};
use assent_contract::within;
use reqwest::{Method, RequestBuilder};
use serde_json::{Value, json};

pub const PASSWORD: &str = "correct horse";

/// It keeps no connections, as each test has its own runtime.
pub static HTTP: LazyLock<reqwest::Client> = LazyLock::new(|| {
    assent_adapter::install_tls();
    reqwest::Client::builder()
        .pool_max_idle_per_host(0)
        .build()
        .unwrap()
});

pub fn homeserver() -> String {
    std::env::var("TEST_MATRIX_URL").expect("TEST_MATRIX_URL should name a Synapse")
}

pub fn unique() -> String {
    format!("{:016x}", rand::random::<u64>())
}

#[derive(Clone)]
pub struct Account {
    pub id: String,
    pub token: String,
    pub device: String,
}

impl Account {
    pub async fn register(name: &str) -> Self {
        let name = format!("{name}-{}", unique());
        Self::enter(
            "register",
            json!({ "username": name, "password": PASSWORD, "auth": { "type": "m.login.dummy" } }),
        )
        .await
    }

    /// The same account on a new device.
    pub async fn sign_in_again(&self) -> Self {
        Self::enter("login", self.credentials()).await
    }

    pub fn credentials(&self) -> Value {
        json!({
            "type": "m.login.password",
            "identifier": { "type": "m.id.user", "user": self.id },
            "password": PASSWORD,
        })
    }

    async fn enter(door: &str, body: Value) -> Self {
        let answer = answer(
            HTTP.post(format!("{}/_matrix/client/v3/{door}", homeserver()))
                .json(&body),
        )
        .await;
        Self {
            id: text(&answer["user_id"]),
            token: text(&answer["access_token"]),
            device: text(&answer["device_id"]),
        }
    }

    pub fn account_id(&self) -> AccountId {
        AccountId::new(&self.id)
    }

    pub fn request(&self, method: Method, path: &str) -> RequestBuilder {
        HTTP.request(method, format!("{}/_matrix/{path}", homeserver()))
            .bearer_auth(&self.token)
    }

    pub async fn get(&self, path: &str) -> Value {
        answer(self.request(Method::GET, &format!("client/v3/{path}"))).await
    }

    pub async fn post(&self, path: &str, body: Value) -> Value {
        answer(
            self.request(Method::POST, &format!("client/v3/{path}"))
                .json(&body),
        )
        .await
    }

    pub async fn put(&self, path: &str, body: &Value) -> Value {
        answer(
            self.request(Method::PUT, &format!("client/v3/{path}"))
                .json(body),
        )
        .await
    }

    pub async fn create_room(&self, options: Value) -> Place {
        Place::room(text(&self.post("createRoom", options).await["room_id"]))
    }

    pub async fn join(&self, place: &Place) {
        self.post(&format!("rooms/{}/join", place.room), json!({}))
            .await;
    }

    pub async fn invite(&self, place: &Place, guest: &Self) {
        self.post(
            &format!("rooms/{}/invite", place.room),
            json!({ "user_id": guest.id }),
        )
        .await;
    }

    pub async fn until_joined(&self, place: &Place, guest: &Self) {
        let joined = async {
            let mut sync = self.get("sync").await;
            while self
                .get(&format!("rooms/{}/joined_members", place.room))
                .await["joined"]
                .get(&guest.id)
                .is_none()
            {
                sync = self
                    .get(&format!(
                        "sync?timeout=10000&since={}",
                        text(&sync["next_batch"])
                    ))
                    .await;
            }
        };
        within("the invite to be accepted", joined).await;
    }

    /// Returns the event's id.
    pub async fn send(&self, place: &Place, kind: &str, content: &Value) -> String {
        text(
            &self
                .put(
                    &format!("rooms/{}/send/{kind}/{}", place.room, unique()),
                    content,
                )
                .await["event_id"],
        )
    }

    pub async fn say(&self, place: &Place, words: &str) -> String {
        self.send(place, "m.room.message", &in_place(place, plain(words)))
            .await
    }

    pub async fn events(&self, place: &Place) -> Vec<Value> {
        self.get(&format!("rooms/{}/messages?dir=f&limit=1000", place.room))
            .await["chunk"]
            .as_array()
            .unwrap()
            .clone()
    }

    pub async fn download(&self, address: &Value) -> bytes::Bytes {
        let path = text(address).replace("mxc://", "client/v1/media/download/");
        self.request(Method::GET, &path)
            .send()
            .await
            .unwrap()
            .error_for_status()
            .unwrap()
            .bytes()
            .await
            .unwrap()
    }
}

pub async fn answer(request: RequestBuilder) -> Value {
    let response = request.send().await.unwrap();
    let status = response.status();
    let body = response.json::<Value>().await.unwrap();
    assert!(status.is_success(), "{status}: {body}");
    body
}

pub fn text(value: &Value) -> String {
    value
        .as_str()
        .unwrap_or_else(|| panic!("{value} is not a string"))
        .to_owned()
}

pub fn plain(words: &str) -> Value {
    json!({ "msgtype": "m.text", "body": words })
}

pub fn reaction(to: &str, key: &str) -> Value {
    json!({ "m.relates_to": { "rel_type": "m.annotation", "event_id": to, "key": key } })
}

pub fn edit(of: &str, words: &str) -> Value {
    let mut content = plain(&format!("* {words}"));
    content["m.new_content"] = plain(words);
    content["m.relates_to"] = json!({ "rel_type": "m.replace", "event_id": of });
    content
}

pub fn in_place(place: &Place, mut content: Value) -> Value {
    if let Some(root) = &place.topic {
        content["m.relates_to"] = json!({ "rel_type": "m.thread", "event_id": root });
    }
    content
}
