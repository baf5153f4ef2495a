//! The real binary, on loopback, while things go wrong around it. Every fault comes from outside
//! the process.
//!
//! The ignored tests need Postgres at `TEST_POSTGRES_URL`, Redis at `TEST_REDIS_URL`, or
//! util-linux's `prlimit`.

#![cfg(all(unix, feature = "telegram"))]
#![allow(clippy::unwrap_used)]

mod crashes;
mod operating;
mod outages;
#[path = "../rig/mod.rs"]
mod rig;
mod soak;
