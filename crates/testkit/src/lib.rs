//! What every test and benchmark shares: one double for each outside service, and one [`World`].
//!
//! - [`doubles`] play the outside services on loopback. Each refuses what its service refuses.
//! - [`World`] is a store with an org in it, a clock, a model, and people in a chat. A test wraps
//!   it in a fixture that adds the thing under test: `TestApp` in `tests/support` adds a node in
//!   this process, and [`binary::TestBinary`] adds the built program.
//! - [`store::TestStore`] is a database alone, for the tests that need nothing more.
//!
//! This crate depends on no pack, adapter or crate above `assent-core`. So an edit in one of those
//! rebuilds only the tests that use it.
//!
//! [`World`]: world::World
#![expect(clippy::unwrap_used, reason = "this crate is test code")]

pub mod binary;
pub mod doubles;
pub mod factories;
pub mod faults;
pub mod loopback;
pub mod store;
pub mod tree;
pub mod world;
