//! A server of the Mastodon API at its least helpful: it ignores idempotency keys. It also takes
//! webhooks.

use std::{collections::VecDeque, sync::Arc};

use assent_base::clock::Clock;
use axum::{
    Json, Router,
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::sync::Notify;

/// What becomes of one request to post.
#[derive(Clone, Copy)]
pub enum Fate {
    Answered,
    Refused(StatusCode),
    /// It is posted, and then the server fails.
    AnswerLost,
    /// No answer ever comes, whether it was posted or not.
    Hangs {
        posted: bool,
    },
}

#[derive(Default)]
pub struct Stored {
    pub statuses: Vec<Value>,
    pub hooks: Vec<(HeaderMap, String)>,
    pub fates: VecDeque<Fate>,
    pub followers: i64,
}

#[derive(Clone)]
pub struct Network {
    pub url: String,
    pub hanging: Arc<Notify>,
    stored: Arc<Mutex<Stored>>,
    clock: Clock,
}

impl Network {
    pub async fn serve(clock: &Clock) -> Self {
        let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", socket.local_addr().unwrap());
        let network = Self {
            url,
            hanging: Arc::default(),
            stored: Arc::default(),
            clock: clock.clone(),
        };
        let me = async |State(network): State<Self>| {
            Json(
                json!({ "id": "acme", "acct": "acme", "followers_count": network.stored().followers }),
            )
        };
        let all = async |State(network): State<Self>| Json(network.stored().statuses.clone());
        let one = async |State(network): State<Self>, Path(id): Path<usize>| {
            Json(network.stored().statuses[id].clone())
        };
        let delete = async |State(network): State<Self>, Path(id): Path<usize>| {
            network.stored().statuses[id]["status"] = "(deleted)".into();
            Json(json!({}))
        };
        let routes = Router::new()
            .route("/api/v1/instance", get(async || Json(json!({}))))
            .route("/api/v1/accounts/verify_credentials", get(me))
            .route("/api/v1/accounts/lookup", get(me))
            .route("/api/v1/accounts/acme/statuses", get(all))
            .route("/api/v1/statuses", post(create))
            .route("/api/v1/statuses/{id}", get(one).delete(delete))
            .route("/api/v1/statuses/{id}/context", get(context))
            .route("/hook", post(hook));
        tokio::spawn(axum::serve(socket, routes.with_state(network.clone())).into_future());
        network
    }

    pub fn stored(&self) -> MutexGuard<'_, Stored> {
        self.stored.lock()
    }

    pub fn texts(&self) -> Vec<String> {
        self.stored()
            .statuses
            .iter()
            .map(|status| status["status"].as_str().unwrap().to_owned())
            .collect()
    }

    pub fn add(&self, author: &str, mut status: Value) -> Value {
        let mut stored = self.stored();
        let text = status["status"].as_str().unwrap();
        status["content"] = format!(
            "<p>{}</p>",
            text.replace('&', "&amp;")
                .replace('<', "&lt;")
                .replace('\n', "<br>")
        )
        .into();
        let id = stored.statuses.len();
        status["url"] = format!("https://social.example/{id}").into();
        status["id"] = id.to_string().into();
        status["account"] = json!({ "id": author, "acct": author });
        status["created_at"] = json!(self.clock.now());
        stored.statuses.push(status.clone());
        status
    }

    async fn meet_fate(&self, take: impl FnOnce() -> Value) -> Response {
        let fate = self.stored().fates.pop_front().unwrap_or(Fate::Answered);
        match fate {
            Fate::Answered => Json(take()).into_response(),
            Fate::Refused(status) => {
                (status, Json(json!({ "error": "not today" }))).into_response()
            }
            Fate::AnswerLost => (StatusCode::BAD_GATEWAY, Json(take())).into_response(),
            Fate::Hangs { posted } => {
                posted.then(take);
                self.hanging.notify_one();
                std::future::pending().await
            }
        }
    }
}

async fn create(
    State(network): State<Network>,
    headers: HeaderMap,
    Json(status): Json<Value>,
) -> Response {
    assert_eq!(headers["authorization"], "Bearer token");
    assert!(headers.contains_key("idempotency-key"));
    network.meet_fate(|| network.add("acme", status)).await
}

async fn context(State(network): State<Network>, Path(id): Path<String>) -> Json<Value> {
    let mut under = vec![json!(id)];
    let mut descendants = Vec::new();
    for status in &network.stored().statuses {
        if under.contains(&status["in_reply_to_id"]) {
            under.push(status["id"].clone());
            descendants.push(status.clone());
        }
    }
    Json(json!({ "descendants": descendants }))
}

async fn hook(State(network): State<Network>, headers: HeaderMap, body: String) -> Response {
    let take = || {
        network.stored().hooks.push((headers, body));
        json!({ "url": "https://blog.example/1" })
    };
    network.meet_fate(take).await
}
