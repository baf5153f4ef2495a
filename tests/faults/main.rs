//! The real binary, on loopback, while things go wrong around it. Every fault comes from outside
//! the process.
//!
//! The ignored tests need Postgres at `TEST_POSTGRES_URL`, Redis at `TEST_REDIS_URL`, tinyproxy at
//! `TEST_TINYPROXY`, `openssl`, or util-linux's `prlimit`.

#![cfg(all(unix, feature = "telegram"))]
#![allow(clippy::unwrap_used)]

mod certificates;
mod crashes;
mod operating;
mod outages;
mod proxy;
mod round_trips;
mod runs;
mod soak;

use assent_testkit::binary::TestBinary;
use url::Url;

/// The program that cargo has just built, on SQLite unless a Postgres database is given.
async fn install(database: Option<&Url>) -> TestBinary {
    TestBinary::install(env!("CARGO_BIN_EXE_assent"), database).await
}
