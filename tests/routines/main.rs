//! Routines, in a whole node on a clock that the tests move.
//!
//! The tests in `real/` run the built program among real servers. They need Synapse at
//! `TEST_MATRIX_URL`, Alertmanager unpacked in `TEST_ALERTMANAGER`, and Gitea at `TEST_GITEA_URL`.

#![allow(clippy::unwrap_used)]

mod alerts;
mod care;
mod chat;
mod clocks;
mod command_line;
mod fixture;
mod proposals;
#[cfg(all(unix, feature = "matrix", feature = "telegram"))]
mod real;
#[path = "../support/mod.rs"]
mod support;
mod watching;
mod webhooks;
