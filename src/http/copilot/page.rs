//! `/agents`: the frame of the chat, and its script.

use askama::Template;
use assent_ai::Ai;
use assent_core::tenancy::Role;
use axum::{
    Router,
    extract::{FromRef, State},
    response::Response,
    routing::get,
};

use crate::http::{
    page,
    page::{Frame, asset},
    session::{Sessions, SignedIn},
};

/// The address and the bytes of one of the page's scripts.
macro_rules! script {
    ($name:literal) => {
        (
            concat!("/assets/", $name),
            include_bytes!(concat!("../../../assets/agents/", $name)),
        )
    };
}

const SCRIPTS: [(&str, &[u8]); 9] = [
    script!("agents.js"),
    script!("card.js"),
    script!("chats.js"),
    script!("composer.js"),
    script!("element.js"),
    script!("entries.js"),
    script!("gateway.js"),
    script!("thread.js"),
    script!("view.js"),
];

#[derive(Clone)]
struct Parts {
    sessions: Sessions,
    ai: Ai,
}

impl FromRef<Parts> for Sessions {
    fn from_ref(parts: &Parts) -> Self {
        parts.sessions.clone()
    }
}

#[derive(Template)]
#[template(path = "agents.html")]
struct Page {
    frame: Frame,
    has_provider: bool,
    /// One of the providers is switched on.
    can_answer: bool,
    is_admin: bool,
}

pub fn routes(sessions: &Sessions, ai: &Ai) -> Router {
    let routes = Router::new()
        .route("/agents", get(show))
        .with_state(Parts {
            sessions: sessions.clone(),
            ai: ai.clone(),
        })
        .route(
            "/assets/agents.css",
            asset(
                "text/css",
                include_bytes!("../../../assets/agents/agents.css"),
            ),
        );
    SCRIPTS.into_iter().fold(routes, |routes, (path, script)| {
        routes.route(path, asset("text/javascript", script))
    })
}

async fn show(
    State(Parts { ai, sessions }): State<Parts>,
    SignedIn { member, session }: SignedIn,
) -> Response {
    let session = session.with_packs_in_use(&sessions.store).await;
    match ai.settings(member.org.id).await {
        Ok(settings) => page::html(&Page {
            frame: session.frame("Agent"),
            has_provider: !settings.providers.is_empty(),
            can_answer: settings.providers.iter().any(|provider| provider.enabled),
            is_admin: member.role == Role::Admin,
        }),
        Err(error) => page::failure(&error),
    }
}
