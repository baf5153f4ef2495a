//! Tools and approvals over the API.

use assent_core::tenancy::{Role, tokens::Scope};
use assent_testkit::world::assert_says;
use serde_json::{Value, json};

use super::{Client, each};
use crate::support::TestApp;

#[tokio::test]
async fn a_read_answers_and_a_write_runs_through_the_ledger() {
    let world = TestApp::new().await;
    let ana = Client::join(&world, &world.acme, "ana", Role::Member).await;
    world.infra.state().status = "green".into();
    assert_eq!(
        ana.ok("POST /tools/status", json!({ "service": "web" }))
            .await,
        json!({ "result": { "status": "green" } })
    );
    assert_says(
        &ana.refused("POST /tools/deploy", json!({})).await,
        &["400", "service"],
    );

    let action = &ana
        .ok("POST /tools/deploy", json!({ "service": "we\u{202e}b" }))
        .await["action"];
    assert_eq!(
        (&action["state"], &action["results"]),
        (&json!("succeeded"), &json!([{ "deployed": "we\u{202e}b" }]))
    );
    assert_eq!(action["steps"][0]["fields"][0]["value"], "we⟨U+202E⟩b");
    world.infra.state().failing = Some("db".into());
    let failed = &ana
        .ok("POST /tools/deploy", json!({ "service": "db" }))
        .await["action"];
    assert_says(
        failed["receipt"].as_str().unwrap(),
        &["Failed", "disk is full"],
    );

    let vic = Client::join(&world, &world.acme, "vic", Role::Viewer).await;
    let newest = vic.get("/actions?limit=1").await;
    let older = vic
        .get(&format!(
            "/actions?limit=1&cursor={}",
            newest["next"].as_str().unwrap()
        ))
        .await;
    assert_eq!(
        (&newest["items"][0]["id"], &older["items"][0]["id"]),
        (&failed["id"], &action["id"])
    );
    assert_eq!(
        (&older["items"][0]["results"], &older["next"]),
        (&json!([]), &Value::Null)
    );
    assert!(!each(&vic.get("/tools?limit=200").await["items"], "write").contains(&json!(true)));
}

#[tokio::test]
async fn policy_holds_and_a_second_approves_over_the_api() {
    let world = TestApp::new().await;
    let bo = Client::join(&world, &world.acme, "bo", Role::Member).await;
    world.member("ana", Role::Admin).await;
    let ana = Client::token(&world, &world.named("ana").await, Scope::Api).await;
    world.require_approvals(2).await;
    let mut ids = Vec::new();
    for service in ["web", "db"] {
        let action = bo
            .ok("POST /tools/deploy", json!({ "service": service }))
            .await["action"]
            .take();
        assert_eq!(action["state"], "seconding");
        ids.push(action["id"].as_str().unwrap().to_owned());
    }
    let [approve, decline] = [
        format!("POST /actions/{}/approve", ids[0]),
        format!("POST /actions/{}/decline", ids[1]),
    ];
    assert_says(&bo.refused(&approve, Value::Null).await, &["422 failed"]);
    assert!(world.runs().is_empty());

    assert_eq!(each(&ana.get("/approvals").await["items"], "id"), ids);
    assert_says(
        &ana.refused(&decline, json!({ "reason": "n".repeat(1001) }))
            .await,
        &["400", "1000 characters"],
    );
    assert_eq!(ana.ok(&approve, Value::Null).await["state"], "succeeded");
    assert_says(
        ana.ok(&decline, json!({ "reason": "not today" })).await["receipt"]
            .as_str()
            .unwrap(),
        &["not today"],
    );
    assert_says(
        &ana.refused(&approve, Value::Null).await,
        &["422", "no longer waiting"],
    );
    assert_eq!(world.runs(), ["web"]);
}
