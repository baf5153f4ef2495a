//! The web console. Every page and button is one of [`all_routes`], which says whom it is for; one
//! handler checks the session, the CSRF token and the role before any of them runs.
//!
//! Pages about posts, campaigns, comments, figures and files call tools through the gate, so policy
//! and audit hold. Settings are changed through [`crate::admin`].

mod chart;
mod fingerprint;
mod form;
mod guards;
mod input;
mod pages;
mod parts;
mod request;
mod routes;
mod settings;

use std::sync::Arc;

use assent_adapter::Platform;
use assent_ai::Ai;
use assent_base::config::Config;
use assent_core::{files::Files, jobs::Queue};
use assent_gate::{ErrorCode, Gate, ToolError, pack::Inventory};
use assent_knowledge::Knowledge;
#[cfg(feature = "media")]
use assent_media::Media;
#[cfg(feature = "social")]
use assent_social::Social;
use assent_store::Store;
use axum::{
    RequestExt, Router,
    body::Body,
    extract::{FromRequest, Path, Request},
    http::{StatusCode, header},
    response::Response,
    routing::{get, post},
};
use input::Input;
use request::PageRequest;
pub use routes::{Route, RouteMethod, all_routes};

use super::{
    page::{self, Audience},
    session::{CSRF_HEADER, CookieKind, Session, Sessions, Submitted},
};
use crate::{admin::custom_tools::ReservedNames, removal::Removals};

/// What the pages show and change.
pub struct Console {
    pub config: Config,
    pub store: Store,
    pub sessions: Sessions,
    pub queue: Queue,
    pub gate: Gate,
    pub inventory: Arc<Inventory>,
    pub ai: Ai,
    #[cfg(feature = "social")]
    pub social: Social,
    pub files: Files,
    #[cfg(feature = "media")]
    pub media: Media,
    pub knowledge: Knowledge,
    pub removals: Removals,
    pub reserved_names: ReservedNames,
    pub platforms: Vec<Arc<dyn Platform>>,
}

pub fn routes(console: Console) -> Router {
    let console = Arc::new(console);
    let mut router = Router::new();
    for route in all_routes() {
        let console = console.clone();
        let handler =
            move |http_request: Request| async move { serve(console, route, http_request).await };
        let handler = match route.method {
            RouteMethod::Get => get(handler),
            RouteMethod::Post | RouteMethod::Upload => post(handler),
        };
        router = router.route(route.path, handler);
    }
    router
}

async fn serve(
    console: Arc<Console>,
    route: &'static Route,
    mut http_request: Request,
) -> Result<Response, Response> {
    let sessions = &console.sessions;
    let id = http_request
        .extract_parts::<Path<String>>()
        .await
        .map(|id| id.0)
        .unwrap_or_default();
    let notice = sessions.cookie(http_request.headers(), CookieKind::Notice);
    let is_scripted = http_request.headers().contains_key(CSRF_HEADER);
    let (session, fields, body): (Session, _, _) = match route.method {
        RouteMethod::Post => Submitted::from_request(http_request, sessions)
            .await
            .map(|form| (form.by, form.fields, Body::empty()))?,
        RouteMethod::Get | RouteMethod::Upload => {
            let query = url::form_urlencoded::parse(
                http_request.uri().query().unwrap_or_default().as_bytes(),
            );
            let fields = query.into_owned().collect();
            (
                http_request.extract_parts_with_state(sessions).await?,
                fields,
                http_request.into_body(),
            )
        }
    };
    if !route.audience.includes(&session.who) {
        return Err(forbidden_page(route.audience, &session));
    }
    let session = session.with_packs_in_use(&console.store).await;
    let request = PageRequest {
        console,
        session,
        member: (),
        id,
        input: Input(fields),
        notice,
    };
    let mut response = (route.handler)(request, body).await.map_err(error_page)?;
    // A script cannot read where a redirect leads, and following it would use up the notice.
    if is_scripted && response.headers().contains_key(header::LOCATION) {
        *response.status_mut() = StatusCode::OK;
    }
    Ok(response)
}

fn forbidden_page(audience: Audience, session: &Session) -> Response {
    let words = match (audience, &session.who.member) {
        (Audience::Role(least), Some(member)) => {
            format!("It needs the role {least}, and yours is {}.", member.role)
        }
        (Audience::Role(_), None) => {
            "It is an org's. Set one up, or sign in to one with `assent login NAME`.".to_owned()
        }
        _ => "It is for whoever runs this gateway, who signs in with `assent login`.".to_owned(),
    };
    page::message(StatusCode::FORBIDDEN, "That is not open to you", &words)
}

fn error_page(ToolError { code, message, .. }: ToolError) -> Response {
    let (status, title) = match code {
        ErrorCode::NotFound => (StatusCode::NOT_FOUND, "Not found"),
        ErrorCode::Forbidden => (StatusCode::FORBIDDEN, "That is not open to you"),
        ErrorCode::Unavailable => (StatusCode::SERVICE_UNAVAILABLE, "Something is unavailable"),
        _ => (StatusCode::UNPROCESSABLE_ENTITY, "That can't be done"),
    };
    page::message(status, title, &page::sentence(&message))
}
