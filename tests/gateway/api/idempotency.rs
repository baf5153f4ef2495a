//! `Idempotency-Key`

use std::time::Duration;

use assent_core::tenancy::Role;
use assent_testkit::world::assert_says;
use futures::future::join_all;
use serde_json::json;

use super::Client;
use crate::support::TestApp;

const DEPLOY: &str = "POST /tools/deploy";

async fn a_write_runs_once(world: &TestApp) {
    let web = || json!({ "service": "web" });
    let ana = Client::join(world, &world.acme, "ana", Role::Member).await;
    let keyed = ana.with("idempotency-key", "one");
    let answers = join_all((0..8).map(|_| keyed.send(DEPLOY, web()))).await;
    assert_eq!(world.runs(), ["web"]);
    let again = keyed.raw(DEPLOY, web().to_string()).await;
    assert_eq!(again.headers()["idempotent-replayed"], "true");
    let first = (200, again.json().await.unwrap());
    assert!(
        answers.contains(&first)
            && answers
                .iter()
                .all(|answer| *answer == first || answer.0 == 409)
    );
    assert_says(
        &keyed.refused(DEPLOY, json!({ "service": "db" })).await,
        &["422 key_reused"],
    );

    let bo = Client::join(world, &world.acme, "bo", Role::Member).await;
    assert_eq!(
        bo.with("idempotency-key", "one").ok(DEPLOY, web()).await["action"]["requester"],
        "bo"
    );

    world.infra.state().hangs = true;
    let slow = ana.with("idempotency-key", "two");
    let stuck = json!({ "service": "stuck" });
    tokio::select! {
        _ = slow.send(DEPLOY, stuck.clone()) => panic!("it hangs"),
        () = world.infra.hanging.notified() => world.infra.state().hangs = false,
    }
    assert_says(&slow.refused(DEPLOY, stuck).await, &["409 in_progress"]);
    assert_eq!(world.runs(), ["web", "web", "stuck"]);
}

#[tokio::test]
async fn a_key_holds_for_a_day() {
    let world = TestApp::new().await;
    let ana = Client::join(&world, &world.acme, "ana", Role::Admin)
        .await
        .with("idempotency-key", "one");
    let added = ana.ok("POST /members", json!({ "name": "bo" })).await;
    world
        .store
        .clock()
        .advance(Duration::from_mins(24 * 60 - 1));
    assert_eq!(
        ana.ok("POST /members", json!({ "name": "bo" })).await,
        added
    );
    world.store.clock().advance(Duration::from_mins(2));
    assert_says(
        &ana.refused("POST /members", json!({ "name": "bo" })).await,
        &["400", "already has"],
    );
}

#[tokio::test]
async fn a_write_runs_once_in_the_database() {
    a_write_runs_once(&TestApp::new().await).await;
}

#[tokio::test]
#[ignore = "needs Postgres and Redis"]
async fn a_write_runs_once_in_redis() {
    let world = TestApp::clustered().await;
    a_write_runs_once(&world).await;
    assert_eq!(
        world
            .store
            .read("SELECT COUNT(*) FROM idempotency_keys")
            .one::<i64>()
            .await
            .unwrap(),
        0
    );
}
