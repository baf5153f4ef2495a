//! Serves a test's routes on a free port of this machine.

use axum::{Router, serve::ListenerExt};
use tokio::net::TcpListener;

/// Takes a free port. Returns its listener and its address, such as `http://127.0.0.1:4000`.
pub async fn bind() -> (TcpListener, String) {
    let listener = TcpListener::bind("127.0.0.1:0").await.unwrap();
    let origin = format!("http://{}", listener.local_addr().unwrap());
    (listener, origin)
}

/// Serves `routes` until the test ends, and returns their address, with no closing slash.
pub async fn listen(routes: Router) -> String {
    let (listener, origin) = bind().await;
    let listener = listener.tap_io(|socket| drop(socket.set_nodelay(true)));
    tokio::spawn(axum::serve(listener, routes).into_future());
    origin
}
