//! Holds back an answer until what it acknowledges is on the disk.

use assent_store::Store;
use axum::{
    body::{Body, Bytes},
    extract::{Request, State},
    http::{StatusCode, header::CONTENT_TYPE},
    middleware::Next,
    response::{IntoResponse, Response},
};
use futures::StreamExt;

/// The most events of a stream that share one flush.
const EVENTS_AT_ONCE: usize = 256;
const NOT_FLUSHED: &str =
    "The disk failed, so the change may not last. Look before you try again.\n";

pub async fn flush_first(State(store): State<Store>, request: Request, next: Next) -> Response {
    let may_write = !request.method().is_safe();
    let response = next.run(request).await;
    let content_type = response.headers().get(CONTENT_TYPE);
    if content_type.is_some_and(|kind| kind.as_bytes().starts_with(b"text/event-stream")) {
        return response.map(|events| flush_before_each(store, events));
    }
    if may_write && let Err(error) = store.flush().await {
        tracing::error!(%error, "could not flush the database");
        return (StatusCode::SERVICE_UNAVAILABLE, NOT_FLUSHED).into_response();
    }
    response
}

/// A stream tells of what happens after its head was sent.
fn flush_before_each(store: Store, events: Body) -> Body {
    Body::from_stream(
        events
            .into_data_stream()
            .ready_chunks(EVENTS_AT_ONCE)
            .then(move |events| {
                let store = store.clone();
                async move {
                    store.flush().await.map_err(axum::Error::new)?;
                    events
                        .into_iter()
                        .collect::<Result<Vec<Bytes>, _>>()
                        .map(|events| events.concat())
                }
            }),
    )
}
