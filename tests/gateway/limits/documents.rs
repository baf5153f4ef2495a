//! Documents that are costly to read, or are not in UTF-8, with the real binary.

use assent_testkit::{factories::pdf, world::assert_says};
use axum::{Router, http::header::CONTENT_TYPE, routing::get};
use tempfile::TempDir;

use crate::support::cli::{fails, succeeds};

#[tokio::test]
async fn a_pdf_that_needs_too_much_memory_is_refused_with_the_limit() {
    let home = TempDir::new().unwrap();
    succeeds(&home, "org create acme").await;
    let drawing = format!(
        "BT /F 12 Tf 72 700 Td (A map) Tj ET\n{}",
        "0 0 m 9 9 l S\n".repeat(500_000)
    );
    std::fs::write(home.path().join("map.pdf"), pdf(&drawing, "")).unwrap();
    assert_says(
        &fails(&home, "knowledge add map.pdf").await,
        &["map.pdf", "too much memory", "400 MB"],
    );
}

#[tokio::test]
async fn a_page_is_read_in_the_character_set_that_it_or_its_server_declares() {
    let home = TempDir::new().unwrap();
    succeeds(&home, "org create acme").await;
    let latin = (
        [(CONTENT_TYPE, "text/html; charset=ISO-8859-1")],
        &b"<p>Le caf\xe9 ouvre</p>"[..],
    );
    let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let address = socket.local_addr().unwrap();
    tokio::spawn(axum::serve(socket, Router::new().route("/hours", get(latin))).into_future());
    std::fs::write(
        home.path().join("shop.html"),
        b"<meta charset=shift_jis><p>shop \x93\xfa\x96\x7b</p>",
    )
    .unwrap();

    succeeds(
        &home,
        &format!("knowledge add http://{address}/hours shop.html"),
    )
    .await;
    assert_says(
        &succeeds(&home, "knowledge search ouvre").await,
        &["Le café ouvre"],
    );
    assert_says(
        &succeeds(&home, "knowledge search shop").await,
        &["shop 日本"],
    );
}
