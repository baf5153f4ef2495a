//! Calls to a platform that only show progress, and so are given up on soon.

use std::time::Duration;

use assent_adapter::{Error as AdapterError, ErrorKind};
use assent_base::clock::Clock;

pub const TIMEOUT: Duration = Duration::from_secs(10);

/// The outcome of a call that gets no answer in time is unknown, since it may have arrived.
pub async fn call<T>(
    clock: &Clock,
    call: impl Future<Output = Result<T, AdapterError>>,
) -> Result<T, AdapterError> {
    let late = || Err(AdapterError::new(ErrorKind::Unknown, "no answer in time"));
    let outcome = clock.timeout(TIMEOUT, call).await;
    outcome
        .unwrap_or_else(late)
        .inspect_err(|error| tracing::debug!(%error, "a call to show progress failed"))
}
