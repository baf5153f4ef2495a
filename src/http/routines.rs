//! `POST /hooks/routines/<id>`: a routine's webhook. The answer is 202 only once its event is
//! stored.

use assent_adapter::Webhook;
use assent_routines::{Rejection, Webhooks};
use axum::{
    Json, Router,
    body::Bytes,
    extract::{DefaultBodyLimit, Path, State},
    http::{HeaderMap, StatusCode},
    response::{IntoResponse, Response},
    routing::post,
};
use serde_json::json;

use super::hooks::MAX_BODY_BYTES;

pub fn routes(webhooks: Webhooks) -> Router {
    let hook = post(receive).layer(DefaultBodyLimit::max(MAX_BODY_BYTES));
    Router::new()
        .route("/hooks/routines/{id}", hook)
        .with_state(webhooks)
}

async fn receive(
    State(webhooks): State<Webhooks>,
    Path(id): Path<String>,
    headers: HeaderMap,
    body: Bytes,
) -> Response {
    // A task of its own, so that a sender that hangs up does not cut the storing short.
    let taken = tokio::spawn(async move {
        let request = Webhook {
            headers: &headers,
            body: &body,
        };
        webhooks.receive(&id, request).await
    });
    match taken.await {
        Ok(Ok(accepted)) => (StatusCode::ACCEPTED, Json(accepted)).into_response(),
        Ok(Err(rejection)) => {
            let body = json!({ "error": rejection.to_string() });
            (status_of(&rejection), Json(body)).into_response()
        }
        Err(_) => StatusCode::INTERNAL_SERVER_ERROR.into_response(),
    }
}

fn status_of(rejection: &Rejection) -> StatusCode {
    match rejection {
        Rejection::NoSuchRoutine => StatusCode::NOT_FOUND,
        Rejection::WrongSecret => StatusCode::UNAUTHORIZED,
        Rejection::TooMany => StatusCode::TOO_MANY_REQUESTS,
        Rejection::Unreadable(..) => StatusCode::BAD_REQUEST,
        Rejection::NoRoom => StatusCode::GONE,
        Rejection::NotStored(error) => {
            tracing::warn!(%error, "could not store a routine's event");
            StatusCode::SERVICE_UNAVAILABLE
        }
    }
}
