//! `POST /media/hooks/…`: a provider says that a job has changed. That only has the job polled now.

use assent_media::{Media, WebhookPath};
use axum::{
    Json, Router,
    body::Bytes,
    extract::{DefaultBodyLimit, Path, State},
    http::StatusCode,
    routing::post,
};
use serde_json::{Value, json};

const MAX_BODY_BYTES: usize = 1024 * 1024;

pub fn routes(media: &Media) -> Router {
    let hook = post(receive).layer(DefaultBodyLimit::max(MAX_BODY_BYTES));
    Router::new()
        .route("/media/hooks/{org}/{job}/{signature}", hook)
        .with_state(media.clone())
}

async fn receive(
    State(media): State<Media>,
    Path(hook): Path<WebhookPath>,
    body: Bytes,
) -> Result<Json<Value>, StatusCode> {
    match media.poll_now(&hook).await {
        Err(error) if error.is_refusal() => return Err(StatusCode::UNAUTHORIZED),
        Err(_) => return Err(StatusCode::SERVICE_UNAVAILABLE),
        Ok(()) => {}
    }
    // MiniMax tries an address first, and wants its challenge back.
    let sent: Value = serde_json::from_slice(&body).unwrap_or_default();
    Ok(Json(sent.get("challenge").map_or(
        json!({}),
        |challenge| json!({ "challenge": challenge }),
    )))
}
