//! `GET /feed/<token>`: an org's published posts.

use assent_base::error::Result;
use assent_core::files::FileId;
use assent_social::{Social, feed::Feed, posts::PostId};
use axum::{
    Router,
    extract::{Path, Query, State},
    http::{HeaderName, StatusCode, header},
    response::{IntoResponse, Response},
    routing::get,
};
use serde::Deserialize;

const HTML: &str = "text/html; charset=utf-8";
const ATOM: &str = "application/atom+xml; charset=utf-8";
/// The address is the secret, so it must reach neither a linked site nor a search engine.
const PRIVATE: [(HeaderName, &str); 5] = [
    (
        header::CONTENT_SECURITY_POLICY,
        "default-src 'none'; style-src 'unsafe-inline'; img-src 'self'",
    ),
    (header::REFERRER_POLICY, "no-referrer"),
    (header::X_CONTENT_TYPE_OPTIONS, "nosniff"),
    (header::CACHE_CONTROL, "private, no-cache"),
    (HeaderName::from_static("x-robots-tag"), "noindex"),
];

#[derive(Deserialize)]
struct Paging {
    before: Option<PostId>,
}

pub fn routes(social: &Social) -> Router {
    Router::new()
        .route("/feed/{token}", get(page))
        .route("/feed/{token}/atom.xml", get(atom))
        .route("/feed/{token}/{post}", get(post))
        .route("/feed/{token}/{post}/{file}", get(picture))
        .with_state(social.clone())
}

async fn page(
    State(social): State<Social>,
    Path(token): Path<String>,
    Query(paging): Query<Paging>,
) -> Response {
    serve(&social, &token, |feed| async move {
        Ok(Some(typed(HTML, feed.page(paging.before).await?)))
    })
    .await
}

async fn atom(State(social): State<Social>, Path(token): Path<String>) -> Response {
    serve(&social, &token, |feed| async move {
        Ok(Some(typed(ATOM, feed.atom().await?)))
    })
    .await
}

async fn post(
    State(social): State<Social>,
    Path((token, post)): Path<(String, PostId)>,
) -> Response {
    serve(&social, &token, |feed| async move {
        Ok(feed.post_page(post).await?.map(|page| typed(HTML, page)))
    })
    .await
}

async fn picture(
    State(social): State<Social>,
    Path((token, post, file)): Path<(String, PostId, FileId)>,
) -> Response {
    let draw = |feed: Feed| async move {
        Ok(feed
            .picture(post, file)
            .await?
            .map(|(kind, bytes)| typed(&kind, bytes)))
    };
    serve(&social, &token, draw).await
}

fn typed(media_type: &str, body: impl IntoResponse) -> Response {
    (PRIVATE, [(header::CONTENT_TYPE, media_type)], body).into_response()
}

async fn serve<Drawn>(social: &Social, token: &str, draw: impl FnOnce(Feed) -> Drawn) -> Response
where
    Drawn: Future<Output = Result<Option<Response>>>,
{
    let drawn = match Feed::open(social, token).await {
        Ok(Some(feed)) => draw(feed).await,
        other => other.map(|_| None),
    };
    match drawn {
        Ok(Some(response)) => response,
        Ok(None) => (StatusCode::NOT_FOUND, "There is nothing at this address.").into_response(),
        Err(error) => {
            tracing::warn!(%error, "could not serve a feed");
            (
                StatusCode::SERVICE_UNAVAILABLE,
                "The feed is unavailable; try again shortly.",
            )
                .into_response()
        }
    }
}
