//! An OpenAI-compatible model on loopback, which gives the answers that a test has lined up, and
//! then `NOTHING`.

use std::{collections::VecDeque, sync::Arc};

use axum::{
    Json, Router,
    body::Body,
    extract::State,
    response::{IntoResponse, Response},
    routing::post,
};
use futures::{StreamExt, stream};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::sync::{Notify, oneshot};

#[derive(Default)]
pub struct Line {
    text: String,
    calls: Vec<(String, Value)>,
    /// The answer ends only once this fires or is dropped.
    held: Option<oneshot::Receiver<()>>,
}

impl Line {
    pub fn saying(text: &str) -> Self {
        Self {
            text: text.into(),
            ..Self::default()
        }
    }

    pub fn calling(tool: &str, args: Value) -> Self {
        Self::default().and_calling(tool, args)
    }

    pub fn deploying(services: &[&str]) -> Self {
        services.iter().fold(Self::default(), |line, service| {
            line.and_calling("deploy", json!({ "service": service }))
        })
    }

    pub fn and_calling(mut self, tool: &str, args: Value) -> Self {
        self.calls.push((tool.into(), args));
        self
    }

    pub fn held(self) -> (Self, oneshot::Sender<()>) {
        let (release, held) = oneshot::channel();
        (
            Self {
                held: Some(held),
                ..self
            },
            release,
        )
    }
}

#[derive(Clone, Default)]
pub struct Model {
    script: Arc<Mutex<VecDeque<Line>>>,
    requests: Arc<Mutex<Vec<Value>>>,
    pub asked: Arc<Notify>,
}

impl Model {
    /// Returns its base address.
    pub async fn serve(&self) -> String {
        let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/v1", socket.local_addr().unwrap());
        let routes = Router::new()
            .route("/v1/chat/completions", post(complete))
            .with_state(self.clone());
        tokio::spawn(async { axum::serve(socket, routes).await });
        url
    }

    pub fn will(&self, line: Line) {
        self.script.lock().push_back(line);
    }

    pub fn forget_script(&self) {
        self.script.lock().clear();
    }

    pub fn requests(&self) -> Vec<Value> {
        self.requests.lock().clone()
    }

    /// The messages of the latest request, as text.
    pub fn last_heard(&self) -> String {
        self.requests.lock().last().unwrap()["messages"].to_string()
    }
}

async fn complete(State(model): State<Model>, Json(request): Json<Value>) -> Response {
    let serial = model.requests.lock().len();
    model.requests.lock().push(request.clone());
    let Line { text, calls, held } = model
        .script
        .lock()
        .pop_front()
        .unwrap_or_else(|| Line::saying("NOTHING"));
    if held.is_some() {
        model.asked.notify_one();
    }
    let finish = if calls.is_empty() {
        "stop"
    } else {
        "tool_calls"
    };
    let calls = calls.iter().enumerate().map(|(index, (name, args))| {
        let function = json!({ "name": name, "arguments": args.to_string() });
        json!({ "index": index, "id": format!("call_{serial}_{index}"), "type": "function", "function": function })
    });
    let message =
        json!({ "role": "assistant", "content": text, "tool_calls": calls.collect::<Vec<_>>() });
    let usage = json!({ "prompt_tokens": 100, "completion_tokens": 10 });
    let released = async move {
        if let Some(held) = held {
            let _ = held.await;
        }
    };
    if request["stream"] != true {
        released.await;
        return Json(
            json!({ "choices": [{ "message": message, "finish_reason": finish }], "usage": usage }),
        )
        .into_response();
    }
    let start = format!(
        "data: {}\n\n",
        json!({ "choices": [{ "index": 0, "delta": message }] })
    );
    let end = json!({ "choices": [{ "index": 0, "delta": {}, "finish_reason": finish }], "usage": usage });
    let events = stream::iter([start]).chain(stream::once(async move {
        released.await;
        format!("data: {end}\n\ndata: [DONE]\n\n")
    }));
    (
        [("content-type", "text/event-stream")],
        Body::from_stream(events.map(Ok::<_, std::io::Error>)),
    )
        .into_response()
}
