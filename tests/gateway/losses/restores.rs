//! A restored backup repeats nothing.

use assent::app;
use assent_adapter::Verdict;
use assent_core::tenancy::Role;
use assent_store::Store;
use assent_testkit::{
    doubles::{chat::ChatDouble, model::ModelReply},
    store::MIGRATIONS,
    world::{Person, assert_says},
};
use tempfile::TempDir;

use super::{HOUR, MINUTE, heard};
use crate::support::{TestApp, cli};

async fn back_up(world: &TestApp) -> TempDir {
    let folder = TempDir::new().unwrap();
    let files = world.config.data_dir.join("files");
    world
        .store
        .back_up(&world.config, &files, &folder.path().join("data"), true)
        .await
        .unwrap();
    folder
}

async fn start_from(world: &mut TestApp, backup: &TempDir) {
    world.config.data_dir = backup.path().join("data");
    world.store = Store::open(&world.config, MIGRATIONS, world.store.clock().clone())
        .await
        .unwrap();
    world.crash().await;
    world.settle().await;
}

#[tokio::test]
async fn what_waited_for_a_yes_is_void() {
    let mut world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let prompt = world.park(&ana, &["api"]).await;
    let backup = back_up(&world).await;
    let press = world.tap(&ana, &prompt, Verdict::Yes);
    world.send(press.clone()).await;

    start_from(&mut world, &backup).await;
    assert_says(
        &world.last(&ana).text,
        &["Unknown:", "api", "restored from a backup"],
    );
    assert_says(&world.reread(&prompt).text, &["It is void"]);
    world.send(press).await;
    assert_eq!(world.runs(), ["api"]);

    world.park(&ana, &["web"]).await;
    world.crash().await;
    assert_says(&world.say(&ana, "yes").await, &["Done:", "web"]);
}

#[tokio::test]
async fn a_message_that_was_queued_is_not_handled_again() {
    let mut world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let (line, release) = ModelReply::saying("An answer.").held();
    world.model.will(line);
    world.chat.deliver(world.write(&ana, "hello", |_| {})).await;
    world.model.asked.notified().await;
    let backup = back_up(&world).await;
    drop(release);
    world.settle().await;

    start_from(&mut world, &backup).await;
    assert_eq!(world.model.requests().len(), 1);
    assert_says(
        &world.last(&ana).text,
        &["restored from a backup", "I skipped it"],
    );
}

#[tokio::test]
async fn a_post_that_fell_due_since_is_held_and_a_later_one_goes() {
    let (mut world, ana, network) = TestApp::new().await.with_mastodon().await;
    world.confirm(&ana, "/post in 1 minute Soon").await;
    world.confirm(&ana, "/post in 1 hour Later").await;
    let backup = back_up(&world).await;
    world.pass(MINUTE).await;

    start_from(&mut world, &backup).await;
    assert_says(
        &heard(&world, &ana),
        &[
            "Every change made since",
            "Unknown: “Soon”",
            "restored from",
            "To send it",
        ],
    );
    world.pass(HOUR).await;
    assert_eq!(network.texts(), ["Soon", "Later"]);
}

#[tokio::test]
async fn a_code_that_was_used_since_does_not_work_again() {
    let mut world = TestApp::new().await;
    let code = world.invite(&world.acme, "ana", Role::Admin).await;
    let backup = back_up(&world).await;
    world.say(&Person::stranger("ana"), &code).await;
    start_from(&mut world, &backup).await;
    assert_says(
        &world.say(&Person::stranger("eve"), &code).await,
        &["wrong, used or expired"],
    );
}

#[cfg(all(feature = "discord", feature = "matrix"))]
#[tokio::test]
async fn a_bot_forgets_how_far_it_had_read_and_keeps_the_rest() {
    use assent_core::delivery::bots;
    use assent_store::Reader;

    // No node runs these two, since the world's has only the platform in memory.
    let mut world = TestApp::new().await;
    for (platform, key) in [
        ("discord", "progress"),
        ("matrix", "cursor of bot"),
        ("matrix", "session of bot"),
    ] {
        let profile = &ChatDouble::profile();
        let settings = &Default::default();
        let new = bots::NewBot {
            name: platform,
            platform,
            org: None,
            profile,
            settings,
        };
        let bot = world.change(async |tx| bots::save(tx, new).await).await;
        let remember = "INSERT INTO bot_memory (bot_id, key, value) VALUES ($1, $2, x'00')";
        world
            .change(async |tx| tx.sql(remember).bind(bot).bind(key).run().await)
            .await;
    }
    let backup = back_up(&world).await;
    start_from(&mut world, &backup).await;
    assert_eq!(
        world
            .store
            .read("SELECT key FROM bot_memory")
            .all::<String>()
            .await
            .unwrap(),
        ["session of bot"]
    );
}

async fn an_unmarked_database_is_voided_on_request(world: TestApp) {
    let ana = world.member("ana", Role::Member).await;
    let prompt = world.park(&ana, &["api"]).await;
    let store = &world.store;
    let queue = &world.node().queue;
    let restore = app::restore(&world.config, store, queue).unwrap();
    let stopped = restore.run().await.unwrap();
    assert_says(&stopped.void_actions.concat(), &["of ana", "api"]);
    world.press(&ana, &prompt, Verdict::Yes).await;
    assert!(world.runs().is_empty());
}

#[tokio::test]
async fn restored_voids_what_waits() {
    an_unmarked_database_is_voided_on_request(TestApp::new().await).await;
    let home = TempDir::new().unwrap();
    cli::succeeds(&home, "org create acme").await;
    assert_eq!(
        cli::json(&home, "restored").await,
        serde_json::json!({ "void": [], "held": [] })
    );
    assert_says(
        &cli::succeeds(&home, "audit export").await,
        &["backup.restored"],
    );
}

#[tokio::test]
#[ignore = "needs Postgres at TEST_POSTGRES_URL and Redis at TEST_REDIS_URL"]
async fn restored_voids_what_waits_on_postgres() {
    an_unmarked_database_is_voided_on_request(TestApp::clustered().await).await;
}
