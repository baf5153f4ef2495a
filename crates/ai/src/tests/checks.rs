//! A check passes only if a turn would.

use assent_core::tenancy::members;

use super::*;

async fn add_checked(world: &TestAi, vendor: &str, edit: ProviderChange) -> AiResult<CheckReport> {
    let tools = status_tool();
    let new = NewProvider {
        check: Some(&tools),
        ..world.provider(vendor, "main", edit)
    };
    let added = world.ai.add_provider(&world.ana.org, Operator, new).await;
    added.map(|(_, report)| report)
}

#[tokio::test]
async fn both_models_are_offered_the_orgs_tools_and_given_a_result() {
    let test = TestStore::sqlite().await;
    let world = TestAi::new(&test).await;

    let report = add_checked(&world, "openai", ProviderChange::default()).await;
    assert_eq!(report.unwrap(), ProviderCheck::Answered.into());
    let calls = &world.model.requests()[1..];
    let models: Vec<_> = calls.iter().map(|call| &call["model"]).collect();
    assert_eq!(
        models,
        ["gpt-5.4-mini", "gpt-5.4-mini", "gpt-5.2", "gpt-5.2"]
    );
    assert!(
        calls
            .iter()
            .all(|call| call["tools"][1]["name"] == "status")
    );
    assert_eq!(calls[3]["input"][3]["type"], "function_call_output");
}

#[tokio::test]
async fn a_listed_model_that_refuses_tools_is_not_added() {
    let test = TestStore::sqlite().await;
    let world = TestAi::new(&test).await;
    let listing = ModelReply::Documented(wires::ANSWER);
    world.model.will_all([
        listing,
        ModelReply::error(400, "small does not support tools"),
    ]);

    let refusal = add_checked(&world, "openai-compatible", priced("small", "1")).await;
    let refusal = refusal.unwrap_err().to_string();
    assert!(refusal.contains("small cannot call tools"), "{refusal}");
    assert!(
        world
            .ai
            .settings(world.org())
            .await
            .unwrap()
            .providers
            .is_empty()
    );
}

#[tokio::test]
async fn a_model_that_ignores_its_tools_is_named() {
    let test = TestStore::sqlite().await;
    let world = TestAi::with_provider(&test).await;
    world.model.will(ModelReply::saying("OK"));

    let report = world.ai.check_provider(&world.ana.org, "main", &[]).await;
    let words = report.unwrap().describe("main");
    assert!(
        words.contains("small was asked to call a tool, and did not"),
        "{words}"
    );
}

#[tokio::test]
async fn a_provider_that_refuses_the_result_of_a_call_fails() {
    let test = TestStore::sqlite().await;
    let world = TestAi::with_provider(&test).await;
    let call = ModelReply::calling("connectionTest", json!({}));
    world
        .model
        .will_all([call, ModelReply::error(400, "there is no role tool")]);

    let failure = world.ai.check_provider(&world.ana.org, "main", &[]).await;
    assert!(failure.unwrap_err().to_string().contains("no role tool"));
}

#[tokio::test]
async fn in_an_org_without_members_only_a_private_list_stands_in_for_a_turn() {
    let test = TestStore::sqlite().await;
    let world = TestAi::new(&test).await;
    let mut tx = world.store.begin().await.unwrap();
    members::remove(&mut tx, &world.ana).await.unwrap();
    tx.commit().await.unwrap();
    for (vendor, model, checked, requests) in [
        ("openai", "gpt-5.4-mini", ProviderCheck::ListedItsModels, 1),
        ("openai", "unlisted", ProviderCheck::Answered, 4),
        ("openrouter", "small", ProviderCheck::Answered, 7),
    ] {
        let edit = ProviderChange {
            model: Some(model.into()),
            ..ProviderChange::default()
        };
        let new = NewProvider {
            check: Some(&[]),
            ..world.provider(vendor, vendor, edit)
        };
        assert_eq!(
            world
                .ai
                .add_provider(&world.ana.org, Operator, new)
                .await
                .unwrap()
                .1,
            checked.into()
        );
        assert_eq!(world.model.count(), requests);
    }
    assert_eq!(
        world.spent().await,
        usd("0.0056"),
        "the last check's two calls, at the price that the list gave"
    );
}
