//! Groups, and requests to join.

use assent_core::tenancy::Role;
use assent_testkit::world::{Person, assert_says};
use serde_json::{Value, json};

use super::Client;
use crate::support::TestApp;

#[tokio::test]
async fn a_group_that_seconds_grows_only_with_a_second_person() {
    let world = TestApp::new().await;
    let ana = Client::linked(&world, "ana", Role::Admin).await;
    let bob = Client::linked(&world, "bob", Role::Member).await;
    world.member("max", Role::Member).await;
    let set = "PUT /groups/@SRE";
    let made = ana.ok(set, json!({ "members": ["Bob", "@ana"] })).await;
    assert_eq!(
        made,
        json!({ "name": "sre", "members": ["ana", "bob"], "policies": [] })
    );
    let policy = json!({ "pattern": "deploy", "approvals": 2, "seconders": "@sre" });
    ana.ok("PATCH /policies", policy).await;
    let unknown = ana.refused(set, json!({ "members": ["bob", "mux"] })).await;
    assert_says(&unknown, &["404", "mux"]);

    let everyone = json!({ "members": ["ana", "bob", "max"] });
    let growing = ana.send(set, everyone.clone()).await;
    assert_eq!(ana.get("/groups/sre").await["members"], made["members"]);
    bob.approve_change(growing).await;
    let members = ana.listed("/groups", "members").await;
    assert_eq!(members[0], everyone["members"]);

    let removed = ana.ok("DELETE /groups/sre", Value::Null).await;
    assert_eq!(removed["policies"], json!(["deploy"]));
    assert_says(&ana.refused("GET /groups/sre", Value::Null).await, &["404"]);
}

#[tokio::test]
async fn a_request_to_join_is_listed_until_it_is_answered() {
    let world = TestApp::new().await;
    let ana = Client::linked(&world, "ana", Role::Admin).await;
    world.park(&Person::stranger("ana"), &["api"]).await;
    let sam = Person::stranger("sam");
    world.say(&sam, "/join").await;
    let ids = ana.listed("/join-requests", "id").await;
    assert_eq!(ids.len(), 1);

    let approve = format!("POST /actions/{}/approve", ids[0].as_str().unwrap());
    assert_eq!(ana.ok(&approve, Value::Null).await["state"], "succeeded");
    world.settle().await;
    assert_says(&world.last(&sam).text, &["Connected to acme"]);
    assert!(ana.listed("/join-requests", "id").await.is_empty());
}
