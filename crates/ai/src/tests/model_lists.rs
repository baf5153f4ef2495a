//! The lists of a provider's models.

use super::*;

async fn list_models_twice(store: &Store, world: &TestAi) {
    let ai = node(store, true);
    world
        .add(
            &world.ana.org,
            "openai",
            "openai",
            ProviderChange::default(),
        )
        .await;
    world.model.will_fail(1, 500);
    let built_in = ai.models(world.org(), "openai").await.unwrap();
    assert!(
        built_in.not_live.unwrap().contains("500")
            && built_in.models.iter().any(|model| model.id == "gpt-5.2")
    );
    for _ in 0..2 {
        let models = ai.models(world.org(), "openai").await.unwrap().models;
        let listed: Vec<_> = models
            .iter()
            .map(|model| {
                (
                    &*model.id,
                    model.kind,
                    model.facts.price.map(|price| price.input),
                )
            })
            .collect();
        let expected = [
            ("gpt-5.4-mini", ModelKind::Text, Some(usd("0.75"))),
            ("small", ModelKind::Text, Some(usd("2"))),
            (
                "text-embedding-3-small",
                ModelKind::Embedding,
                Some(usd("0.02")),
            ),
            ("whisper-1", ModelKind::Other, None),
        ];
        assert_eq!((&listed[..], world.model.count()), (&expected[..], 2));
    }
    if store.redis().is_none() {
        store.clock().advance(Duration::from_hours(24));
    }
    let kept_by = if store.redis().is_some() {
        node(store, true)
    } else {
        ai
    };
    kept_by.models(world.org(), "openai").await.unwrap();
}

#[tokio::test]
async fn a_model_list_is_live_or_built_in_and_kept_for_a_day() {
    let test = TestStore::sqlite().await;
    let world = TestAi::new(&test).await;
    list_models_twice(&test.store, &world).await;
    assert_eq!(world.model.count(), 3);
}

#[tokio::test]
#[ignore = "needs Redis at TEST_REDIS_URL"]
async fn a_model_list_is_shared_through_redis() {
    let mut test = TestStore::sqlite().await;
    test.config.redis_url = Some(std::env::var("TEST_REDIS_URL").unwrap().into());
    let world = TestAi::new(&test).await;
    list_models_twice(&test.reopen().await, &world).await;
    assert_eq!(world.model.count(), 2);
}
