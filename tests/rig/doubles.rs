//! Telegram, a model and an MCP server, each knowing only what one conversation needs.
//!
//! The model answers `ask-X` with `answer-X`, and `deploy-X` by calling the MCP server's one tool,
//! a write.

use std::{
    collections::HashMap,
    sync::{
        Arc, LazyLock,
        atomic::{AtomicI64, Ordering},
    },
};

use axum::{
    Json, Router,
    extract::{Path, Request, State},
    http::StatusCode,
    middleware::{Next, from_fn_with_state},
    response::{IntoResponse, Response},
    routing::{get, post},
    serve::ListenerExt,
};
use parking_lot::Mutex;
use regex::Regex;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::watch};

use super::Trap;

pub const TOKEN: &str = "1:token-of-the-fault-tests";
pub const WEBHOOK_SECRET: &str = "secret-of-the-fault-tests";

pub struct Doubles {
    pub url: String,
    /// Each request is two steps: before it takes effect, and before it is answered.
    pub trap: Arc<Trap>,
    /// How often each service was deployed.
    pub deployed: Mutex<HashMap<String, usize>>,
    /// While false, that double keeps its callers waiting.
    pub model_answers: watch::Sender<bool>,
    pub mcp_answers: watch::Sender<bool>,
    /// How many calls the model has had, and the latest.
    pub model_calls: watch::Sender<(usize, Value)>,
    /// Goes before each of the model's answers, and each result.
    pub padding: Mutex<String>,
    rooms: Mutex<HashMap<i64, watch::Sender<Vec<String>>>>,
    serial: AtomicI64,
}

impl Doubles {
    pub async fn start() -> Arc<Self> {
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let doubles = Arc::new(Self {
            url: format!("http://{}", listener.local_addr().unwrap()),
            trap: Arc::default(),
            deployed: Mutex::default(),
            model_answers: watch::Sender::new(true),
            mcp_answers: watch::Sender::new(true),
            model_calls: watch::Sender::default(),
            padding: Mutex::default(),
            rooms: Mutex::default(),
            serial: AtomicI64::new(1),
        });
        let routes = Router::new()
            .route("/telegram/{bot}/{method}", post(telegram))
            .route(
                "/v1/models",
                get(Json(json!({ "data": [{ "id": "scripted" }] }))),
            )
            .route("/v1/chat/completions", post(model))
            .route("/mcp", post(mcp))
            .layer(from_fn_with_state(doubles.clone(), take_steps))
            .with_state(doubles.clone());
        tokio::spawn(
            axum::serve(
                listener.tap_io(|socket| drop(socket.set_nodelay(true))),
                routes,
            )
            .into_future(),
        );
        doubles
    }

    pub fn next_id(&self) -> i64 {
        self.serial.fetch_add(1, Ordering::Relaxed)
    }

    /// What the bot has sent to a chat.
    pub fn room(&self, chat: i64) -> watch::Sender<Vec<String>> {
        self.rooms.lock().entry(chat).or_default().clone()
    }

    pub fn runs_of(&self, service: &str) -> usize {
        self.deployed.lock().get(service).copied().unwrap_or(0)
    }
}

async fn take_steps(State(doubles): State<Arc<Doubles>>, request: Request, next: Next) -> Response {
    if !doubles.trap.step() {
        let response = next.run(request).await;
        if !doubles.trap.step() {
            return response;
        }
    }
    std::future::pending().await
}

async fn telegram(
    State(doubles): State<Arc<Doubles>>,
    Path((bot, method)): Path<(String, String)>,
    body: String,
) -> Response {
    if bot != format!("bot{TOKEN}") {
        let refusal = json!({ "ok": false, "error_code": 401, "description": "Unauthorized" });
        return (StatusCode::UNAUTHORIZED, Json(refusal)).into_response();
    }
    let body: Value = serde_json::from_str(&body).unwrap_or_default();
    let chat = body["chat_id"]
        .as_i64()
        .or_else(|| body["chat_id"].as_str()?.parse().ok());
    let message =
        |id| json!({ "message_id": id, "date": 1, "chat": { "id": chat, "type": "private" } });
    let result = match method.to_lowercase().as_str() {
        "getme" => {
            json!({ "id": 1, "is_bot": true, "first_name": "Assent", "username": "assent_bot" })
        }
        "getwebhookinfo" => json!({ "url": "", "pending_update_count": 0 }),
        "editmessagetext" => message(body["message_id"].clone()),
        "sendmessage" => {
            let id = doubles.next_id();
            doubles
                .room(chat.unwrap())
                .send_modify(|room| room.push(body["text"].as_str().unwrap().to_owned()));
            message(id.into())
        }
        _ => json!(true),
    };
    Json(json!({ "ok": true, "result": result })).into_response()
}

async fn model(State(doubles): State<Arc<Doubles>>, Json(request): Json<Value>) -> Response {
    static CUE: LazyLock<Regex> =
        LazyLock::new(|| Regex::new(r"(ask|deploy|finished)-([a-z0-9]+)").unwrap());
    let said = request["messages"].as_array().unwrap().last().unwrap()["content"].to_string();
    let streams = request["stream"] == true;
    doubles
        .model_calls
        .send_modify(|(count, latest)| (*count, *latest) = (*count + 1, request));
    doubles
        .model_answers
        .subscribe()
        .wait_for(|answers| *answers)
        .await
        .map(drop)
        .unwrap();
    let (mut message, finish) = match CUE.captures_iter(&said).last().map(|cue| cue.extract().1) {
        Some(["ask", mark]) => (
            json!({ "content": format!("{}answer-{mark}", doubles.padding.lock()) }),
            "stop",
        ),
        Some(["deploy", service]) => {
            let function = json!({ "name": "infra__deploy", "arguments": json!({ "service": service }).to_string() });
            let id = format!("call_{}", doubles.next_id());
            (
                json!({ "tool_calls": [{ "index": 0, "id": id, "type": "function", "function": function }] }),
                "tool_calls",
            )
        }
        Some(_) => (json!({ "content": "NOTHING" }), "stop"),
        None => (json!({ "content": "Noted." }), "stop"),
    };
    message["role"] = json!("assistant");
    let choice = json!({ "index": 0, (if streams { "delta" } else { "message" }): message, "finish_reason": finish });
    let answer =
        json!({ "choices": [choice], "usage": { "prompt_tokens": 100, "completion_tokens": 10 } });
    match streams {
        true => (
            [("content-type", "text/event-stream")],
            format!("data: {answer}\n\ndata: [DONE]\n\n"),
        )
            .into_response(),
        false => Json(answer).into_response(),
    }
}

async fn mcp(State(doubles): State<Arc<Doubles>>, Json(request): Json<Value>) -> Response {
    let Some(id) = request.get("id") else {
        return StatusCode::ACCEPTED.into_response();
    };
    doubles
        .mcp_answers
        .subscribe()
        .wait_for(|answers| *answers)
        .await
        .map(drop)
        .unwrap();
    let result = match request["method"].as_str().unwrap() {
        "initialize" => json!({
            "protocolVersion": "2025-06-18",
            "capabilities": { "tools": {} },
            "serverInfo": { "name": "infra", "version": "1" },
        }),
        "tools/list" => {
            let schema =
                json!({ "type": "object", "properties": { "service": { "type": "string" } } });
            json!({ "tools": [{ "name": "deploy", "description": "Deploys a service.", "inputSchema": schema }] })
        }
        "tools/call" => {
            let service = request["params"]["arguments"]["service"].as_str().unwrap();
            *doubles
                .deployed
                .lock()
                .entry(service.to_owned())
                .or_default() += 1;
            json!({ "content": [{ "type": "text", "text": format!("{}finished-{service}", doubles.padding.lock()) }] })
        }
        _ => {
            let error = json!({ "code": -32601, "message": "Method not found" });
            return Json(json!({ "jsonrpc": "2.0", "id": id, "error": error })).into_response();
        }
    };
    Json(json!({ "jsonrpc": "2.0", "id": id, "result": result })).into_response()
}
