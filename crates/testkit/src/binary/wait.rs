//! Waiting for something that happens in another process.

use std::time::{Duration, Instant};

/// Only a failing test waits this long.
pub(super) const TIMEOUT: Duration = Duration::from_secs(90);
const POLL_INTERVAL: Duration = Duration::from_millis(25);

/// Asks until `holds` is true, and fails the test if that takes too long.
pub async fn until(what: &str, holds: impl AsyncFn() -> bool) {
    let began = Instant::now();
    while !holds().await {
        assert!(began.elapsed() < TIMEOUT, "waited in vain for {what}");
        tokio::time::sleep(POLL_INTERVAL).await;
    }
}
