//! What happens when a provider fails or is set up wrongly.

use assent_testkit::on_both_databases;

use super::*;

on_both_databases!(five_failures_open_the_breaker_until_a_probe_gets_through);

async fn five_failures_open_the_breaker_until_a_probe_gets_through(test: &TestStore) {
    let world = TestAi::with_provider(test).await;
    let gus = assent_testkit::factories::member(&world.store, "globex", "gus", Role::Admin).await;
    world
        .add(&gus.org, "openai-compatible", "main", priced("small", "10"))
        .await;
    world.model.will_fail(5, 401);
    for _ in 0..5 {
        let refusal = world.ask("Hello").await.unwrap_err().to_string();
        assert!(
            refusal.contains("refused the credentials (401: no, not with …)"),
            "{refusal}"
        );
    }
    assert!(
        world
            .ask("Hello")
            .await
            .unwrap_err()
            .to_string()
            .contains("keeps failing")
    );
    assert_eq!(
        (
            world.model.count(),
            outages(&world.store, world.org()).await.unwrap().len()
        ),
        (5, 1)
    );
    ask(&world.ai, &gus, "Hello")
        .await
        .expect("another org's breaker is its own");

    world.store.clock().advance(Duration::from_secs(30));
    world.model.will_fail(1, 503);
    assert!(world.ask("Hello").await.is_err() && world.ask("Hello").await.is_err());
    assert_eq!(world.model.count(), 7, "one probe, tried once");

    world.store.clock().advance(Duration::from_secs(30));
    let (probe, beside_it) = tokio::join!(world.ask("Hello"), world.ask("Hello"));
    assert!(probe.is_ok() != beside_it.is_ok());
    world.ask("Hello").await.unwrap();
    assert!(outages(&world.store, world.org()).await.unwrap().is_empty());
}

#[tokio::test]
async fn one_failure_is_shown_unless_the_request_was_at_fault() {
    let test = TestStore::sqlite().await;
    let world = TestAi::with_provider(&test).await;
    for (status, shown) in [(404, Some("not_found")), (401, Some("denied")), (400, None)] {
        world.model.will_fail(1, status);
        world.ask("Hello").await.unwrap_err();
        let stored = outages(&world.store, world.org()).await.unwrap();
        assert_eq!(stored.first().map(|it| it.cause.as_str()), shown);
    }
}

#[tokio::test]
async fn bad_requests_are_not_retried_and_open_nothing() {
    let test = TestStore::sqlite().await;
    let world = TestAi::with_provider(&test).await;
    world.model.will_fail(6, 400);
    for _ in 0..6 {
        assert!(
            world
                .ask("Hello")
                .await
                .unwrap_err()
                .to_string()
                .contains("answered 400")
        );
    }
    world.ask("Hello").await.unwrap();
    assert_eq!(world.model.count(), 7);
}

#[tokio::test]
async fn the_fallback_answers_while_the_provider_is_down() {
    let test = TestStore::sqlite().await;
    let world = TestAi::with_provider(&test).await;
    world
        .add(&world.ana.org, "anthropic", "spare", priced("claude", "1"))
        .await;
    world
        .ai
        .assign(world.org(), Operator, ProviderUse::Fallback, Some("spare"))
        .await
        .unwrap();
    for turn in 1..=5 {
        world.model.will_fail(3, 500);
        world.ask("Hello").await.unwrap();
        assert_eq!(
            (world.last_asked(), world.model.count()),
            ("spare claude".to_owned(), turn * 4)
        );
    }
    world.ask("Hello").await.unwrap();
    assert_eq!(world.model.count(), 21);
    world.store.clock().advance(Duration::from_secs(30));
    world.ask("Hello").await.unwrap();
    assert_eq!(world.last_asked(), "main small");
}

#[tokio::test]
async fn retry_after_is_honoured_within_bounds() {
    let test = TestStore::sqlite().await;
    let world = TestAi::with_provider(&test).await;
    world.model.will(ModelReply::failing(429, "7"));
    world.hurry(world.ask("Hello")).await.unwrap();
    let [first, second] = &world.model.received()[..] else {
        panic!("not two tries")
    };
    assert!(first.at.duration_until(second.at).as_secs() >= 7);

    for too_long in ["3600", "Mon, 01 Mar 2027 20:00:00 GMT"] {
        let before = world.model.count();
        world.model.will(ModelReply::failing(429, too_long));
        assert!(world.ask("Hello").await.is_err());
        assert_eq!(world.model.count(), before + 1);
    }
}

#[tokio::test]
async fn a_silent_provider_is_given_up() {
    let test = TestStore::sqlite().await;
    let world = TestAi::new(&test).await;
    world
        .add(
            &world.ana.org,
            "openai",
            "main",
            ProviderChange {
                timeout: Some(Duration::from_secs(90)),
                ..ProviderChange::default()
            },
        )
        .await;
    world.model.hold(true);
    let wait = async {
        world.model.until_received(1).await;
        world.store.clock().advance(Duration::from_secs(90));
    };
    let (outcome, ()) = tokio::join!(world.ask("Hello"), wait);
    assert!(
        outcome
            .unwrap_err()
            .to_string()
            .contains("said nothing for 90 seconds")
    );
    assert!(world.spent().await > Usd::ZERO);
}

#[tokio::test]
async fn adding_a_provider_says_what_is_wrong() {
    let test = TestStore::sqlite().await;
    let world = TestAi::new(&test).await;
    let refusal = async |vendor: &str, change: fn(&mut NewProvider<'_>)| {
        let mut new = NewProvider {
            check: Some(&[]),
            ..world.provider(vendor, "main", ProviderChange::default())
        };
        change(&mut new);
        world
            .ai
            .add_provider(&world.ana.org, Operator, new)
            .await
            .unwrap_err()
            .to_string()
    };
    world.model.will_fail(1, 401);
    assert!(
        refusal("openai", |_| {})
            .await
            .contains("main was not added: it refused the credentials")
    );
    world.model.will_all([
        ModelReply::Documented(wires::ANSWER),
        ModelReply::failing(401, "0"),
    ]);
    let listed_to_anyone = refusal("openai-compatible", |new| {
        new.edit.model = Some("small".into())
    })
    .await;
    assert!(
        listed_to_anyone.contains("refused the credentials"),
        "{listed_to_anyone}"
    );
    assert!(
        refusal("openai-compatible", |_| {})
            .await
            .contains("which model to use, such as: small, gpt-5.4-mini")
    );
    assert!(
        refusal("openai", |new| new.credentials.set("apikey", "x"))
            .await
            .contains("there is no setting apikey")
    );
    assert!(
        refusal("openai", |new| new.credentials.set("api_key", "two\nlines"))
            .await
            .contains("one line")
    );
    assert!(
        refusal("openai", |new| new.edit.model = Some("gpt 4".into()))
            .await
            .contains("not a model's id")
    );
    assert!(
        refusal("openai", |new| new.given_by = GivenBy::Tenant)
            .await
            .contains("not a public address")
    );
    let elsewhere = |new: &mut NewProvider<'_>| {
        new.credentials = Settings::from([("resource_name", "models.example/x"), ("api_key", KEY)]);
        new.check = None;
    };
    assert!(
        refusal("azure", elsewhere)
            .await
            .contains("resource_name must be one word")
    );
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
async fn a_new_key_goes_where_the_old_one_went() {
    let test = TestStore::sqlite().await;
    let world = TestAi::new(&test).await;
    world
        .add(&world.ana.org, "openai", "main", ProviderChange::default())
        .await;
    let again = |given_by| NewProvider {
        credentials: Settings::from([("api_key", "another")]),
        given_by,
        ..world.provider("openai", "main", ProviderChange::default())
    };
    let (provider, _) = world
        .ai
        .add_provider(&world.ana.org, Operator, again(GivenBy::Operator))
        .await
        .unwrap();
    let first = world
        .provider("openai", "main", ProviderChange::default())
        .credentials;
    let kept = ["base_url", "api_key"].map(|key| provider.credentials().0.get(key));
    assert_eq!(
        kept,
        [Some(first.get("base_url").unwrap()), Some("another")]
    );

    let org = &world.ana.org;
    let new_key = world.ai.add_provider(org, Operator, again(GivenBy::Tenant));
    new_key.await.expect("an admin may change the key alone");
    let mut moved = again(GivenBy::Tenant);
    let elsewhere = format!("{}/other", first.get("base_url").unwrap());
    moved.credentials.set("base_url", &elsewhere);
    let by_an_admin = world.ai.add_provider(org, Operator, moved).await;
    assert!(
        by_an_admin
            .unwrap_err()
            .to_string()
            .contains("not a public address")
    );
}
