//! Changes that wait for a second person.

use assent_core::tenancy::{Role, tokens::Scope};
use assent_testkit::world::assert_says;
use serde_json::{Value, json};

use super::{Client, each};
use crate::support::TestApp;

/// The admins `ana` and `bob` and the member `max`, all linked, and a deploy that needs two people.
async fn with_two_admins(world: &TestApp) -> [Client; 2] {
    world.member("max", Role::Member).await;
    let admins = [
        Client::linked(world, "ana", Role::Admin).await,
        Client::linked(world, "bob", Role::Admin).await,
    ];
    admins[0]
        .ok(
            "PATCH /policies",
            json!({ "pattern": "deploy", "approvals": 2 }),
        )
        .await;
    admins
}

/// Returns the address of the action that waits.
async fn waits(admin: &Client, line: &str, body: Value) -> String {
    let (status, answer) = admin.send(line, body).await;
    assert_eq!(
        (status, &answer["action"]["state"]),
        (202, &json!("seconding")),
        "{line}: {answer}"
    );
    format!("/actions/{}", answer["action"]["id"].as_str().unwrap())
}

#[tokio::test]
async fn each_loosening_waits_and_is_made_by_another_persons_yes() {
    let world = TestApp::new().await;
    let [ana, bob] = with_two_admins(&world).await;
    let settings = async || json!([ana.get("/members").await, ana.get("/policies").await]);
    for (line, body) in [
        ("POST /members", json!({ "name": "cat", "role": "admin" })),
        (
            "PATCH /policies",
            json!({ "pattern": "deploy", "wait_seconds": 86400 }),
        ),
        (
            "PATCH /policies",
            json!({ "pattern": "deletePost", "approvals": 2, "seconders": "max" }),
        ),
        ("PATCH /members/max", json!({ "role": "admin" })),
        (
            "PATCH /policies",
            json!({ "pattern": "deploy", "seconders": "member" }),
        ),
        ("POST /members", json!({ "name": "dan" })),
        ("DELETE /policies?pattern=deploy", Value::Null),
    ] {
        let before = settings().await;
        let approve = format!("POST {}/approve", waits(&ana, line, body).await);
        assert_says(
            &ana.refused(&approve, Value::Null).await,
            &["already confirmed"],
        );
        assert_eq!(settings().await, before, "{line}");
        assert_eq!(
            bob.ok(&approve, Value::Null).await["state"],
            "succeeded",
            "{line}"
        );
        assert_ne!(settings().await, before, "{line}");
    }
    let document = ana.get("/openapi.json").await;
    assert!(document["paths"]["/policies"]["delete"]["responses"]["202"].is_object());
}

#[tokio::test]
async fn taking_rights_away_never_waits_and_what_is_left_needs_the_command_line() {
    let world = TestApp::new().await;
    let [ana, _] = with_two_admins(&world).await;
    ana.ok("POST /members", json!({ "name": "dan" })).await;
    ana.ok(
        "PATCH /policies",
        json!({ "pattern": "deploy", "callers": "member", "wait_seconds": 60 }),
    )
    .await;
    ana.ok("PATCH /members/bob", json!({ "role": "viewer" }))
        .await;
    ana.ok("DELETE /members/max", Value::Null).await;
    assert_says(
        &ana.refused("DELETE /policies?pattern=deploy", Value::Null)
            .await,
        &["403", "command line"],
    );
    assert_says(
        &ana.refused("PATCH /members/bob", json!({ "role": "admin" }))
            .await,
        &["403", "command line"],
    );
}

#[tokio::test]
async fn a_policy_that_too_few_could_meet_is_refused() {
    let world = TestApp::new().await;
    let ana = Client::linked(&world, "ana", Role::Admin).await;
    world.member("vic", Role::Viewer).await;
    let policy = |approvals: u32| json!({ "pattern": "deploy", "approvals": approvals });
    assert_says(
        &ana.refused("PATCH /policies", policy(2)).await,
        &["400", "too few people"],
    );
    world.member("bob", Role::Admin).await;
    assert_says(
        &ana.refused("PATCH /policies", policy(3)).await,
        &["400", "too few people"],
    );
    ana.ok("PATCH /policies", policy(2)).await;
}

#[tokio::test]
async fn a_change_is_not_made_on_a_policy_that_is_no_longer_as_shown() {
    let world = TestApp::new().await;
    let [ana, bob] = with_two_admins(&world).await;
    let removal = waits(&ana, "DELETE /policies?pattern=deploy", Value::Null).await;
    bob.ok(
        "PATCH /policies",
        json!({ "pattern": "deploy", "callers": "admin" }),
    )
    .await;
    assert_eq!(
        bob.ok(&format!("POST {removal}/approve"), Value::Null)
            .await["state"],
        "stale"
    );
    assert_eq!(
        each(&ana.get("/policies").await["items"], "pattern"),
        ["deploy"]
    );

    let max = Client::token(&world, &world.named("max").await, Scope::Api).await;
    assert_eq!(max.get(&removal).await["withheld"], true);
}
