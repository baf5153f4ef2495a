//! The company's proxy, as `HTTPS_PROXY`, `HTTP_PROXY`, `ALL_PROXY` and `NO_PROXY` name it.

use std::sync::LazyLock;

use http::{HeaderValue, Uri};
use hyper_util::client::proxy::matcher::Matcher;
use url::{Host, Url};

static FROM_ENVIRONMENT: LazyLock<Proxies> =
    LazyLock::new(|| Proxies::from_variables(|name| std::env::var(name).ok()));

/// Which proxy, if any, a connection goes through.
pub struct Proxies {
    for_https: Option<Url>,
    for_http: Option<Url>,
    matcher: Matcher,
}

/// The proxy for one connection.
pub(crate) struct Proxy<'a> {
    /// It may hold a user and a password.
    pub url: &'a Url,
    pub authorization: Option<HeaderValue>,
}

impl Proxies {
    /// Those of this process's environment.
    pub fn from_environment() -> &'static Self {
        &FROM_ENVIRONMENT
    }

    /// Reads each variable by its name in upper case, or else in lower case.
    pub fn from_variables(variable: impl Fn(&str) -> Option<String>) -> Self {
        let read = |name: &str| {
            let set = [name.to_owned(), name.to_lowercase()].into_iter();
            set.filter_map(|name| variable(&name))
                .find(|value| !value.trim().is_empty())
        };
        let address = |name: &str| parse_address(read(name).or_else(|| read("ALL_PROXY"))?.trim());
        let for_https = address("HTTPS_PROXY");
        let for_http = address("HTTP_PROXY");
        let matcher = Matcher::builder()
            .https(for_https.as_ref().map_or("", Url::as_str))
            .http(for_http.as_ref().map_or("", Url::as_str))
            .no(read("NO_PROXY").unwrap_or_default())
            .build();
        Self {
            for_https,
            for_http,
            matcher,
        }
    }

    pub(crate) fn for_encrypted(&self) -> Option<&Url> {
        self.for_https.as_ref()
    }

    /// A WebSocket goes the way of an HTTP request to the same host.
    pub(crate) fn of(&self, target: &Url) -> Option<Proxy<'_>> {
        let (scheme, url) = if is_encrypted(target) {
            ("https", self.for_https.as_ref()?)
        } else {
            ("http", self.for_http.as_ref()?)
        };
        let origin: Uri = format!("{scheme}://{}", target.host_str()?).parse().ok()?;
        let authorization = self.matcher.intercept(&origin)?.basic_auth().cloned();
        Some(Proxy { url, authorization })
    }
}

/// People often leave out the scheme, as in `proxy.example.org:3128`.
fn parse_address(typed: &str) -> Option<Url> {
    if typed.contains("://") {
        Url::parse(typed).ok()
    } else {
        Url::parse(&format!("http://{typed}")).ok()
    }
}

pub(crate) fn is_encrypted(url: &Url) -> bool {
    matches!(url.scheme(), "https" | "wss")
}

pub(crate) fn is_loopback(url: &Url) -> bool {
    match url.host() {
        Some(Host::Domain(name)) => name == "localhost",
        Some(Host::Ipv4(ip)) => ip.is_loopback(),
        Some(Host::Ipv6(ip)) => ip.is_loopback(),
        None => false,
    }
}
