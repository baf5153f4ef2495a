//! `GET /metrics`: this node's counters, and the queue and the bots as the store has them now.

use std::time::Duration;

use assent_adapter::Health;
use assent_base::{error::Result, metrics, metrics::Labels};
use assent_core::{delivery::bots, jobs, jobs::Backlog};
use assent_store::Store;
use axum::{
    Router,
    extract::State,
    http::{StatusCode, header::CONTENT_TYPE},
    response::IntoResponse,
    routing::get,
};
use prometheus_client::{
    encoding::text::encode,
    metrics::{family::Family, gauge::Gauge},
    registry::Registry,
};

const OPEN_METRICS: &str = "application/openmetrics-text; version=1.0.0; charset=utf-8";
const STORE_TIMEOUT: Duration = Duration::from_secs(3);

pub fn routes(store: &Store) -> Router {
    Router::new()
        .route("/metrics", get(scrape))
        .with_state(store.clone())
}

async fn scrape(State(store): State<Store>) -> Result<impl IntoResponse, StatusCode> {
    let mut registry = metrics::registry();
    // The counters are wanted most when the store is away.
    let measured = store
        .clock()
        .timeout(STORE_TIMEOUT, measure(&store, &mut registry))
        .await;
    registry.register(
        "store_up",
        "Whether the database answered",
        gauge(matches!(measured, Some(Ok(()))).into()),
    );
    let mut text = String::new();
    encode(&mut text, &registry).map_err(|_| StatusCode::INTERNAL_SERVER_ERROR)?;
    Ok(([(CONTENT_TYPE, OPEN_METRICS)], text))
}

async fn measure(mut store: &Store, registry: &mut Registry) -> Result<()> {
    let bots = bots::all(&mut store).await?;
    let backlog = jobs::backlog(store).await?;
    let [depth, age, by_health] = std::array::from_fn(|_| Family::<Labels<2>, Gauge>::default());
    let now = store.clock().now();
    for Backlog {
        kind,
        host,
        jobs,
        since,
    } in backlog
    {
        let bot = bots.iter().find(|bot| bot.id.to_string() == host);
        let labels = [
            (
                "platform",
                bot.map_or("none", |bot| &bot.platform).to_owned(),
            ),
            ("kind", kind),
        ];
        depth.get_or_create(&labels).inc_by(jobs);
        let oldest = age.get_or_create_owned(&labels);
        oldest.set(oldest.get().max(now.duration_since(since).as_secs()));
    }
    for bot in bots {
        let health = word_for(&bot.health()).to_owned();
        by_health
            .get_or_create(&[("platform", bot.platform), ("health", health)])
            .inc();
    }
    registry.register(
        "queue_depth",
        "Jobs that are due, running or being retried, on all nodes",
        depth,
    );
    registry.register(
        "queue_age_seconds",
        "How long the oldest of them has waited",
        age,
    );
    registry.register("bots", "Bots, by their health", by_health);
    registry.register(
        "nodes",
        "Nodes that hold a lease",
        gauge(jobs::live_nodes(store).await?),
    );
    Ok(())
}

fn gauge(value: i64) -> Gauge {
    let gauge = Gauge::default();
    gauge.set(value);
    gauge
}

fn word_for(health: &Health) -> &'static str {
    match health {
        Health::Stopped => "stopped",
        Health::Connecting => "connecting",
        Health::Connected => "connected",
        Health::Reconnecting(_) => "reconnecting",
        Health::BadCredentials(_) => "bad_credentials",
        Health::QuotaSpent(_) => "quota_spent",
    }
}
