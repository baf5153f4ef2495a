//! Logs in later turns, who may read them, and how long they are kept.

use std::time::Duration;

use assent_core::{
    files::{self, Access, Files, Filter},
    tenancy::Role,
};
use assent_gate::policy::{Rule, Who};
use assent_store::Reader;
use assent_testkit::{
    doubles::model::ModelReply,
    on_both_databases,
    world::{Person, assert_says},
};
use serde_json::json;

use super::{ana_with_output, deploy, log_named_in, numbered_lines};
use crate::support::TestApp;

const REFUSED: &str = "no log of that name";

/// What the model gets when it looks for line 12345 in a log, on this person's behalf.
async fn read_more(world: &TestApp, person: &Person, log: &str) -> String {
    world.model.will_all([
        ModelReply::calling("readMore", json!({ "log": log, "find": "line 12345" })),
        ModelReply::saying("Read."),
    ]);
    world.mention(person, "look at the log").await;
    world.model.last().last("tool")
}

#[tokio::test]
async fn the_agent_reads_all_of_a_commands_output_in_a_later_turn() {
    let world = TestApp::new().await;
    let ana = ana_with_output(&world, numbered_lines(30_000)).await;
    let receipt = deploy(&world, &ana).await;
    let answer = world.say(&ana, r#"/run status {"service": "api"}"#).await;
    assert_eq!(world.model.count(), 0);

    for log in [receipt, answer].map(|said| log_named_in(&said)) {
        assert_says(&read_more(&world, &ana, &log).await, &["line 12346"]);
        let request = world.model.last();
        assert!(request.tools().contains(&"readMore"));
        assert_says(&request.situation(), &["these logs", &log]);
    }
    let history = world.model.last().texts("user").concat();
    assert_says(&history, &["Done: Deploy", "ana ran status", "line 30000"]);
}

#[tokio::test]
async fn a_large_result_of_the_agents_own_call_outlasts_its_turn() {
    let world = TestApp::new().await;
    let ana = ana_with_output(&world, "").await;
    world.infra.state().status = numbered_lines(30_000);
    world.model.will_all([
        ModelReply::calling("status", json!({ "service": "api" })),
        ModelReply::saying("It is long."),
    ]);
    world.say(&ana, "status?").await;
    let log = log_named_in(&world.model.last().last("tool"));
    assert_says(&read_more(&world, &ana, &log).await, &["line 12346"]);
    assert!(world.chat.state().files.is_empty());
}

#[tokio::test]
async fn a_log_is_read_only_in_its_room_and_by_those_who_may_call_its_tool() {
    let world = TestApp::new().await;
    let ana = ana_with_output(&world, numbered_lines(30_000)).await;
    let bob = world.member("bob", Role::Member).await;
    let viewer = world.member("vic", Role::Viewer).await;
    let private = log_named_in(&deploy(&world, &ana).await);
    let in_room = log_named_in(&deploy(&world, &ana.in_room("ops")).await);

    for (reader, log, expected) in [
        (bob.in_room("ops"), &in_room, "line 12346"),
        (viewer.in_room("ops"), &in_room, REFUSED),
        (bob.in_room("sales"), &in_room, REFUSED),
        (bob.clone(), &private, REFUSED),
        (ana.in_room("ops"), &private, REFUSED),
    ] {
        assert_says(&read_more(&world, &reader, log).await, &[expected]);
    }
    let admins_only = Rule {
        callers: Who::Role(Role::Admin),
        ..Rule::default()
    };
    let condition = Some("service=api");
    world.set_policy("deploy", condition, admins_only).await;
    let bobs_try = read_more(&world, &bob.in_room("ops"), &in_room).await;
    assert_says(&bobs_try, &[REFUSED]);

    world.set_role("ana", Role::Viewer).await;
    let in_group = read_more(&world, &ana.in_room("ops"), &in_room).await;
    assert_says(&in_group, &[REFUSED]);
    assert_says(&read_more(&world, &ana, &private).await, &["line 12346"]);
}

on_both_databases!(TestApp::on => logs_stay_out_of_the_library_and_go_when_old_or_too_many);

async fn logs_stay_out_of_the_library_and_go_when_old_or_too_many(mut world: TestApp) {
    let ana = ana_with_output(&world, numbered_lines(100)).await;
    let files = Files::new(&world.store, &world.config);
    let store = world.store.clone();
    let names = async || -> Vec<String> {
        let select = store.read("SELECT name FROM files");
        select.all().await.unwrap()
    };
    deploy(&world, &ana).await;
    let library = Access::library(world.acme.id);
    let found = files::search(&mut &world.store, &library, Filter::default()).await;
    assert!(found.unwrap().is_empty());

    let fill = "UPDATE files SET size = 2147483648";
    world.change(async |tx| tx.sql(fill).run().await).await;
    let private = Access::held_by(world.acme.id, "ana:chat".to_owned());
    let note = files.keep(&private, "note.txt", b"fits").await.unwrap();
    world.change(async |tx| files.remove(tx, &note).await).await;

    // A node adds up the logs when it stores its first, and then counts only its own.
    world.crash().await;
    world.settle().await;
    let newest = log_named_in(&deploy(&world, &ana).await);
    assert_eq!(names().await, [newest]);

    world.pass(Duration::from_hours(31 * 24)).await;
    files.prune().await.unwrap();
    assert!(names().await.is_empty());
}
