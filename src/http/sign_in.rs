//! `/sign-in/<link>` and `/sign-out`.

use std::time::Duration;

use askama::Template;
use assent_base::error::Result;
use assent_core::{
    audit,
    tenancy::{sign_in, sign_in::Principal},
};
use axum::{
    Router,
    extract::{Path, State},
    http::{HeaderMap, StatusCode},
    response::{AppendHeaders, IntoResponse, Redirect, Response},
    routing::{get, post},
};
use secrecy::ExposeSecret;
use serde_json::json;

use super::{
    page::{self, Frame},
    session::{CookieKind, Session, Sessions, Submitted},
};

pub fn routes(sessions: &Sessions) -> Router {
    Router::new()
        .route("/sign-in/{link}", get(offer).post(accept))
        .route("/sign-out", post(sign_out))
        .with_state(sessions.clone())
}

#[derive(Template)]
#[template(path = "console/sign_in.html")]
struct Offer {
    frame: Frame,
    who: Principal,
}

fn spent() -> Response {
    let words = "A link works once, for 15 minutes. For a new one, send `/login` to the bot, or \
                 run `assent login`.";
    page::message(StatusCode::GONE, "This link is used or has expired", words)
}

async fn offer(State(sessions): State<Sessions>, Path(link): Path<String>) -> Response {
    match sign_in::peek(&mut &sessions.store, &link).await {
        Ok(Some(who)) => page::html(&Offer {
            frame: Frame::bare("Sign in"),
            who,
        }),
        Ok(None) => spent(),
        Err(error) => page::failure(&error),
    }
}

async fn accept(
    State(sessions): State<Sessions>,
    Path(link): Path<String>,
    headers: HeaderMap,
) -> Response {
    // Another site could otherwise sign a visitor in to an org of its own, to collect what they
    // then type.
    if headers
        .get("sec-fetch-site")
        .is_some_and(|site| site != "same-origin")
    {
        return page::message(
            StatusCode::FORBIDDEN,
            "That came from another site",
            "Open the link yourself.",
        );
    }
    open(&sessions, &link, &headers)
        .await
        .unwrap_or_else(|error| page::failure(&error))
}

async fn open(sessions: &Sessions, link: &str, headers: &HeaderMap) -> Result<Response> {
    let mut tx = sessions.store.begin().await?;
    let Some(opened) = sign_in::open(&mut tx, link).await? else {
        return Ok(spent());
    };
    if let Some(member) = &opened.who.member {
        let detail = json!({ "operator": opened.who.operator });
        audit::record(
            &mut tx,
            member.org.id,
            member.into(),
            "console.signed_in",
            detail,
        )
        .await?;
    }
    tx.commit().await?;
    let wanted = sessions
        .cookie(headers, CookieKind::Wanted)
        .filter(|wanted| is_our_path(wanted));
    let cookies = [
        sessions.set_cookie(
            CookieKind::Session,
            opened.secret.expose_secret(),
            opened.lifetime,
        ),
        sessions.set_cookie(CookieKind::Wanted, "", Duration::ZERO),
    ];
    Ok((
        AppendHeaders(cookies),
        Redirect::to(wanted.as_deref().unwrap_or("/")),
    )
        .into_response())
}

/// A browser reads `//host` and `/\host` as another site.
fn is_our_path(path: &str) -> bool {
    let rest = path.strip_prefix('/');
    rest.is_some_and(|rest| {
        !rest.starts_with(['/', '\\']) && rest.bytes().all(|byte| byte.is_ascii_graphic())
    })
}

async fn sign_out(State(sessions): State<Sessions>, form: Submitted<Session>) -> Response {
    let ended = async {
        let mut tx = sessions.store.begin().await?;
        match form.field("everywhere") {
            Some(_) => sign_in::end_all(&mut tx, &form.by.who).await?,
            None => sign_in::end(&mut tx, &form.by.secret).await?,
        }
        tx.commit().await
    };
    let words = "To come back, send `/login` to the bot in a direct chat.";
    match ended.await {
        Ok(()) => (
            [sessions.set_cookie(CookieKind::Session, "", Duration::ZERO)],
            page::message(StatusCode::OK, "Signed out", words),
        )
            .into_response(),
        Err(error) => page::failure(&error),
    }
}
