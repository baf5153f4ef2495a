//! The OAuth 2.1 server with which an MCP client gets its token, and the [`AgentAuth`] that checks
//! tokens.
//!
//! - Any program may register. That grants nothing: only a signed-in member can, on the consent
//!   page.
//! - Every client is public, and proves itself with PKCE.
//! - A grant is an ordinary [token](assent_core::tenancy::tokens), listed and revoked like any
//!   other, whose secret lasts an hour and is good for one address. A code or a refresh token that
//!   is used twice revokes it.

mod auth;
mod clients;
mod consent;
mod grants;

use assent_base::error::Error;
use assent_core::tenancy::tokens::Scope;
pub use auth::{AgentAuth, Refusal, Resource, caller};
use axum::{
    Json, Router,
    extract::{DefaultBodyLimit, FromRef},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
    routing::{get, post},
};
use serde_json::{Value, json};

use super::session::Sessions;

const MAX_BODY_BYTES: usize = 16 << 10;
const SCOPES: [Scope; 3] = [Scope::Read, Scope::Ask, Scope::DirectWrite];

pub fn routes(auth: &AgentAuth) -> Router {
    if !auth.config.oauth || auth.resources().next().is_none() {
        return Router::new();
    }
    let document = |document: Value| get(move || std::future::ready(Json(document.clone())));
    // RFC 8414 puts the issuer's path, if it has one, after the well-known name.
    let prefix = auth.base.path().trim_end_matches('/');
    let mut routes = Router::new()
        .route(
            "/.well-known/oauth-authorization-server",
            document(auth.server_metadata()),
        )
        .route("/oauth/register", post(clients::register))
        .route("/oauth/authorize", get(consent::ask).post(consent::decide))
        .route("/oauth/token", post(grants::token))
        .route("/oauth/revoke", post(grants::revoke));
    if !prefix.is_empty() {
        let path = format!("/.well-known/oauth-authorization-server{prefix}");
        routes = routes.route(&path, document(auth.server_metadata()));
    }
    for resource in auth.resources() {
        let path = format!("/.well-known/oauth-protected-resource/{resource}");
        routes = routes.route(&path, document(auth.resource_metadata(resource)));
    }
    routes
        .layer(DefaultBodyLimit::max(MAX_BODY_BYTES))
        .with_state(auth.clone())
}

impl FromRef<AgentAuth> for Sessions {
    fn from_ref(auth: &AgentAuth) -> Self {
        Self::new(&auth.store, &auth.base)
    }
}

impl AgentAuth {
    fn issuer(&self) -> &str {
        self.base.as_str().trim_end_matches('/')
    }

    fn server_metadata(&self) -> Value {
        json!({
            "issuer": self.issuer(),
            "authorization_endpoint": self.address("oauth/authorize"),
            "token_endpoint": self.address("oauth/token"),
            "registration_endpoint": self.address("oauth/register"),
            "revocation_endpoint": self.address("oauth/revoke"),
            "scopes_supported": SCOPES,
            "response_types_supported": ["code"],
            "grant_types_supported": ["authorization_code", "refresh_token"],
            "code_challenge_methods_supported": ["S256"],
            "token_endpoint_auth_methods_supported": ["none"],
            "revocation_endpoint_auth_methods_supported": ["none"],
            "authorization_response_iss_parameter_supported": true,
        })
    }

    fn resource_metadata(&self, resource: Resource) -> Value {
        json!({
            "resource": self.address(resource),
            "resource_name": "assent",
            "authorization_servers": [self.issuer()],
            "scopes_supported": SCOPES,
            "bearer_methods_supported": ["header"],
        })
    }

    /// The address that a client's `resource` parameter names, if this gateway serves it.
    fn audience(&self, resource: &str) -> Option<String> {
        let named = url::Url::parse(resource).ok()?;
        let mut served = self.resources().map(|resource| self.address(resource));
        served.find(|address| address == named.as_str().trim_end_matches('/'))
    }
}

/// An error as RFC 6749 words it: its code, and words for the client's developer.
struct OAuthError {
    code: &'static str,
    description: String,
}

const UNAVAILABLE: &str = "temporarily_unavailable";

impl OAuthError {
    fn new(code: &'static str, description: impl ToString) -> Self {
        Self {
            code,
            description: description.to_string(),
        }
    }
}

impl From<Error> for OAuthError {
    fn from(error: Error) -> Self {
        if error.is_refusal() {
            return Self::new("invalid_grant", error);
        }
        tracing::warn!(%error, "could not serve an OAuth request");
        Self::new(
            UNAVAILABLE,
            "assent's own store is unavailable; try again shortly",
        )
    }
}

impl IntoResponse for OAuthError {
    fn into_response(self) -> Response {
        let status = if self.code == UNAVAILABLE {
            StatusCode::SERVICE_UNAVAILABLE
        } else {
            StatusCode::BAD_REQUEST
        };
        let body = Json(json!({ "error": self.code, "error_description": self.description }));
        (status, [(header::CACHE_CONTROL, "no-store")], body).into_response()
    }
}
