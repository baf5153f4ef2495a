//! Routines, their next times and their history.

use std::time::Duration;

use assent_core::tenancy::Role;
use assent_testkit::{
    on_both_databases,
    world::{Person, assert_says},
};
use serde_json::{Value, json};

use super::{Client, each, name_room};
use crate::support::TestApp;

const ADD: &str = "POST /routines";

on_both_databases!(TestApp::on => a_routine_is_added_run_paused_and_removed);

async fn admin_with_a_room(world: &TestApp) -> Client {
    name_room(world, "ops").await;
    Client::linked(world, "ana", Role::Admin).await
}

async fn a_routine_is_added_run_paused_and_removed(world: TestApp) {
    let ana = admin_with_a_room(&world).await;
    let new = json!({
        "name": "Pods",
        "room": "#ops",
        "every": "weekday 10:00",
        "run": "status service=api",
    });
    let added = ana.ok(ADD, new).await;
    let next = ["01", "02", "03"].map(|day| format!("2027-03-{day}T09:00:00Z"));
    assert_eq!(added["next"], json!(next));
    assert_eq!(added["secret"], Value::Null);

    for _ in 0..2 {
        ana.ok("POST /routines/pods/run", Value::Null).await;
        world.settle().await;
    }
    world.pass(Duration::from_hours(1)).await;
    assert_eq!(world.infra.state().reads.len(), 3);
    let first = ana.get("/routines/pods/runs?limit=2").await;
    assert_eq!(each(&first["items"], "cause"), ["schedule", "by_hand"]);
    let cursor = first["next"].as_str().unwrap();
    let rest = ana
        .get(&format!("/routines/pods/runs?cursor={cursor}"))
        .await;
    assert_eq!(each(&rest["items"], "cause"), ["by_hand"]);
    assert_ne!(rest["items"][0]["id"], first["items"][1]["id"]);

    let paused = ana.ok("POST /routines/pods/pause", Value::Null).await;
    assert_eq!(paused["status"], "paused");
    assert_eq!(paused["next"], json!([]));
    assert_eq!(paused["last_run"], first["items"][0]);
    let resumed = ana.ok("POST /routines/pods/resume", Value::Null).await;
    assert_eq!(resumed["next"][0], next[1]);
    ana.ok("DELETE /routines/pods", Value::Null).await;
    assert!(ana.listed("/routines", "name").await.is_empty());
}

#[tokio::test]
async fn a_webhooks_secret_is_shown_once_and_a_muddled_routine_is_refused() {
    let world = TestApp::new().await;
    let ana = admin_with_a_room(&world).await;
    let new = json!({ "name": "alerts", "room": "ops", "webhook": "JSON" });
    let added = ana.ok(ADD, new.clone()).await;
    let secret = added["secret"].as_str().unwrap();
    assert_says(added["url"].as_str().unwrap(), &["/hooks/routines/"]);
    let again = ana.ok(ADD, new.clone()).await;
    assert_eq!(again["replaced"], true);
    for answer in [again, ana.get("/routines").await, ana.get("/audit").await] {
        assert!(!answer.to_string().contains(secret));
    }

    for (key, value, cause) in [
        ("every", json!("1h"), "one way to start"),
        ("webhook", json!("jira"), "alertmanager"),
        ("from", json!(["bo"]), "only with watch"),
        ("run", json!("nothing"), "no tool named nothing"),
    ] {
        let mut muddled = new.clone();
        muddled[key] = value;
        assert_says(&ana.refused(ADD, muddled).await, &["400", cause]);
    }
}

#[tokio::test]
async fn a_reminder_is_its_owners_alone() {
    let world = TestApp::new().await;
    let ana = admin_with_a_room(&world).await;
    let bob = Client::linked(&world, "bob", Role::Member).await;
    let reminder = "/remind in 10 minutes call the clinic";
    world.say(&Person::stranger("bob"), reminder).await;
    let own = bob.get("/routines").await["items"][0].take();
    assert_says(own["does"].as_str().unwrap(), &["clinic"]);

    assert!(ana.listed("/routines", "name").await.is_empty());
    let path = format!("/routines/{}", own["name"].as_str().unwrap());
    for method in ["GET", "DELETE"] {
        let refusal = ana.refused(&format!("{method} {path}"), Value::Null).await;
        assert_says(&refusal, &["404"]);
    }
    bob.ok(&format!("DELETE {path}"), Value::Null).await;
}
