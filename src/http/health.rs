//! `/healthz`: the process is up. `/readyz`: it can take work, or else why not.

use std::time::Duration;

use assent_core::jobs::Queue;
use assent_store::Store;
use axum::{Router, extract::State, http::StatusCode, routing::get};
use tokio::sync::watch;

const STORE_TIMEOUT: Duration = Duration::from_secs(2);

/// `started` is true from when the bots are running until the node begins to stop.
pub fn routes(store: &Store, queue: &Queue, started: watch::Receiver<bool>) -> Router {
    Router::new()
        .route("/healthz", get(async || "ok\n"))
        .route("/readyz", get(ready))
        .with_state((store.clone(), queue.clone(), started))
}

async fn ready(
    State((store, queue, started)): State<(Store, Queue, watch::Receiver<bool>)>,
) -> (StatusCode, &'static str) {
    let database = store.clock().timeout(
        STORE_TIMEOUT,
        store.read("SELECT id FROM data_keys").one::<i64>(),
    );
    let redis = async { Some(store.redis()?.run::<()>(&redis::cmd("PING")).await) };
    let problem = match tokio::join!(database, redis) {
        _ if !*started.borrow() => "starting or stopping\n",
        (None | Some(Err(_)), _) => "the database is away\n",
        _ if !queue.can_write() => "the database cannot be written\n",
        (_, Some(Err(_))) => "Redis is away\n",
        _ => return (StatusCode::OK, "ready\n"),
    };
    (StatusCode::SERVICE_UNAVAILABLE, problem)
}
