//! assent: an AI teammate in a team's chat that cannot act without a YES.
//!
//! This library is the inside of the `assent` binary, public for its own tests. It is not an
//! interface to build on: the command line, the settings and the HTTP routes are.
//! `docs/architecture.md` is the map.

pub mod admin;
pub mod app;
pub mod cli;
pub mod comms;
mod features;
pub mod http;
mod migrations;
pub mod program;
pub mod removal;
pub mod restore;
pub mod retention;
pub mod settings_file;
