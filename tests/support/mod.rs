//! What the `gateway` and `packs` tests add to the test kit: the program, in this process or as a
//! command. It is not in the kit because it depends on every crate.

#![allow(dead_code, reason = "each test binary uses a part of it")]

mod app;
pub mod callers;
pub mod cli;
mod infra;
mod media;
mod social;

pub use app::TestApp;
#[allow(unused_imports, reason = "each test binary uses a part of it")]
pub use infra::Infra;
