//! Passes requests on to Synapse, and makes the trouble that Synapse cannot be asked to make.

use std::sync::{Arc, Mutex};

use axum::{
    Router,
    body::{Body, to_bytes},
    extract::{Request, State},
    http::StatusCode,
    response::{IntoResponse, Response},
};
use reqwest::RequestBuilder;
use tokio::net::TcpListener;

use crate::account::{HTTP, answer, homeserver};

/// A request that names this event fails.
pub const BROKEN_EVENT: &str = "$broken-event";

pub struct Relay {
    pub url: String,
    trouble: Arc<Mutex<Trouble>>,
}

#[derive(Default)]
struct Trouble {
    limit_next_send: bool,
    held_keys: Option<Vec<RequestBuilder>>,
}

impl Relay {
    pub async fn start() -> Self {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let trouble = Arc::default();
        tokio::spawn(
            axum::serve(
                listener,
                Router::new()
                    .fallback(pass)
                    .with_state(Arc::clone(&trouble)),
            )
            .into_future(),
        );
        Self { url, trouble }
    }

    /// The answer asks for a wait of seven seconds.
    pub fn limit_next_send(&self) {
        self.trouble.lock().unwrap().limit_next_send = true;
    }

    /// Room keys that are sent from now on seem to leave, and do not arrive.
    pub fn hold_keys(&self) {
        self.trouble.lock().unwrap().held_keys = Some(Vec::new());
    }

    pub async fn release_keys(&self) {
        let held = self.trouble.lock().unwrap().held_keys.take().unwrap();
        assert!(!held.is_empty(), "no key was sent");
        for request in held {
            answer(request).await;
        }
    }
}

async fn pass(State(trouble): State<Arc<Mutex<Trouble>>>, request: Request) -> Response {
    let (head, body) = request.into_parts();
    if head.uri.path().ends_with(&BROKEN_EVENT[1..]) {
        return StatusCode::INTERNAL_SERVER_ERROR.into_response();
    }
    let Ok(body) = to_bytes(body, usize::MAX).await else {
        return StatusCode::BAD_REQUEST.into_response();
    };
    let onward = HTTP
        .request(head.method, format!("{}{}", homeserver(), head.uri))
        .headers(head.headers)
        .body(body);
    {
        let mut trouble = trouble.lock().unwrap();
        if head.uri.path().contains("/send/") && std::mem::take(&mut trouble.limit_next_send) {
            let body = r#"{"errcode":"M_LIMIT_EXCEEDED","error":"Too Many Requests"}"#;
            return (StatusCode::TOO_MANY_REQUESTS, [("retry-after", "7")], body).into_response();
        }
        if let Some(held) = trouble
            .held_keys
            .as_mut()
            .filter(|_| head.uri.path().contains("/sendToDevice/"))
        {
            held.push(onward);
            return "{}".into_response();
        }
    }
    let answer = onward.send().await.unwrap();
    (answer.status(), Body::from_stream(answer.bytes_stream())).into_response()
}
