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
/// A PNG of one pixel, in Base64.
pub const RED_DOT: &str =
    "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAIAAACQd1PeAAAADElEQVR4nGP4z8AAAAMBAQDJ/pLvAAAAAElFTkSuQmCC";
pub const MP4: &[u8] = b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom";
pub const MP3: &[u8] = b"\xff\xf3\xe4\xc4\0\0\0\0";

pub fn png() -> Vec<u8> {
    BASE64_STANDARD.decode(RED_DOT).unwrap()
}

/// How the provider answers one request.
#[derive(Clone)]
pub enum MediaReply {
    Json(u16, Value),
    Bytes(Vec<u8>),
    Redirect(String),
    /// It takes the request, and never answers.
    Silence,
}

/// A request as it arrived.
#[derive(Clone, Debug)]
pub struct ReceivedRequest {
    /// `POST /v1/images?x=1`
    pub line: String,
    pub headers: HeaderMap,
    pub body: Bytes,
}

impl ReceivedRequest {
    pub fn json(&self) -> Value {
        serde_json::from_slice(&self.body).unwrap()
    }
}

#[derive(Default)]
struct Exchanges {
    script: VecDeque<(String, MediaReply)>,
    seen: Vec<ReceivedRequest>,
    unexpected: Option<String>,
}

/// The double of any media provider, whose routes and answers come from the test.
#[derive(Clone)]
pub struct MediaDouble {
    pub url: String,
    exchanges: Arc<Mutex<Exchanges>>,
}

impl MediaDouble {
    pub async fn serve() -> Self {
        let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}", socket.local_addr().unwrap());
        let double = Self {
            url,
            exchanges: Arc::default(),
        };
        let routes = Router::new()
            .fallback(answer)
            .layer(DefaultBodyLimit::disable())
            .with_state(double.clone());
        tokio::spawn(async { axum::serve(socket, routes).await });
        double
    }

    /// Expects a request next whose line is `line`, or is that and then a query.
    pub fn expect(&self, line: &str, answer: MediaReply) {
        self.exchanges
            .lock()
            .script
            .push_back((line.to_owned(), answer));
    }

    /// Expects a request next, and answers it with a 200 and this body.
    pub fn will(&self, line: &str, body: Value) {
        self.expect(line, MediaReply::Json(200, body));
    }

    /// Fails once a request has come that the script did not have.
    pub fn is_played(&self) -> bool {
        let exchanges = self.exchanges.lock();
        assert_eq!(
            exchanges.unexpected,
            None,
            "expected {:?}",
            exchanges.script.front().map(|it| &it.0)
        );
        exchanges.script.is_empty()
    }

    /// All requests since the last call. The script must have been played to its end.
    #[track_caller]
    pub fn played(&self) -> Vec<ReceivedRequest> {
        let Exchanges {
            script,
            seen,
            unexpected,
        } = std::mem::take(&mut *self.exchanges.lock());
        let left: Vec<_> = script.iter().map(|(line, _)| line).collect();
        let lines: Vec<_> = seen.iter().map(|request| &request.line).collect();
        assert!(left.is_empty(), "never asked for {left:?}, after {lines:?}");
        assert_eq!(unexpected, None);
        seen
    }
}

async fn answer(
    State(double): State<MediaDouble>,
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
        let mut exchanges = double.exchanges.lock();
        exchanges.seen.push(ReceivedRequest {
            line: line.clone(),
            headers,
            body,
        });
        let fits = |(wanted, _): &mut (String, MediaReply)| {
            line == *wanted || line.starts_with(&format!("{wanted}?"))
        };
        let answer = exchanges
            .script
            .pop_front_if(fits)
            .map(|(_, answer)| answer);
        if answer.is_none() {
            exchanges.unexpected.get_or_insert(line);
        }
        answer
    };
    match answer {
        _ if !has_key => StatusCode::UNAUTHORIZED.into_response(),
        None => StatusCode::NOT_FOUND.into_response(),
        Some(MediaReply::Json(status, body)) => {
            (StatusCode::from_u16(status).unwrap(), axum::Json(body)).into_response()
        }
        Some(MediaReply::Bytes(bytes)) => bytes.into_response(),
        Some(MediaReply::Redirect(to)) => (StatusCode::FOUND, [("location", to)]).into_response(),
        Some(MediaReply::Silence) => std::future::pending().await,
    }
}
