//! The `Running:` message, and time-outs.

use std::time::Duration;

use assent_adapter::ErrorKind;
use assent_gate::DEFAULT_WRITE_TIMEOUT;
use assent_testkit::{
    doubles::{chat::Posted, model::ModelReply},
    on_both_databases,
    world::{Person, assert_says},
};

use super::{ana_with_output, deploy, secret_key};
use crate::support::TestApp;

/// A deploy has printed this, and has run for three seconds.
async fn running(world: &TestApp, printed: &str) -> (Person, Posted) {
    let ana = ana_with_output(world, printed).await;
    world.infra.state().holds = true;
    assert_eq!(deploy(world, &ana).await, "");
    world.pass(Duration::from_secs(3)).await;
    world.hears(&ana, "Running:").await;
    world.settle().await;
    let status = world.last(&ana);
    (ana, status)
}

on_both_databases!(TestApp::on => one_message_follows_a_run_and_its_receipt_is_another);

async fn one_message_follows_a_run_and_its_receipt_is_another(world: TestApp) {
    let (ana, status) = running(&world, "pulling\n3 of 12 pods\n").await;
    assert_eq!(
        status.text,
        r#"Running: Deploy release 0 (service: api) · 3 s · "3 of 12 pods""#
    );

    let output = world.infra.state().latest_output.clone();
    output.write(b"\x1b[32m 10%\r 75%");
    world.pass(Duration::from_mins(2)).await;
    world.hears(&ana, r#"2 min · "75%""#).await;
    assert_eq!(world.last(&ana).order, status.order);

    world.release().await;
    let receipt = world.last(&ana);
    assert_says(&receipt.text, &["Done:", "· 2 min\n┃ pulling", "┃  75%"]);
    assert_says(&world.reread(&status).text, &["Ended: Deploy"]);
    assert_ne!(receipt.order, status.order);
}

#[tokio::test]
async fn a_quick_write_shows_no_progress() {
    let world = TestApp::new().await;
    let ana = ana_with_output(&world, "ok\n").await;
    assert_eq!(
        deploy(&world, &ana).await,
        "Done: Deploy release 0 (service: api)\n┃ ok"
    );
}

#[tokio::test]
async fn the_latest_line_never_shows_a_secret_that_has_only_begun() {
    let world = TestApp::new().await;
    let key = secret_key(&world);
    let (_, status) = running(&world, &format!("key={}", &key[..12])).await;
    assert!(status.text.ends_with(r#""key=[secret]""#), "{status:?}");
}

#[tokio::test]
async fn a_crash_does_not_leave_it_running() {
    let mut world = TestApp::new().await;
    let (ana, status) = running(&world, "").await;
    world.crash().await;
    world.hears(&ana, "Unknown:").await;
    world.settle().await;
    assert_says(&world.reread(&status).text, &["Ended:"]);
    assert_eq!(world.runs(), ["api"]);
}

#[tokio::test]
async fn its_last_words_are_tried_again_and_hold_up_no_receipt() {
    let world = TestApp::new().await;
    let (ana, status) = running(&world, "").await;
    // The prompt is rewritten at the same moment, and either may go first.
    world.chat.state().edit_faults = [ErrorKind::ServerError; 2].into();
    world.infra.state().holds = false;
    world.release().await;
    assert_says(&world.last(&ana).text, &["Done:"]);
    assert_says(&world.reread(&status).text, &["Running:"]);
    world.pass(Duration::from_mins(1)).await;
    assert_says(&world.reread(&status).text, &["Ended:"]);
}

#[tokio::test]
async fn a_write_has_an_hour_and_then_its_output_so_far_is_in_the_receipt() {
    let world = TestApp::new().await;
    let (ana, _) = running(&world, "waiting for a lock\n").await;
    world
        .pass(DEFAULT_WRITE_TIMEOUT - Duration::from_mins(1))
        .await;
    world.hears(&ana, "59 min").await;
    world.store.clock().advance(Duration::from_mins(1));
    assert_says(
        &world.hears(&ana, "Unknown:").await,
        &["time-out of 1 hour", "┃ waiting for a lock"],
    );
}

#[tokio::test]
async fn stop_now_keeps_the_output_so_far() {
    let world = TestApp::new().await;
    let (ana, _) = running(&world, "half way\n").await;
    world.say(&ana, "stop now").await;
    assert_says(&world.hears(&ana, "Cancelled:").await, &["┃ half way"]);
}

#[tokio::test]
async fn a_read_has_its_time_out_even_past_the_agents_deadline() {
    const TIMEOUT: Duration = Duration::from_mins(30);
    let world = TestApp::with_tools(|infra| {
        let tools = infra.tools().into_iter();
        tools.map(|tool| tool.with_timeout(Some(TIMEOUT))).collect()
    })
    .await;
    let ana = ana_with_output(&world, "connecting\n").await;
    world.infra.state().read_hangs = true;
    world.model.will_all([
        ModelReply::calling("status", serde_json::json!({ "service": "api" })),
        ModelReply::saying("It hung."),
    ]);
    let question = world.write(&ana, "how is api?", |_| {});
    world.chat.deliver(question).await;
    world.infra.hanging.notified().await;
    world.store.clock().advance(TIMEOUT);
    world.hears(&ana, "It hung.").await;
    let result = world.model.last().last("tool");
    assert_says(&result, &["time-out of 30 minutes", "connecting"]);
}

#[tokio::test]
async fn a_model_that_claims_to_be_running_something_is_quoted() {
    let world = TestApp::new().await;
    let ana = ana_with_output(&world, "").await;
    world.model.will(ModelReply::saying("Running: deploy api"));
    assert_says(&world.say(&ana, "go").await, &["\n> Running: deploy api"]);
}
