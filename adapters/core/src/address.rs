use url::Url;

use crate::{Error, ErrorKind, Result};

/// Accepts an address that came over the wire, such as a file's or a socket's, only if it is on the
/// host and port of the bot's `api`, or under one of the platform's own `domains` with TLS. So an
/// event cannot draw a token, or a request, to anywhere else.
pub fn platform_address(address: &str, api: &Url, domains: &[&str]) -> Result<Url> {
    let trusted = |url: &Url| {
        let Some(host) = url.host_str() else {
            return false;
        };
        let under = |domain: &&str| {
            host.strip_suffix(domain)
                .is_some_and(|sub| sub.is_empty() || sub.ends_with('.'))
        };
        (url.host() == api.host() && url.port_or_known_default() == api.port_or_known_default())
            || (matches!(url.scheme(), "https" | "wss") && domains.iter().any(under))
    };
    let foreign = || {
        Error::new(
            ErrorKind::Refused,
            "an address outside the platform's own hosts was not followed",
        )
    };
    Url::parse(address).ok().filter(trusted).ok_or_else(foreign)
}
