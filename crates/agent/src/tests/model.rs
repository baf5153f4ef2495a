//! An OpenAI-compatible endpoint on loopback that follows a script, and refuses what real ones
//! refuse.

use std::{
    collections::{HashSet, VecDeque},
    sync::Arc,
};

use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, State},
    http::StatusCode,
    response::{IntoResponse, Response},
    routing::post,
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::Notify};
use tokio_util::task::AbortOnDropHandle;

#[derive(Clone)]
pub enum Move {
    Reply { delta: Value, finish: &'static str },
    Refuse,
    Hang,
}

pub fn say(text: &str) -> Move {
    Move::Reply {
        delta: json!({ "content": text }),
        finish: "stop",
    }
}

pub fn call(name: &str, args: Value) -> Move {
    calls(&[(name, &args.to_string())])
}

pub fn calls(calls: &[(&str, &str)]) -> Move {
    let calls = calls.iter().enumerate().map(|(index, (name, arguments))| {
        let function = json!({ "name": name, "arguments": arguments });
        json!({ "index": index, "id": format!("call_{index}"), "type": "function", "function": function })
    });
    Move::Reply {
        delta: json!({ "tool_calls": calls.collect::<Vec<_>>() }),
        finish: "tool_calls",
    }
}

impl Move {
    pub fn cut_off(self) -> Self {
        let Self::Reply { delta, .. } = self else {
            return self;
        };
        Self::Reply {
            delta,
            finish: "length",
        }
    }
}

/// A request, as it arrived.
#[derive(Clone, Debug)]
pub struct Seen(pub Value);

impl Seen {
    pub fn tools(&self) -> Vec<&str> {
        list(&self.0["tools"])
            .map(|tool| tool["function"]["name"].as_str().unwrap())
            .collect()
    }

    /// The text of each message in a role.
    pub fn texts(&self, role: &str) -> Vec<String> {
        let text = |content: &Value| match content.as_str() {
            Some(text) => text.to_owned(),
            None => list(content)
                .filter_map(|part| part["text"].as_str())
                .collect(),
        };
        list(&self.0["messages"])
            .filter(|message| message["role"] == role)
            .map(|message| text(&message["content"]))
            .collect()
    }

    pub fn last(&self, role: &str) -> String {
        self.texts(role).pop().unwrap()
    }

    pub fn holds(&self, words: &str) -> bool {
        self.0["messages"].to_string().contains(words)
    }

    fn fault(&self, context: usize) -> Option<&'static str> {
        let mut unanswered = HashSet::new();
        let mut before = "";
        for message in list(&self.0["messages"]) {
            let role = message["role"].as_str().unwrap();
            match (before, role) {
                (_, "tool") if !unanswered.remove(&message["tool_call_id"]) => {
                    return Some("a result answers no call");
                }
                (_, "user" | "assistant") if !unanswered.is_empty() => {
                    return Some("a call has no result");
                }
                ("user" | "tool", "user") | ("assistant" | "system", "assistant") => {
                    return Some("roles must alternate");
                }
                _ => unanswered.extend(list(&message["tool_calls"]).map(|call| &call["id"])),
            }
            before = role;
        }
        let answer = self.0["max_tokens"]
            .as_u64()
            .or(self.0["max_completion_tokens"].as_u64())
            .unwrap_or(0);
        let faults = [
            (!unanswered.is_empty(), "a call has no result"),
            (self.tools().len() > 128, "more than 128 tools"),
            (
                self.0.to_string().len() / 4 + answer as usize > context,
                "the context is exceeded",
            ),
        ];
        faults
            .into_iter()
            .find_map(|(holds, fault)| holds.then_some(fault))
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}

#[derive(Default)]
pub struct Shared {
    context: usize,
    script: Mutex<VecDeque<Move>>,
    seen: Mutex<Vec<Seen>>,
    pub hanging: Notify,
    /// The client gave up on a request that hung.
    pub abandoned: Notify,
}

pub struct Model {
    pub shared: Arc<Shared>,
    pub url: String,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

impl Model {
    pub async fn start(context: usize) -> Self {
        let shared = Arc::new(Shared {
            context,
            ..Shared::default()
        });
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", listener.local_addr().unwrap());
        let routes = Router::new()
            .route("/v1/chat/completions", post(serve))
            .layer(DefaultBodyLimit::disable());
        let server = axum::serve(listener, routes.with_state(shared.clone())).into_future();
        Self {
            shared,
            url,
            _server: AbortOnDropHandle::new(tokio::spawn(server)),
        }
    }

    pub fn follow(&self, script: impl IntoIterator<Item = Move>) {
        *self.shared.script.lock() = script.into_iter().collect();
    }

    /// The requests since the last look. The script must be used up, and none of them may have been
    /// faulty.
    pub fn take_seen(&self) -> Vec<Seen> {
        let seen = std::mem::take(&mut *self.shared.seen.lock());
        seen.iter().for_each(|request| {
            assert_eq!(request.fault(self.shared.context), None, "{request:?}")
        });
        assert!(
            self.shared.script.lock().is_empty(),
            "the script was not played to its end"
        );
        seen
    }
}

struct OnDrop<'a>(&'a Notify);

impl Drop for OnDrop<'_> {
    fn drop(&mut self) {
        self.0.notify_one();
    }
}

async fn serve(State(shared): State<Arc<Shared>>, Json(request): Json<Value>) -> Response {
    shared.seen.lock().push(Seen(request));
    let next = shared.script.lock().pop_front();
    match next.unwrap_or(Move::Refuse) {
        Move::Reply { delta, finish } => {
            let chunk = json!({
                "choices": [{ "index": 0, "delta": delta, "finish_reason": finish }],
                "usage": { "prompt_tokens": 10, "completion_tokens": 10 },
            });
            (
                [("content-type", "text/event-stream")],
                format!("data: {chunk}\n\ndata: [DONE]\n\n"),
            )
                .into_response()
        }
        Move::Refuse => (
            StatusCode::BAD_REQUEST,
            Json(json!({ "error": { "message": "not today" } })),
        )
            .into_response(),
        Move::Hang => {
            let _abandoned = OnDrop(&shared.abandoned);
            shared.hanging.notify_one();
            std::future::pending().await
        }
    }
}
