//! An MCP server on loopback, with sessions, that counts what it is asked to do.

use std::sync::Arc;

use assent_base::egress::GivenBy;
use axum::{
    Json, Router,
    body::Body,
    extract::State,
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::post,
};
use parking_lot::Mutex;
use serde_json::{Value, json};
use tokio::{net::TcpListener, sync::Notify};
use tokio_util::task::AbortOnDropHandle;

use super::ServerAddress;

pub const TOKEN: &str = "Bearer server-token";
pub const EVENTS: &str = "text/event-stream";

#[derive(Clone, Default)]
pub enum OnCall {
    #[default]
    Succeed,
    Answer(Value),
    /// A result as it is written, which need not be strict JSON, in a body of this content type.
    Written(&'static str, String),
    /// Having acted, it says that it knows no such session.
    ForgetSession,
    Status(StatusCode),
    HangUp,
    Hang,
}

#[derive(Default)]
pub struct Script {
    pub tools: Vec<Value>,
    pub on_call: OnCall,
    /// It answers nothing at all.
    pub stuck: bool,
    /// Raising it ends the sessions so far.
    pub session: u32,
    pub handshakes: usize,
    pub calls: Vec<Value>,
}

#[derive(Default)]
pub struct Shared {
    pub script: Mutex<Script>,
    pub called: Notify,
}

pub struct Double {
    pub shared: Arc<Shared>,
    url: url::Url,
    _server: AbortOnDropHandle<std::io::Result<()>>,
}

pub fn tool(name: &str, read_only: Option<bool>) -> Value {
    let schema = json!({ "type": "object", "properties": { "service": { "type": "string" } } });
    json!({ "name": name, "inputSchema": schema, "annotations": { "readOnlyHint": read_only } })
}

impl Double {
    /// It offers `status` (read-only), `deploy` (not) and `restart` (unmarked).
    pub async fn start() -> Self {
        let tools = vec![
            tool("status", Some(true)),
            tool("deploy", Some(false)),
            tool("restart", None),
        ];
        let shared = Arc::new(Shared {
            script: Mutex::new(Script {
                tools,
                ..Script::default()
            }),
            ..Shared::default()
        });
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let url = format!("http://{}/mcp", listener.local_addr().unwrap())
            .parse()
            .unwrap();
        let routes = Router::new()
            .route("/mcp", post(serve))
            .with_state(shared.clone());
        Self {
            shared,
            url,
            _server: AbortOnDropHandle::new(tokio::spawn(
                axum::serve(listener, routes).into_future(),
            )),
        }
    }

    pub fn script(&self) -> parking_lot::MutexGuard<'_, Script> {
        self.shared.script.lock()
    }

    pub fn address(&self) -> ServerAddress {
        self.address_with(TOKEN, GivenBy::Operator)
    }

    pub fn address_with(&self, token: &str, given_by: GivenBy) -> ServerAddress {
        ServerAddress::Http {
            url: self.url.clone(),
            headers: vec![("Authorization".into(), token.into())],
            given_by,
        }
    }
}

async fn serve(
    State(shared): State<Arc<Shared>>,
    headers: HeaderMap,
    Json(request): Json<Value>,
) -> Response {
    match respond(&shared, &headers, &request) {
        Some(response) => response,
        None => std::future::pending().await,
    }
}

fn respond(shared: &Shared, headers: &HeaderMap, request: &Value) -> Option<Response> {
    let mut script = Some(shared.script.lock()).filter(|script| !script.stuck)?;
    let session = script.session.to_string();
    let answer = |key: &str, value: Value| {
        let message = json!({ "jsonrpc": "2.0", "id": request["id"], key: value });
        ([("mcp-session-id", session.as_str())], Json(message)).into_response()
    };
    if headers
        .get("authorization")
        .is_none_or(|token| token != TOKEN)
    {
        return Some((StatusCode::UNAUTHORIZED, [("www-authenticate", "Bearer")]).into_response());
    }
    Some(match request["method"].as_str().unwrap() {
        "initialize" => {
            script.handshakes += 1;
            let about = json!({ "name": "double", "version": "1" });
            answer(
                "result",
                json!({ "protocolVersion": "2025-06-18", "capabilities": { "tools": {} }, "serverInfo": about }),
            )
        }
        _ if !headers.contains_key("mcp-session-id") => {
            (StatusCode::BAD_REQUEST, "no session").into_response()
        }
        _ if headers["mcp-session-id"] != session => StatusCode::NOT_FOUND.into_response(),
        "tools/list" => answer("result", json!({ "tools": script.tools })),
        "tools/call" => {
            script.calls.push(request["params"].clone());
            shared.called.notify_one();
            match &script.on_call {
                OnCall::Succeed => answer(
                    "result",
                    json!({ "content": [{ "type": "text", "text": "green" }] }),
                ),
                OnCall::Answer(result) => answer("result", result.clone()),
                OnCall::Written(content_type, result) => {
                    let message = format!(
                        r#"{{"jsonrpc":"2.0","id":{},"result":{result}}}"#,
                        request["id"]
                    );
                    let body = if *content_type == EVENTS {
                        format!("data: {message}\r\n\r\n")
                    } else {
                        message
                    };
                    ([("content-type", *content_type)], body).into_response()
                }
                OnCall::ForgetSession => StatusCode::NOT_FOUND.into_response(),
                OnCall::Status(status) => (*status, "Cannot POST /mcp").into_response(),
                OnCall::HangUp => {
                    let broken =
                        futures::stream::iter([Err::<&[u8], _>(std::io::Error::other("hung up"))]);
                    (
                        [("content-type", "application/json")],
                        Body::from_stream(broken),
                    )
                        .into_response()
                }
                OnCall::Hang => return None,
            }
        }
        _ => StatusCode::ACCEPTED.into_response(),
    })
}
