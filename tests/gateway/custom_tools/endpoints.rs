//! An HTTP call as a tool: what its answer says of the outcome, and where its headers go.

use assent_commands::Draft;
use assent_core::tenancy::Role;
use assent_testkit::{loopback, world::assert_says};
use axum::{
    http::{StatusCode, header::LOCATION},
    response::IntoResponse,
};
use tokio::io::AsyncReadExt;

use super::{Endpoint, add, http_tool, named};
use crate::support::TestApp;

#[tokio::test]
async fn a_write_is_sent_once_and_is_unknown_unless_it_surely_was_not_done() {
    let world = TestApp::new().await;
    let endpoint = Endpoint::answering(|request| {
        let status: StatusCode = request.uri.path()[1..].parse().unwrap();
        (status, [(LOCATION, "/200")], "the server's words").into_response()
    })
    .await;
    let call = format!("POST {}/{{status}}", endpoint.url);
    add(&world, &http_tool(&["status:int"], &call)).await;
    let ana = world.member("ana", Role::Member).await;
    for (status, receipt) in [
        (201, ["Done:", "the server's words"]),
        (202, ["Done:", "yet to finish"]),
        (303, ["Unknown:", "not followed"]),
        (307, ["Failed:", "not followed"]),
        (422, ["Failed:", "the server's words"]),
        (500, ["Unknown:", "500"]),
        (504, ["Unknown:", "504"]),
    ] {
        world
            .say(&ana, &format!(r#"/run ship {{"status": {status}}}"#))
            .await;
        assert_says(&world.say(&ana, "yes").await, &receipt);
        assert_eq!(endpoint.take_lines(), [format!("POST /{status}")]);
    }
}

#[tokio::test]
async fn a_server_that_hangs_up_is_unknown_and_one_that_is_down_has_failed() {
    let world = TestApp::new().await;
    let (listener, url) = loopback::bind().await;
    add(&world, &http_tool(&[], &format!("POST {url}/"))).await;
    let hanging_up = tokio::spawn(async move {
        let (mut socket, _) = listener.accept().await.unwrap();
        socket.read_u8().await.unwrap();
    });
    let ana = world.member("ana", Role::Member).await;
    world.say(&ana, "/run ship").await;
    assert_says(&world.say(&ana, "yes").await, &["Unknown:", "no answer"]);
    hanging_up.await.unwrap();

    // A port that is bound and not listened on refuses, and no other test can take it.
    let closed = tokio::net::TcpSocket::new_v4().unwrap();
    closed.bind("127.0.0.1:0".parse().unwrap()).unwrap();
    let call = format!("POST http://{}/", closed.local_addr().unwrap());
    add(&world, &http_tool(&[], &call)).await;
    world.say(&ana, "/run ship").await;
    assert_says(
        &world.say(&ana, "yes").await,
        &["Failed:", "nothing was sent"],
    );
}

#[tokio::test]
async fn a_read_follows_a_redirect_only_within_its_origin() {
    let world = TestApp::new().await;
    let other = Endpoint::start().await;
    let elsewhere = other.url.clone();
    let endpoint = Endpoint::answering(move |request| {
        let target = match request.uri.path() {
            "/moved" => "/here",
            "/away" => &elsewhere,
            "/circle" => "/circle",
            _ => return format!("saw {:?}", request.headers["authorization"]).into_response(),
        };
        (StatusCode::FOUND, [(LOCATION, target)]).into_response()
    })
    .await;
    let draft = Draft {
        is_read_only: true,
        headers: vec![named("Authorization", "Bearer hush-hush")],
        ..http_tool(&["page"], &format!("{}/{{page}}", endpoint.url))
    };
    add(&world, &draft).await;
    let ana = world.member("ana", Role::Member).await;
    let read = async |page: &str| {
        let command = format!(r#"/run ship {{"page": "{page}"}}"#);
        world.say(&ana, &command).await
    };
    assert_says(&read("moved").await, &[r#"saw "[secret]""#]);
    assert_says(&read("away").await, &[&other.url, "not followed"]);
    assert_says(&read("circle").await, &["not followed"]);
    assert!(other.take().is_empty());
}

#[tokio::test]
async fn a_form_is_encoded_as_one() {
    let world = TestApp::new().await;
    let endpoint = Endpoint::start().await;
    let draft = Draft {
        headers: vec![named("Content-Type", "application/x-www-form-urlencoded")],
        body: Some("ref=main&note={note}".into()),
        ..http_tool(&["note"], &format!("post {}/trigger", endpoint.url))
    };
    add(&world, &draft).await;
    let ana = world.member("ana", Role::Member).await;
    world.say(&ana, r#"/run ship {"note": "a b&ref=x"}"#).await;
    world.say(&ana, "yes").await;
    assert_eq!(endpoint.take()[0].body, "ref=main&note=a%20b%26ref%3Dx");
}
