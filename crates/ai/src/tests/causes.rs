//! Errors and endings are treated by their real cause, whatever their status.

use super::{streams::chunks, *};

/// With the provider `main`, and the fallback `spare`.
async fn with_fallback(test: &TestStore) -> TestAi {
    let world = TestAi::with_provider(test).await;
    world
        .add(&world.ana.org, "groq", "spare", priced("m", "1"))
        .await;
    world
        .ai
        .assign(world.org(), Operator, ProviderUse::Fallback, Some("spare"))
        .await
        .unwrap();
    world
}

fn events(events: &[Value]) -> ModelReply {
    ModelReply::Raw(events.iter().map(|it| format!("data: {it}\n\n")).collect())
}

#[tokio::test]
async fn the_fallback_answers_at_once_for_spent_credit_or_a_model_that_is_gone() {
    let test = TestStore::sqlite().await;
    let world = with_fallback(&test).await;
    for (status, message) in [
        (400, "Your credit balance is too low to access the API."),
        (429, "You have no credits remaining."),
        (404, "The model small does not exist"),
    ] {
        let before = world.model.count();
        world.model.will(ModelReply::error(status, message));
        world.ask("Hello").await.unwrap();
        assert_eq!(world.last_asked(), "spare m");
        assert_eq!(world.model.count(), before + 2, "{message}");
    }
}

#[tokio::test]
async fn a_flagged_request_fails_alone_with_its_reasons() {
    let test = TestStore::sqlite().await;
    let world = with_fallback(&test).await;
    let metadata = json!({ "reasons": ["harassment"] });
    let flagged = json!({ "error": { "message": "It needs moderation", "metadata": metadata } });
    for _ in 0..6 {
        world
            .model
            .will(ModelReply::ErrorBody(403, flagged.clone()));
        let AiError::Rejected(words) = world.ask("Rude").await.unwrap_err() else {
            panic!("not a refusal of the request")
        };
        assert!(
            words.contains("filter") && words.contains("(harassment)"),
            "{words}"
        );
    }
    world.ask("Hello").await.unwrap();
    assert_eq!(
        (world.last_asked(), world.model.count()),
        ("main small".into(), 7)
    );
}

#[tokio::test]
async fn a_hub_passes_on_the_cause_that_it_was_given() {
    let test = TestStore::sqlite().await;
    let world = TestAi::with_provider(&test).await;
    let raw = json!({ "error": { "message": "the picture is damaged" } }).to_string();
    let error = json!({ "message": "Provider returned error", "metadata": { "raw": raw } });
    world
        .model
        .will(ModelReply::ErrorBody(400, json!({ "error": error })));

    let words = world.ask("Hello").await.unwrap_err().to_string();
    assert!(words.contains("error: the picture is damaged"), "{words}");
}

#[tokio::test]
async fn a_wait_in_the_body_is_obeyed() {
    let test = TestStore::sqlite().await;
    let world = TestAi::with_provider(&test).await;
    let error = json!({ "message": "Quota exceeded.", "details": [{ "retryDelay": "9s" }] });
    world
        .model
        .will(ModelReply::ErrorBody(429, json!({ "error": error })));

    world.hurry(world.ask("Hello")).await.unwrap();
    let tries = world.model.received();
    assert!(tries[0].at.duration_until(tries[1].at).as_secs() >= 9);
}

#[tokio::test]
async fn an_answer_that_ends_for_an_unknown_reason_is_retried_and_then_falls_back() {
    let test = TestStore::sqlite().await;
    let world = with_fallback(&test).await;
    let half = [json!({ "content": "It is safe to delete" })];
    world
        .model
        .will_all(vec![chunks(&half, Some("insufficient_system_resource")); 3]);

    let response = world.hurry(world.ask("May I?")).await.unwrap();
    assert_eq!(response.reply.text, wires::ANSWER);
    assert_eq!(
        (world.last_asked(), world.model.count()),
        ("spare m".into(), 4)
    );
}

#[tokio::test]
async fn a_model_that_declines_is_not_said_to_have_run_out_of_room() {
    let filtered = json!({ "incomplete_details": { "reason": "content_filter" } });
    for (vendor, ending) in [
        (
            "anthropic",
            json!({ "type": "message_delta", "delta": { "stop_reason": "refusal" } }),
        ),
        (
            "google",
            json!({ "candidates": [{ "finishReason": "SAFETY" }] }),
        ),
        (
            "google",
            json!({ "promptFeedback": { "blockReason": "OTHER" } }),
        ),
        (
            "groq",
            json!({ "choices": [{ "finish_reason": "content_filter" }] }),
        ),
        (
            "openai",
            json!({ "type": "response.incomplete", "response": filtered }),
        ),
    ] {
        let test = TestStore::sqlite().await;
        let world = TestAi::new(&test).await;
        world
            .add(&world.ana.org, vendor, "main", priced("m", "1"))
            .await;
        world.model.will(events(&[ending]));

        let error = world.ask("Hello").await.unwrap_err();
        assert!(
            matches!(&error, AiError::Rejected(it) if it.contains("declined")),
            "{error}"
        );
    }
}

#[tokio::test]
async fn a_malformed_call_is_asked_for_again_and_costs_what_it_used() {
    let test = TestStore::sqlite().await;
    let world = TestAi::new(&test).await;
    world
        .add(&world.ana.org, "google", "main", priced("m", "10"))
        .await;
    world.model.will(events(&[json!({
        "candidates": [{ "finishReason": "MALFORMED_FUNCTION_CALL" }],
        "usageMetadata": { "promptTokenCount": 1000 },
    })]));

    let response = world.hurry(world.ask("Hello")).await.unwrap();
    assert_eq!(response.reply.text, wires::ANSWER);
    assert_eq!(world.spent().await, usd("0.021"));
}

#[tokio::test]
async fn a_smaller_context_is_learnt_by_one_org_for_a_day() {
    let test = TestStore::sqlite().await;
    let world = TestAi::with_provider(&test).await;
    let gus = factories::member(&world.store, "globex", "gus", Role::Admin).await;
    world
        .add(&gus.org, "openai-compatible", "main", priced("small", "10"))
        .await;
    let context_of = async |member: &Member| {
        let request = Request::new(&member.org, None, CallScope::Agent, &[]);
        world.ai.capacity(&request).await.unwrap().context
    };
    let long = "word ".repeat(6_000);

    world.model.will(ModelReply::error(
        400,
        "The maximum context length is 10000 tokens.",
    ));
    assert!(matches!(
        world.ask(&long).await,
        Err(AiError::TooLong { .. })
    ));
    assert_eq!(
        (context_of(&world.ana).await, context_of(&gus).await),
        (10_000, 128_000)
    );

    world.model.will(ModelReply::error(
        400,
        "Your input exceeds the context window.",
    ));
    world.ask(&long[..24_000]).await.unwrap_err();
    assert_eq!(context_of(&world.ana).await, 7_500);

    for _ in 0..5 {
        world.model.will(ModelReply::error(
            400,
            "The maximum context length is 10000 tokens.",
        ));
        world.ask("A few odd characters").await.unwrap_err();
    }
    assert_eq!(context_of(&world.ana).await, 5_000);

    world.store.clock().advance(Duration::from_hours(24));
    assert_eq!(context_of(&world.ana).await, 128_000);
}

#[tokio::test]
async fn a_fallback_that_is_too_small_says_what_would_fit() {
    let test = TestStore::sqlite().await;
    let world = with_fallback(&test).await;
    let gone = ModelReply::error(404, "No such model");
    let too_long = ModelReply::error(400, "The maximum context length is 8192 tokens.");
    world.model.will_all([gone.clone(), too_long, gone]);

    for _ in 0..2 {
        let error = world.ask(&"word ".repeat(6_000)).await.unwrap_err();
        let AiError::TooLong { capacity, .. } = error else {
            panic!("{error}")
        };
        assert_eq!(capacity.context, 8192);
    }
}
