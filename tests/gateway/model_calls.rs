//! What a conversation costs in model calls, and which tools a model is offered.

use assent::app;
use assent_core::{audit::Actor, tenancy::Role};
use assent_knowledge::ChunkedText;
use assent_social::{channels, watchlist};
use assent_testkit::{
    doubles::model::ModelReply,
    on_both_databases,
    world::{Person, assert_says},
};
use serde_json::json;

use crate::support::TestApp;

on_both_databases!(TestApp::on => a_tool_is_offered_while_something_is_behind_it);

async fn supervised() -> (TestApp, Person) {
    let world = TestApp::with(|config| config.agent.supervisor = true).await;
    let ana = world.member("ana", Role::Admin).await;
    (world, ana)
}

/// The tools of the first model call when this person says hello.
async fn offered(world: &TestApp, person: &Person) -> Vec<String> {
    world.model.will(ModelReply::saying("Hello."));
    world.mention(person, "hello").await;
    let request = world.model.last();
    request.tools().into_iter().map(String::from).collect()
}

/// Has a model look up a status, which hands over only if it lacks the tool. Returns how many model
/// calls that took.
async fn calls_for_look_up(world: &TestApp, person: &Person) -> usize {
    let before = world.model.count();
    world.model.hold(true);
    let asking = world.mention(person, "how is the api?");
    let scripting = async {
        world.model.until_received(before + 1).await;
        if !world.model.last().tools().contains(&"status") {
            let hand_over = ModelReply::calling("ops", json!({ "task": "look" }));
            world.model.will(hand_over);
        }
        world.model.will_all([
            ModelReply::calling("status", json!({ "service": "api" })),
            ModelReply::saying("It is green."),
        ]);
        world.model.hold(false);
    };
    let (answer, ()) = tokio::join!(asking, scripting);
    assert_eq!(answer, "It is green.");
    world.model.count() - before
}

#[tokio::test]
async fn a_new_org_needs_no_hand_over() {
    let (world, ana) = supervised().await;
    assert_eq!(calls_for_look_up(&world, &ana).await, 2);
    let mut tools = offered(&world, &ana).await;
    tools.sort();
    assert_eq!(
        tools.join(" "),
        "deploy designerDesign filesSearch integrationList knowledgeAdd memoryAdd routineCreate \
         routineList routineRemove status uploadFromUrlTool"
    );
}

#[tokio::test]
async fn a_question_takes_one_call_a_first_look_up_three_the_next_two_and_a_yes_or_no_none() {
    let (world, ana) = supervised().await;
    world.add_channel(&world.acme, "feed", []).await;
    world.say(&ana, "hello").await;
    assert_eq!(world.model.count(), 1);
    assert_eq!(calls_for_look_up(&world, &ana).await, 3);
    for answer in ["no", "yes"] {
        world.say(&ana, r#"/run deploy {"service": "api"}"#).await;
        world.say(&ana, answer).await;
    }
    assert_eq!(world.model.count(), 4);
    assert_eq!(world.runs(), ["api"]);
    assert_eq!(calls_for_look_up(&world, &ana).await, 2);

    world.say(&ana, "/new").await;
    assert_eq!(calls_for_look_up(&world, &ana).await, 3);
}

#[tokio::test]
async fn in_a_shared_thread_the_specialist_has_each_speakers_own_tools() {
    let (world, ana) = supervised().await;
    world.add_channel(&world.acme, "feed", []).await;
    let ana = ana.in_room("team");
    let vic = world.member("vic", Role::Viewer).await.in_room("team");
    assert_eq!(calls_for_look_up(&world, &ana).await, 3);

    assert_eq!(calls_for_look_up(&world, &vic).await, 2);
    assert!(!world.model.last().tools().contains(&"deploy"));
    assert!(offered(&world, &ana).await.contains(&"deploy".into()));
}

async fn a_tool_is_offered_while_something_is_behind_it(world: TestApp) {
    let ana = world.member("ana", Role::Admin).await;
    let org = world.acme.id;
    let watched = ["listPosts", "ragSearch", "watchlist"];
    let offered_now = async || {
        world.settle().await;
        let tools = offered(&world, &ana).await;
        watched.map(|name| tools.contains(&name.into()))
    };
    assert_eq!(offered_now().await, [false, false, false]);
    let listed = world.say(&ana, "/tools").await;
    assert_says(&listed, &["ragSearch", "listPosts", "watchlist"]);
    assert_says(&world.say(&ana, "/run listPosts").await, &["posts: []"]);

    let channel = world.add_channel(&world.acme, "feed", []).await;
    assert_eq!(offered_now().await, [true, false, false]);
    let knowledge = app::knowledge(&world.config, &world.store, &world.node().queue);
    let text = ChunkedText::new("Runbook", "Restart it.").unwrap();
    let adding = knowledge.add(org, Actor::Operator, "runbook", &text);
    adding.await.unwrap();
    assert_eq!(offered_now().await, [true, true, false]);
    let watch = world.add_watch().await;
    assert_eq!(offered_now().await, [true, true, true]);

    world
        .change(async |tx| channels::remove(tx, &channel).await)
        .await;
    assert_eq!(offered_now().await, [false, true, true]);
    let removing = knowledge.remove(org, Actor::Operator, "runbook");
    removing.await.unwrap();
    assert_eq!(offered_now().await, [false, false, true]);
    world
        .change(async |tx| watchlist::remove(tx, &watch).await)
        .await;
    assert_eq!(offered_now().await, [false, false, false]);
}
