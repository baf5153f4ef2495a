//! The HTTP server. It hangs up on a peer that stalls for [`STALL_LIMIT`]: one that is idle, does
//! not finish its headers, stops sending its body or stops reading the answer. A handler and a
//! quiet event stream may take any time.

mod stalls;

use std::time::Duration;

use assent_base::clock::Clock;
use axum::{Router, serve::Listener};
use hyper::{
    Request,
    body::Incoming,
    server::conn::http1,
    service::{Service, service_fn},
};
use hyper_util::{rt::TokioIo, service::TowerToHyperService};
use tokio::net::{TcpListener, TcpStream};
use tokio_util::sync::CancellationToken;

pub const STALL_LIMIT: Duration = Duration::from_secs(30);

/// Serves until it is dropped. Each connection then ends after the request that it has in hand.
pub async fn serve(mut listener: TcpListener, routes: Router, clock: Clock) {
    let closing = CancellationToken::new();
    let _close_on_drop = closing.clone().drop_guard();
    loop {
        // Unlike tokio's own `accept`, this waits out errors such as having too many open files.
        let (socket, _) = Listener::accept(&mut listener).await;
        tokio::spawn(serve_connection(
            socket,
            routes.clone(),
            clock.clone(),
            closing.clone(),
        ));
    }
}

async fn serve_connection(
    socket: TcpStream,
    routes: Router,
    clock: Clock,
    closing: CancellationToken,
) {
    let _ = socket.set_nodelay(true);
    let socket = TokioIo::new(stalls::Socket::new(socket, clock.clone()));
    let mut builder = http1::Builder::new();
    builder
        .timer(stalls::Timer(clock.clone()))
        .header_read_timeout(STALL_LIMIT);
    let routes = TowerToHyperService::new(routes);
    let service = service_fn(move |request: Request<Incoming>| {
        routes.call(request.map(|body| stalls::body(body, &clock)))
    });
    let mut connection = std::pin::pin!(builder.serve_connection(socket, service));
    let ended = tokio::select! {
        ended = connection.as_mut() => ended,
        () = closing.cancelled() => {
            connection.as_mut().graceful_shutdown();
            connection.await
        }
    };
    if let Err(error) = ended {
        tracing::debug!(%error, "a connection ended early");
    }
}
