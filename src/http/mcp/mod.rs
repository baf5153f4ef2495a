//! assent as an MCP server: the one inventory, through the gate, for whoever holds a token.
//!
//! - A node keeps nothing between requests, so any node can take any of them.
//! - A write that must be confirmed holds its request open until the person answers in chat. If the
//!   client hangs up or cancels first, the prompt is withdrawn.

mod handler;
mod sse;
mod waits;
mod wire;

use std::sync::Arc;

use assent_core::tenancy::tokens::Bearer;
use assent_gate::{Gate, Owner, pack::Inventory};
use assent_store::random_token;
use axum::{
    Router,
    body::{Body, Bytes},
    extract::{DefaultBodyLimit, FromRequest, Path, Request, State},
    http::{HeaderValue, Method, StatusCode},
    response::{IntoResponse, Response},
    routing::{any, get, post},
};
use handler::Handler;
use rmcp::transport::streamable_http_server::{
    StreamableHttpServerConfig, StreamableHttpService, session::never::NeverSessionManager,
};
use serde::Deserialize;
use serde_json::Value;
use waits::McpSession;

use super::oauth::{AgentAuth, Refusal, Resource};

const MAX_BODY_BYTES: usize = 1 << 20;
const SESSION_HEADER: &str = "mcp-session-id";

#[derive(Clone)]
struct Server {
    auth: AgentAuth,
    gate: Gate,
    media_tools: Arc<[String]>,
    streams: sse::Streams,
}

pub fn routes(auth: &AgentAuth, gate: &Gate, inventory: &Inventory) -> Router {
    let mut routes = Router::new();
    for resource in auth.resources() {
        let by_header = move |State(server): State<Server>, request: Request| async move {
            let bearer = server.auth.admit(resource, request.headers()).await?;
            server.serve(resource, bearer, request).await
        };
        routes = match resource {
            Resource::Mcp if auth.config.token_in_url => routes
                .route("/mcp", any(by_header))
                .route("/mcp/{token}", any(by_url)),
            Resource::Mcp | Resource::McpOauth | Resource::MediaMcp => {
                routes.route(&format!("/{resource}"), any(by_header))
            }
            Resource::Sse => routes
                .route("/sse", get(sse::open))
                .route("/sse/{session}", post(sse::deliver)),
            Resource::A2a => routes,
        };
    }
    let media = inventory
        .built_in()
        .iter()
        .filter(|tool| tool.spec.owner == Owner("media"));
    let media_tools = media.map(|tool| tool.name().to_owned()).collect();
    let server = Server {
        auth: auth.clone(),
        gate: gate.clone(),
        media_tools,
        streams: sse::Streams::default(),
    };
    routes
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(server)
}

async fn by_url(
    State(server): State<Server>,
    Path(token): Path<String>,
    request: Request,
) -> Result<Response, Refusal> {
    let bearer = server
        .auth
        .admit_by(Resource::Mcp, request.headers(), Some(&token))
        .await?;
    server.serve(Resource::Mcp, bearer, request).await
}

/// The two messages that span requests, which a stateless transport knows nothing of.
#[derive(Deserialize)]
#[serde(tag = "method", content = "params")]
enum SessionMessage {
    #[serde(rename = "initialize")]
    Initialize {},
    #[serde(rename = "notifications/cancelled", rename_all = "camelCase")]
    Cancelled { request_id: Value },
}

impl Server {
    async fn serve(
        self,
        resource: Resource,
        bearer: Bearer,
        request: Request,
    ) -> Result<Response, Refusal> {
        let session_id = request.headers().get(SESSION_HEADER);
        let session =
            session_id.map(|id| McpSession::new(&self.auth.store, &bearer, id.as_bytes()));
        if let (&Method::DELETE, Some(session)) = (request.method(), &session) {
            session.end(&self.gate).await?;
            return Ok(StatusCode::OK.into_response());
        }
        let (parts, body) = request.into_parts();
        let body = match Bytes::from_request(Request::from_parts(parts.clone(), body), &()).await {
            Ok(body) => body,
            Err(too_large) => return Ok(too_large.into_response()),
        };
        if let Err(inexact) = assent_base::json::require_exact_numbers(&body) {
            return Ok((StatusCode::BAD_REQUEST, inexact.to_string()).into_response());
        }
        // Arguments too deep to parse must still reach the gate, which refuses them with the limit.
        let body = assent_base::json::flatten(&body).map_or(body, Bytes::from);
        let session_message = serde_json::from_slice(&body).ok();
        if let (Some(SessionMessage::Cancelled { request_id }), Some(session)) =
            (&session_message, &session)
        {
            session.cancel(&self.gate, request_id).await?;
        }

        let only = (resource == Resource::MediaMcp).then_some(self.media_tools);
        let handler = Handler {
            store: self.auth.store,
            gate: self.gate,
            bearer,
            session,
            only,
        };
        // The guard has checked the origin. A proxy may rewrite `Host`, and no request gets here
        // without a token.
        let config = StreamableHttpServerConfig::default()
            .with_legacy_session_mode(false)
            .disable_allowed_hosts();
        let sessions = Arc::new(NeverSessionManager::default());
        let service = StreamableHttpService::new(move || Ok(handler.clone()), sessions, config);
        let mut response = service
            .handle(Request::from_parts(parts, Body::from(body)))
            .await
            .map(Body::new);
        if let (Some(SessionMessage::Initialize {}), Ok(id)) =
            (session_message, HeaderValue::try_from(random_token()))
        {
            response.headers_mut().insert(SESSION_HEADER, id);
        }
        Ok(response)
    }
}
