//! Authenticated HTTP requests to a provider.
//!
//! - Credentials come only from the provider's settings, never from the environment.
//! - Every address, including Google's token service, passes the egress guard.
//! - Every wait has a time limit, and every answer that is read whole has a size limit.

mod aws;
mod cause;
mod client;
mod error;
mod google;
mod request;
mod response;
mod signer;

pub use cause::ProviderErrorKind;
pub(crate) use client::Endpoint;
pub use error::ProviderError;
pub use request::{base_url, secret_header};
pub use response::successful;
pub use signer::Signer;
