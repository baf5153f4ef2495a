//! The JSON API. It holds no rule of its own: settings are changed through [`crate::admin`], and
//! tools are called through the gate.
//!
//! Every request passes [`serve`], which finds out who sent it and checks their role before a
//! handler sees anything.

mod actions;
mod asks;
mod audit;
mod budgets;
mod changes;
mod custom_tools;
mod error;
mod groups;
mod idempotency;
mod members;
mod memories;
mod openapi;
mod operation;
mod operator;
mod page;
mod policies;
mod providers;
mod rooms;
mod routines;
mod runs;
mod text;
mod tools;

use std::{
    sync::{Arc, LazyLock},
    time::Duration,
};

pub use actions::{ActionView, Reason};
pub use asks::{AskView, NewAsk, NewNotice};
use assent_adapter::Platform;
use assent_ai::Ai;
use assent_base::{config::LimitsConfig, error::Error};
use assent_core::{
    delivery::Outbox,
    tenancy::{Member, ToolLimit, sign_in::Principal, tokens, tokens::Scope},
};
use assent_gate::{Gate, ToolSource};
use assent_store::{Limiter, Store};
use axum::{
    Json, RequestPartsExt, Router,
    body::{Body, to_bytes},
    extract::{RawPathParams, Request, State},
    http::{HeaderValue, StatusCode, header, request::Parts},
    middleware,
    response::{IntoResponse, Response},
    routing::{MethodFilter, get, on},
};
use bytes::Bytes;
pub use error::{ApiError, ApiResult, Code};
use idempotency::IdempotencyKey;
pub use operation::read_json;
use operation::{Operation, RawRequest};
use url::Url;

use super::{
    page::Audience,
    session::{CSRF_HEADER, Session, Sessions},
};
use crate::{
    admin::{Admin, Requester, custom_tools::ReservedNames},
    removal::Removals,
};

const ROOT: &str = "/api/v1";
const MAX_BODY_MIB: usize = 1;
const MINUTE: Duration = Duration::from_mins(1);

static OPERATIONS: LazyLock<Vec<Operation>> = LazyLock::new(|| {
    let parts = [
        members::operations,
        groups::operations,
        rooms::operations,
        providers::operations,
        budgets::operations,
        policies::operations,
        actions::operations,
        runs::operations,
        asks::operations,
        audit::operations,
        tools::operations,
        custom_tools::operations,
        routines::operations,
        memories::operations,
        operator::operations,
    ];
    parts.iter().flat_map(|operations| operations()).collect()
});

/// What the API's operations read and change.
#[derive(Clone)]
pub struct Api {
    pub auth: ApiAuth,
    pub store: Store,
    pub ai: Ai,
    pub gate: Gate,
    pub outbox: Outbox,
    pub inventory: Arc<dyn ToolSource>,
    pub reserved_names: Arc<ReservedNames>,
    pub removals: Removals,
    pub platforms: Arc<[Arc<dyn Platform>]>,
    /// Where others reach this gateway.
    pub base_url: Url,
}

impl Api {
    /// The member, as the layer that changes settings sees them. An address that comes through the
    /// API always passes the egress guard, even in the operator's session.
    fn admin(&self, member: &Member) -> Admin<'_> {
        Admin::member(
            &self.store,
            &self.outbox,
            Requester::over_http(&self.gate, member),
        )
    }
}

/// Authenticates a request by a token with the scope `api` or by a console session, and limits its
/// rate.
#[derive(Clone)]
pub struct ApiAuth {
    sessions: Sessions,
    limiter: Arc<Limiter>,
    requests_per_minute: u32,
}

pub fn routes(api: Api) -> Router {
    let document = async || Json(openapi::document(&*OPERATIONS));
    let routes = OPERATIONS.iter().fold(Router::new(), |routes, operation| {
        let method = MethodFilter::try_from(operation.method.clone())
            .expect("an operation has a usual method");
        routes.route(
            operation.path,
            on(method, move |State(api), request| {
                serve(operation, api, request)
            }),
        )
    });
    Router::new().nest(
        ROOT,
        answering_in_json(routes.route("/openapi.json", get(document))).with_state(api),
    )
}

/// Gives a wrong address or method the one shape of error, and keeps every answer out of caches.
pub fn answering_in_json<S: Clone + Send + Sync + 'static>(routes: Router<S>) -> Router<S> {
    let guard = async |mut response: Response| {
        let headers = response.headers_mut();
        headers.insert(header::CACHE_CONTROL, HeaderValue::from_static("no-store"));
        headers.insert(
            header::X_CONTENT_TYPE_OPTIONS,
            HeaderValue::from_static("nosniff"),
        );
        response
    };
    routes
        .fallback(async || Code::NotFound.because("there is nothing at this address"))
        .method_not_allowed_fallback(async || {
            Code::MethodNotAllowed.because("this address does not take that method")
        })
        .layer(middleware::map_response(guard))
}

async fn serve(operation: &'static Operation, api: Api, request: Request) -> ApiResult<Response> {
    let (mut parts, body) = request.into_parts();
    let who = api
        .auth
        .admit_to(&mut parts, operation.audience, operation.scope)
        .await?;
    if !operation.keeps_tool_limit {
        refuse_tool_limit(&parts)?;
    }
    let parameter = parameter(&mut parts).await?;
    let body = read_body(body, MAX_BODY_MIB).await?;
    let raw = RawRequest {
        uri: parts.uri,
        parameter,
        body,
        tool_limit: parts.extensions.remove().unwrap_or_default(),
    };
    if !operation.is_write() {
        return Ok(operation.run(api, who, &raw).await);
    }
    let key = IdempotencyKey::of(&api.store, &who, &parts.method, &parts.headers, &raw)?;
    // A task of its own, so that a client that hangs up cannot leave a write without its answer.
    let writing = tokio::spawn(async move {
        let write = operation.run(api, who, &raw);
        match key {
            Some(key) => key.once(write).await,
            None => Ok(write.await),
        }
    });
    writing.await.map_err(Error::unreadable)?
}

/// The path's parameter, if it has one.
pub async fn parameter(parts: &mut Parts) -> ApiResult<String> {
    let all = parts
        .extract::<RawPathParams>()
        .await
        .map_err(|cause| Code::InvalidArguments.because(cause))?;
    Ok(all.iter().map(|(_, value)| value).collect())
}

pub async fn read_body(body: Body, max_mib: usize) -> ApiResult<Bytes> {
    to_bytes(body, max_mib << 20)
        .await
        .map_err(|_| Code::TooLarge.because(format!("a body is {max_mib} MiB at most")))
}

impl ApiAuth {
    pub fn new(sessions: &Sessions, limits: LimitsConfig) -> Self {
        let limiter = Arc::new(Limiter::new(&sessions.store));
        Self {
            sessions: sessions.clone(),
            limiter,
            requests_per_minute: limits.api_requests_per_minute,
        }
    }

    /// Finds out who sent a request, counts it, and refuses it unless they are among `audience`.
    /// A token that is limited to some tools is refused.
    pub async fn admit(&self, parts: &mut Parts, audience: Audience) -> ApiResult<Principal> {
        let who = self.admit_to(parts, audience, Scope::Api).await?;
        refuse_tool_limit(parts)?;
        Ok(who)
    }

    /// The same, where a token with `scope` will do as well as one with the scope `api`. It
    /// leaves a token's [`ToolLimit`] in the request's extensions, for the caller to keep.
    async fn admit_to(
        &self,
        parts: &mut Parts,
        audience: Audience,
        scope: Scope,
    ) -> ApiResult<Principal> {
        let who = self.identify(parts, scope).await?;
        self.count(&who, "requests", self.requests_per_minute)
            .await?;
        match audience {
            _ if audience.includes(&who) => Ok(who),
            Audience::Role(least) => {
                Err(Code::Forbidden.because(format!("this needs the role {least} in an org")))
            }
            _ => Err(Code::Forbidden.because("this needs the operator's console session")),
        }
    }

    /// Counts one of `what`, and refuses it past `limit` in a minute. Zero is no limit.
    pub async fn count(&self, who: &Principal, what: &str, limit: u32) -> ApiResult<()> {
        if limit > 0
            && self
                .limiter
                .count(&format!("api:{what}:{}", caller_key(who)), MINUTE)
                .await
                > limit
        {
            return Err(
                Code::RateLimited.because(format!("that is over {limit} {what} in a minute"))
            );
        }
        Ok(())
    }

    async fn identify(&self, parts: &mut Parts, scope: Scope) -> ApiResult<Principal> {
        let authorization = parts.headers.get(header::AUTHORIZATION);
        // Another scheme may be a proxy's own, in front of the console.
        let Some(secret) = authorization.and_then(|it| tokens::in_bearer_header(it.as_bytes()))
        else {
            return self.session(parts).await;
        };
        match tokens::authenticate(&self.sessions.store, secret).await? {
            Some(token) if token.scopes.has(Scope::Api) || token.scopes.has(scope) => {
                // An operation that has a scope of its own uses no tool.
                if scope == Scope::Api || !token.scopes.has(scope) {
                    parts.extensions.insert(token.tools);
                }
                Ok(Principal {
                    member: Some(token.member),
                    operator: false,
                })
            }
            Some(_) => Err(Code::Forbidden.because(lacking(scope))),
            None => Err(Code::Unauthenticated.because("this token is unknown, revoked or expired")),
        }
    }

    async fn session(&self, parts: &mut Parts) -> ApiResult<Principal> {
        match parts
            .extract_with_state::<Session, _>(&self.sessions)
            .await
            .map_err(|page| page.into_response().status())
        {
            Ok(session) => Ok(session.who),
            Err(StatusCode::UNAUTHORIZED) => Err(Code::Unauthenticated
                .because("sign in, or send `Authorization: Bearer` with a token of scope api")),
            Err(StatusCode::FORBIDDEN) => {
                Err(Code::Forbidden.because(format!("{CSRF_HEADER} is missing or out of date")))
            }
            Err(_) => {
                Err(Code::Unavailable
                    .because("assent's own store is unavailable; try again shortly"))
            }
        }
    }
}

fn lacking(scope: Scope) -> String {
    match scope {
        Scope::Api => "this token lacks the scope api".to_owned(),
        narrower => format!("this token has neither the scope {narrower} nor the scope api"),
    }
}

/// Whatever else a token could do would be a way around the limit on its tools.
fn refuse_tool_limit(parts: &Parts) -> ApiResult<()> {
    if parts.extensions.get().is_none_or(ToolLimit::is_unlimited) {
        return Ok(());
    }
    let why = "this token is limited to some tools, so it can only list and call those, and follow \
               and answer their actions";
    Err(Code::Forbidden.because(why))
}

/// A key for one caller's rate limits and idempotency keys.
fn caller_key(who: &Principal) -> String {
    who.member.as_ref().map_or_else(
        || "operator".to_owned(),
        |member| format!("{}:{}", member.org.id, member.id),
    )
}
