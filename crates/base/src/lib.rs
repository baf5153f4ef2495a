//! What every other crate builds on: settings, the common error, the clock, the egress guard,
//! limits on outside JSON and text, languages, metrics and traces.
//!
//! Nothing here knows a table, an org or a tool.

pub mod clock;
pub mod config;
pub mod egress;
pub mod error;
pub mod fonts;
pub mod json;
pub mod language;
pub mod metrics;
pub mod telemetry;
pub mod text;
