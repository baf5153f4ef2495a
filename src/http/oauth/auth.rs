//! The checks that every MCP and A2A request passes: its origin, its token, the token's audience,
//! and its rate.

use std::{sync::Arc, time::Duration};

use assent_base::{
    config::{Config, McpConfig},
    error::{Error, Result},
};
use assent_core::tenancy::{
    tokens,
    tokens::{Bearer, Scope},
};
use assent_gate::{Caller, Grant, Mode, Writes};
use assent_store::{Limiter, Store};
use axum::{
    Json,
    http::{HeaderMap, StatusCode, header},
    response::{IntoResponse, Response},
};
use serde_json::json;
use strum::IntoEnumIterator;
use url::{Host, Url};

const MINUTE: Duration = Duration::from_mins(1);

/// An address that takes tokens. A token that OAuth issued is good for only one of them.
#[derive(Clone, Copy, Debug, PartialEq, Eq, strum::Display, strum::EnumIter)]
#[strum(serialize_all = "kebab-case")]
pub enum Resource {
    Mcp,
    McpOauth,
    MediaMcp,
    Sse,
    #[strum(serialize = "a2a")]
    A2a,
}

/// Authenticates the requests of other agents, over MCP and A2A, and limits their rate.
#[derive(Clone)]
pub struct AgentAuth {
    pub store: Store,
    /// The gateway's own address, which ends in a slash.
    pub base: Url,
    pub config: McpConfig,
    serves_a2a: bool,
    limiter: Arc<Limiter>,
}

/// Why a request was turned away.
pub enum Refusal {
    ForeignOrigin,
    /// With the `WWW-Authenticate` challenge.
    NoToken(String),
    TooFast,
    Unavailable,
}

impl AgentAuth {
    pub fn new(store: &Store, config: &Config) -> Result<Self> {
        let base = config.base_url()?;
        let limiter = Arc::new(Limiter::new(store));
        Ok(Self {
            store: store.clone(),
            base,
            config: config.mcp,
            serves_a2a: config.a2a.enabled,
            limiter,
        })
    }

    pub fn serves(&self, resource: Resource) -> bool {
        let McpConfig {
            enabled,
            oauth,
            media,
            sse,
            ..
        } = self.config;
        match resource {
            Resource::Mcp => enabled,
            Resource::McpOauth => enabled && oauth,
            Resource::MediaMcp => enabled && media,
            Resource::Sse => enabled && sse,
            Resource::A2a => self.serves_a2a,
        }
    }

    pub fn resources(&self) -> impl Iterator<Item = Resource> {
        Resource::iter().filter(|resource| self.serves(*resource))
    }

    pub fn address(&self, path: impl std::fmt::Display) -> String {
        format!("{}{path}", self.base)
    }

    /// Admits a request by the token in its `Authorization` header.
    pub async fn admit(&self, resource: Resource, headers: &HeaderMap) -> Result<Bearer, Refusal> {
        let authorization = headers.get(header::AUTHORIZATION);
        let secret = authorization.and_then(|it| tokens::in_bearer_header(it.as_bytes()));
        self.admit_by(resource, headers, secret).await
    }

    /// Admits a request by a token that came some other way, such as in its path.
    pub async fn admit_by(
        &self,
        resource: Resource,
        headers: &HeaderMap,
        secret: Option<&str>,
    ) -> Result<Bearer, Refusal> {
        if headers
            .get(header::ORIGIN)
            .is_some_and(|origin| !self.is_own(origin.to_str().unwrap_or_default()))
        {
            return Err(Refusal::ForeignOrigin);
        }
        let secret = secret.ok_or_else(|| self.challenge(resource, ""))?;
        let bearer =
            tokens::authenticate_at(&self.store, secret, Some(&self.address(resource))).await?;
        let bearer =
            bearer.ok_or_else(|| self.challenge(resource, r#", error="invalid_token""#))?;
        if !bearer.scopes.has(Scope::Read) {
            return Err(self.challenge(resource, r#", error="insufficient_scope""#));
        }
        let key = format!("requests:{}", bearer.id);
        if !self.is_within(&key, self.config.requests_per_minute).await {
            return Err(Refusal::TooFast);
        }
        Ok(bearer)
    }

    /// Counts a use of `key`, and says whether this minute has had `limit` at most. A limit of 0 is
    /// none.
    pub async fn is_within(&self, key: &str, limit: u32) -> bool {
        limit == 0 || self.limiter.count(key, MINUTE).await <= limit
    }

    fn is_own(&self, origin: &str) -> bool {
        let same = |url: Url| {
            url.origin() == self.base.origin() || (is_loopback(&url) && is_loopback(&self.base))
        };
        Url::parse(origin).is_ok_and(same)
    }

    fn challenge(&self, resource: Resource, error: &str) -> Refusal {
        let metadata = self.address(format!(".well-known/oauth-protected-resource/{resource}"));
        let sign_in = format!(
            r#", resource_metadata="{metadata}", scope="{} {}""#,
            Scope::Read,
            Scope::Ask
        );
        Refusal::NoToken(format!(
            r#"Bearer realm="assent"{error}{}"#,
            if self.config.oauth { &sign_in } else { "" }
        ))
    }
}

pub(super) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Ipv4(ip)) => ip.is_loopback(),
        Some(Host::Ipv6(ip)) => ip.is_loopback(),
        host => host == Some(Host::Domain("localhost")),
    }
}

/// A token's holder, as the gate sees them. Of two scopes that write, the one that asks wins.
pub fn caller(bearer: &Bearer) -> Caller {
    let writes = match (
        bearer.scopes.has(Scope::Ask),
        bearer.scopes.has(Scope::DirectWrite),
    ) {
        (true, _) => Writes::Asked,
        (false, true) => Writes::BuiltInAtOnce,
        (false, false) => Writes::Refused,
    };
    Caller {
        member: bearer.member.clone(),
        mode: Mode::Mcp(Grant {
            token: bearer.id,
            client: bearer.name.clone(),
            writes,
            tools: bearer.tools.clone(),
        }),
    }
}

impl From<Error> for Refusal {
    fn from(error: Error) -> Self {
        tracing::warn!(%error, "could not serve another agent");
        Self::Unavailable
    }
}

impl IntoResponse for Refusal {
    fn into_response(self) -> Response {
        let body =
            |error: &str, words: &str| Json(json!({ "error": error, "error_description": words }));
        match self {
            Self::ForeignOrigin => (
                StatusCode::FORBIDDEN,
                body("access_denied", "pages of other sites may not call this"),
            )
                .into_response(),
            Self::NoToken(challenge) => {
                let words =
                    "the token is missing, unknown, expired, revoked, or for another address";
                let challenge = [(header::WWW_AUTHENTICATE, challenge)];
                (
                    StatusCode::UNAUTHORIZED,
                    challenge,
                    body("invalid_token", words),
                )
                    .into_response()
            }
            Self::TooFast => {
                let words = "this token has made too many requests in the last minute, or holds \
                             too many open";
                (
                    StatusCode::TOO_MANY_REQUESTS,
                    [(header::RETRY_AFTER, "60")],
                    body("slow_down", words),
                )
                    .into_response()
            }
            Self::Unavailable => {
                let words = "assent's own store is unavailable; try again shortly";
                (
                    StatusCode::SERVICE_UNAVAILABLE,
                    body("temporarily_unavailable", words),
                )
                    .into_response()
            }
        }
    }
}
