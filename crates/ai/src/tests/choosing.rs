//! Which model answers, and when none needs to.

use assent_testkit::on_both_databases;

use super::*;
use crate::{budget::CapChange, cache, cache::CacheSettings};

on_both_databases!(the_cache_never_crosses_orgs_members_or_contexts);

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
        (&body["max_output_tokens"], &body["reasoning"]["effort"]),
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
        check: Some(&[]),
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
            .filter(|seen| seen.uri.ends_with("responses"))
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
