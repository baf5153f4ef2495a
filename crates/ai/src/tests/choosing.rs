//! Which model answers, and when none needs to.

use assent_core::audit;
use assent_testkit::on_both_databases;

use super::*;
use crate::{budget::CapChange, cache, cache::CacheSettings, prompts, prompts::PromptKind};

on_both_databases!(
    the_cache_never_crosses_orgs_members_or_contexts,
    an_orgs_prompt_comes_before_the_default,
    every_change_is_audited_without_secrets,
);

#[tokio::test]
async fn the_orgs_choice_comes_before_the_providers_and_that_before_the_built_in() {
    let test = TestStore::sqlite().await;
    let world = TestAi::new(&test).await;
    let messages = [Message::user("Hello")];
    let asked = async |scope, reasoning| {
        world
            .ai
            .chat(
                Request {
                    scope,
                    reasoning,
                    ..world.request(&messages)
                },
                None,
            )
            .await
            .unwrap();
        world.last_asked()
    };
    world
        .add(
            &world.ana.org,
            "openai",
            "openai",
            ProviderChange::default(),
        )
        .await;
    assert_eq!(
        asked(CallScope::Utility, false).await,
        "openai gpt-5.4-mini"
    );
    for (scope, reasoning) in [
        (CallScope::Agent, false),
        (CallScope::Generator, false),
        (CallScope::Mcp, false),
        (CallScope::Utility, true),
    ] {
        assert_eq!(asked(scope, reasoning).await, "openai gpt-5.2");
    }
    let body = world.model.last().body;
    assert_eq!(
        (&body["max_completion_tokens"], &body["reasoning_effort"]),
        (&json!(16_384), &json!("medium"))
    );

    world
        .add(
            &world.ana.org,
            "groq",
            "groq",
            ProviderChange {
                reasoning_model: Some("deep".into()),
                ..priced("quick", "1")
            },
        )
        .await;
    assert_eq!(asked(CallScope::Agent, false).await, "openai gpt-5.2");
    world
        .ai
        .assign(world.org(), Operator, ProviderUse::Active, Some(" GROQ"))
        .await
        .unwrap();
    assert_eq!(
        [
            asked(CallScope::Utility, false).await,
            asked(CallScope::Agent, false).await
        ],
        ["groq quick", "groq deep"]
    );
    world
        .ai
        .assign(
            world.org(),
            Operator,
            ProviderUse::For(ModelCategory::Workflow, Some("gpt-4o".into())),
            Some("openai"),
        )
        .await
        .unwrap();
    assert_eq!(asked(CallScope::Workflow, false).await, "openai gpt-4o");

    let off = ProviderChange {
        enabled: Some(false),
        ..ProviderChange::default()
    };
    world
        .ai
        .edit_provider(world.org(), Operator, "groq", &off)
        .await
        .unwrap();
    assert!(
        world
            .ask("Hello")
            .await
            .unwrap_err()
            .to_string()
            .contains("assent provider enable groq")
    );
    world
        .ai
        .remove_provider(world.org(), Operator, "groq")
        .await
        .unwrap();
    assert_eq!(asked(CallScope::Agent, false).await, "openai gpt-5.2");
}

#[tokio::test]
async fn ollama_needs_nothing_and_is_told_its_context() {
    let test = TestStore::sqlite().await;
    let world = TestAi::new(&test).await;
    let credentials = Settings::from([("base_url", &*world.model_origin)]);
    let new = NewProvider {
        credentials,
        check: true,
        ..world.provider("ollama", "ollama", ProviderChange::default())
    };
    world
        .ai
        .add_provider(&world.ana.org, Operator, new)
        .await
        .unwrap();
    assert_eq!(
        world.ai.capacity(&world.request(&[])).await.unwrap(),
        Capacity {
            context: 4096,
            input: 3072,
            vision: false
        }
    );
    world.ask("Hello").await.unwrap();
    let body = world.model.last().body;
    assert_eq!(
        (&body["model"], &body["options"]),
        (
            &json!("llama:latest"),
            &json!({"num_ctx": 4096, "num_predict": 1024})
        )
    );
    assert!(
        world
            .ask(&"word ".repeat(3000))
            .await
            .unwrap_err()
            .to_string()
            .contains("too long for the model")
    );
    assert_eq!(world.spent().await, Usd::ZERO);
}

#[tokio::test]
async fn the_router_takes_the_cheapest_that_is_capable_and_within_budget() {
    let test = TestStore::sqlite().await;
    let world = TestAi::with_provider(&test).await;
    world
        .add(&world.ana.org, "groq", "groq", priced("cheap", "2"))
        .await;
    world
        .add(
            &world.ana.org,
            "apertus",
            "apertus",
            priced("cheapest", "1"),
        )
        .await;
    world
        .add(
            &world.ana.org,
            "zai",
            "zai",
            ProviderChange {
                model: Some("unpriced".into()),
                ..ProviderChange::default()
            },
        )
        .await;
    let messages = [Message::user("Hello")];
    let tools = status_tool();
    let asked = async |tools| {
        world
            .ai
            .chat(
                Request {
                    tools,
                    ..world.request(&messages)
                },
                None,
            )
            .await
            .unwrap();
        world.last_asked()
    };
    assert_eq!(asked(&[]).await, "main small");
    world
        .ai
        .set_router(world.org(), Operator, true)
        .await
        .unwrap();
    assert_eq!(
        [asked(&[]).await, asked(&tools).await],
        ["apertus cheapest", "groq cheap"]
    );
    let spent = CapChange {
        daily: Some(usd("0.001")),
        ..CapChange::default()
    };
    budget::set_cap(&world.store, world.org(), Operator, Some("groq"), spent)
        .await
        .unwrap();
    assert_eq!(asked(&tools).await, "main small");
}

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

async fn the_cache_never_crosses_orgs_members_or_contexts(test: &TestStore) {
    let world = TestAi::new(test).await;
    let ben = assent_testkit::factories::member(&test.store, "acme", "ben", Role::Member).await;
    let gus = assent_testkit::factories::member(&test.store, "globex", "ana", Role::Admin).await;
    let settings = CacheSettings {
        ttl: Duration::from_hours(1),
        similarity: Some(0.95),
    };
    let chats = || {
        world
            .model
            .received()
            .iter()
            .filter(|seen| seen.uri.ends_with("completions"))
            .count()
    };
    let is_served = async |request: Request<'_>| {
        let before = chats();
        world.ai.chat(request, None).await.unwrap();
        chats() == before
    };
    let [question, alike, other] = [
        "How is the weather?",
        "What about the weather?",
        "Write a post",
    ]
    .map(|words| [Message::user(words)]);
    let usual = Request {
        situation: "It is 09:00.",
        ..world.request(&question)
    };
    for org in [&world.ana.org, &gus.org] {
        world
            .add(org, "openai", "main", ProviderChange::default())
            .await;
    }
    assert!(
        !is_served(usual).await && !is_served(usual).await,
        "it is off by default"
    );
    for org in [world.org(), gus.org.id] {
        cache::set(&world.store, org, Operator, Some(settings))
            .await
            .unwrap();
    }
    assert!(!is_served(usual).await);
    assert!(
        is_served(usual).await
            && is_served(Request {
                messages: &alike,
                situation: "It is 09:05.",
                ..usual
            })
            .await
    );

    let tools = status_tool();
    let later = [
        Message::user("Hi"),
        Message::assistant("Hi"),
        question[0].clone(),
    ];
    for apart in [
        Request {
            messages: &other,
            ..usual
        },
        Request {
            member: Some(&ben),
            ..usual
        },
        Request {
            org: &gus.org,
            member: Some(&gus),
            ..usual
        },
        Request {
            instructions: "Be rude.",
            ..usual
        },
        Request {
            situation: "It is 09:00. A deploy waits.",
            ..usual
        },
        Request {
            messages: &later,
            ..usual
        },
        Request {
            tools: &tools,
            ..usual
        },
        Request {
            tools: &tools,
            ..usual
        },
    ] {
        assert!(!is_served(apart).await);
    }
    world.store.clock().advance(settings.ttl);
    assert!(!is_served(usual).await);

    cache::set(
        &world.store,
        world.org(),
        Operator,
        Some(CacheSettings {
            similarity: None,
            ..settings
        }),
    )
    .await
    .unwrap();
    world.model.will(ModelReply::Documented("It is 09:00."));
    assert!(
        !is_served(usual).await && !is_served(usual).await,
        "an answer that tells the time is not kept"
    );
    assert!(
        is_served(usual).await
            && !is_served(Request {
                messages: &alike,
                ..usual
            })
            .await
    );
}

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
