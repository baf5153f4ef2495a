//! Spend on a model whose price is not known, wherever spend is shown.

use assent_ai::{Ai, ModelFacts, Price, ProviderChange};
use assent_core::{audit::Actor, tenancy::Role};
use assent_testkit::{doubles::model::ModelDouble, world::assert_says};
use tempfile::TempDir;

use crate::support::{
    TestApp,
    cli::{json, succeeds},
};

#[tokio::test]
async fn chat_counts_calls_at_an_unknown_price_beside_what_is_known() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Admin).await;
    world.say(&ana, "Hello").await;
    let told = world.say(&ana, "/spend").await;
    assert_says(
        &told,
        &[
            "1 call at an unknown price today",
            "• ana: 1 call at an unknown price",
        ],
    );
    assert!(!told.contains('$'), "{told}");

    world.say(&ana, "Hello again").await;
    let price = Some(Price {
        input: "100".parse().unwrap(),
        ..Price::default()
    });
    let edit = ProviderChange {
        facts: ModelFacts {
            price,
            ..ModelFacts::default()
        },
        ..ProviderChange::default()
    };
    let ai = Ai::new(&world.store, &world.outbox(), world.config.budget);
    ai.edit_provider(world.acme.id, Actor::Operator, "openai-compatible", &edit)
        .await
        .unwrap();
    world.say(&ana, "And once more").await;
    assert_says(
        &world.say(&ana, "/spend").await,
        &["$0.01 plus 2 calls at an unknown price today"],
    );
}

#[tokio::test]
async fn the_command_line_never_shows_such_a_call_as_free() {
    let home = TempDir::new().unwrap();
    succeeds(&home, "org create acme").await;
    let url = ModelDouble::default().serve().await;
    succeeds(
        &home,
        &format!("provider add openai-compatible --model m --set base_url={url}"),
    )
    .await;

    let table = succeeds(&home, "spend").await;
    assert!(
        table.contains("1 call at an unknown price in all") && !table.contains('$'),
        "{table}"
    );
    assert_eq!(
        succeeds(&home, "spend --csv --by model")
            .await
            .lines()
            .last(),
        Some("m,1,100,10,,1")
    );
    assert_eq!(json(&home, "spend").await[0]["unpriced_calls"], 1);
    succeeds(&home, "budget set --daily 5").await;
    let budgets = json(&home, "budget set --instance --monthly 50").await;
    assert_eq!(
        [&budgets[0]["unpriced_calls"], &budgets[1]["unpriced_calls"]],
        [1, 1]
    );
}
