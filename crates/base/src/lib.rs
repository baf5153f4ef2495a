//! What every other crate stands on. Nothing here knows a database, an org or a tool.

pub mod clock;
pub mod config;
pub mod egress;
pub mod error;
pub mod fonts;
pub mod json;
pub mod metrics;
pub mod telemetry;
pub mod text;
