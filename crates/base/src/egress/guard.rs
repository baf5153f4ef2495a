//! Which addresses are public.

use std::{
    io,
    net::{IpAddr, SocketAddr},
    sync::LazyLock,
};

use assent_adapter::Network;
use http_acl::HttpAcl;
use reqwest::redirect::{Action, Attempt};
use url::{Host, Url};

use super::{EgressError, MAX_REDIRECTS};

static GLOBAL_ONLY: LazyLock<HttpAcl> =
    LazyLock::new(|| HttpAcl::builder().ip_acl_default(true).build());

pub fn is_public(ip: IpAddr) -> bool {
    !ip.to_canonical().is_multicast() && GLOBAL_ONLY.is_ip_allowed(&ip).is_allowed()
}

pub fn check_scheme(url: &Url) -> Result<(), EgressError> {
    match url.scheme() {
        "http" | "https" => Ok(()),
        other => Err(EgressError::NotHttp(format!("{other}:…"))),
    }
}

/// An IP literal never reaches the resolver, so it is checked here.
pub fn check_url(url: &Url) -> Result<(), EgressError> {
    check_scheme(url)?;
    let ip = match url.host() {
        Some(Host::Ipv4(ip)) => IpAddr::V4(ip),
        Some(Host::Ipv6(ip)) => IpAddr::V6(ip),
        Some(Host::Domain(_)) | None => return Ok(()),
    };
    if is_public(ip) {
        Ok(())
    } else {
        Err(EgressError::NotPublic(ip.to_string()))
    }
}

pub fn check_redirect(attempt: Attempt<'_>) -> Action {
    match check_url(attempt.url()) {
        Err(refusal) => attempt.error(refusal),
        Ok(()) if attempt.previous().len() > MAX_REDIRECTS => attempt.error("too many redirects"),
        Ok(()) => attempt.follow(),
    }
}

/// A network that refuses a name unless all its addresses are public. It never sees an IP literal,
/// so check the URL too.
pub fn public_only() -> Network {
    Network {
        guard: Some(|name| Box::pin(resolve_public(name))),
        ..Network::default()
    }
}

async fn resolve_public(name: String) -> io::Result<Vec<SocketAddr>> {
    let found: Vec<_> = tokio::net::lookup_host((name.as_str(), 0)).await?.collect();
    if found.iter().all(|address| is_public(address.ip())) {
        Ok(found)
    } else {
        Err(io::Error::other(EgressError::NotPublic(name)))
    }
}
