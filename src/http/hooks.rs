//! `POST /hooks/<bot name>`: every webhook of that bot. The answer is 200 only once its events are
//! stored.

use assent_adapter::{ErrorKind, Webhook};
use assent_core::delivery::RunningBots;
use axum::{
    Router,
    body::Bytes,
    extract::{DefaultBodyLimit, Path, State},
    http::{HeaderMap, StatusCode},
    routing::post,
};
use tracing::Instrument;

pub(super) const MAX_BODY_BYTES: usize = 1024 * 1024;

pub fn routes(running_bots: &RunningBots) -> Router {
    let hook = post(receive).layer(DefaultBodyLimit::max(MAX_BODY_BYTES));
    Router::new()
        .route("/hooks/{bot}", hook)
        .with_state(running_bots.clone())
}

async fn receive(
    State(running_bots): State<RunningBots>,
    Path(name): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Result<String, StatusCode> {
    let running = running_bots.named(&name).ok_or(StatusCode::NOT_FOUND)?;
    // A task of its own, so that a platform that hangs up does not cut the storing short.
    let span = assent_base::span!("webhook", otel.kind = "server", assent.bot = name);
    let handled = tokio::spawn(async move {
        let webhook = Webhook {
            headers: &headers,
            body: &body,
        };
        running.adapter.webhook(webhook).instrument(span).await
    });
    handled
        .await
        .map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?
        .map_err(|error| {
            tracing::warn!(bot = name, %error, "refused a webhook");
            match error.kind {
                ErrorKind::Forged => StatusCode::UNAUTHORIZED,
                ErrorKind::Refused => StatusCode::BAD_REQUEST,
                _ => StatusCode::SERVICE_UNAVAILABLE,
            }
        })
}
