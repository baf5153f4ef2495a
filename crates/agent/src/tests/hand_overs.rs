//! Which role a turn starts with, and how it passes from one to another.

use assent_ai::prompts::{self, PromptKind::Template};
use assent_core::{audit::Actor, tenancy::Role};
use assent_gate::{Effect, Owner, Spec, Tool};
use assent_testkit::{doubles::model::ModelReply, store::TestStore};
use serde_json::json;

use super::fixture::{NeverRuns, Played, Setup, TestAgent, hand_back, hand_over};
use crate::{Input, history};

const OF_SUPERVISOR: [&str; 3] = ["integrationList", "analytics", "ops"];
const OF_OPS: [&str; 3] = ["status", "deploy", "supervisor"];

fn look_up() -> [ModelReply; 2] {
    [
        ModelReply::calling("status", json!({})),
        ModelReply::saying("Green."),
    ]
}

async fn first_look_up(world: &TestAgent) -> Played {
    let script = [hand_over("ops")].into_iter().chain(look_up());
    world.ask("is the api up?", script).await
}

fn outcome() -> Input {
    Input::Outcome {
        receipt: "Done: Deploy".into(),
        results: Vec::new(),
    }
}

#[tokio::test]
async fn the_next_turn_starts_with_the_specialist_that_answered_whatever_notes_came_between() {
    let test = TestStore::sqlite().await;
    let world = Setup::SUPERVISED.on(&test).await;
    let first = first_look_up(&world).await;
    world
        .change(async |tx| history::note(tx, &world.caller, &world.thread, "Cancelled").await)
        .await;

    let second = world.ask("and the web?", look_up()).await;
    assert_eq!((second.text(), &*second.streamed), ("Green.", "Green."));
    assert_eq!(second.seen[0].tools(), OF_OPS);
    assert_eq!(second.seen[0].last("system"), first.seen[1].last("system"));
    assert_eq!(second.seen[0].body["tools"], first.seen[1].body["tools"]);
}

#[tokio::test]
async fn a_specialist_hands_back_what_is_not_its_own() {
    let test = TestStore::sqlite().await;
    let world = Setup::SUPERVISED.on(&test).await;
    first_look_up(&world).await;

    let script = [hand_back(), ModelReply::saying("You have one channel.")];
    let played = world.ask("which channels are there?", script).await;
    assert_eq!(played.text(), "You have one channel.");
    assert_eq!(played.seen[1].tools(), OF_SUPERVISOR);
    let asked = played.seen[1].last("user");
    assert!(asked.starts_with("which channels") && asked.contains("not one for me"));

    let script = [
        hand_over("analytics"),
        hand_back(),
        hand_over("ops"),
        ModelReply::saying("Green."),
    ];
    let misrouted = world.ask("is the web up?", script).await;
    assert_eq!(misrouted.seen[0].tools(), OF_SUPERVISOR);
    assert!(misrouted.seen[2].last("tool").contains("not one for me"));
    assert_eq!(misrouted.text(), "Green.");
}

#[tokio::test]
async fn a_hand_back_beside_a_write_parks_nothing() {
    let test = TestStore::sqlite().await;
    let world = Setup::SUPERVISED.on(&test).await;
    first_look_up(&world).await;

    let both = hand_back().and_calling("deploy", json!({ "service": "api" }));
    let played = world
        .ask("ship it", [both, ModelReply::saying("No.")])
        .await;
    assert!(played.answer.plan.is_empty());
    assert!(played.seen[1].holds("only a specialist hands back"));
}

#[tokio::test]
async fn after_a_yes_the_specialist_goes_on_unless_the_supervisor_had_more_to_do() {
    for (more, resumed_with) in [(false, OF_OPS), (true, OF_SUPERVISOR)] {
        let test = TestStore::sqlite().await;
        let world = Setup::SUPERVISED.on(&test).await;
        let script = [
            ModelReply::calling("ops", json!({ "task": "ship it", "more": more })),
            ModelReply::deploying(&["api"]),
        ];
        world.ask("ship it", script).await;

        let resumed = world.play(outcome(), [ModelReply::saying("NOTHING")]).await;
        assert_eq!(resumed.seen[0].tools(), resumed_with);
    }
}

#[tokio::test]
async fn a_specialist_with_no_tool_for_this_speaker_does_not_start() {
    let test = TestStore::sqlite().await;
    let spec = Spec::of::<assent_gate::typed::NoArguments>("draw", Owner("media"), "Draws.");
    let tools = vec![Tool::new(spec, Effect::Remote(Box::new(NeverRuns))).unwrap()];
    let mut world = Setup {
        tools,
        ..Setup::SUPERVISED
    }
    .on(&test)
    .await;
    let script = [hand_over("media"), ModelReply::saying("Of what?")];
    world.ask("draw", script).await;

    world.caller.member.role = Role::Viewer;
    let played = world.ask("a fox", [ModelReply::saying("I can't.")]).await;
    assert_eq!(played.seen[0].tools(), OF_SUPERVISOR);
}

#[tokio::test]
async fn a_sole_specialist_has_every_tool_and_both_templates() {
    let test = TestStore::sqlite().await;
    let world = Setup::ONLY_OPS.on(&test).await;
    let org = world.caller.org();
    for (name, text) in [("supervisor", "Be polite."), ("ops", "Name the cluster.")] {
        let saving = prompts::save(
            &world.store,
            Some(org),
            Actor::Operator,
            Template,
            name,
            text,
        );
        saving.await.unwrap();
    }

    let played = world.ask("is the api up?", look_up()).await;
    assert_eq!(
        played.seen[0].tools(),
        ["integrationList", "bestTime", "status", "deploy"]
    );
    assert!(
        played.seen[0]
            .last("system")
            .ends_with("Be polite.\nName the cluster.")
    );
}
