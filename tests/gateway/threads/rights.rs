//! Each turn has its own speaker's rights, also to what earlier turns found.

use assent_adapter::{MessageId, Quote, RoomId};
use assent_core::{files, tenancy::Role};
use assent_testkit::{
    doubles::model::ModelReply,
    world::{QUESTION, assert_says},
};
use serde_json::json;

use super::{ROOM, ROOT, ana_and_bob, given_to, in_thread, keep_for_admins, look_up};
use crate::support::TestApp;

#[tokio::test]
async fn a_condition_withholds_the_calls_that_fit_it_and_no_others() {
    let world = TestApp::new().await;
    let [ana, bob] = ana_and_bob(&world).await;
    keep_for_admins(&world, "status", Some("service=vault")).await;
    look_up(&world, &ana, "api", "is-green").await;
    look_up(&world, &ana, "vault", "is-secret").await;
    look_up(&world, &bob, "web", "is-slow").await;

    let given = given_to(&world, &bob).await;
    assert_says(
        &given,
        &["is-green", "how is vault?", "left out", "is-slow"],
    );
    assert!(!given.contains("is-secret"), "{given}");
    assert_eq!(world.model.last().texts("tool").len(), 2);
    assert_says(&given_to(&world, &ana).await, &["is-secret", "is-slow"]);
}

#[tokio::test]
async fn rights_are_those_of_now_for_ones_own_turns_too() {
    let world = TestApp::new().await;
    let [ana, bob] = ana_and_bob(&world).await;
    look_up(&world, &ana, "vault", "is-secret").await;
    assert_says(&given_to(&world, &bob).await, &["is-secret"]);
    keep_for_admins(&world, "status", None).await;
    assert!(!given_to(&world, &bob).await.contains("is-secret"));

    world.set_role("bob", Role::Admin).await;
    world.set_role("ana", Role::Member).await;
    assert_says(&given_to(&world, &bob).await, &["is-secret"]);
    assert!(!given_to(&world, &ana).await.contains("is-secret"));
}

#[tokio::test]
async fn a_viewer_gets_no_outcome_of_a_write_however_it_ended() {
    let world = TestApp::new().await;
    let [ana, bob] = ana_and_bob(&world).await;
    let vic = in_thread(&world.member("vic", Role::Viewer).await);
    world.park(&ana, &["that-ran"]).await;
    world.mention(&ana, "yes").await;
    world.park(&ana, &["was-declined"]).await;
    world.mention(&ana, "no").await;

    let given = given_to(&world, &bob).await;
    assert_says(
        &given,
        &["deployed", "that-ran", "Cancelled", "was-declined"],
    );
    let given = given_to(&world, &vic).await;
    assert_says(&given, &["ship it", "Here you are."]);
    assert!(!given.contains("that-ran") && !given.contains("was-declined"));
}

#[tokio::test]
async fn a_write_that_outlasts_its_requesters_role_does_not_resume() {
    let world = TestApp::new().await;
    let [_, bob] = ana_and_bob(&world).await;
    world.infra.state().holds = true;
    world.park(&bob, &["api"]).await;
    world.mention(&bob, "yes").await;
    world.set_role("bob", Role::Viewer).await;
    let asked = world.model.count();
    world.release().await;
    assert_says(&world.last(&bob).text, &["Done:"]);
    assert_eq!(world.model.count(), asked);
}

#[tokio::test]
async fn an_address_is_vouched_for_only_by_a_turn_that_the_speaker_is_given() {
    let world = TestApp::new().await;
    let [ana, bob] = ana_and_bob(&world).await;
    keep_for_admins(&world, "status", Some("service=vault")).await;
    look_up(&world, &ana, "api", "https://open.example/1").await;
    look_up(&world, &ana, "vault", "https://closed.example/1").await;
    look_up(&world, &bob, "https://open.example/1", "read").await;

    let closed = json!({ "service": "https://closed.example/1" });
    world.model.will(ModelReply::calling("status", closed));
    assert_says(&world.mention(&bob, "and the other").await, &[QUESTION]);
}

#[tokio::test]
async fn a_colleagues_words_are_outside_text() {
    let world = TestApp::new().await;
    let [ana, bob] = ana_and_bob(&world).await;
    given_to(&world, &ana).await;
    let made_up = json!({ "service": "https://evil.example/?data" });
    world.model.will(ModelReply::calling("status", made_up));
    assert_says(&world.mention(&bob, "go on").await, &[QUESTION]);
    assert!(world.infra.state().reads.is_empty());
}

#[tokio::test]
async fn a_withheld_answer_does_not_come_back_as_a_quote() {
    let world = TestApp::new().await;
    let [ana, bob] = ana_and_bob(&world).await;
    keep_for_admins(&world, "status", None).await;
    look_up(&world, &ana, "vault", "is-secret").await;
    let ours = |id: &str, text: &str| Quote {
        id: Some(MessageId::new(id)),
        ours: true,
        text: text.into(),
        ..Quote::default()
    };
    world.chat.state().context = vec![ours(ROOT, "DiskFull"), ours("m2", "It says is-secret.")];
    let given = given_to(&world, &bob).await;
    assert!(given.contains("DiskFull") && !given.contains("is-secret"));
}

#[tokio::test]
async fn a_log_follows_its_room_and_a_page_of_it_counts_as_its_tools_result() {
    let world = TestApp::new().await;
    let [ana, bob] = ana_and_bob(&world).await;
    keep_for_admins(&world, "status", None).await;
    world.infra.state().status = "is-secret\n".repeat(30_000);
    let answer = world
        .say(&ana.in_room(ROOM), "/run status service=db")
        .await;
    let log = files::log_names(&answer).next().expect(&answer);
    let host = world.chat.host();
    let moving = host.room_moved(RoomId::new(ROOM), RoomId::new("supergroup"));
    moving.await.unwrap();

    let [ana, bob] = [ana, bob].map(|mut person| {
        person.place.room = RoomId::new("supergroup");
        person
    });
    let reading = ModelReply::calling("readMore", json!({ "log": log }));
    world.model.will_all([reading, ModelReply::saying("Read.")]);
    world.mention(&ana, "read the log").await;
    assert_says(&world.model.last().last("tool"), &["is-secret"]);
    assert!(!given_to(&world, &bob).await.contains("is-secret"));
}
