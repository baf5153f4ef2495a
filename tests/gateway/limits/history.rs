//! What later turns remember of long ones.

use assent_ai::{Ai, ModelFacts, ProviderChange};
use assent_core::{audit::Actor, tenancy::Role};
use assent_testkit::{doubles::model::ModelReply, world::assert_says};

use crate::support::TestApp;

#[tokio::test]
async fn long_answers_are_abridged_and_the_turns_before_them_are_kept() {
    for context in [128_000, 16_000] {
        let world = TestApp::new().await;
        let edit = ProviderChange {
            facts: ModelFacts {
                context: Some(context),
                ..ModelFacts::default()
            },
            ..ProviderChange::default()
        };
        let ai = Ai::new(&world.store, &world.outbox(), world.config.budget);
        ai.edit_provider(world.acme.id, Actor::Operator, "openai-compatible", &edit)
            .await
            .unwrap();
        let ana = world.member("ana", Role::Member).await;
        world.model.will(ModelReply::saying("Noted."));
        world.say(&ana, "The door code is 4711.").await;
        for n in 1..=3 {
            world.model.will(ModelReply::saying(&format!(
                "Start {n}. {} End {n}.",
                "All is well. ".repeat(6_000)
            )));
            world.say(&ana, &format!("Write report {n}.")).await;
        }
        world.say(&ana, "What was the code?").await;
        let heard = world.model.last_heard();
        assert_says(
            &heard,
            &[
                "4711",
                "Noted.",
                "Start 1.",
                "bytes cut",
                "End 1.",
                "Start 3.",
                "End 3.",
                "the code?",
            ],
        );
    }
}

#[tokio::test]
async fn an_answer_that_has_room_is_remembered_whole() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let report = "All is well. ".repeat(2_000);
    world.model.will(ModelReply::saying(&report));
    world.say(&ana, "Write a report.").await;
    world.say(&ana, "Now in German.").await;
    assert!(world.model.last_heard().contains(report.trim()));
}
