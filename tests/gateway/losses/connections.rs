//! The HTTP server hangs up on a peer that stalls, and acknowledges only what is on the disk.

use std::{net::SocketAddr, sync::Arc, time::Duration};

use assent::http::server::{STALL_LIMIT, serve};
use assent_base::clock::Clock;
use assent_core::tenancy::{Role, sign_in, sign_in::Principal};
use axum::{
    Router,
    body::{Body, Bytes},
    routing::{get, post},
};
use futures::{FutureExt, StreamExt, stream};
use tokio::{
    io::{AsyncReadExt, AsyncWriteExt},
    net::{TcpListener, TcpStream},
    sync::{Notify, oneshot},
};

use crate::support::TestApp;

async fn start(routes: Router) -> (SocketAddr, Clock) {
    let clock = Clock::manual(jiff::Timestamp::UNIX_EPOCH);
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = listener.local_addr().unwrap();
    tokio::spawn(serve(listener, routes, clock.clone()));
    (address, clock)
}

async fn send(address: SocketAddr, bytes: &str) -> TcpStream {
    let mut socket = TcpStream::connect(address).await.unwrap();
    socket.write_all(bytes.as_bytes()).await.unwrap();
    socket
}

/// Moves the clock a second at a time until `done`, which must take the limit and not much more.
async fn ends_at_the_limit<T>(clock: &Clock, done: impl Future<Output = T>) -> T {
    let mut done = std::pin::pin!(done);
    for seconds in 0..2 * STALL_LIMIT.as_secs() {
        for _ in 0..200 {
            tokio::task::yield_now().await;
        }
        if let Some(outcome) = done.as_mut().now_or_never() {
            assert!(
                seconds >= STALL_LIMIT.as_secs(),
                "it ended after {seconds} seconds"
            );
            return outcome;
        }
        clock.advance(Duration::from_secs(1));
    }
    panic!("the connection is still open");
}

fn echo() -> Router {
    Router::new().route("/", post(async |body: Bytes| body))
}

#[tokio::test]
async fn a_silent_or_idle_peer_and_unfinished_headers_or_bodies_are_hung_up_on() {
    let (address, clock) = start(echo()).await;
    for (request, answer) in [
        ("", ""),
        ("POST / HTTP/1.1\r\nHost: x\r\n", ""),
        (
            "POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 1000\r\n\r\n{",
            "stalled for 30 seconds",
        ),
        (
            "POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 5\r\n\r\nwhole",
            "whole",
        ),
    ] {
        let mut socket = send(address, request).await;
        let mut received = String::new();
        ends_at_the_limit(&clock, socket.read_to_string(&mut received))
            .await
            .unwrap();
        assert!(received.contains(answer), "{request:?}: {received}");
    }
}

#[tokio::test]
async fn a_body_that_only_trickles_is_hung_up_on() {
    let (address, clock) = start(echo()).await;
    let mut socket = send(
        address,
        "POST / HTTP/1.1\r\nHost: x\r\nContent-Length: 1000\r\n\r\n",
    )
    .await;
    let (mut reading, mut writing) = socket.split();
    let trickle = async {
        while writing.write_all(b"x").await.is_ok() {
            clock.sleep(Duration::from_secs(7)).await;
        }
    };
    let mut received = Vec::new();
    let closed = async {
        tokio::select! {
            _ = reading.read_to_end(&mut received) => {}
            () = trickle => {}
        }
    };
    ends_at_the_limit(&clock, closed).await;
}

#[tokio::test]
async fn a_peer_that_does_not_read_its_answer_is_hung_up_on() {
    let (held, dropped) = oneshot::channel::<()>();
    let held = Arc::new(parking_lot::Mutex::new(Some(held)));
    let endless = move || async move {
        let held = held.lock().take();
        Body::from_stream(
            stream::repeat(Bytes::from(vec![0; 1 << 20])).map(move |chunk| {
                let _until_the_body_is_dropped = &held;
                Ok::<_, std::io::Error>(chunk)
            }),
        )
    };
    let (address, clock) = start(Router::new().route("/", get(endless))).await;
    let _socket = send(address, "GET / HTTP/1.1\r\nHost: x\r\n\r\n").await;
    ends_at_the_limit(&clock, dropped).await.unwrap_err();
}

#[tokio::test]
async fn a_handler_may_take_longer_than_the_limit() {
    let began = Arc::new(Notify::new());
    let may_end = Arc::new(Notify::new());
    let slow = {
        let began = began.clone();
        let may_end = may_end.clone();
        move |_: Bytes| async move {
            began.notify_one();
            may_end.notified().await;
            "at last"
        }
    };
    let (address, clock) = start(Router::new().route("/", post(slow))).await;
    let mut socket = send(
        address,
        "POST / HTTP/1.1\r\nConnection: close\r\nContent-Length: 1\r\n\r\nx",
    )
    .await;
    began.notified().await;
    clock.advance(10 * STALL_LIMIT);
    tokio::task::yield_now().await;
    may_end.notify_one();
    let mut received = String::new();
    socket.read_to_string(&mut received).await.unwrap();
    assert!(received.ends_with("at last"), "{received}");
}

#[tokio::test]
async fn a_change_over_http_is_flushed_before_it_is_answered() {
    let world = TestApp::new().await;
    world.member("ana", Role::Admin).await;
    let who = Principal {
        member: Some(world.named("ana").await),
        operator: false,
    };
    let (link, _) = world
        .change(async |tx| sign_in::link(tx, &world.url.parse().unwrap(), &who, None).await)
        .await;
    let client = reqwest::Client::builder()
        .no_proxy()
        .redirect(reqwest::redirect::Policy::none())
        .build()
        .unwrap();

    let before = world.store.flush_count().await;
    assert!(
        client
            .get(link.clone())
            .send()
            .await
            .unwrap()
            .status()
            .is_success()
    );
    assert_eq!(
        world.store.flush_count().await,
        before,
        "a read needs no flush"
    );
    assert!(
        client
            .post(link)
            .send()
            .await
            .unwrap()
            .status()
            .is_redirection()
    );
    assert_eq!(world.store.flush_count().await, before + 1);
}
