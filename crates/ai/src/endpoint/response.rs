//! Reads a provider's response, up to a limit on its size.

use assent_base::{clock::Clock, egress};
use reqwest::Response;
use serde_json::Value;

use super::error::ProviderError;

const MAX_ERROR_BYTES: usize = 64 << 10;
const MAX_JSON_BYTES: usize = 32 << 20;

/// Passes on a response with a 2xx status, and turns any other into an error.
pub async fn successful(response: Response, clock: &Clock) -> Result<Response, ProviderError> {
    if response.status().is_success() {
        return Ok(response);
    }
    let status = response.status();
    let headers = response.headers().clone();
    let body = egress::read_capped(response, MAX_ERROR_BYTES)
        .await
        .unwrap_or_default();
    Err(ProviderError::of_status(
        status,
        &headers,
        &body,
        clock.now(),
    ))
}

pub(super) async fn read_json(response: Response) -> Result<Value, ProviderError> {
    let body = egress::read_capped(response, MAX_JSON_BYTES)
        .await
        .map_err(ProviderError::broken)?;
    Ok(serde_json::from_slice(&body)?)
}
