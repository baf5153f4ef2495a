//! A time limit for what a test waits on.

use std::time::Duration;

/// Only a test that is going to fail waits this long.
const TIMEOUT: Duration = Duration::from_secs(60);

/// Awaits something that must happen, and fails the test rather than hang.
pub async fn within<T>(what: &str, future: impl Future<Output = T>) -> T {
    tokio::time::timeout(TIMEOUT, future)
        .await
        .unwrap_or_else(|_| panic!("waited in vain for {what}"))
}
