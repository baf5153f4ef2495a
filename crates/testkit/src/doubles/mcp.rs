//! An MCP server over Streamable HTTP at `/mcp`, and over HTTP+SSE at `/sse`. It keeps each call
//! that it is asked to run.

use std::{collections::HashMap, sync::Arc};

use axum::{
    Json, Router,
    body::Body,
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use parking_lot::{Mutex, MutexGuard};
use serde_json::{Value, json};
use tokio::sync::{Notify, mpsc, watch};
use url::Url;

use crate::{faults::FaultInjector, loopback};

/// The `Authorization` header that it asks for.
pub const TOKEN: &str = "Bearer server-token";
/// The content type of a stream of events.
pub const EVENTS: &str = "text/event-stream";
const SESSION_HEADER: &str = "mcp-session-id";

/// How the server answers a call, once it has logged it.
#[derive(Clone, Default)]
pub enum OnCall {
    /// With the text "green".
    #[default]
    Succeed,
    /// With `finished-SERVICE`, the model double's cue, after this much padding.
    NameService {
        padding: String,
    },
    /// With this result.
    Answer(Value),
    /// With a result as it is written, which need not be strict JSON, in a body of this type.
    Written(&'static str, String),
    /// It says that it knows no such session.
    ForgetSession,
    Status(StatusCode),
    /// It closes the connection in the middle of its answer.
    HangUp,
    /// It never answers.
    Hang,
    /// It reports its progress in these words, and never answers.
    ReportAndHang(&'static str),
}

/// What the server offers and has done. A test may change any of it.
#[derive(Default)]
pub struct McpState {
    pub tools: Vec<Value>,
    pub on_call: OnCall,
    /// Raising this ends every session so far.
    pub session: u32,
    pub handshakes: usize,
    /// The parameters of each call.
    pub calls: Vec<Value>,
    /// How many calls have named each service.
    pub runs: HashMap<String, usize>,
    pub instructions: Option<String>,
    /// It answers `server/discover`, with older versions only, as servers on the Go SDK do.
    pub answers_discovery: bool,
    /// What it puts before the path of its HTTP+SSE endpoint.
    pub sse_origin: String,
    /// The streams of HTTP+SSE, by their number. One that has been cut is `None`.
    streams: Vec<Option<mpsc::UnboundedSender<String>>>,
    /// It asks for no token and keeps no sessions.
    is_anonymous: bool,
}

/// The double of an MCP server. Its clones are the same server.
#[derive(Clone, Default)]
pub struct McpDouble {
    /// Where it listens. Its endpoint is at [`url`](Self::url).
    pub origin: String,
    /// Notified at each call.
    pub called: Arc<Notify>,
    state: Arc<Mutex<McpState>>,
    is_holding: watch::Sender<bool>,
}

/// A tool as a server lists it. It takes one argument, `service`.
pub fn tool(name: &str, read_only: Option<bool>) -> Value {
    json!({
        "name": name,
        "inputSchema": { "type": "object", "properties": { "service": { "type": "string" } } },
        "annotations": { "readOnlyHint": read_only },
    })
}

impl McpDouble {
    /// A server that asks for the [`TOKEN`] and keeps sessions. It offers `status` (marked
    /// read-only), `deploy` (marked as a write) and `restart` (unmarked).
    pub async fn start() -> Self {
        let state = McpState {
            tools: vec![
                tool("status", Some(true)),
                tool("deploy", Some(false)),
                tool("restart", None),
            ],
            ..McpState::default()
        };
        Self::serve(state, &FaultInjector::default()).await
    }

    /// A server with no token or sessions. It offers only `deploy`, whose result names the service.
    pub async fn anonymous(faults: &FaultInjector) -> Self {
        let state = McpState {
            tools: vec![tool("deploy", Some(false))],
            on_call: OnCall::NameService {
                padding: String::new(),
            },
            is_anonymous: true,
            ..McpState::default()
        };
        Self::serve(state, faults).await
    }

    async fn serve(state: McpState, faults: &FaultInjector) -> Self {
        let mut server = Self::default();
        *server.state() = state;
        let routes = Router::new()
            .route("/mcp", post(answer))
            .route("/sse", get(open_stream))
            .route("/messages/{stream}", post(answer_on_stream))
            .with_state(server.clone());
        server.origin = loopback::listen(faults.around(routes)).await;
        server
    }

    pub fn url(&self) -> Url {
        format!("{}/mcp", self.origin).parse().unwrap()
    }

    pub fn state(&self) -> MutexGuard<'_, McpState> {
        self.state.lock()
    }

    /// While this is set, no request takes effect or is answered.
    pub fn hold(&self, is_holding: bool) {
        self.is_holding.send_replace(is_holding);
    }

    /// How many calls have named this service.
    pub fn runs_of(&self, service: &str) -> usize {
        self.state().runs.get(service).copied().unwrap_or(0)
    }

    /// Returns `None` for a request that is never to be answered.
    fn respond(&self, headers: &HeaderMap, request: &Value) -> Option<Response> {
        let mut state = self.state();
        if let Some(refusal) = state.refusal(headers, request) {
            return Some(refusal);
        }
        let response = match request["method"].as_str().unwrap() {
            "initialize" => {
                state.handshakes += 1;
                let about = json!({
                    "protocolVersion": "2025-06-18",
                    "capabilities": { "tools": {} },
                    "serverInfo": { "name": "double", "version": "1" },
                    "instructions": state.instructions,
                });
                state.message(request, "result", about)
            }
            "server/discover" if state.answers_discovery => {
                let about = json!({
                    "resultType": "complete",
                    "ttlMs": 0,
                    "cacheScope": "public",
                    "supportedVersions": ["2025-11-25", "2025-06-18"],
                    "capabilities": { "tools": {} },
                });
                state.message(request, "result", about)
            }
            "tools/list" => state.message(request, "result", json!({ "tools": state.tools })),
            "tools/call" => {
                self.called.notify_one();
                return state.call(request);
            }
            _ if request.get("id").is_some() => {
                let error = json!({ "code": -32601, "message": "Method not found" });
                state.message(request, "error", error)
            }
            _ => StatusCode::ACCEPTED.into_response(),
        };
        Some(response)
    }
}

impl McpState {
    fn refusal(&self, headers: &HeaderMap, request: &Value) -> Option<Response> {
        if self.is_anonymous {
            return None;
        }
        let token = headers.get("authorization");
        if token.is_none_or(|token| token != TOKEN) {
            let challenge = [("www-authenticate", "Bearer")];
            return Some((StatusCode::UNAUTHORIZED, challenge).into_response());
        }
        match headers.get(SESSION_HEADER) {
            _ if request["method"] == "initialize" => None,
            _ if request["method"] == "server/discover" && self.answers_discovery => None,
            None => Some((StatusCode::BAD_REQUEST, "no session").into_response()),
            Some(session) if *session == self.session.to_string() => None,
            Some(_) => Some(StatusCode::NOT_FOUND.into_response()),
        }
    }

    fn call(&mut self, request: &Value) -> Option<Response> {
        let params = &request["params"];
        let service = params["arguments"]["service"].as_str().unwrap_or_default();
        self.calls.push(params.clone());
        *self.runs.entry(service.to_owned()).or_default() += 1;

        let text_result = |text: &str| {
            let result = json!({ "content": [{ "type": "text", "text": text }] });
            self.message(request, "result", result)
        };
        let response = match &self.on_call {
            OnCall::Succeed => text_result("green"),
            OnCall::NameService { padding } => text_result(&format!("{padding}finished-{service}")),
            OnCall::Answer(result) => self.message(request, "result", result.clone()),
            OnCall::Written(content_type, result) => {
                let id = &request["id"];
                let mut body = format!(r#"{{"jsonrpc":"2.0","id":{id},"result":{result}}}"#);
                if *content_type == EVENTS {
                    body = format!("data: {body}\r\n\r\n");
                }
                ([("content-type", *content_type)], body).into_response()
            }
            OnCall::ForgetSession => StatusCode::NOT_FOUND.into_response(),
            OnCall::Status(status) => (*status, "Cannot POST /mcp").into_response(),
            OnCall::HangUp => {
                let failure = Err::<&[u8], _>(std::io::Error::other("hung up"));
                let body = Body::from_stream(futures::stream::iter([failure]));
                ([("content-type", "application/json")], body).into_response()
            }
            OnCall::Hang => return None,
            OnCall::ReportAndHang(words) => progress_without_end(params, words),
        };
        Some(response)
    }

    /// A JSON-RPC answer to `request`. `key` is "result" or "error".
    fn message(&self, request: &Value, key: &str, value: Value) -> Response {
        let message = Json(json!({ "jsonrpc": "2.0", "id": request["id"], key: value }));
        if self.is_anonymous {
            return message.into_response();
        }
        ([(SESSION_HEADER, self.session.to_string())], message).into_response()
    }
}

fn progress_without_end(call: &Value, words: &str) -> Response {
    let token = &call["_meta"]["progressToken"];
    let report = json!({
        "jsonrpc": "2.0",
        "method": "notifications/progress",
        "params": { "progressToken": token, "progress": 1, "message": words },
    });
    let event = Ok::<_, std::io::Error>(format!("data: {report}\n\n"));
    let events =
        futures::StreamExt::chain(futures::stream::iter([event]), futures::stream::pending());
    ([("content-type", EVENTS)], Body::from_stream(events)).into_response()
}

async fn answer(
    State(server): State<McpDouble>,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    let mut is_holding = server.is_holding.subscribe();
    is_holding.wait_for(|holds| !holds).await.unwrap();
    match server.respond(&headers, &request) {
        Some(response) => response,
        None => std::future::pending().await,
    }
}

async fn open_stream(State(server): State<McpDouble>, headers: HeaderMap) -> Response {
    let mut state = server.state();
    if let Some(refusal) = state.refusal(&headers, &json!({ "method": "initialize" })) {
        return refusal;
    }
    let (sender, mut receiver) = mpsc::unbounded_channel();
    let endpoint = format!("{}/messages/{}", state.sse_origin, state.streams.len());
    let _ = sender.send(format!(": hello\n\nevent: endpoint\ndata: {endpoint}\n\n"));
    state.streams.push(Some(sender));
    let events = futures::stream::poll_fn(move |context| {
        receiver
            .poll_recv(context)
            .map(|event| event.map(Ok::<_, std::io::Error>))
    });
    ([("content-type", EVENTS)], Body::from_stream(events)).into_response()
}

/// Takes a message, and writes its answer to the stream. Hanging up cuts the stream.
async fn answer_on_stream(
    State(server): State<McpDouble>,
    Path(stream): Path<usize>,
    mut headers: HeaderMap,
    Json(request): Json<Value>,
) -> StatusCode {
    let Some(Some(sender)) = server.state().streams.get(stream).cloned() else {
        return StatusCode::NOT_FOUND;
    };
    headers.insert(SESSION_HEADER, server.state().session.into());
    let Some(response) = server.respond(&headers, &request) else {
        return StatusCode::ACCEPTED;
    };
    if !response.status().is_success() {
        return response.status();
    }
    match axum::body::to_bytes(response.into_body(), usize::MAX).await {
        Ok(body) if body.is_empty() => {}
        Ok(body) => {
            let _ = sender.send(format!("data: {}\n\n", String::from_utf8_lossy(&body)));
        }
        Err(_) => server.state().streams[stream] = None,
    }
    StatusCode::ACCEPTED
}
