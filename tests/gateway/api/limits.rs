//! A token that is limited to some tools, and the rooms of a policy.

use assent_core::tenancy::{Role, ToolLimit, tokens, tokens::NewToken};
use assent_testkit::{on_both_databases, world::assert_says};
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use super::{Client, each};
use crate::support::TestApp;

pub async fn limited(world: &TestApp, name: &str, pattern: &str) -> Client {
    let new = NewToken {
        name: "script",
        scopes: "api".parse().unwrap(),
        tools: ToolLimit::only([pattern]),
        lifetime: tokens::DEFAULT_LIFETIME,
    };
    let member = world.named(name).await;
    let (_, secret) = world
        .change(async |tx| tokens::create(tx, &member, new).await)
        .await;
    Client::nobody(world).with(
        "authorization",
        format!("Bearer {}", secret.expose_secret()),
    )
}

async fn a_limited_token_lists_calls_and_sees_only_its_tools(world: &TestApp) {
    let ana = Client::linked(world, "ana", Role::Admin).await;
    let reader = limited(world, "ana", "status").await;
    let api = || json!({ "service": "api" });
    assert_eq!(each(&reader.get("/tools").await["items"], "id"), ["status"]);
    reader.ok("POST /tools/status", api()).await;
    assert_says(
        &reader.refused("POST /tools/deploy", api()).await,
        &["403", "token's tools"],
    );

    ana.with("idempotency-key", "k")
        .ok("POST /tools/deploy", api())
        .await;
    let again = reader.with("idempotency-key", "k");
    again.refused("POST /tools/deploy", api()).await;
    assert_eq!(
        each(&reader.get("/actions").await["items"], "withheld"),
        [true]
    );
    let deployer = limited(world, "ana", "dep*").await;
    assert_eq!(
        each(&deployer.get("/actions").await["items"], "withheld"),
        [false]
    );
}

on_both_databases!(&TestApp::on => a_limited_token_lists_calls_and_sees_only_its_tools);

#[tokio::test]
async fn a_limited_token_neither_changes_settings_nor_approves_a_change() {
    let world = TestApp::new().await;
    let ana = Client::linked(&world, "ana", Role::Admin).await;
    world.member("bob", Role::Admin).await;
    world.require_approvals(2).await;
    let bob = limited(&world, "bob", "*").await;
    for line in [
        "PATCH /policies",
        "POST /members",
        "GET /audit",
        "POST /copilot/agent",
    ] {
        assert_says(
            &bob.refused(line, Value::Null).await,
            &["403", "limited to some tools"],
        );
    }

    let (_, waiting) = ana
        .send("DELETE /policies?pattern=deploy", Value::Null)
        .await;
    let id = waiting["action"]["id"].as_str().unwrap();
    assert_eq!(bob.get("/approvals").await["items"], json!([]));
    let approving = format!("POST /actions/{id}/approve");
    assert_says(
        &bob.refused(&approving, Value::Null).await,
        &["403", "token's tools"],
    );
}

#[tokio::test]
async fn a_policys_rooms_stay_until_null_clears_them_and_widening_waits() {
    let world = TestApp::new().await;
    let ana = Client::linked(&world, "ana", Role::Admin).await;
    let bob = world.member("bob", Role::Admin).await;
    world.say(&bob.in_room("g1"), "!room ops").await;
    world.say(&bob.in_room("g2"), "!room lobby").await;
    let patch = async |mut change: Value| {
        change["pattern"] = "deploy".into();
        ana.send("PATCH /policies", change).await
    };
    patch(json!({ "rooms": ["#Ops"], "ask_in": "ops", "standing_seconds": 60 })).await;
    let (_, policy) = patch(json!({ "approvals": 2, "ask_in": null })).await;
    assert_eq!(
        json!([
            policy["rooms"],
            policy["ask_in"],
            policy["standing_seconds"]
        ]),
        json!([["ops"], null, 60])
    );
    let call = ana
        .refused("POST /tools/deploy", json!({ "service": "api" }))
        .await;
    assert_says(&call, &["403", "only in #ops"]);

    assert_eq!(patch(json!({ "rooms": [] })).await.0, 400);
    assert_eq!(patch(json!({ "standing_seconds": 30 })).await.0, 200);
    for wider in [
        json!({ "rooms": null }),
        json!({ "rooms": ["ops", "lobby"] }),
        json!({ "ask_in": "lobby" }),
        json!({ "standing_seconds": 31 }),
    ] {
        assert_eq!(patch(wider.clone()).await.0, 202, "{wider}");
    }
}

#[tokio::test]
async fn the_values_of_a_tool_that_is_kept_to_a_room_are_withheld_from_other_members() {
    let world = TestApp::new().await;
    let admin = Client::linked(&world, "ana", Role::Admin).await;
    let member = Client::linked(&world, "max", Role::Member).await;
    let bob = world.member("bob", Role::Admin).await.in_room("g1");
    world.say(&bob, "!room security").await;
    let policy = json!({ "pattern": "deploy", "rooms": ["security"] });
    admin.ok("PATCH /policies", policy).await;
    world.park(&bob, &["vault"]).await;
    for (client, is_withheld) in [(admin, false), (member, true)] {
        let actions = client.get("/actions").await;
        assert_eq!(each(&actions["items"], "withheld"), [is_withheld]);
    }
}
