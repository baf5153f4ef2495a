//! assent: an AI teammate in a team's chat that cannot act without a YES.
//!
//! This library is the inside of the `assent` binary, public for its own tests. It is not an interface to build on:
//! the command line, the settings and the HTTP routes are. `docs/architecture.md` is the map.

pub mod admin;
pub mod agent;
pub mod ai;
pub mod app;
pub mod audit;
pub mod cli;
pub mod clock;
pub mod comms;
pub mod config;
pub mod credentials;
pub mod delivery;
pub mod egress;
pub mod error;
pub mod files;
pub mod gate;
pub mod http;
pub mod jobs;
pub mod json;
pub mod metrics;
pub mod program;
pub mod removal;
pub mod restore;
pub mod retention;
pub mod store;
pub mod telemetry;
pub mod tenancy;
pub mod text;
pub mod tools;
