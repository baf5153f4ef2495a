//! A provider on loopback that speaks every wire, keeps what it was sent, and can be told to
//! misbehave.

use std::{collections::VecDeque, convert::Infallible, sync::Arc};

use assent_base::clock::Clock;
use axum::{
    Router,
    body::{Body, Bytes},
    extract::State,
    http::{HeaderMap, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::watch;

use super::wires;

#[derive(Clone, Debug)]
pub struct Seen {
    pub uri: String,
    pub headers: HeaderMap,
    pub raw: Bytes,
    pub body: Value,
    pub at: Timestamp,
}

pub enum Act {
    /// A status, and its `Retry-After`.
    Fail(u16, &'static str),
    Say(&'static str),
    Raw(String),
    Usual,
}

#[derive(Clone)]
pub struct Double {
    pub url: String,
    pub seen: watch::Sender<Vec<Seen>>,
    /// While it is set, no request is answered.
    pub holding: watch::Sender<bool>,
    script: Arc<Mutex<VecDeque<Act>>>,
    clock: Clock,
}

impl Double {
    pub async fn start(clock: &Clock) -> Self {
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", listener.local_addr().unwrap());
        let seen = watch::Sender::default();
        let holding = watch::Sender::default();
        let double = Self {
            url,
            seen,
            holding,
            script: Arc::default(),
            clock: clock.clone(),
        };
        let listener =
            axum::serve::ListenerExt::tap_io(listener, |socket| socket.set_nodelay(true).unwrap());
        tokio::spawn(
            axum::serve(
                listener,
                Router::new().fallback(answer).with_state(double.clone()),
            )
            .into_future(),
        );
        double
    }

    pub fn will(&self, acts: impl IntoIterator<Item = Act>) {
        self.script.lock().extend(acts);
    }

    pub fn will_fail(&self, times: usize, status: u16) {
        self.will((0..times).map(|_| Act::Fail(status, "0")));
    }

    pub fn count(&self) -> usize {
        self.seen.borrow().len()
    }

    pub fn last(&self) -> Seen {
        self.seen.borrow().last().unwrap().clone()
    }

    pub async fn has_seen(&self, count: usize) {
        self.seen
            .subscribe()
            .wait_for(|seen| seen.len() >= count)
            .await
            .unwrap();
    }
}

async fn answer(
    State(double): State<Double>,
    uri: Uri,
    headers: HeaderMap,
    raw: Bytes,
) -> Response {
    let body = serde_json::from_slice(&raw).unwrap_or_default();
    let seen = Seen {
        uri: uri.to_string(),
        headers,
        raw,
        body,
        at: double.clock.now(),
    };
    double.seen.send_modify(|all| all.push(seen.clone()));
    double
        .holding
        .subscribe()
        .wait_for(|holding| !holding)
        .await
        .unwrap();
    let act = double.script.lock().pop_front();
    let stream = match act.unwrap_or(Act::Usual) {
        Act::Usual => match wires::whole_answer(uri.path(), &seen.body) {
            Some(json) => return axum::Json(json).into_response(),
            None => wires::stream(uri.path(), &seen.body, wires::ANSWER),
        },
        Act::Raw(text) => Ok(text.into_bytes()),
        Act::Say(text) => wires::stream(uri.path(), &seen.body, text),
        Act::Fail(status, retry_after) => {
            let error = json!({"error": {"message": format!("no, not with {}", super::KEY)}});
            return (
                StatusCode::from_u16(status).unwrap(),
                [("retry-after", retry_after)],
                axum::Json(error),
            )
                .into_response();
        }
    };
    match stream {
        // In pieces that cut through lines, frames and characters.
        Ok(bytes) => {
            let pieces: Vec<_> = bytes
                .chunks(61)
                .map(|piece| Ok::<_, Infallible>(piece.to_vec()))
                .collect();
            Body::from_stream(futures::stream::iter(pieces)).into_response()
        }
        Err(fault) => (
            StatusCode::BAD_REQUEST,
            axum::Json(json!({"error": {"message": fault}})),
        )
            .into_response(),
    }
}
