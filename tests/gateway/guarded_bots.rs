//! A bot whose `api_url` a tenant gave reaches no private address, on any platform.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use assent::app;
use assent_adapter::{Network, Settings};
use assent_base::egress::public_only;
use tokio::net::TcpListener;
use url::Url;

/// A name for a listener on loopback, which counts each connection and drops it.
async fn private_address() -> (Url, Arc<AtomicUsize>) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let connections = Arc::<AtomicUsize>::default();
    let url = format!("http://localhost:{}", listener.local_addr().unwrap().port());
    let counter = connections.clone();
    tokio::spawn(async move {
        while let Ok(_connection) = listener.accept().await {
            counter.fetch_add(1, Ordering::SeqCst);
        }
    });
    (url.parse().unwrap(), connections)
}

#[tokio::test]
async fn its_calls_are_refused_where_an_operators_go_through() {
    assent_adapter::install_tls();
    for platform in app::platforms() {
        let (url, connections) = private_address().await;
        let mut settings = Settings::from([
            ("api_url", url.as_str()),
            ("token", "1:abc"),
            ("bot_token", "xoxb-1"),
            ("app_token", "xapp-1"),
            ("user", "@bot:localhost"),
            ("access_token", "abc"),
            ("channel_secret", "0123456789abcdef0123456789abcdef"),
        ]);
        for (network, is_reached) in [(public_only(), false), (Network::default(), true)] {
            settings.network = network;
            let error = platform.check(&mut settings).await.unwrap_err();
            assert_eq!(
                connections.load(Ordering::SeqCst) > 0,
                is_reached,
                "{}: {error}",
                platform.name()
            );
        }
    }
}

#[tokio::test]
async fn so_are_its_sockets() {
    let (url, _) = private_address().await;
    assert_eq!(
        public_only().dial(&url).await.unwrap_err().to_string(),
        "localhost is not a public address"
    );
    Network::default().dial(&url).await.unwrap();
}
