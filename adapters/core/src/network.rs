//! How a bot connects, so that an address that a tenant gave cannot lead into a private network.

use std::{io, net::SocketAddr, sync::Arc};

use futures::future::BoxFuture;
use reqwest::{
    ClientBuilder,
    dns::{Addrs, Name, Resolve, Resolving},
};
use tokio::net::TcpStream;
use url::Url;

/// Resolves a host name, and fails if it leads to an address that must not be reached.
pub type AddressGuard = fn(String) -> BoxFuture<'static, io::Result<Vec<SocketAddr>>>;

/// The source of all of a bot's connections.
#[derive(Clone, Copy, Default)]
pub struct Network {
    /// Set if the bot's `api_url` was given by an org's admin and not by the operator.
    pub guard: Option<AddressGuard>,
}

impl Network {
    /// The builder from which to make every HTTP client.
    pub fn http(self) -> ClientBuilder {
        match self.guard {
            // A proxy would resolve names itself, past the guard.
            Some(guard) => ClientBuilder::new()
                .no_proxy()
                .dns_resolver(Arc::new(GuardedResolver(guard))),
            None => ClientBuilder::new(),
        }
    }

    /// Opens a TCP connection to the host of `url`, such as for a WebSocket.
    pub async fn dial(self, url: &Url) -> io::Result<TcpStream> {
        let port = url
            .port_or_known_default()
            .ok_or(io::ErrorKind::InvalidInput)?;
        let stream = match self.guard.zip(url.domain()) {
            Some((guard, name)) => {
                let resolved = guard(name.to_owned()).await?;
                let addresses: Vec<_> = resolved
                    .iter()
                    .map(|address| SocketAddr::new(address.ip(), port))
                    .collect();
                TcpStream::connect(addresses.as_slice()).await?
            }
            None => {
                TcpStream::connect(format!("{}:{port}", url.host_str().unwrap_or_default())).await?
            }
        };
        stream.set_nodelay(true)?;
        Ok(stream)
    }
}

struct GuardedResolver(AddressGuard);

impl Resolve for GuardedResolver {
    fn resolve(&self, name: Name) -> Resolving {
        let found = self.0(name.as_str().to_owned());
        Box::pin(async { Ok(Box::new(found.await?.into_iter()) as Addrs) })
    }
}
