//! A TCP proxy in front of Postgres or Redis, whose connections can be cut or left hanging.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use tokio::{
    io::{AsyncReadExt, AsyncWriteExt, copy, sink},
    net::{
        TcpListener, TcpStream,
        tcp::{OwnedReadHalf, OwnedWriteHalf},
    },
    sync::watch,
};
use url::Url;

use crate::faults::FaultInjector;

const COMMIT: &[u8] = b"COMMIT\0";

/// What the proxy does with connections.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Connections {
    Open,
    Cut,
    /// They stay open and never carry anything again, as after a failover.
    Hung,
}

/// A proxy on loopback. Its clones are the same proxy.
#[derive(Clone)]
pub struct TcpProxy {
    /// The server's address, with the proxy's host and port.
    pub url: Url,
    pub traffic: Arc<Traffic>,
    connections: watch::Sender<Connections>,
    faults: FaultInjector,
}

/// What clients have sent to Postgres.
#[derive(Default)]
pub struct Traffic {
    /// This includes `BEGIN` and `COMMIT`.
    pub statements: AtomicUsize,
    pub commits: AtomicUsize,
    pub round_trips: AtomicUsize,
}

impl Traffic {
    /// Each message starts with a letter and a length. The driver writes whole messages, and waits
    /// for an answer after each write.
    fn count(&self, mut written: &[u8]) {
        self.round_trips.fetch_add(1, Ordering::Relaxed);
        if written.ends_with(COMMIT) {
            self.commits.fetch_add(1, Ordering::Relaxed);
        }
        while let Some((&[letter, length @ ..], _)) = written.split_first_chunk::<5>() {
            let next = 1 + u32::from_be_bytes(length) as usize;
            let statements = match letter {
                b'E' => 1,
                // A script has a semicolon between each two of its statements.
                b'Q' => written[5..].split(|byte| *byte == b';').count(),
                _ => 0,
            };
            self.statements.fetch_add(statements, Ordering::Relaxed);
            written = written.get(next..).unwrap_or_default();
        }
    }
}

impl TcpProxy {
    /// Each `COMMIT` is two steps of `faults`: one before the server has it, and one before the
    /// client has its answer. A fault at any other statement would be a fault before the next
    /// commit.
    pub async fn start(mut url: Url, default_port: u16, faults: FaultInjector) -> Self {
        let port = url.port().unwrap_or(default_port);
        let server = format!("{}:{port}", url.host_str().unwrap());
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let own_port = listener.local_addr().unwrap().port();
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(own_port)).unwrap();
        let proxy = Self {
            url,
            traffic: Arc::default(),
            connections: watch::Sender::new(Connections::Open),
            faults,
        };
        tokio::spawn(proxy.clone().accept(listener, server));
        proxy
    }

    /// Ends or hangs every connection there is, and decides what becomes of new ones.
    pub fn set(&self, connections: Connections) {
        self.connections.send_replace(connections);
    }

    async fn accept(self, listener: TcpListener, server: String) {
        while let Ok((client, _)) = listener.accept().await {
            tokio::spawn(self.clone().relay(client, server.clone()));
        }
    }

    async fn relay(self, client: TcpStream, server: String) {
        let server = TcpStream::connect(server).await.unwrap();
        let _ = client.set_nodelay(true);
        let _ = server.set_nodelay(true);
        let (mut from_client, mut to_client) = client.into_split();
        let (mut from_server, mut to_server) = server.into_split();
        let mut connections = self.connections.subscribe();
        if *connections.borrow_and_update() == Connections::Open {
            let carry = async {
                let fault_ran = tokio::select! {
                    fault_ran = self.forward(&mut from_client, &mut to_server) => fault_ran,
                    _ = copy(&mut from_server, &mut to_client) => false,
                };
                if fault_ran {
                    let _ = copy(&mut from_client, &mut sink()).await;
                }
            };
            tokio::select! {
                () = carry => return,
                _ = connections.changed() => {}
            }
        }
        if *connections.borrow() == Connections::Hung {
            std::future::pending::<()>().await;
        }
    }

    /// Passes on what the client writes. Returns whether it stopped because the fault ran.
    async fn forward(&self, from: &mut OwnedReadHalf, to: &mut OwnedWriteHalf) -> bool {
        let mut buffer = vec![0; 1 << 16];
        while let Ok(length @ 1..) = from.read(&mut buffer).await {
            let written = &buffer[..length];
            self.traffic.count(written);
            let commits = written.ends_with(COMMIT);
            if commits && self.faults.step() {
                return true;
            }
            if to.write_all(written).await.is_err() {
                break;
            }
            if commits && self.faults.step() {
                return true;
            }
        }
        false
    }
}
