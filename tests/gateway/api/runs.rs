//! Following a run, reading its log, and stopping it.

use std::time::Duration;

use assent_core::tenancy::Role;
use assent_testkit::world::{Person, assert_says};
use serde_json::{Value, json};

use super::{Client, limits::limited};
use crate::support::TestApp;

/// Ana's deploy, from her direct chat, has printed this and runs on. Returns its path.
async fn running(world: &TestApp, ana: &Client, printed: &str) -> String {
    world.infra.state().prints = vec![printed.into()];
    world.infra.state().holds = true;
    let in_chat = Person::stranger("ana");
    world.say(&in_chat, "/run deploy service=api").await;
    world.say(&in_chat, "yes").await;
    let ids = ana.listed("/runs", "id").await;
    format!("/runs/{}", ids[0].as_str().unwrap())
}

#[tokio::test]
async fn its_output_is_shown_as_it_runs_and_whole_afterwards_to_those_who_may_see_it() {
    let world = TestApp::new().await;
    let ana = Client::linked(&world, "ana", Role::Member).await;
    let max = Client::linked(&world, "max", Role::Member).await;
    let reader = limited(&world, "ana", "status").await;
    let printed: String = (1..=5000).map(|n| format!("line {n}\n")).collect();
    let path = running(&world, &ana, &printed).await;
    world.pass(Duration::from_secs(3)).await;
    let live = async {
        loop {
            let step = ana.get(&path).await["steps"][0].take();
            if step["output"] != "" {
                return step;
            }
        }
    };
    let step = tokio::time::timeout(Duration::from_mins(1), live).await;
    let step = step.unwrap();
    assert_eq!(json!([step["running"], step["seconds"]]), json!([true, 3]));
    assert_says(step["output"].as_str().unwrap(), &["line 5000"]);

    world.release().await;
    assert!(ana.listed("/runs", "id").await.is_empty());
    let log = format!("GET {path}/log");
    let text = ana.raw(&log, String::new()).await.text().await.unwrap();
    assert_eq!(text.trim_end(), printed.trim_end());
    let no_step = ana.refused(&format!("{log}?step=2"), Value::Null).await;
    assert_says(&no_step, &["404"]);
    for other in [&max, &reader] {
        let run = other.get(&path).await;
        assert_eq!(
            json!([
                run["action"]["state"],
                run["action"]["withheld"],
                run["steps"]
            ]),
            json!(["succeeded", true, []])
        );
        assert_says(&other.refused(&log, Value::Null).await, &["403"]);
    }
}

#[tokio::test]
async fn its_requester_or_an_admin_stops_it() {
    let world = TestApp::new().await;
    let ana = Client::linked(&world, "ana", Role::Member).await;
    let bob = Client::linked(&world, "bob", Role::Admin).await;
    let max = Client::linked(&world, "max", Role::Member).await;
    let reader = limited(&world, "bob", "status").await;
    let path = running(&world, &ana, "pulling").await;
    let stop = format!("POST {path}/stop");
    for other in [&max, &reader] {
        assert_says(&other.refused(&stop, Value::Null).await, &["403"]);
    }
    let waiting = ana.ok(&stop, Value::Null).await;
    assert_eq!(waiting["stopping"], true);
    assert_eq!(world.infra.held(), 1, "the step may finish");

    bob.ok(&stop, json!({ "now": true })).await;
    world.hears(&Person::stranger("ana"), "Cancelled:").await;
    assert_eq!(ana.get(&path).await["action"]["state"], "cancelled");
}
