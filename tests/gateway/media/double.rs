//! A provider on loopback that plays a script. It refuses a request that has no key, or that no
//! line of it expects.

use std::{collections::VecDeque, sync::Arc};

use axum::{
    Router,
    body::Bytes,
    extract::{DefaultBodyLimit, State},
    http::{HeaderMap, Method, StatusCode, Uri},
    response::{IntoResponse, Response},
};
use base64::{Engine, prelude::BASE64_STANDARD};
use parking_lot::Mutex;
use serde_json::{Value, json};

pub const KEY: &str = "k3y-of-acme";
pub const RED_DOT: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";
pub const MP4: &[u8] = b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom";
pub const MP3: &[u8] = b"\xff\xf3\xe4\xc4\0\0\0\0";

pub fn png() -> Vec<u8> {
    BASE64_STANDARD.decode(RED_DOT).unwrap()
}

#[derive(Clone)]
pub enum Answer {
    Json(u16, Value),
    Bytes(Vec<u8>),
    Redirect(String),
    /// It takes the request, and never answers.
    Silence,
}

#[derive(Clone, Debug)]
pub struct Seen {
    /// `POST /v1/images?x=1`
    pub line: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl Seen {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

#[derive(Default)]
struct Play {
    script: VecDeque<(String, Answer)>,
    seen: Vec<Seen>,
    unexpected: Option<String>,
}

#[derive(Clone)]
pub struct Double {
    pub url: String,
    play: Arc<Mutex<Play>>,
}

impl Double {
    pub async fn serve() -> Self {
        let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", socket.local_addr().unwrap());
        let double = Self {
            url,
            play: Arc::default(),
        };
        let routes = Router::new()
            .fallback(answer)
            .layer(DefaultBodyLimit::disable())
            .with_state(double.clone());
        tokio::spawn(async { axum::serve(socket, routes).await });
        double
    }

    /// Expects a request next whose line is `line`, or is that and then a query.
    pub fn expect(&self, line: &str, answer: Answer) {
        self.play.lock().script.push_back((line.to_owned(), answer));
    }

    pub fn will(&self, line: &str, body: Value) {
        self.expect(line, Answer::Json(200, body));
    }

    /// Fails once a request has come that the script did not have.
    pub fn is_played(&self) -> bool {
        let play = self.play.lock();
        assert_eq!(
            play.unexpected,
            None,
            "expected {:?}",
            play.script.front().map(|it| &it.0)
        );
        play.script.is_empty()
    }

    /// All requests since the last call. The script must have been played to its end.
    #[track_caller]
    pub fn played(&self) -> Vec<Seen> {
        let Play {
            script,
            seen,
            unexpected,
        } = std::mem::take(&mut *self.play.lock());
        let (left, lines): (Vec<_>, Vec<_>) = (
            script.iter().map(|it| &it.0).collect(),
            seen.iter().map(|it| &it.line).collect(),
        );
        assert!(left.is_empty(), "never asked for {left:?}, after {lines:?}");
        assert_eq!(unexpected, None);
        seen
    }
}

async fn answer(
    State(double): State<Double>,
    method: Method,
    uri: Uri,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    let line = format!("{method} {uri}");
    if line == "POST /token" {
        return axum::Json(json!({ "access_token": KEY, "expires_in": 3600 })).into_response();
    }
    let has_key = line.contains(KEY)
        || headers
            .values()
            .any(|value| value.to_str().unwrap().contains(KEY));
    let answer = {
        let mut play = double.play.lock();
        play.seen.push(Seen {
            line: line.clone(),
            headers,
            body,
        });
        let fits = |(wanted, _): &mut (String, Answer)| {
            line == *wanted || line.starts_with(&format!("{wanted}?"))
        };
        let answer = play.script.pop_front_if(fits).map(|(_, answer)| answer);
        if answer.is_none() {
            play.unexpected.get_or_insert(line);
        }
        answer
    };
    match answer {
        _ if !has_key => StatusCode::UNAUTHORIZED.into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
        Some(Answer::Json(status, body)) => {
            (StatusCode::from_u16(status).unwrap(), axum::Json(body)).into_response()
        }
        Some(Answer::Bytes(bytes)) => bytes.into_response(),
        Some(Answer::Redirect(to)) => (StatusCode::FOUND, [("location", to)]).into_response(),
        Some(Answer::Silence) => std::future::pending().await,
    }
}
