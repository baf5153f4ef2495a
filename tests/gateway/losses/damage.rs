//! One damaged row fails alone.

use assent::retention;
use assent_core::tenancy::Role;
use assent_store::Reader;
use assent_testkit::{doubles::chat::SendFault, world::assert_says};
use serde_json::json;

use super::{HOUR, MINUTE};
use crate::support::TestApp;

async fn run_sql(world: &TestApp, sql: &'static str) {
    world.change(async |tx| tx.sql(sql).run().await).await;
}

#[tokio::test]
async fn a_damaged_outbox_row_is_given_up_and_the_next_goes() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world
        .chat
        .state()
        .faults
        .push_back(SendFault::Refuse(assent_adapter::ErrorKind::TryLater(None)));
    world.say(&ana, "/help").await;
    run_sql(&world, "UPDATE jobs SET body = x'00' WHERE kind = 'send'").await;
    world.say(&ana, "/whoami").await;
    for _ in 0..7 {
        world.pass(MINUTE).await;
    }
    assert_says(&world.last(&ana).text, &["You are ana"]);
}

#[tokio::test]
async fn a_damaged_bot_stops_no_other() {
    let mut world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let damaged = "INSERT INTO bots (id, name, platform, profile, settings, updated_at) VALUES \
                   ('b222222222', 'broken', 'memory', 'not JSON', x'00', 0)";
    run_sql(&world, damaged).await;
    world.crash().await;
    assert_says(&world.say(&ana, "/whoami").await, &["You are ana"]);
}

#[tokio::test]
async fn a_damaged_post_keeps_no_other_from_being_synced() {
    let (world, ana, network) = TestApp::new().await.with_mastodon().await;
    world.confirm(&ana, "/post now First").await;
    world.confirm(&ana, "/post now Second").await;
    run_sql(
        &world,
        "UPDATE posts SET settings = 'not JSON' WHERE items LIKE '%First%'",
    )
    .await;
    network.add(
        "fan",
        json!({ "status": "Nice one", "in_reply_to_id": "1" }),
    );
    world.pass(MINUTE).await;
    assert_eq!(
        world
            .store
            .read("SELECT content FROM comments")
            .all::<String>()
            .await
            .unwrap(),
        ["Nice one"]
    );
}

#[tokio::test]
async fn a_table_that_cannot_be_pruned_keeps_no_other_from_it() {
    let world = TestApp::new().await;
    world.member("ana", Role::Member).await;
    world.invite(&world.acme, "bob", Role::Member).await;
    run_sql(
        &world,
        "CREATE TRIGGER stuck BEFORE DELETE ON seen_events BEGIN SELECT RAISE(ABORT, 'stuck'); END",
    )
    .await;
    world.pass(8 * 24 * HOUR).await;
    assert!(
        retention::prune(&world.store, &world.config, &[])
            .await
            .is_err()
    );
    assert_eq!(
        world
            .store
            .read("SELECT COUNT(*) FROM connect_codes")
            .one::<i64>()
            .await
            .unwrap(),
        0
    );
}
