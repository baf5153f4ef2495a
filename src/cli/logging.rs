//! Logs go to standard error. `RUST_LOG` sets their level.

use std::io::IsTerminal;

use assent_base::telemetry::Exporter;
use tracing_subscriber::{
    EnvFilter, Layer,
    filter::{FilterExt, filter_fn},
    fmt,
    layer::SubscriberExt,
    util::SubscriberInitExt,
};

/// Only `serve` logs unasked: other commands report their own errors.
pub fn init(serving: bool, json: bool, traces: Option<&Exporter>) {
    let level = EnvFilter::try_from_default_env()
        .unwrap_or_else(|_| EnvFilter::new(if serving { "info" } else { "off" }));
    // Libraries log addresses with tokens in them, and whole messages. Their errors reach the log
    // through ours.
    let ours = filter_fn(|metadata| metadata.target().starts_with("assent"))
        .with_max_level_hint(tracing::Level::TRACE);
    let format = fmt::layer()
        .with_writer(std::io::stderr)
        .with_ansi(std::io::stderr().is_terminal());
    let format = if json {
        format.json().boxed()
    } else {
        format.boxed()
    };
    tracing_subscriber::registry()
        .with(format.with_filter(level.and(ours)))
        .with(traces.map(Exporter::layer))
        .init();
}
