//! `assent export` and `assent apply`, beside a whole node.

#![cfg(unix)]
#![allow(clippy::unwrap_used)]

mod changes;
mod command_line;
mod errors;
mod fixture;
mod property;
mod routines;
mod secrets;
mod servers;
#[path = "../support/mod.rs"]
mod support;
