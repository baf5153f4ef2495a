//! Whose memories a member reads, adds and forgets.

use std::time::Duration;

use assent_adapter::Verdict;
use assent_core::tenancy::Role;
use assent_gate::policy::Rule;
use assent_testkit::world::{Person, assert_says};
use serde_json::{Value, json};

use super::{Client, name_room};
use crate::support::TestApp;

const ADD: &str = "POST /memories";

fn forgetting(memory: &Value) -> String {
    format!("DELETE /memories/{}", memory["id"].as_str().unwrap())
}

#[tokio::test]
async fn a_persons_own_is_open_to_nobody_else_and_a_rooms_to_its_author_and_admins() {
    let world = TestApp::new().await;
    let ana = Client::linked(&world, "ana", Role::Admin).await;
    let bob = Client::linked(&world, "bob", Role::Member).await;
    let max = Client::linked(&world, "max", Role::Member).await;
    name_room(&world, "ops").await;
    let own = bob.ok(ADD, json!({ "text": "own" })).await;
    world.pass(Duration::from_secs(1)).await;
    let orgs = ana.ok(ADD, json!({ "text": "org", "all": true })).await;
    world.pass(Duration::from_secs(1)).await;
    let in_ops = Person::stranger("bob").in_room("ops");
    world.say(&in_ops, "/remember room").await;
    world
        .press(&in_ops, &world.last(&in_ops), Verdict::Yes)
        .await;

    let texts = async |client: &Client| client.listed("/memories", "text").await;
    assert_eq!(texts(&bob).await, ["own", "org", "room"]);
    assert_eq!(texts(&ana).await, ["org", "room"]);
    assert_eq!(texts(&max).await, ["org"]);
    assert_eq!(ana.listed("/memories", "room").await[1], "ops");

    let for_all = max.refused(ADD, json!({ "text": "x", "all": true })).await;
    assert_says(&for_all, &["403"]);
    assert_says(&ana.refused(&forgetting(&own), Value::Null).await, &["404"]);
    assert_says(
        &max.refused(&forgetting(&orgs), Value::Null).await,
        &["admin"],
    );
    bob.ok(&forgetting(&own), Value::Null).await;
    ana.ok(&forgetting(&orgs), Value::Null).await;
    assert_eq!(texts(&bob).await, ["room"]);
}

#[tokio::test]
async fn a_policy_on_its_tool_makes_a_memory_wait() {
    let world = TestApp::new().await;
    let ana = Client::linked(&world, "ana", Role::Admin).await;
    let bob = Client::linked(&world, "bob", Role::Admin).await;
    let rule = Rule {
        approvals: 2,
        ..Rule::default()
    };
    world.set_policy("memoryAdd", None, rule).await;
    let adding = ana.send(ADD, json!({ "text": "org", "all": true })).await;
    assert!(ana.listed("/memories", "text").await.is_empty());
    bob.approve_change(adding).await;
    assert_eq!(ana.listed("/memories", "text").await, ["org"]);
}
