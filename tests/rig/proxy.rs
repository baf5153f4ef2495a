//! A TCP proxy in front of Postgres or Redis, whose links can be cut or left hanging.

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

use super::Trap;

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Links {
    Open,
    Cut,
    /// They stay open and carry nothing, ever again, as after a failover.
    Hung,
}

#[derive(Clone)]
pub struct Proxy {
    pub url: Url,
    pub carried: Arc<Carried>,
    links: watch::Sender<Links>,
}

/// What clients have sent to Postgres.
#[derive(Default)]
pub struct Carried {
    /// `BEGIN` and `COMMIT` among them.
    pub statements: AtomicUsize,
    pub commits: AtomicUsize,
    pub round_trips: AtomicUsize,
}

impl Carried {
    /// Each message is a letter and a length. The driver writes whole ones, and waits after each
    /// write.
    fn count(&self, mut written: &[u8]) {
        self.round_trips.fetch_add(1, Ordering::Relaxed);
        self.commits
            .fetch_add(written.ends_with(b"COMMIT\0").into(), Ordering::Relaxed);
        while let Some((&[letter, length @ ..], _)) = written.split_first_chunk::<5>() {
            self.statements
                .fetch_add(matches!(letter, b'Q' | b'E').into(), Ordering::Relaxed);
            written = written
                .get(1 + u32::from_be_bytes(length) as usize..)
                .unwrap_or_default();
        }
    }
}

impl Proxy {
    /// Each `COMMIT` is two steps of `trap`: before the server has it, and before the client has
    /// its answer. To stop at any other statement is to stop before the commit that follows it.
    pub async fn start(mut url: Url, default_port: u16, trap: Arc<Trap>) -> Self {
        let server = format!(
            "{}:{}",
            url.host_str().unwrap(),
            url.port().unwrap_or(default_port)
        );
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        url.set_host(Some("127.0.0.1")).unwrap();
        url.set_port(Some(listener.local_addr().unwrap().port()))
            .unwrap();
        let proxy = Self {
            url,
            carried: Arc::default(),
            links: watch::Sender::new(Links::Open),
        };
        let links = proxy.links.clone();
        let carried = proxy.carried.clone();
        tokio::spawn(async move {
            while let Ok((client, _)) = listener.accept().await {
                tokio::spawn(link(
                    client,
                    server.clone(),
                    links.subscribe(),
                    trap.clone(),
                    carried.clone(),
                ));
            }
        });
        proxy
    }

    /// Ends or hangs every link there is, and decides what becomes of new ones.
    pub fn set(&self, links: Links) {
        self.links.send_replace(links);
    }
}

async fn link(
    client: TcpStream,
    server: String,
    mut links: watch::Receiver<Links>,
    trap: Arc<Trap>,
    counts: Arc<Carried>,
) {
    let server = TcpStream::connect(server).await.unwrap();
    let _ = (client.set_nodelay(true), server.set_nodelay(true));
    let (mut from_client, mut to_client) = client.into_split();
    let (mut from_server, mut to_server) = server.into_split();
    if *links.borrow_and_update() == Links::Open {
        let carried = async {
            let sprung = tokio::select! {
                sprung = forward(&mut from_client, &mut to_server, &trap, &counts) => sprung,
                _ = copy(&mut from_server, &mut to_client) => false,
            };
            if sprung {
                let _ = copy(&mut from_client, &mut sink()).await;
            }
        };
        tokio::select! {
            () = carried => return,
            _ = links.changed() => {}
        }
    }
    if *links.borrow() == Links::Hung {
        std::future::pending::<()>().await;
    }
}

/// Returns whether it stopped for the trap.
async fn forward(
    from: &mut OwnedReadHalf,
    to: &mut OwnedWriteHalf,
    trap: &Trap,
    counts: &Carried,
) -> bool {
    let mut buffer = vec![0; 1 << 16];
    while let Ok(length @ 1..) = from.read(&mut buffer).await {
        counts.count(&buffer[..length]);
        let commits = buffer[..length].ends_with(b"COMMIT\0");
        if commits && trap.step() {
            return true;
        }
        if to.write_all(&buffer[..length]).await.is_err() {
            break;
        }
        if commits && trap.step() {
            return true;
        }
    }
    false
}
