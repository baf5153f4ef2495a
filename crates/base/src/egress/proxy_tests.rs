//! What goes through a proxy, and what the guard lets it be asked for.

use std::sync::Arc;

use assent_adapter::Proxies;
use parking_lot::Mutex;
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::TcpListener,
};

use super::*;

/// A listener that answers every request with 200, and connects to nothing.
struct Recorder {
    port: u16,
    heads: Arc<Mutex<Vec<String>>>,
}

impl Recorder {
    async fn start() -> Self {
        assent_adapter::install_tls();
        let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
        let port = listener.local_addr().unwrap().port();
        let heads = Arc::<Mutex<Vec<String>>>::default();
        let log = heads.clone();
        tokio::spawn(async move {
            while let Ok((mut client, _)) = listener.accept().await {
                let mut head = Vec::new();
                while !head.ends_with(b"\r\n\r\n") {
                    head.push(client.read_u8().await.unwrap());
                }
                log.lock().push(String::from_utf8(head).unwrap());
                client.write_all(b"HTTP/1.1 200 OK\r\n\r\n").await.unwrap();
            }
        });
        Self { port, heads }
    }

    /// `network`, with this as its proxy.
    fn proxying(&self, network: Network, no_proxy: &str) -> Network {
        let proxies = Proxies::from_variables(|name| match name {
            "https_proxy" | "HTTP_PROXY" => Some(format!(" ana:p%40ss@localhost:{}", self.port)),
            "NO_PROXY" => Some(no_proxy.to_owned()),
            _ => None,
        });
        Network {
            proxies: Box::leak(Box::new(proxies)),
            ..network
        }
    }

    /// The method and target of each request since the last call.
    fn asked(&self) -> Vec<String> {
        let heads = std::mem::take(&mut *self.heads.lock());
        let lines = heads.iter().map(|head| head.split_once(" HTTP/").unwrap());
        lines.map(|(line, _)| line.to_owned()).collect()
    }
}

/// Asks for `url` as a request, and then as a socket.
async fn request_and_dial(network: Network, url: &str) -> [bool; 2] {
    let client = builder(network).build().unwrap();
    let requested = client.get(url).send().await;
    let socket = url.replacen("http", "ws", 1).parse().unwrap();
    [requested.is_ok(), network.dial(&socket).await.is_ok()]
}

#[tokio::test]
async fn requests_and_sockets_go_through_the_proxy_with_its_password() {
    let proxy = Recorder::start().await;
    let network = proxy.proxying(Network::default(), "");

    request_and_dial(network, "https://localhost:1/").await;
    for head in proxy.heads.lock().iter() {
        assert!(head.contains("Basic YW5hOnBAc3M="), "{head}");
    }
    assert_eq!(proxy.asked(), ["CONNECT localhost:1"; 2]);
    request_and_dial(network, "http://localhost:1/").await;
    assert_eq!(
        proxy.asked(),
        ["GET http://localhost:1/", "CONNECT localhost:1"]
    );
}

#[tokio::test]
async fn no_proxy_and_the_operators_own_machine_are_reached_directly() {
    let proxy = Recorder::start().await;
    let server = Recorder::start().await;
    let url = format!("http://localhost:{}/", server.port);
    for network in [
        proxy.proxying(Network::default(), "example.org, localhost"),
        proxy.proxying(operators_network(), ""),
    ] {
        let client = builder(network).build().unwrap();
        client.get(&url).send().await.unwrap();
        assert_eq!(server.asked(), ["GET /"]);
    }
    assert!(proxy.asked().is_empty());
}

#[tokio::test]
async fn the_proxy_is_never_asked_for_a_name_that_the_guard_refuses() {
    let proxy = Recorder::start().await;
    let network = proxy.proxying(public_only(), "");
    for scheme in ["https", "http"] {
        let url = format!("{scheme}://localhost:{}/", proxy.port);
        assert_eq!(request_and_dial(network, &url).await, [false, false]);
    }
    assert!(proxy.asked().is_empty());
}

#[tokio::test]
async fn a_name_that_the_guard_passes_goes_to_the_proxy_only_if_it_is_encrypted() {
    let proxy = Recorder::start().await;
    let server = Recorder::start().await;
    let passes_all = Network {
        guard: Some(|_| Box::pin(async { Ok(vec![([127, 0, 0, 1], 0).into()]) })),
        ..Network::default()
    };
    let network = proxy.proxying(passes_all, "");

    request_and_dial(network, "https://wiki.test/").await;
    request_and_dial(network, "https://127.0.0.1:1/").await;
    let by_name = "CONNECT wiki.test:443";
    let by_number = "CONNECT 127.0.0.1:1";
    assert_eq!(proxy.asked(), [by_name, by_name, by_number, by_number]);

    let client = builder(network).build().unwrap();
    let url = format!("http://wiki.test:{}/", server.port);
    client.get(url).send().await.unwrap();
    assert_eq!(
        (server.asked(), proxy.asked()),
        (vec!["GET /".into()], vec![])
    );
}
