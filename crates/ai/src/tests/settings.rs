//! An org's prompts, and the audit of changes to its settings.

use assent_core::audit;
use assent_testkit::on_both_databases;

use super::*;
use crate::{budget::CapChange, prompts, prompts::PromptKind};

on_both_databases!(
    an_orgs_prompt_comes_before_the_default,
    every_change_is_audited_without_secrets,
);

async fn an_orgs_prompt_comes_before_the_default(test: &TestStore) {
    let world = TestAi::new(test).await;
    let store = &test.store;
    let acme = world.org();
    let globex = assent_testkit::factories::member(store, "globex", "gus", Role::Admin)
        .await
        .org
        .id;
    let template = async |org| {
        world
            .ai
            .template(org, "ops")
            .await
            .unwrap()
            .map(|text| text.to_string())
    };
    assert_eq!(template(acme).await, None);
    for (org, text) in [
        (None, "First"),
        (Some(acme), "\u{feff}Our\r\nown\r\n"),
        (None, "Default"),
    ] {
        prompts::save(store, org, Operator, PromptKind::Template, " Ops", text)
            .await
            .unwrap();
    }
    assert_eq!(
        [
            template(acme).await.unwrap(),
            template(globex).await.unwrap()
        ],
        ["Our\nown", "Default"]
    );
    assert!(
        prompts::get(store, Some(acme), PromptKind::Saved, "ops")
            .await
            .unwrap()
            .is_none()
    );
    assert!(
        prompts::remove(store, Some(globex), Operator, PromptKind::Template, "ops")
            .await
            .is_err()
    );
    prompts::remove(store, Some(acme), Operator, PromptKind::Template, "ops")
        .await
        .unwrap();
    assert_eq!(template(acme).await.unwrap(), "Default");
}

async fn every_change_is_audited_without_secrets(test: &TestStore) {
    let world = TestAi::with_provider(test).await;
    let store = &world.store;
    let org = world.org();
    let ai = &world.ai;
    ai.edit_provider(
        org,
        Operator,
        "main",
        &ProviderChange {
            timeout: Some(Duration::from_secs(9)),
            ..ProviderChange::default()
        },
    )
    .await
    .unwrap();
    ai.assign(org, Operator, ProviderUse::Fallback, Some("main"))
        .await
        .unwrap();
    budget::set_cap(
        store,
        org,
        Operator,
        None,
        CapChange {
            daily: Some(usd("1")),
            ..CapChange::default()
        },
    )
    .await
    .unwrap();
    let rule =
        json!({"action": "block", "sensitivity": "low", "categories": [], "patterns": [KEY]});
    guardrails::set(
        store,
        org,
        Operator,
        guardrails::GuardrailStage::Output,
        serde_json::from_value(rule).unwrap(),
    )
    .await
    .unwrap();
    cache::set(store, org, Operator, None).await.unwrap();
    ai.set_router(org, Operator, true).await.unwrap();
    prompts::save(store, None, Operator, PromptKind::Saved, "hello", "Hello")
        .await
        .unwrap();
    ai.remove_provider(org, Operator, "main").await.unwrap();

    let log = audit::latest(store, org, 20).await.unwrap();
    let expected = "provider.added provider.changed provider.chosen budget.changed \
                    guardrail.changed ai_cache.changed ai_router.changed prompt.saved \
                    provider.removed";
    assert_eq!(
        log.iter()
            .map(|entry| &*entry.event)
            .collect::<Vec<_>>()
            .join(" "),
        expected
    );
    assert!(!json!(log).to_string().contains(KEY));
}
