//! How connections are made: through the company's proxy if there is one, and so that an address
//! that a tenant gave cannot lead into a private network.
//!
//! A proxy resolves names itself, so a name that was public when it was checked here could be
//! private by then. A guarded connection therefore uses the proxy only if it is encrypted, since a
//! private host has no certificate for that name. Any other goes straight to the checked address.

use std::{
    error::Error,
    io,
    net::SocketAddr,
    sync::{Arc, LazyLock},
};

use futures::future::BoxFuture;
use hyper_util::client::legacy::connect::{HttpConnector, proxy::Tunnel};
use reqwest::{
    ClientBuilder,
    dns::{Addrs, Name, Resolve, Resolving},
};
use tokio::net::{TcpStream, lookup_host};
use tower_service::Service;
use url::Url;

use crate::proxies::{Proxies, Proxy, is_encrypted, is_loopback};

/// An HTTP client asks its resolver only for the proxy's host, and not for the target's. So a
/// guarded client is told that the proxy's host is the target's name with this ending, and the
/// resolver checks that name before it gives the proxy's address. The ending is random, so that no
/// tenant can write an address that has it.
static PROXY_ENDING: LazyLock<String> =
    LazyLock::new(|| format!("-x.p{:032x}.invalid", rand::random::<u128>()));

/// Resolves a host name, and fails if it leads to an address that must not be reached.
pub type AddressGuard = fn(String) -> BoxFuture<'static, io::Result<Vec<SocketAddr>>>;

/// The source of all connections to other services.
#[derive(Clone, Copy)]
pub struct Network {
    /// Set if the address was given by an org's member or a model, and not by the operator.
    pub guard: Option<AddressGuard>,
    pub proxies: &'static Proxies,
    /// Whether this machine's own addresses are reached directly, whatever `NO_PROXY` says.
    pub reaches_loopback_directly: bool,
}

impl Default for Network {
    fn default() -> Self {
        Self {
            guard: None,
            proxies: Proxies::from_environment(),
            reaches_loopback_directly: false,
        }
    }
}

impl Network {
    /// The builder from which to make every HTTP client.
    pub fn http(self) -> ClientBuilder {
        let proxy = reqwest::Proxy::custom(move |target| self.proxy_address(target));
        ClientBuilder::new()
            .proxy(proxy)
            .dns_resolver(Arc::new(self))
    }

    /// The proxy that an HTTP client is to use for `target`. That client must resolve names with
    /// [`Self::resolve_name`].
    pub fn proxy_address(self, target: &Url) -> Option<Url> {
        let mut address = self.proxy(target)?.url.clone();
        if self.guard.is_some() {
            // An IP literal has been checked already, and leaves only the ending.
            let name = target.domain().unwrap_or_default();
            let host = format!("{name}{}", *PROXY_ENDING);
            address.set_host(Some(&host)).ok()?;
        }
        Some(address)
    }

    /// The addresses to connect to for a host's name. Their ports mean nothing.
    pub async fn resolve_name(self, name: &str) -> io::Result<Vec<SocketAddr>> {
        let Some(guard) = self.guard else {
            return Ok(lookup_host((name, 0)).await?.collect());
        };
        let Some(target) = name.strip_suffix(PROXY_ENDING.as_str()) else {
            return guard(name.to_owned()).await;
        };
        if !target.is_empty() {
            guard(target.to_owned()).await?;
        }
        let proxy = self.proxies.for_encrypted().and_then(Url::host_str);
        let proxy = proxy.ok_or(io::ErrorKind::NotFound)?;
        Ok(lookup_host(format!("{proxy}:0")).await?.collect())
    }

    /// Opens a TCP connection to the host of `url`, such as for a WebSocket.
    pub async fn dial(self, url: &Url) -> io::Result<TcpStream> {
        let port = url
            .port_or_known_default()
            .ok_or(io::ErrorKind::InvalidInput)?;
        let authority = format!("{}:{port}", url.host_str().unwrap_or_default());
        let checked = match self.guard.zip(url.domain()) {
            Some((guard, name)) => Some(guard(name.to_owned()).await?),
            None => None,
        };
        let stream = match (self.proxy(url), checked) {
            (Some(proxy), _) => tunnel(proxy, &authority).await.map_err(|cause| {
                io::Error::other(format!("the proxy opened no connection: {cause}"))
            })?,
            (None, Some(mut addresses)) => {
                for address in &mut addresses {
                    address.set_port(port);
                }
                TcpStream::connect(addresses.as_slice()).await?
            }
            (None, None) => TcpStream::connect(authority).await?,
        };
        stream.set_nodelay(true)?;
        Ok(stream)
    }

    fn proxy(self, target: &Url) -> Option<Proxy<'static>> {
        let is_direct = (self.guard.is_some() && !is_encrypted(target))
            || (self.reaches_loopback_directly && is_loopback(target));
        self.proxies.of(target).filter(|_| !is_direct)
    }
}

impl Resolve for Network {
    fn resolve(&self, name: Name) -> Resolving {
        let network = *self;
        Box::pin(async move {
            let found = network.resolve_name(name.as_str()).await?;
            Ok(Box::new(found.into_iter()) as Addrs)
        })
    }
}

/// Asks a proxy, by `CONNECT`, for a connection to a host and port.
async fn tunnel(
    proxy: Proxy<'_>,
    authority: &str,
) -> Result<TcpStream, Box<dyn Error + Send + Sync>> {
    if proxy.url.scheme() != "http" {
        return Err("a socket needs a proxy whose address starts with http://".into());
    }
    let address = proxy.url.origin().ascii_serialization().parse()?;
    let mut tunnel = Tunnel::new(address, HttpConnector::new());
    if let Some(authorization) = proxy.authorization {
        tunnel = tunnel.with_auth(authorization);
    }
    let target = format!("https://{authority}").parse()?;
    Ok(tunnel.call(target).await?.into_inner())
}
