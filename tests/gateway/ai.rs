//! Budgets, guardrails, prompts and traces, as people meet them in chat and on the command line.

use std::{process::Stdio, sync::Arc};

use assent_ai::{
    Ai, ModelFacts, Price, ProviderChange, budget,
    budget::CapChange,
    guardrails,
    guardrails::{GuardrailAction, GuardrailRule, GuardrailStage, Sensitivity},
    prompts,
    prompts::PromptKind,
};
use assent_core::{audit::Actor::Operator, tenancy::Role};
use assent_testkit::{
    doubles::model::{ModelDouble, ModelReply},
    world::{QUESTION, assert_says},
};
use axum::{Router, body::Bytes, routing::post};
use parking_lot::Mutex;
use serde_json::json;
use tempfile::TempDir;
use tokio::io::AsyncWriteExt;

use crate::support::{
    TestApp,
    cli::{assent, fails, json, succeeds},
};

async fn edit_provider(world: &TestApp, edit: ProviderChange) {
    let ai = Ai::new(&world.store, &world.outbox(), world.config.budget);
    ai.edit_provider(world.acme.id, Operator, "openai-compatible", &edit)
        .await
        .unwrap();
}

#[tokio::test]
async fn a_spent_budget_is_told_in_chat_and_stops_only_the_model() {
    let world = TestApp::new().await;
    let admin = world.member("admin", Role::Admin).await;
    let ana = world.member("ana", Role::Member).await;
    let price = Price {
        input: "100".parse().unwrap(),
        ..Price::default()
    };
    edit_provider(
        &world,
        ProviderChange {
            facts: ModelFacts {
                price: Some(price),
                ..ModelFacts::default()
            },
            ..ProviderChange::default()
        },
    )
    .await;
    world.park(&ana, &["api"]).await;
    let cap = CapChange {
        daily: "0.02".parse().ok(),
        ..CapChange::default()
    };
    budget::set_cap(&world.store, world.acme.id, Operator, None, cap)
        .await
        .unwrap();

    assert_says(&world.say(&ana, "yes").await, &["Done:"]);
    assert_says(
        &world.say(&ana, "Thanks, and now?").await,
        &["daily AI budget", "$0.01 of $0.02"],
    );
    assert_says(
        &world.last(&admin).text,
        &[
            "[acme] The daily AI budget has reached its cap",
            "openai-compatible",
        ],
    );
    assert_eq!(world.model.requests().len(), 1);

    let own = world.say(&ana, "/spend").await;
    assert_says(
        &own,
        &[
            "$0.01 today",
            "$0.01 is yours",
            "daily AI budget: $0.01 of $0.02",
        ],
    );
    assert!(
        !own.contains('•')
            && !world
                .say(&admin.in_room("team"), "/spend")
                .await
                .contains('•')
    );
    assert_says(
        &world.say(&admin, "/spend").await,
        &["$0.00 is yours", "• ana: $0.01", "• scripted: $0.01"],
    );
}

#[tokio::test]
async fn a_write_is_screened_before_it_is_parked() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    let parked = async |action| {
        let rule = GuardrailRule {
            action,
            sensitivity: Sensitivity::Low,
            categories: Vec::new(),
            patterns: vec!["falcon".into()],
        };
        guardrails::set(
            &world.store,
            world.acme.id,
            Operator,
            GuardrailStage::Output,
            Some(rule),
        )
        .await
        .unwrap();
        world
            .say(&ana, r#"/run deploy {"service": "Falcon-2"}"#)
            .await
    };
    assert!(!parked(GuardrailAction::Block).await.contains(QUESTION));
    assert_says(
        &parked(GuardrailAction::Warn).await,
        &["Falcon-2", "Warning: A guardrail found", QUESTION],
    );
    assert_says(
        &parked(GuardrailAction::Redact).await,
        &["[redacted]-2", QUESTION],
    );
    world.say(&ana, "yes").await;
    assert_eq!(world.runs(), ["[redacted]-2"]);
}

#[tokio::test]
async fn a_saved_prompt_is_sent_as_the_persons_own_words() {
    let world = TestApp::new().await;
    let ana = world.member("ana", Role::Member).await;
    prompts::save(
        &world.store,
        None,
        Operator,
        PromptKind::Saved,
        "standup",
        "Sum up the day.",
    )
    .await
    .unwrap();
    assert_says(
        &world.say(&ana, "/prompt").await,
        &["/prompt standup: Sum up the day."],
    );
    assert_says(
        &world.say(&ana, "/prompt retro").await,
        &["no saved prompt named retro"],
    );
    world.model.will(ModelReply::saying("A quiet one."));
    assert_says(
        &world.say(&ana, "/prompt Standup in German").await,
        &["A quiet one."],
    );
    assert_says(
        &world.model.last_heard(),
        &[r"Sum up the day.\n\nin German"],
    );
}

#[tokio::test]
async fn the_supervisor_takes_the_quick_model_and_the_flat_agent_the_reasoning_one() {
    for (supervisor, model) in [(true, "scripted"), (false, "deep")] {
        let world = TestApp::with(|config| config.agent.supervisor = supervisor).await;
        edit_provider(
            &world,
            ProviderChange {
                reasoning_model: Some("deep".into()),
                ..ProviderChange::default()
            },
        )
        .await;
        world
            .say(&world.member("ana", Role::Member).await, "Hello")
            .await;
        assert_eq!(world.model.requests()[0]["model"], model);
    }
}

/// An org whose provider is `model`, at $10 for a million tokens.
pub async fn home_with(model: &ModelDouble) -> TempDir {
    let home = TempDir::new().unwrap();
    succeeds(&home, "org create acme").await;
    let set = format!(
        "--set base_url={} --input-price 10 --output-price $10",
        model.serve().await
    );
    assert_says(
        &succeeds(
            &home,
            &format!("provider add OpenAI-Compatible --model m {set}"),
        )
        .await,
        &["Added", "answered"],
    );
    home
}

#[tokio::test]
async fn it_is_all_set_from_the_command_line() {
    let home = home_with(&ModelDouble::default()).await;
    assert_says(
        &fails(&home, "provider add anthropic").await,
        &["api_key is missing"],
    );
    assert_says(
        &fails(&home, "provider add opnai").await,
        &["no provider", "openai"],
    );
    assert_says(&fails(&home, "budget set").await, &["--daily or --monthly"]);
    assert_says(
        &fails(&home, "prompt set boss Hello --template").await,
        &["supervisor"],
    );

    succeeds(
        &home,
        "provider use openai-compatible --for vision --model eyes --org acme",
    )
    .await;
    assert_eq!(
        json(&home, "provider list").await[0]["used_as"],
        json!(["active", "vision: eyes"])
    );
    assert_says(
        &succeeds(&home, "budget set --daily 5 --alert-at 50%").await,
        &["eyes is refused until it has a price"],
    );
    assert_eq!(json(&home, "budget list").await[0]["spent"], 0.0011);
    let csv = succeeds(&home, "spend --csv --by provider,model").await;
    assert_eq!(
        csv,
        "provider,model,calls,input_tokens,output_tokens,cost,unpriced_calls\nopenai-compatible,m,\
         1,100,10,0.001100000,0\n"
    );
    assert_eq!(
        json(&home, "guardrail set tool-results WARN --category secrets").await[0]["categories"],
        json!(["secrets"])
    );
    succeeds(&home, "prompt set ops Careful --template --global").await;
    assert_eq!(
        succeeds(&home, "prompt show ops --template").await,
        "Careful\n"
    );

    for removal in [
        "budget remove",
        "guardrail remove tool-results",
        "provider remove openai-compatible",
    ] {
        assert_eq!(json(&home, removal).await, json!([]));
    }
}

#[tokio::test]
async fn traces_hold_no_message_text_unless_asked_to() {
    let model = ModelDouble::default();
    let received = Arc::new(Mutex::new(Vec::new()));
    let home = home_with(&model).await;
    let socket = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
    let url = format!("http://{}", socket.local_addr().unwrap());
    let kept = received.clone();
    let receive = move |body: Bytes| async move { kept.lock().extend(body) };
    tokio::spawn(
        axum::serve(socket, Router::new().route("/v1/traces", post(receive))).into_future(),
    );

    for content in [false, true] {
        model.will(ModelReply::saying("A private answer"));
        let mut chat = assent(home.path(), "chat");
        chat.env("ASSENT_TELEMETRY__OTLP_URL", &url)
            .env("ASSENT_TELEMETRY__CONTENT", content.to_string());
        let mut chat = chat
            .env("RUST_LOG", "trace")
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped())
            .spawn()
            .unwrap();
        chat.stdin
            .take()
            .unwrap()
            .write_all(b"A private question\n")
            .await
            .unwrap();
        let log = chat.wait_with_output().await.unwrap().stderr;

        let spans = String::from_utf8_lossy(&std::mem::take(&mut *received.lock())).into_owned();
        for expected in [
            "chat m",
            "gen_ai.system",
            "gen_ai.provider.name",
            "gen_ai.request.model",
            "gen_ai.usage.output_tokens",
        ] {
            assert!(spans.contains(expected), "{expected} in {spans}");
        }
        assert_eq!(
            (
                spans.contains("private question"),
                spans.contains("private answer")
            ),
            (content, content)
        );
        assert!(!String::from_utf8_lossy(&log).contains("A private"));
    }
}
