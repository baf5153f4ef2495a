//! The guard, as pure functions and against a listener on loopback.

use std::sync::{
    Arc,
    atomic::{AtomicUsize, Ordering},
};

use axum::{Router, response::Redirect, routing::get};

use super::*;

/// A listener on loopback that counts the requests for `/`.
async fn listener() -> (Url, Arc<AtomicUsize>) {
    assent_adapter::install_tls();
    let hits = Arc::new(AtomicUsize::new(0));
    let counter = hits.clone();
    let page = move || {
        counter.fetch_add(1, Ordering::SeqCst);
        async { "x".repeat(100) }
    };
    let routes = Router::new()
        .route("/", get(page))
        .route("/moved", get(async || Redirect::temporary("/")));
    let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}/", socket.local_addr().unwrap())
        .parse()
        .unwrap();
    tokio::spawn(async { axum::serve(socket, routes).await });
    (url, hits)
}

#[test]
fn only_public_addresses_pass_however_they_are_spelt() {
    let passes = |host: &str| guard::check_url(&format!("http://{host}/").parse().unwrap()).is_ok();
    let v4 = [
        "127.0.0.1",
        "0x7f.1",
        "2130706433",
        "0.0.0.0",
        "10.0.0.1",
        "172.16.0.1",
        "192.168.0.1",
        "169.254.0.1",
    ];
    let v6 = [
        "[::1]",
        "[::]",
        "[fd00::1]",
        "[fe80::1]",
        "[::ffff:10.0.0.1]",
        "[64:ff9b::a00:1]",
        "[2002:a00:1::]",
    ];
    for host in v4
        .iter()
        .chain(&v6)
        .chain(&["100.64.0.1", "224.0.0.1", "255.255.255.255"])
    {
        assert!(!passes(host), "{host}");
    }
    assert!(passes("93.184.216.34") && passes("[2606:2800:220:1::1]") && passes("example.org"));
    assert!(guard::check_url(&"file:///etc/hosts".parse().unwrap()).is_err());
}

#[tokio::test]
async fn a_tenant_reaches_no_private_listener_by_number_or_by_name() {
    let (mut url, hits) = listener().await;
    assert!(matches!(
        client_for(&url, GivenBy::Tenant),
        Err(EgressError::NotPublic(_))
    ));
    url.set_host(Some("localhost")).unwrap();
    let called = client_for(&url, GivenBy::Tenant)
        .unwrap()
        .get(url.clone())
        .send()
        .await;
    assert_eq!(
        describe(called.unwrap_err()),
        "localhost is not a public address"
    );
    assert!(download(&url, Duration::from_secs(30)).await.is_err());
    assert_eq!(hits.load(Ordering::SeqCst), 0);
}

#[tokio::test]
async fn a_redirect_to_a_private_listener_is_not_followed() {
    let (url, hits) = listener().await;
    let moved = url.join("moved").unwrap();
    // Straight to the client: the first hop stands in for a public one.
    let error = DOWNLOADS
        .as_ref()
        .unwrap()
        .get(moved.clone())
        .send()
        .await
        .unwrap_err();
    assert_eq!(describe(error), "127.0.0.1 is not a public address");
    let answer = client_for(&moved, GivenBy::Operator)
        .unwrap()
        .get(moved)
        .send()
        .await
        .unwrap();
    assert!(answer.status().is_redirection());
    assert_eq!(hits.load(Ordering::SeqCst), 0);
}

#[tokio::test]
async fn the_operators_address_is_reached_and_its_answer_capped() {
    let (url, _) = listener().await;
    let get = async || {
        client_for(&url, GivenBy::Operator)
            .unwrap()
            .get(url.clone())
            .send()
            .await
            .unwrap()
    };
    assert_eq!(read_capped(get().await, 100).await.unwrap().len(), 100);
    assert!(matches!(
        read_capped(get().await, 99).await,
        Err(EgressError::TooLarge(99))
    ));
}

#[test]
fn the_operators_address_stays_theirs_only_while_credentials_alone_change() {
    use super::GivenBy::{Operator, Tenant};

    let setting = |key, secret| Setting {
        key,
        about: "",
        secret,
    };
    let fields = [
        setting("base_url", false),
        setting("api_key", true),
        setting("google_credentials", true),
    ];
    let before = Settings::from([("base_url", "http://10.0.0.1/v1"), ("api_key", "old")]);
    for (key, value, giver) in [
        ("api_key", "new", Operator),
        ("base_url", "http://10.0.0.1/v1", Operator),
        ("base_url", "http://10.0.0.2/v1", Tenant),
        ("google_credentials", "{}", Tenant),
    ] {
        let mut given = Settings::from([(key, value)]);
        let found = Tenant.inherit(&mut given, Some((&before, Operator)), &fields);
        assert_eq!(found, giver, "{key}={value}");
    }
}
