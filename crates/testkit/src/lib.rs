//! What tests and benchmarks share.
#![expect(clippy::unwrap_used, reason = "this crate is test code")]

pub mod catalogue;
pub mod factories;
pub mod store;
