//! The egress guard: the only way out to an address that a tenant or a model chose.
//!
//! - **Only public addresses.** An IP literal is checked before the request. A name is checked as
//!   it is resolved for the connection, so it cannot resolve one way for the check and another way
//!   for the use. An address that the operator gave may be private.
//! - **Behind a proxy too.** A name is checked before the proxy is asked for it. [`Network`] says
//!   why that is enough.
//! - **Redirects.** A call to an API follows none, since one could carry its credentials elsewhere.
//!   A download follows up to five, and checks each.
//! - **Limits.** Connecting has a time limit. A download has one too, and [`read_capped`] limits
//!   the size of a body.
//! - **No retries and no state.** The caller decides whether a request is safe to repeat, and every
//!   new connection is checked again.

mod guard;
#[cfg(test)]
mod proxy_tests;
#[cfg(test)]
mod tests;

use std::{error::Error as _, sync::LazyLock, time::Duration};

use assent_adapter::{Network, Setting, Settings};
use bytes::Bytes;
pub use guard::public_only;
use reqwest::{Client, ClientBuilder, Response, redirect::Policy};
use serde::{Deserialize, Serialize};
use url::Url;

/// Idle connections past this number are closed, since each holds buffers and a file descriptor.
const MAX_IDLE_PER_HOST: usize = 512;
const CONNECT_TIMEOUT: Duration = Duration::from_secs(10);
const MAX_REDIRECTS: usize = 5;
/// The settings that cannot lead a request anywhere else. Some secrets can: a service account's key
/// file names the address at which it signs in.
const PLAIN_CREDENTIALS: &[&str] = &[
    "access_key_id",
    "access_token",
    "api_key",
    "app_password",
    "secret",
    "secret_access_key",
    "session_token",
];

static OPERATOR_API: LazyLock<Option<Client>> =
    LazyLock::new(|| api_client(operators_network(), MAX_IDLE_PER_HOST));
static TENANT_API: LazyLock<Option<Client>> =
    LazyLock::new(|| api_client(public_only(), MAX_IDLE_PER_HOST));
static OPERATOR_WRITES: LazyLock<Option<Client>> =
    LazyLock::new(|| api_client(operators_network(), 0));
static TENANT_WRITES: LazyLock<Option<Client>> = LazyLock::new(|| api_client(public_only(), 0));
static DOWNLOADS: LazyLock<Option<Client>> = LazyLock::new(|| {
    builder(public_only())
        .redirect(Policy::custom(guard::check_redirect))
        .build()
        .ok()
});

/// Who gave an address. Store it beside the address.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum GivenBy {
    /// The operator gave it, on the command line. A private host and port is allowed, for this use
    /// alone.
    Operator,
    /// An org's member or a model gave it, so it must be public.
    Tenant,
}

impl GivenBy {
    /// Fills in `given` with the settings that it replaces, except their secrets, so that a new key
    /// goes to the same address as the old one. Returns who gave that address: one that a tenant
    /// gave stays a tenant's, and the operator's stays theirs while only its credentials change.
    #[must_use]
    pub fn inherit<'a>(
        self,
        given: &mut Settings,
        before: Option<(&Settings, Self)>,
        fields: impl IntoIterator<Item = &'a Setting>,
    ) -> Self {
        let Some((old_settings, old_giver)) = before else {
            return self;
        };
        let fields: Vec<_> = fields.into_iter().collect();
        let copied_any = given.inherit(old_settings, fields.iter().copied());
        let has_same_address = fields.iter().all(|field| {
            PLAIN_CREDENTIALS.contains(&field.key)
                || given.get(field.key) == old_settings.get(field.key)
        });
        match old_giver {
            Self::Tenant if copied_any => Self::Tenant,
            Self::Operator if has_same_address => Self::Operator,
            _ => self,
        }
    }
}

/// Why a request was refused, or failed. Its text never holds the address's path or query.
#[derive(Debug, thiserror::Error)]
pub enum EgressError {
    #[error("{0} is not an http:// or https:// address")]
    NotHttp(String),
    #[error("{0} is not a public address")]
    NotPublic(String),
    #[error("the answer is larger than {0} bytes")]
    TooLarge(usize),
    #[error("the system's TLS certificates could not be loaded")]
    NoTls,
    #[error("{0}")]
    Failed(String),
}

impl From<reqwest::Error> for EgressError {
    fn from(error: reqwest::Error) -> Self {
        Self::Failed(describe(error))
    }
}

/// The client for calls to the API at `url`. Use it for that origin alone, and give each request a
/// timeout.
pub fn client_for(url: &Url, given_by: GivenBy) -> Result<Client, EgressError> {
    checked_client(url, given_by, &OPERATOR_API, &TENANT_API)
}

/// Like [`client_for`], for requests that must not be sent twice. It opens a connection for each: a
/// server may have dropped an idle one unnoticed, and nobody could tell whether a request that was
/// sent on it had arrived.
pub fn unpooled_client_for(url: &Url, given_by: GivenBy) -> Result<Client, EgressError> {
    checked_client(url, given_by, &OPERATOR_WRITES, &TENANT_WRITES)
}

/// Refuses early an address that [`download`] is sure to refuse. A host name passes, since it is
/// checked only when it is resolved.
pub fn check_public(url: &Url) -> Result<(), EgressError> {
    guard::check_url(url)
}

/// Fetches a public address, within `timeout` for the whole of it. Read the body with
/// [`read_capped`].
pub async fn download(url: &Url, timeout: Duration) -> Result<Response, EgressError> {
    guard::check_url(url)?;
    let client = DOWNLOADS.as_ref().ok_or(EgressError::NoTls)?;
    let response = client.get(url.clone()).timeout(timeout).send().await?;
    Ok(response.error_for_status()?)
}

/// Reads a body, and stops as soon as it is known to pass `limit` bytes.
pub async fn read_capped(mut response: Response, limit: usize) -> Result<Bytes, EgressError> {
    let mut body = Vec::new();
    while let Some(chunk) = response.chunk().await? {
        if body.len() + chunk.len() > limit {
            return Err(EgressError::TooLarge(limit));
        }
        body.extend_from_slice(&chunk);
    }
    Ok(body.into())
}

/// A failed request's root cause. It leaves out the address, which may hold a secret.
pub fn describe(error: reqwest::Error) -> String {
    let error = error.without_url();
    std::iter::successors(error.source(), |cause| (*cause).source())
        .last()
        .map_or_else(|| error.to_string(), ToString::to_string)
}

fn checked_client(
    url: &Url,
    given_by: GivenBy,
    operators: &LazyLock<Option<Client>>,
    tenants: &LazyLock<Option<Client>>,
) -> Result<Client, EgressError> {
    let client: &Option<Client> = match given_by {
        GivenBy::Operator => {
            guard::check_scheme(url)?;
            operators
        }
        GivenBy::Tenant => {
            guard::check_url(url)?;
            tenants
        }
    };
    client.clone().ok_or(EgressError::NoTls)
}

/// A model or a server on this machine must not be sent to a proxy, which would look for it on its
/// own.
fn operators_network() -> Network {
    Network {
        reaches_loopback_directly: true,
        ..Network::default()
    }
}

fn api_client(network: Network, idle_per_host: usize) -> Option<Client> {
    builder(network)
        .pool_max_idle_per_host(idle_per_host)
        .redirect(Policy::none())
        .build()
        .ok()
}

fn builder(network: Network) -> ClientBuilder {
    network
        .http()
        .connect_timeout(CONNECT_TIMEOUT)
        .pool_max_idle_per_host(MAX_IDLE_PER_HOST)
        .user_agent(concat!("assent/", env!("CARGO_PKG_VERSION")))
}
