//! Files, in and out of chat.

use std::time::Duration;

use assent_adapter::Attachment;
use assent_core::{
    files::{Details, File, Files},
    tenancy::Role,
};
use assent_testkit::{
    doubles::model::ModelReply,
    factories::{utf16, zipped},
    world::{Person, QUESTION, assert_says},
};
use serde_json::json;

use crate::support::TestApp;

/// The platform in memory gives a file's handle as its bytes.
fn attachment(name: &str, text: &str) -> Attachment {
    Attachment {
        name: Some(name.into()),
        media_type: Some("image/png".into()),
        size: None,
        handle: text.into(),
    }
}

async fn send_with(
    world: &TestApp,
    person: &Person,
    text: &str,
    attachments: Vec<Attachment>,
) -> String {
    world
        .send(world.write(person, text, |message| {
            (message.attachments, message.secondhand) = (attachments, true)
        }))
        .await
}

async fn add_to_library(world: &TestApp, name: &str, bytes: &[u8]) -> File {
    let files = Files::new(&world.store, &world.config);
    let staged = files.stage(bytes).await.unwrap();
    let details = Details {
        name: name.into(),
        ..Details::default()
    };
    world
        .change(async |tx| files.add(tx, world.acme.id, staged, details).await)
        .await
}

#[tokio::test]
async fn a_received_file_reaches_the_model_and_stays_in_its_conversation() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let colleague = world.member("colleague", Role::Admin).await;
    world.model.will(ModelReply::saying("Sales are up."));
    assert_eq!(
        send_with(
            &world,
            &ana,
            "sum this up",
            vec![attachment("q1.csv", "north,17")]
        )
        .await,
        "Sales are up."
    );
    assert_says(
        &world.model.last_heard(),
        &[
            "fileId",
            "q1.csv (text/plain, 8 bytes)",
            "north,17",
            "sum this up",
        ],
    );

    assert_says(&world.say(&ana, "/file").await, &["q1.csv", "yours alone"]);
    assert_says(
        &world.say(&colleague, "/file q1.csv").await,
        &["no file matches"],
    );
    assert_says(
        &world.mention(&ana.in_room("team"), "/file q1.csv").await,
        &["no file matches"],
    );
    world
        .model
        .will(ModelReply::calling("filesSearch", json!({ "query": "q1" })));
    world.say(&colleague, "find the figures").await;
    assert!(!world.model.last_heard().contains("q1.csv"));

    world.say(&ana, "/file Q1.csv").await;
    let sent = world.chat.state().files.clone();
    assert_eq!(
        sent.iter()
            .map(|file| (&*file.name, &*file.bytes))
            .collect::<Vec<_>>(),
        [("q1.csv", &b"north,17"[..])]
    );
}

#[tokio::test]
async fn a_file_that_is_still_being_prepared_is_waited_for() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.chat.state().early_downloads = 2;
    world.model.will(ModelReply::saying("Read it."));
    assert_eq!(
        send_with(
            &world,
            &ana,
            "read this",
            vec![attachment("q1.csv", "north,17")]
        )
        .await,
        "Read it."
    );
    assert_says(&world.model.last_heard(), &["north,17"]);
}

#[tokio::test]
async fn a_file_that_cannot_be_taken_is_named_and_the_rest_goes_on() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let film = Attachment {
        size: Some(21 << 20),
        ..attachment("film.mp4", "never fetched")
    };
    assert_eq!(
        send_with(&world, &ana, "", vec![film]).await,
        "I could not take film.mp4: it is larger than 20 MiB."
    );
    assert!(world.model.requests().is_empty());

    world.model.will(ModelReply::deploying(&["api"]));
    let mut many = vec![attachment("empty.txt", "")];
    many.extend((1..=10).map(|n| attachment(&format!("{n}.txt"), "fine")));
    let answer = send_with(&world, &ana, "ship it", many).await;
    assert_says(
        &answer,
        &[
            "empty.txt: the file is empty",
            "only the first 10 files",
            QUESTION,
        ],
    );
    assert_says(
        &world.model.last_heard(),
        &["could not take empty.txt", "9.txt"],
    );
}

#[tokio::test]
async fn a_file_that_the_platform_cannot_take_goes_as_a_link_that_expires() {
    let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let public_url = format!("http://{}/", socket.local_addr().unwrap())
        .parse()
        .ok();
    let world = TestApp::with(|config| config.public_url = public_url).await;
    let routes = assent::http::files::routes(&Files::new(&world.store, &world.config));
    tokio::spawn(async { axum::serve(socket, routes).await });
    let ana = world.member("ana", Role::Viewer).await;
    let page = "<html>".repeat(2 << 20);
    add_to_library(&world, "big page.html", page.as_bytes()).await;

    let answer = world.say(&ana, "/file big").await;
    assert_says(&answer, &["10 MiB here at most", "7 days: http://"]);
    let client = reqwest::Client::builder().no_proxy().build().unwrap();
    let fetch = async || {
        client
            .get(answer.rsplit(' ').next().unwrap())
            .send()
            .await
            .unwrap()
    };
    let response = fetch().await;
    assert_eq!(
        response.headers()["content-type"],
        "text/plain; charset=utf-8"
    );
    assert!(response.text().await.unwrap() == page);
    world.store.clock().advance(Duration::from_hours(7 * 24));
    assert_eq!(fetch().await.status(), 404);
}

#[tokio::test]
async fn a_file_that_cannot_be_sent_is_not_dropped_in_silence() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let file = add_to_library(&world, "notes.txt", b"notes").await;
    world.chat.state().refuses_files = true;
    assert_says(
        &world.say(&ana, "/file notes.txt").await,
        &["could not send that file", "no files here"],
    );
    std::fs::remove_file(
        world
            .config
            .data_dir
            .join("files")
            .join(file.id.to_string()),
    )
    .unwrap();
    assert_says(
        &world.say(&ana, "/file notes.txt").await,
        &["notes.txt is not in this gateway's files folder"],
    );
}

#[tokio::test]
async fn a_file_from_windows_reaches_the_model_as_its_text_or_with_how_to_save_it() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    for (name, bytes, told) in [
        (
            "cut.log",
            b"a line\0\nthe next".to_vec(),
            ["text/plain", "the next"],
        ),
        (
            "app.log",
            utf16("Köln: disk full"),
            ["text/plain", "Köln: disk full"],
        ),
        ("q1.csv", b"K\xf6ln;17".to_vec(), ["not UTF-8", "ln;17"]),
        (
            "q1.xlsx",
            zipped(&[("xl/a.xml", "")]),
            ["it is a spreadsheet", "CSV UTF-8"],
        ),
    ] {
        world.model.will(ModelReply::saying("Seen."));
        let file = attachment(name, &format!("hex:{}", hex::encode(bytes)));
        send_with(&world, &ana, "look", vec![file]).await;
        assert_says(&world.model.last_heard(), &told);
    }
}
