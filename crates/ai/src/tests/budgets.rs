//! Spending caps, and the record of what was spent.

use assent_testkit::on_both_databases;
use futures::future::join_all;

use super::*;
use crate::budget::{CapChange, InstanceCap, ledger, ledger::Column};

on_both_databases!(
    a_crowd_on_two_nodes_stays_under_the_cap,
    the_output_limit_is_fitted_to_what_is_left,
    a_cancelled_call_is_charged,
    a_call_that_never_settles_stays_charged,
    a_call_with_no_cap_that_never_settles_is_counted,
    a_call_that_is_turned_away_costs_nothing,
    a_cap_starts_again_at_the_orgs_midnight,
    admins_are_told_once_at_each_level,
    an_unpriced_model_is_refused_under_a_cap,
    caps_that_only_alert_refuse_nothing,
    the_ledger_sums_by_any_column,
);

fn daily(limit: &str) -> CapChange {
    CapChange {
        daily: Some(usd(limit)),
        ..CapChange::default()
    }
}

impl TestAi {
    async fn cap(&self, provider: Option<&str>, change: CapChange) {
        budget::set_cap(&self.store, self.org(), Operator, provider, change)
            .await
            .unwrap();
    }

    async fn ask_until_refused(&self) -> AiError {
        loop {
            if let Err(refusal) = self.ask("Hello").await {
                return refusal;
            }
        }
    }
}

async fn a_crowd_on_two_nodes_stays_under_the_cap(test: &TestStore) {
    let world = TestAi::with_provider(test).await;
    world.cap(None, daily("0.2")).await;
    let nodes = [world.ai.clone(), node(&test.reopen().await, true)];
    world.model.hold(true);
    let crowd = join_all(
        nodes
            .iter()
            .cycle()
            .take(40)
            .map(|ai| ask(ai, &world.ana, "Hello")),
    );
    let release = async {
        // Each reserves a little over 0.05.
        world.model.until_received(3).await;
        world.model.hold(false);
    };
    let (outcomes, ()) = world.hurry(async { tokio::join!(crowd, release) }).await;
    let answered = outcomes.iter().filter(|outcome| outcome.is_ok()).count();
    assert!(
        outcomes
            .iter()
            .filter_map(|outcome| outcome.as_ref().err())
            .all(|error| error.code() == "org_budget_exceeded")
    );
    assert!(
        (3..=18).contains(&answered) && answered == world.model.count(),
        "{answered}"
    );
    assert_eq!(
        world.spent().await,
        (0..answered).map(|_| usd("0.011")).sum()
    );
}

async fn the_output_limit_is_fitted_to_what_is_left(test: &TestStore) {
    let world = TestAi::with_provider(test).await;
    world.ask("Hello").await.unwrap();
    assert_eq!(world.model.last().body["max_tokens"], 4096);
    world.cap(Some("main"), daily("0.031")).await;
    world.ask("Hello").await.unwrap();
    // 2,000 tokens are left, and the input may be 1,013.
    assert_eq!(world.model.last().body["max_tokens"], 987);
    let refusal = world.ask("Hello").await.unwrap_err();
    assert_eq!(
        (
            refusal.code(),
            refusal.status().as_u16(),
            world.model.count()
        ),
        ("provider_budget_exceeded", 429, 2)
    );
    assert!(
        refusal
            .to_string()
            .contains("daily AI budget for main has too little left for this: $0.022 of $0.031"),
        "{refusal}"
    );
}

async fn a_cancelled_call_is_charged(test: &TestStore) {
    let world = TestAi::with_provider(test).await;
    world.model.hold(true);
    let cancel_and_settle = async |calls: usize| {
        tokio::select! {
            _ = world.ask("Hello") => panic!("it was answered"),
            () = world.model.until_received(calls) => {}
        }
        let settled = || {
            world
                .store
                .read("SELECT CAST(COALESCE(SUM(calls), 0) AS BIGINT) FROM ai_spend")
                .one::<i64>()
        };
        while settled().await.unwrap() < calls as i64 {}
        world.spent().await
    };
    assert_eq!(
        cancel_and_settle(1).await,
        usd("0.0001"),
        "its input, at 10 tokens"
    );
    world.cap(None, daily("1")).await;
    assert_eq!(
        cancel_and_settle(2).await,
        usd("0.0001") + usd("0.05109"),
        "all that it reserved"
    );
}

async fn a_call_that_never_settles_stays_charged(test: &TestStore) {
    let world = TestAi::with_provider(test).await;
    world.cap(None, daily("0.06")).await;
    world.model.hold(true);
    let mut call = Box::pin(world.ask("Hello"));
    tokio::select! {
        _ = &mut call => panic!("it was answered"),
        () = world.model.until_received(1) => std::mem::forget(call),
    }
    let restarted = node(&test.reopen().await, true);
    let refusal = world
        .hurry(ask(&restarted, &world.ana, "Hello"))
        .await
        .unwrap_err();
    assert_eq!(
        (refusal.code(), world.model.count()),
        ("org_budget_exceeded", 1)
    );
    world.store.clock().advance(Duration::from_mins(10));
    assert!(
        ask(&restarted, &world.ana, "Hello")
            .await
            .unwrap_err()
            .to_string()
            .contains("$0.0511 of $0.06 is spent")
    );
}

async fn a_call_with_no_cap_that_never_settles_is_counted(test: &TestStore) {
    let world = TestAi::with_provider(test).await;
    InstanceCap::set(&world.store, world.org(), daily("1"))
        .await
        .unwrap();
    world.model.hold(true);
    let mut call = Box::pin(world.ask("Hello"));
    tokio::select! {
        _ = &mut call => panic!("it was answered"),
        () = world.model.until_received(1) => std::mem::forget(call),
    }
    world.store.clock().advance(Duration::from_mins(10));
    let today = world.ana.org.today(world.store.clock().now());
    let rows = ledger::spend(&world.store, world.org(), today, today, &[])
        .await
        .unwrap();
    assert_eq!(
        Vec::from_iter(
            rows.iter()
                .map(|row| (row.calls, row.input_tokens, row.cost))
        ),
        [(1, 10, usd("0.0001"))]
    );
    let instance = InstanceCap::load(&world.store).await.unwrap().unwrap();
    assert_eq!(
        instance.lines(&world.store).await.unwrap()[0].spent,
        usd("0.0001")
    );
}

async fn a_call_that_is_turned_away_costs_nothing(test: &TestStore) {
    let world = TestAi::with_provider(test).await;
    world.model.will_fail(1, 400);
    world.ask("Hello").await.unwrap_err();
    world.cap(None, daily("1")).await;
    world.model.will_fail(3, 503);
    assert_eq!(
        world.ask("Hello").await.unwrap_err().code(),
        "provider_unavailable"
    );
    assert_eq!(world.spent().await, Usd::ZERO);
}

async fn a_cap_starts_again_at_the_orgs_midnight(test: &TestStore) {
    let world = TestAi::with_provider(test).await;
    world
        .cap(
            None,
            CapChange {
                monthly: Some(usd("0.04")),
                ..daily("0.03")
            },
        )
        .await;
    assert!(
        world
            .ask_until_refused()
            .await
            .to_string()
            .contains("daily")
    );
    // From 09:00 in Berlin to 23:59, and then past midnight, which it is not yet in UTC.
    world
        .store
        .clock()
        .advance(Duration::from_mins(14 * 60 + 59));
    assert!(world.ask("Hello").await.is_err());
    world.store.clock().advance(Duration::from_mins(2));
    assert!(
        world
            .ask_until_refused()
            .await
            .to_string()
            .contains("monthly")
    );
    assert_eq!(world.model.count(), 3);

    let gus = assent_testkit::factories::member(&world.store, "globex", "gus", Role::Admin).await;
    world
        .add(&gus.org, "openai-compatible", "main", priced("small", "10"))
        .await;
    ask(&world.ai, &gus, "Hello").await.unwrap();
}

async fn admins_are_told_once_at_each_level(test: &TestStore) {
    let world = TestAi::with_provider(test).await;
    world.cap(None, daily("0.1")).await;
    world
        .cap(
            Some("main"),
            CapChange {
                monthly: Some(usd("0.2")),
                alert_at: Some(25),
                daily: None,
            },
        )
        .await;
    world.ask_until_refused().await;
    world.ask_until_refused().await;
    assert_eq!(
        world.told().await,
        [
            "[acme] The monthly AI budget for main has reached 25%: $0.055 of $0.20 is spent.",
            "[acme] The daily AI budget has reached 80%: $0.088 of $0.10 is spent. The latest \
             call was to main.",
            "[acme] The daily AI budget has reached its cap: $0.088 of $0.10 is spent. The latest \
             call was to main.",
        ]
    );
}

async fn an_unpriced_model_is_refused_under_a_cap(test: &TestStore) {
    let world = TestAi::new(test).await;
    world
        .add(
            &world.ana.org,
            "openai-compatible",
            "main",
            ProviderChange {
                model: Some("new".into()),
                ..ProviderChange::default()
            },
        )
        .await;
    world.ask("Hello").await.unwrap();
    world.cap(None, daily("0")).await;
    let refusal = world.ask("Hello").await.unwrap_err().to_string();
    assert!(
        refusal.contains("assent provider set main --org acme --for new --input-price"),
        "{refusal}"
    );

    world
        .add(
            &world.ana.org,
            "ollama",
            "local",
            ProviderChange {
                model: Some("llama".into()),
                ..ProviderChange::default()
            },
        )
        .await;
    world
        .ai
        .assign(world.org(), Operator, ProviderUse::Active, Some("local"))
        .await
        .unwrap();
    world.ask("Hello").await.expect("a local model is free");
}

async fn caps_that_only_alert_refuse_nothing(test: &TestStore) {
    let world = TestAi::with_provider(test).await;
    let gus = assent_testkit::factories::member(&world.store, "globex", "gus", Role::Admin).await;
    world
        .add(
            &gus.org,
            "openai-compatible",
            "theirs",
            priced("small", "10"),
        )
        .await;
    world.cap(None, daily("0.01")).await;
    InstanceCap::set(&world.store, world.org(), daily("0.03"))
        .await
        .unwrap();
    let lenient = node(&world.store, false);
    for (ai, member) in [
        (&lenient, &world.ana),
        (&lenient, &world.ana),
        (&world.ai, &gus),
        (&world.ai, &gus),
    ] {
        ask(ai, member, "Hello").await.unwrap();
    }
    assert_eq!(
        world.told().await,
        [
            "[acme] The daily AI budget has reached its cap: $0.011 of $0.01 is spent. The latest \
             call was to main.",
            "[acme] The daily AI budget for all orgs together has reached its cap: $0.033 of \
             $0.03 is spent.",
        ]
    );
}

async fn the_ledger_sums_by_any_column(test: &TestStore) {
    let world = TestAi::with_provider(test).await;
    let messages = [Message::user("Hello")];
    world.ask("Hello").await.unwrap();
    world.ask("Hello").await.unwrap();
    world
        .ai
        .chat(
            Request::new(&world.ana.org, None, CallScope::Workflow, &messages),
            None,
        )
        .await
        .unwrap();
    let today = world.ana.org.today(world.store.clock().now());
    let rows = ledger::spend(
        &world.store,
        world.org(),
        today,
        today,
        &[Column::Member, Column::Scope],
    )
    .await
    .unwrap();
    let rows: Vec<_> = rows
        .iter()
        .map(|row| {
            (
                row.label(Column::Member),
                row.label(Column::Scope),
                row.calls,
                row.input_tokens,
                row.cost,
            )
        })
        .collect();
    assert_eq!(
        rows,
        [
            ("ana", "agent", 2, 2000, usd("0.022")),
            ("", "workflow", 1, 1000, usd("0.011"))
        ]
    );
}
