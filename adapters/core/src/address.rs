//! The check on addresses that arrive in payloads.

use url::Url;

use crate::error::{Error, ErrorKind, Result};

/// Parses an address from a payload, such as a file's or a socket's, if it is the platform's own.
///
/// That is so if it has the host and port of the bot's `api`, or uses TLS and is under one of
/// `domains`. So a forged event cannot draw a request, or the bot's token, to anywhere else.
pub fn platform_address(address: &str, api: &Url, domains: &[&str]) -> Result<Url> {
    match Url::parse(address) {
        Ok(url) if is_trusted(&url, api, domains) => Ok(url),
        _ => Err(Error::new(
            ErrorKind::Refused,
            "an address outside the platform's own hosts was not followed",
        )),
    }
}

fn is_trusted(url: &Url, api: &Url, domains: &[&str]) -> bool {
    let Some(host) = url.host_str() else {
        return false;
    };
    let is_api =
        url.host() == api.host() && url.port_or_known_default() == api.port_or_known_default();
    let uses_tls = matches!(url.scheme(), "https" | "wss");
    let is_under_domain = domains
        .iter()
        .filter_map(|domain| host.strip_suffix(domain))
        .any(|prefix| prefix.is_empty() || prefix.ends_with('.'));
    is_api || (uses_tls && is_under_domain)
}
