//! What a chat and a client get of a call's output.

use assent_gate::{Called, Caller, Mode, Printed};
use assent_testkit::{
    doubles::{media::png, model::ModelReply},
    on_both_databases,
    world::assert_says,
};
use serde_json::json;

use super::{ana_with_output, deploy, last_file, log_named_in, numbered_lines, secret_key};
use crate::support::TestApp;

const STATUS: &str = r#"/run status {"service": "api"}"#;

on_both_databases!(TestApp::on => a_long_output_comes_by_its_end_and_whole_as_a_file);

async fn a_long_output_comes_by_its_end_and_whole_as_a_file(world: TestApp) {
    let lines = numbered_lines(30_000);
    let ana = ana_with_output(&world, lines.clone()).await;
    world.infra.state().failing = Some("api".into());
    let receipt = deploy(&world, &ana).await;
    assert_says(
        &receipt,
        &["Failed:", "disk is full\n┃ line 29981\n", "┃ line 30000\n"],
    );
    assert_eq!(world.chat.state().files[0].name, log_named_in(&receipt));
    assert_eq!(last_file(&world), lines);
}

#[tokio::test]
async fn output_past_the_limit_is_cut_in_the_middle_and_says_so() {
    let world = TestApp::new().await;
    let filler = format!("{}\n", "x".repeat(1023)).repeat(12 << 10);
    let ana = ana_with_output(&world, format!("first\n{filler}last\n")).await;
    assert_says(
        &deploy(&world, &ana).await,
        &["┃ last", "end of 12 MiB", "past 8 MiB is cut in the middle"],
    );
    let log = last_file(&world);
    assert!(log.starts_with("first\n") && log.ends_with("x\nlast\n"));
    assert!(log.contains("x\n[… 4.1 MiB cut here …]\nx") && log.len() <= 8 << 20);
}

#[tokio::test]
async fn a_secret_is_struck_out_however_it_arrives_and_the_log_is_unreadable_on_disk() {
    let world = TestApp::new().await;
    let ana = ana_with_output(&world, numbered_lines(100)).await;
    let key = secret_key(&world);
    let byte_by_byte = format!("key={key}\n").into_bytes();
    let pieces = byte_by_byte.into_iter().map(|byte| vec![byte]);
    world.infra.state().prints.extend(pieces);
    assert_says(&deploy(&world, &ana).await, &["┃ key=[secret]\n"]);
    assert!(last_file(&world).ends_with("line 100\nkey=[secret]\n"));

    let stored = std::fs::read_dir(world.config.data_dir.join("files")).unwrap();
    let stored: Vec<_> = stored.map(|file| file.unwrap().path()).collect();
    assert_eq!(stored.len(), 1);
    let bytes = std::fs::read(&stored[0]).unwrap();
    assert!(!String::from_utf8_lossy(&bytes).contains("line"));
}

#[tokio::test]
async fn a_log_that_cannot_be_stored_fails_nothing() {
    let world = TestApp::new().await;
    let ana = ana_with_output(&world, numbered_lines(30_000)).await;
    std::fs::write(world.config.data_dir.join("files"), "in the way").unwrap();
    assert_says(
        &deploy(&world, &ana).await,
        &["Done:", "┃ line 30000", "could not be kept"],
    );
}

#[tokio::test]
async fn a_read_shows_its_output_whether_it_succeeds_or_fails() {
    let world = TestApp::new().await;
    let ana = ana_with_output(&world, "NAME  READY\napi   1/1\n").await;
    let table = "\n┃ NAME  READY\n┃ api   1/1";
    assert_eq!(
        world.say(&ana, STATUS).await,
        format!("From status:{table}")
    );
    world.infra.state().failing_read = Some("api".into());
    assert_eq!(
        world.say(&ana, STATUS).await,
        format!("status failed: no such service{table}")
    );
    assert!(world.chat.state().files.is_empty());
}

#[tokio::test]
async fn a_large_result_that_was_not_printed_is_attached_too() {
    let world = TestApp::new().await;
    let ana = ana_with_output(&world, "").await;
    world.infra.state().status = "green ".repeat(2000);
    let answer = world.say(&ana, STATUS).await;
    assert_says(
        &answer,
        &["The rest is not shown", "All of it is in status-"],
    );
    assert_eq!(last_file(&world).matches("green").count(), 2000);
}

#[tokio::test]
async fn a_client_gets_the_output_in_the_result_or_the_error() {
    let world = TestApp::new().await;
    ana_with_output(&world, "ok\n").await;
    let caller = Caller {
        member: world.named("ana").await,
        mode: Mode::User(None),
    };
    let gate = &world.node().gate;
    let call = |tool| gate.call(&caller, tool, json!({ "service": "api" }));
    let output = json!({ "bytes": 3, "text": "ok\n" });

    let Ok(Called::Read(result)) = call("status").await else {
        panic!("status is a read");
    };
    assert_eq!(result, json!({ "status": "", "output": output }));

    world.infra.state().failing_read = Some("api".into());
    let failure = call("status").await.err().unwrap();
    assert_eq!(failure.to_json()["error"]["output"], output);

    let Ok(Called::Write(step)) = call("deploy").await else {
        panic!("deploy is a write");
    };
    let action = gate.submit(&caller, vec![step]).await.unwrap();
    let results = gate.outcome(action).await.results();
    assert_eq!(Printed::of(&results[0]).unwrap().text, "ok\n");
}

#[tokio::test]
async fn a_picture_reaches_the_room_from_a_command_a_write_and_the_agent() {
    let world = TestApp::new().await;
    let ana = ana_with_output(&world, png()).await;
    world.say(&ana, STATUS).await;
    assert_eq!(
        deploy(&world, &ana).await,
        "Done: Deploy release 0 (service: api)"
    );
    world.model.will_all([
        ModelReply::calling("status", json!({ "service": "api" })),
        ModelReply::saying("Here it is."),
    ]);
    world.say(&ana, "show me").await;

    let files = world.chat.state().files.clone();
    let names: Vec<_> = files.iter().map(|file| file.name.as_str()).collect();
    assert_eq!(names, ["status.png", "deploy.png", "status.png"]);
    assert!(files.iter().all(|file| file.bytes == png()));
}

#[tokio::test]
async fn a_picture_is_shown_to_a_model_only_if_it_can_see() {
    for can_see in [true, false] {
        let world = TestApp::new().await;
        let facts = assent_ai::ModelFacts {
            vision: Some(can_see),
            ..Default::default()
        };
        world.add_provider_with(&world.acme, facts).await;
        let ana = ana_with_output(&world, png()).await;
        let has_picture = || world.model.last().body.to_string().contains("image/png");
        world.model.will_all([
            ModelReply::calling("status", json!({ "service": "api" })),
            ModelReply::saying("It is flat."),
        ]);
        world.say(&ana, "how is the graph?").await;
        assert_eq!(has_picture(), can_see, "after a read");

        world.park(&ana, &["api"]).await;
        assert!(!has_picture());
        world.say(&ana, "yes").await;
        assert_eq!(has_picture(), can_see, "after a write");
    }
}

#[tokio::test]
async fn a_tools_picture_is_still_shown_once_the_request_is_fitted_to_a_smaller_context() {
    let world = TestApp::new().await;
    let facts = assent_ai::ModelFacts {
        vision: Some(true),
        ..Default::default()
    };
    world.add_provider_with(&world.acme, facts).await;
    let ana = ana_with_output(&world, png()).await;
    world.model.will_all([
        ModelReply::calling("status", json!({ "service": "api" })),
        ModelReply::error(400, "This model's maximum context length is 7000 tokens."),
        ModelReply::saying("It is flat."),
    ]);
    assert_says(
        &world.say(&ana, "how is the graph?").await,
        &["It is flat."],
    );

    let requests = world.model.requests().into_iter();
    let pictures = requests.map(|body| body.to_string().matches("data:image/png").count());
    assert_eq!(Vec::from_iter(pictures), [0, 1, 1]);
}

#[tokio::test]
async fn a_log_follows_the_receipt_to_a_requester_who_asked_outside_chat() {
    let world = TestApp::new().await;
    let lines = numbered_lines(100);
    let ana = ana_with_output(&world, lines.clone()).await;
    let bob = world.member("bob", assent_core::tenancy::Role::Admin).await;
    world.require_approvals(2).await;
    let caller = Caller {
        member: world.named("ana").await,
        mode: Mode::User(None),
    };
    let gate = &world.node().gate;
    let called = gate.call(&caller, "deploy", json!({ "service": "api" }));
    let Ok(Called::Write(step)) = called.await else {
        panic!("deploy is a write");
    };
    gate.submit(&caller, vec![step]).await.unwrap();
    world.settle().await;
    let prompt = world.last(&bob);
    world
        .press(&bob, &prompt, assent_adapter::Verdict::Yes)
        .await;
    assert_says(&world.last(&ana).text, &["Done:", "All of it is in"]);
    assert_eq!(last_file(&world), lines);
}
