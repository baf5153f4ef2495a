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
use jiff::Timestamp;
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::sync::Notify;

/// What becomes of one request to post.
#[derive(Clone, Copy)]
pub enum PostOutcome {
    Answered,
    Refused(StatusCode),
    /// It is posted, and then the server fails.
    AnswerLost,
    /// No answer ever comes, whether it was posted or not.
    Hangs {
        posted: bool,
    },
}

/// What the server holds. A test may change any of it.
#[derive(Default)]
pub struct MastodonState {
    pub statuses: Vec<Value>,
    pub hooks: Vec<(HeaderMap, String)>,
    /// What becomes of the next requests to post.
    pub outcomes: VecDeque<PostOutcome>,
    pub followers: i64,
    /// The app's scopes. `None` plays a server that does not list them.
    pub app_scopes: Option<&'static [&'static str]>,
    /// The same for the token, which may have fewer.
    pub token_scopes: Option<&'static [&'static str]>,
    /// Until then, posting and deleting are over the rate limit.
    pub limited_until: Option<Timestamp>,
    /// How many requests were refused for being over it.
    pub over_limit: usize,
}

/// The double of a Mastodon server, on which the org has the account `acme`.
#[derive(Clone)]
pub struct MastodonDouble {
    pub url: String,
    /// Notified when a request starts to hang.
    pub hanging: Arc<Notify>,
    stored: Arc<Mutex<MastodonState>>,
    clock: Clock,
}

impl MastodonDouble {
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
            Json(json!({
                "id": "acme",
                "acct": "acme",
                "followers_count": network.stored().followers,
            }))
        };
        let all = async |State(network): State<Self>| Json(network.stored().statuses.clone());
        let one = async |State(network): State<Self>, Path(id): Path<usize>| {
            Json(network.stored().statuses[id].clone())
        };
        let delete = async |State(network): State<Self>, Path(id): Path<usize>| {
            network.refusal_of_write().unwrap_or_else(|| {
                network.stored().statuses[id]["status"] = "(deleted)".into();
                Json(json!({})).into_response()
            })
        };
        let app = async |State(network): State<Self>| {
            Json(json!({ "name": "assent", "scopes": network.stored().app_scopes }))
        };
        let token = async |State(network): State<Self>| match network.stored().token_scopes {
            Some(scopes) => Ok(Json(json!({ "scope": scopes }))),
            None => Err(StatusCode::NOT_FOUND),
        };
        let routes = Router::new()
            .route("/api/v1/instance", get(async || Json(json!({}))))
            .route("/api/v1/accounts/verify_credentials", get(me))
            .route("/api/v1/apps/verify_credentials", get(app))
            .route("/oauth/token/info", get(token))
            .route("/api/v1/accounts/lookup", get(me))
            .route("/api/v1/accounts/acme/statuses", get(all))
            .route("/api/v1/statuses", post(create))
            .route("/api/v1/statuses/{id}", get(one).delete(delete))
            .route("/api/v1/statuses/{id}/context", get(context))
            .route("/hook", post(hook));
        tokio::spawn(axum::serve(socket, routes.with_state(network.clone())).into_future());
        network
    }

    pub fn stored(&self) -> MutexGuard<'_, MastodonState> {
        self.stored.lock()
    }

    pub fn texts(&self) -> Vec<String> {
        self.stored()
            .statuses
            .iter()
            .map(|status| status["status"].as_str().unwrap().to_owned())
            .collect()
    }

    /// Adds a status as if `author` had posted it, and returns it as the API shows it.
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

    /// Mastodon names the end of a limit by its own clock, and sends no `Retry-After`.
    fn refusal_of_write(&self) -> Option<Response> {
        let mut stored = self.stored();
        let scopes = stored.token_scopes.or(stored.app_scopes);
        if scopes.is_some_and(|scopes| scopes.iter().all(|it| !it.starts_with("write"))) {
            let error = json!({ "error": "This action is outside the authorized scopes" });
            return Some((StatusCode::FORBIDDEN, Json(error)).into_response());
        }
        let now = self.clock.now();
        let end = stored.limited_until.filter(|end| now < *end)?;
        stored.over_limit += 1;
        let headers = [
            ("date", now.strftime("%a, %d %b %Y %T GMT").to_string()),
            ("x-ratelimit-reset", format!("{end:.6}")),
        ];
        let error = json!({ "error": "Too many requests" });
        Some((StatusCode::TOO_MANY_REQUESTS, headers, Json(error)).into_response())
    }

    async fn respond(&self, take: impl FnOnce() -> Value) -> Response {
        let outcome = self
            .stored()
            .outcomes
            .pop_front()
            .unwrap_or(PostOutcome::Answered);
        match outcome {
            PostOutcome::Answered => Json(take()).into_response(),
            PostOutcome::Refused(status) => {
                (status, Json(json!({ "error": "not today" }))).into_response()
            }
            PostOutcome::AnswerLost => (StatusCode::BAD_GATEWAY, Json(take())).into_response(),
            PostOutcome::Hangs { posted } => {
                posted.then(take);
                self.hanging.notify_one();
                std::future::pending().await
            }
        }
    }
}

async fn create(
    State(network): State<MastodonDouble>,
    headers: HeaderMap,
    Json(status): Json<Value>,
) -> Response {
    assert_eq!(headers["authorization"], "Bearer token");
    assert!(headers.contains_key("idempotency-key"));
    if let Some(refusal) = network.refusal_of_write() {
        return refusal;
    }
    network.respond(|| network.add("acme", status)).await
}

async fn context(State(network): State<MastodonDouble>, Path(id): Path<String>) -> Json<Value> {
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

async fn hook(State(network): State<MastodonDouble>, headers: HeaderMap, body: String) -> Response {
    let take = || {
        network.stored().hooks.push((headers, body));
        json!({ "url": "https://blog.example/1" })
    };
    network.respond(take).await
}
