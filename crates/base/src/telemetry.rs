//! OTLP traces. Their spans have a target of their own, which logs leave out, so with no receiver
//! they cost nothing.

use std::{
    collections::HashMap,
    sync::atomic::{AtomicBool, Ordering},
};

use opentelemetry::{propagation::TextMapPropagator, trace::TracerProvider};
use opentelemetry_otlp::{SpanExporter, WithExportConfig};
use opentelemetry_sdk::{Resource, propagation::TraceContextPropagator, trace::SdkTracerProvider};
use serde_json::Value;
use tracing::{Span, Subscriber};
use tracing_opentelemetry::OpenTelemetrySpanExt;
use tracing_subscriber::{Layer, filter::Targets, registry::LookupSpan};

use crate::{
    config::TelemetryConfig,
    error::{Error, Result},
};

/// The `tracing` target of the spans that are exported.
pub const TARGET: &str = "otlp";
const TRACEPARENT: &str = "traceparent";

static WITH_CONTENT: AtomicBool = AtomicBool::new(false);

/// A span for traces. Its fields hold no secret and no message text.
#[macro_export]
macro_rules! span {
    ($($name_and_fields:tt)+) => {
        tracing::trace_span!(target: $crate::telemetry::TARGET, $($name_and_fields)+)
    };
}

/// Sends spans in the background. Dropping it sends the last of them.
pub struct Exporter(SdkTracerProvider);

impl Exporter {
    /// Starts exporting. Returns `None` if no receiver is set.
    pub fn start(config: &TelemetryConfig) -> Result<Option<Self>> {
        let Some(receiver) = &config.otlp_url else {
            return Ok(None);
        };
        let base = receiver
            .as_str()
            .trim_end_matches('/')
            .trim_end_matches("/v1/traces");
        let exporter = SpanExporter::builder()
            .with_http()
            .with_endpoint(format!("{base}/v1/traces"))
            .build();
        let exporter = exporter.map_err(|cause| {
            Error::invalid(format!("telemetry.otlp_url cannot be used: {cause}"))
        })?;
        let resource = Resource::builder().with_service_name("assent").build();
        WITH_CONTENT.store(config.content, Ordering::Relaxed);
        let provider = SdkTracerProvider::builder()
            .with_batch_exporter(exporter)
            .with_resource(resource)
            .build();
        Ok(Some(Self(provider)))
    }

    /// The `tracing` layer that hands spans to this exporter.
    pub fn layer<S: Subscriber + for<'a> LookupSpan<'a>>(&self) -> impl Layer<S> + use<S> {
        tracing_opentelemetry::layer()
            .with_tracer(self.0.tracer("assent"))
            .with_location(false)
            .with_threads(false)
            .with_target(false)
            .with_tracked_inactivity(false)
            .with_filter(Targets::new().with_target(TARGET, tracing::Level::TRACE))
    }
}

impl Drop for Exporter {
    fn drop(&mut self) {
        if let Err(error) = self.0.shutdown() {
            tracing::warn!(%error, "the last spans were not sent");
        }
    }
}

/// Puts a prompt's or an answer's text on a span, if the operator asked for that. It never reaches
/// a log.
pub fn content(span: &Span, key: &'static str, value: impl FnOnce() -> Value) {
    if WITH_CONTENT.load(Ordering::Relaxed) {
        span.set_attribute(key, value().to_string());
    }
}

/// The current span's W3C `traceparent`, to store with work that continues its trace.
pub fn traceparent() -> Option<String> {
    let mut fields = HashMap::new();
    TraceContextPropagator::new().inject(&mut fields);
    fields.remove(TRACEPARENT)
}

/// Makes `span` a child of the span that a stored [`traceparent`] names.
pub fn continue_trace(span: &Span, traceparent: Option<String>) {
    if let Some(traceparent) = traceparent {
        let fields = HashMap::from([(TRACEPARENT.to_owned(), traceparent)]);
        let parent = TraceContextPropagator::new().extract(&fields);
        // This fails only where nothing is traced.
        _ = span.set_parent(parent);
    }
}
