//! `stop` and `/freeze`, and a conversation that goes on while its action runs.

use assent_core::tenancy::Role;
use assent_testkit::{
    doubles::{chat::Posted, model::ModelReply},
    on_both_databases,
    world::{Person, assert_says},
};

use crate::support::TestApp;

/// Ana has said YES to three steps, and the first is running.
async fn running(world: &TestApp) -> (Person, Posted) {
    let ana = world.member("ana", Role::Admin).await;
    let prompt = world.park(&ana, &["canary", "eu", "us"]).await;
    world.infra.state().holds = true;
    world.say(&ana, "yes").await;
    assert_eq!(world.runs(), ["canary"]);
    (ana, prompt)
}

async fn stop_lets_the_running_step_end_and_starts_no_other(world: TestApp) {
    let (ana, prompt) = running(&world).await;
    world.model.will(ModelReply::saying("Still here."));
    assert_eq!(world.say(&ana, "how is it going?").await, "Still here.");
    assert_says(&world.say(&ana, "stop").await, &["Stopping:", "stop now"]);
    world.release().await;
    let receipt = [
        "Cancelled: 1 of 3 steps ran.",
        "done",
        "canary",
        "not run",
        "eu",
        "not run",
        "us",
        "ana said stop.",
    ];
    assert_says(&world.last(&ana).text, &receipt);
    assert_says(&world.reread(&prompt).text, &["stopped part-way"]);
    assert_eq!(world.runs(), ["canary"]);

    world.say(&ana, "what ran?").await;
    assert_says(&world.model.last_heard(), &["1 of 3 steps ran"]);
}

on_both_databases!(TestApp::on => stop_lets_the_running_step_end_and_starts_no_other);

#[tokio::test]
async fn stop_now_interrupts_the_step_and_says_that_its_outcome_is_unknown() {
    let world = TestApp::new().await;
    let (ana, _) = running(&world).await;
    world.say(&ana, "stop").await;
    assert_says(&world.say(&ana, "stop").await, &["Stopping:", "stop now"]);
    world.say(&ana, "Stop now!").await;
    let receipt = world.hears(&ana, "Cancelled:").await;
    assert_says(
        &receipt,
        &[
            "0 of 3 steps ran for sure",
            "unknown",
            "canary",
            "interrupted",
            "may or may not",
            "not run",
            "eu",
        ],
    );
    assert_eq!((world.infra.held(), world.runs().len()), (0, 1));
}

#[tokio::test]
async fn after_a_stop_that_comes_during_the_last_step_the_agent_does_not_go_on() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.park(&ana, &["api"]).await;
    world.infra.state().holds = true;
    world.say(&ana, "yes").await;
    world.say(&ana, "stop").await;
    world.release().await;
    assert_says(&world.last(&ana).text, &["Done:"]);
    assert_eq!(world.model.requests().len(), 1);
}

#[tokio::test]
async fn stop_overtakes_a_yes_that_is_still_queued() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.park(&ana, &["api"]).await;
    let (line, _release) = ModelReply::saying("Thinking").held();
    world.model.will(line);
    world
        .chat
        .deliver(world.write(&ana, "one question first", |_| {}))
        .await;
    world.model.asked.notified().await;
    world.chat.deliver(world.write(&ana, "yes", |_| {})).await;
    assert_says(&world.say(&ana, "stop").await, &["Cancelled:", "api"]);
    assert!(world.runs().is_empty());
}

#[tokio::test]
async fn stop_reaches_only_its_own_persons_action_and_from_elsewhere_only_if_said_to_the_bot() {
    let world = TestApp::new().await;
    let (ana, _) = running(&world).await;
    let bob = world.member("bob", Role::Admin).await;
    assert_says(&world.say(&bob, "stop").await, &["nothing to stop"]);
    assert_eq!(world.say(&ana.in_room("team"), "stop").await, "");
    world.release().await;
    assert_says(
        &world.mention(&ana.in_room("team"), "stop").await,
        &["Stopping:"],
    );
    world.release().await;
    assert_eq!(world.runs(), ["canary", "eu"]);
}

#[tokio::test]
async fn stop_from_elsewhere_cancels_what_waits_for_a_second_and_leaves_a_colleagues_request() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    let bob = world.member("bob", Role::Admin).await;
    world.require_approvals(2).await;
    world.model.will(ModelReply::deploying(&["api"]));
    world.mention(&ana.in_room("team"), "ship it").await;
    world.mention(&ana.in_room("team"), "yes").await;
    world.park(&bob, &["web"]).await;
    let own = world.last(&bob);
    world.press(&bob, &own, assent_adapter::Verdict::Yes).await;

    world.say(&ana, "stop").await;
    assert_says(
        &world.last(&ana.in_room("team")).text,
        &["Cancelled:", "api"],
    );
    let (for_her_answer, her_own) = world
        .node()
        .gate
        .pending(&world.named("ana").await)
        .await
        .unwrap();
    assert_eq!((for_her_answer.len(), her_own.len()), (1, 0));
    assert!(world.runs().is_empty());
}

#[tokio::test]
async fn stop_is_heard_past_the_limit_on_messages() {
    let world = TestApp::with(|config| config.limits.turns_per_minute = 3).await;
    let (ana, _) = running(&world).await;
    for _ in 0..4 {
        world.say(&ana, "no").await;
    }
    world.say(&ana, "stop").await;
    world.release().await;
    assert_eq!(world.runs(), ["canary"]);
}

#[tokio::test]
async fn a_freeze_overtakes_a_slow_turn_and_ends_a_running_plan() {
    let world = TestApp::new().await;
    let (ana, _) = running(&world).await;
    let (line, release) = ModelReply::saying("Thinking").held();
    world.model.will(line);
    world
        .chat
        .deliver(world.write(&ana, "a hard question", |_| {}))
        .await;
    world.model.asked.notified().await;
    world
        .chat
        .deliver(world.write(&ana, "/freeze", |_| {}))
        .await;
    world.hears(&ana, "acme is frozen").await;
    drop(release);
    world.release().await;
    assert_says(&world.hears(&ana, "Failed:").await, &["1 of 3", "frozen"]);
    assert_eq!(world.runs(), ["canary"]);
}

#[tokio::test]
async fn a_failure_shows_the_end_of_its_output_to_the_person_and_the_model() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    world.infra.state().output = "pulling a layer\n".repeat(400);
    world.infra.state().failing = Some("api".into());
    world.park(&ana, &["api"]).await;
    assert_says(
        &world.say(&ana, "yes").await,
        &["Failed:", "…", "disk is full"],
    );
    world.say(&ana, "why?").await;
    assert_says(&world.model.last_heard(), &["disk is full"]);
}
