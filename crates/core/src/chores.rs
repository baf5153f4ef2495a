//! Regular work that every node does for itself, outside the job queue.

use std::{panic::AssertUnwindSafe, time::Duration};

use assent_base::{clock::Clock, error::Result};
use futures::FutureExt;

/// Does `chore` for ever, with a pause after each round. A failure or a panic is logged, and the
/// next round goes ahead.
pub async fn every<F>(clock: &Clock, pause: Duration, chore: impl Fn() -> F)
where
    F: Future<Output = Result<()>>,
{
    loop {
        match AssertUnwindSafe(chore()).catch_unwind().await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => tracing::warn!(%error, "a regular chore failed"),
            Err(_) => tracing::error!("a regular chore panicked"),
        }
        clock.sleep(pause).await;
    }
}
