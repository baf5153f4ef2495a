use std::{io, net::SocketAddr, sync::Arc};

use futures::future::BoxFuture;
use reqwest::{
    ClientBuilder,
    dns::{Addrs, Name, Resolve, Resolving},
};
use tokio::net::TcpStream;
use url::Url;

/// Gives a host name's addresses, or refuses it.
pub type AddressGuard = fn(String) -> BoxFuture<'static, io::Result<Vec<SocketAddr>>>;

/// What a bot makes every connection through. The gateway guards a bot whose `api_url` a tenant
/// gave.
#[derive(Clone, Copy, Default)]
pub struct Network {
    pub guard: Option<AddressGuard>,
}

impl Network {
    pub fn http(self) -> ClientBuilder {
        match self.guard {
            // A proxy would do the resolving.
            Some(guard) => ClientBuilder::new()
                .no_proxy()
                .dns_resolver(Arc::new(Guarded(guard))),
            None => ClientBuilder::new(),
        }
    }

    /// The connection for a WebSocket.
    pub async fn dial(self, url: &Url) -> io::Result<TcpStream> {
        let port = url
            .port_or_known_default()
            .ok_or(io::ErrorKind::InvalidInput)?;
        let stream = match self.guard.zip(url.domain()) {
            Some((guard, name)) => {
                let found = guard(name.to_owned())
                    .await?
                    .into_iter()
                    .map(|found| SocketAddr::new(found.ip(), port));
                TcpStream::connect(&*Vec::from_iter(found)).await?
            }
            None => {
                TcpStream::connect(format!("{}:{port}", url.host_str().unwrap_or_default())).await?
            }
        };
        stream.set_nodelay(true).map(|()| stream)
    }
}

struct Guarded(AddressGuard);

impl Resolve for Guarded {
    fn resolve(&self, name: Name) -> Resolving {
        let found = self.0(name.as_str().to_owned());
        Box::pin(async { Ok(Box::new(found.await?.into_iter()) as Addrs) })
    }
}
