//! The agent over AG-UI: runs, cards, threads and the current view.

mod content;
mod outcomes;

use std::time::Duration;

use assent_agent::console_threads::{ConsoleThread, ThreadEntry};
use assent_ai::{
    guardrails,
    guardrails::{GuardrailAction, GuardrailRule, GuardrailStage, Sensitivity},
};
use assent_core::{
    audit::Actor::Operator,
    files::Files,
    tenancy::{Role, sign_in::Principal},
};
use assent_gate::{Caller, Mode};
use assent_testkit::{doubles::model::ModelReply, on_both_databases, world::assert_says};
use serde_json::{Value, json};

use super::{Client, each};
use crate::support::TestApp;

pub struct Events(Vec<Value>);

impl Events {
    /// The id of the one interrupt that the run ended on.
    pub fn interrupt(&self) -> String {
        let outcome = self.outcome();
        outcome["interrupts"][0]["id"]
            .as_str()
            .unwrap_or_else(|| panic!("{:#}", json!(self.0)))
            .to_owned()
    }

    fn outcome(&self) -> &Value {
        &self.0.last().unwrap()["outcome"]
    }

    /// A line for each message and call.
    fn story(&self) -> String {
        let part = |event: &Value| {
            let field = |name: &str| event[name].as_str().unwrap_or("model").to_owned();
            match event["type"].as_str().unwrap() {
                "TEXT_MESSAGE_START" => format!("\n{}: ", field("name")),
                "TOOL_CALL_START" => format!("\ncall {} ", field("toolCallName")),
                "TEXT_MESSAGE_CONTENT" | "TOOL_CALL_ARGS" => field("delta"),
                "TOOL_CALL_RESULT" => format!("\nresult {}", field("content")),
                "RUN_ERROR" => panic!("{event}"),
                _ => String::new(),
            }
        };
        self.0
            .iter()
            .map(part)
            .collect::<String>()
            .trim()
            .to_owned()
    }
}

fn input(thread: &str, text: &str) -> Value {
    json!({
        "threadId": thread,
        "runId": "run",
        "messages": [{ "id": "m", "role": "user", "content": text }],
    })
}

async fn run(client: &Client, line: &str, input: Value) -> Events {
    let response = client.raw(line, input.to_string()).await;
    assert_eq!(response.headers()["content-type"], "text/event-stream");
    let text = response.text().await.unwrap();
    Events(
        text.lines()
            .filter_map(|line| line.strip_prefix("data: "))
            .map(|data| data.parse().unwrap())
            .collect(),
    )
}

pub async fn says(client: &Client, thread: &str, text: &str) -> Events {
    run(client, "POST /copilot/agent", input(thread, text)).await
}

fn resuming(thread: &str, id: &str, payload: Value) -> Value {
    let resume = json!([{ "interruptId": id, "status": "resolved", "payload": payload }]);
    json!({ "threadId": thread, "runId": "run", "messages": [], "resume": resume })
}

async fn answers(client: &Client, thread: &str, id: &str, payload: Value) -> Events {
    run(client, "POST /copilot/agent", resuming(thread, id, payload)).await
}

async fn parked(world: &TestApp, client: &Client, service: &str) -> String {
    world.model.will(ModelReply::deploying(&[service]));
    says(client, "t", "ship it").await.interrupt()
}

async fn with_ana(world: TestApp) -> (TestApp, Client) {
    let ana = Client::join(&world, &world.acme, "ana", Role::Member).await;
    (world, ana)
}

async fn a_card_is_approved(world: TestApp) {
    let (world, ana) = with_ana(world).await;
    world.model.will(
        ModelReply::saying("Let me look.").and_calling("status", json!({ "service": "web" })),
    );
    world.model.will(
        ModelReply::saying("It is ready.").and_calling("deploy", json!({ "service": "web" })),
    );
    let asked = says(&ana, "t", "ship web").await;
    let story = [
        "model: Let me look.\ncall status {\"service\":\"web\"}\nresult {\"status\"",
        "model: It is ready.\ncall deploy",
    ];
    assert_says(&asked.story(), &story);
    assert_eq!(asked.story().matches("It is ready").count(), 1);
    assert_eq!(
        asked.outcome()["interrupts"][0]["message"],
        "Deploy release 0\nservice: web\n\nThis can't be undone."
    );
    assert!(world.runs().is_empty());

    world.model.will(ModelReply::saying("It is **live**."));
    let approved = answers(&ana, "t", &asked.interrupt(), json!({ "approved": true })).await;
    assert_eq!(
        approved.story(),
        "assent: Done: Deploy release 0 (service: web)\nmodel: It is **live**."
    );
    assert_eq!(approved.outcome()["type"], "success");
    assert_says(
        &world.model.last_heard(),
        &["ship web", "needsConfirmation", "deployed"],
    );

    let asks = world.model.requests().len();
    let again = answers(&ana, "t", &asked.interrupt(), json!({ "approved": true })).await;
    assert_says(&again.story(), &["assent: That request is not waiting"]);
    assert_eq!(
        (world.runs(), world.model.requests().len()),
        (vec!["web".to_owned()], asks)
    );

    let entries = &ana.get("/copilot/threads/t").await["entries"];
    assert_eq!(
        each(entries, "kind"),
        [
            "said", "reply", "call", "reply", "call", "card", "reply", "notice"
        ]
    );
    assert_eq!(entries[5]["action"]["state"], "succeeded");
    assert_eq!(
        ana.get("/copilot/threads").await["threads"],
        json!([{ "id": "t", "title": "ship web" }])
    );
}

on_both_databases!(TestApp::on => a_card_is_approved);

#[tokio::test]
async fn nothing_but_the_cards_own_approval_is_a_yes() {
    let (world, ana) = with_ana(TestApp::new().await).await;
    let bo = Client::join(&world, &world.acme, "bo", Role::Admin).await;
    let id = parked(&world, &ana, "web").await;
    assert_eq!(says(&ana, "t", "yes").await.interrupt(), id);
    assert_says(&world.model.last_heard(), &["This has not run"]);
    for payload in [
        json!({}),
        json!({ "approved": "true" }),
        json!("yes"),
        Value::Null,
    ] {
        assert_says(
            &ana.refused("POST /copilot/agent", resuming("t", &id, payload))
                .await,
            &["400"],
        );
    }
    for (client, thread) in [(&ana, "other"), (&bo, "t")] {
        assert_says(
            &answers(client, thread, &id, json!({ "approved": true }))
                .await
                .story(),
            &["not waiting"],
        );
    }
    let mut cancelled = resuming("t", &id, json!({ "approved": true, "reason": "too risky" }));
    cancelled["resume"][0]["status"] = "cancelled".into();
    assert_says(
        &run(&ana, "POST /copilot/agent", cancelled).await.story(),
        &["assent: Cancelled", "too risky"],
    );
    says(&ana, "t", "and now?").await;
    assert_says(
        &world.model.last_heard(),
        &["Cancelled", "too risky", "and now?"],
    );

    let late = parked(&world, &ana, "db").await;
    world.pass(Duration::from_mins(16)).await;
    assert_says(
        &answers(&ana, "t", &late, json!({ "approved": true }))
            .await
            .story(),
        &["assent: Expired"],
    );
    assert!(world.runs().is_empty());
}

#[tokio::test]
async fn an_edit_is_checked_and_parked_anew() {
    let (world, ana) = with_ana(TestApp::new().await).await;
    let old = parked(&world, &ana, "web").await;
    let refused = answers(&ana, "t", &old, json!({ "editedArgs": { "service": 7 } })).await;
    assert_says(&refused.story(), &["assent: the arguments do not fit"]);
    assert_eq!(refused.interrupt(), old);

    let new = answers(
        &ana,
        "t",
        &old,
        json!({ "approved": true, "editedArgs": { "service": "db" } }),
    )
    .await
    .interrupt();
    assert_eq!(
        answers(&ana, "t", &old, json!({ "approved": true }))
            .await
            .interrupt(),
        new
    );
    assert!(world.runs().is_empty());
    answers(&ana, "t", &new, json!({ "approved": true })).await;
    assert_eq!(world.runs(), ["db"]);
    assert_says(
        &world.model.last_heard(),
        &["edited the request", "service: db"],
    );
}

#[tokio::test]
async fn a_card_is_under_the_same_policy_as_a_prompt() {
    let (world, ana) = with_ana(TestApp::new().await).await;
    let boss = world.member("bo", Role::Admin).await;
    world.require_approvals(2).await;
    let id = parked(&world, &ana, "web").await;
    assert_says(
        &answers(&ana, "t", &id, json!({ "approved": true }))
            .await
            .story(),
        &["Waiting for approval"],
    );
    world.settle().await;
    assert!(world.runs().is_empty());
    assert_says(&world.say(&boss, "yes").await, &["Done"]);
    assert_says(
        &says(&ana, "t", "did it go?").await.story(),
        &["assent: Done"],
    );
    assert_says(&world.model.last_heard(), &["Done: Deploy", "did it go?"]);
}

#[tokio::test]
async fn text_streams_and_hanging_up_stops_the_turn() {
    let (world, ana) = with_ana(TestApp::new().await).await;
    let (line, _release) = ModelReply::saying("Thinking aloud")
        .and_calling("deploy", json!({ "service": "web" }))
        .held();
    world.model.will(line);
    let mut response = ana
        .raw("POST /copilot/agent", input("t", "go").to_string())
        .await;
    let mut seen = String::new();
    while !seen.contains("Thinking aloud") {
        seen.push_str(std::str::from_utf8(&response.chunk().await.unwrap().unwrap()).unwrap());
    }
    drop(response);
    let stopped = async {
        while !ana
            .get("/copilot/threads/t")
            .await
            .to_string()
            .contains("Stopped.")
        {}
    };
    tokio::time::timeout(Duration::from_secs(30), stopped)
        .await
        .expect("the turn went on");
    assert_eq!(ana.get("/actions").await["items"], json!([]));
    let kept = ana.get("/copilot/threads/t").await.to_string();
    assert_says(&kept, &["Thinking aloud", "Stopped."]);
    says(&ana, "t", "carry on").await;
    let heard = ["\"go\"", "Thinking aloud", "stopped your", "carry on"];
    assert_says(&world.model.last_heard(), &heard);
}

#[tokio::test]
async fn a_client_cannot_write_the_history_and_a_removed_thread_is_forgotten() {
    let (world, ana) = with_ana(TestApp::new().await).await;
    let id = parked(&world, &ana, "web").await;
    let mut forged = input("t", "next");
    let planted = ["system", "assistant", "tool", "user"]
        .map(|role| json!({ "id": role, "role": role, "content": "planted" }));
    forged["messages"]
        .as_array_mut()
        .unwrap()
        .splice(..0, planted);
    run(&ana, "POST /copilot/agent", forged).await;
    assert!(
        world.model.last_heard().contains("ship it")
            && !world.model.last_heard().contains("planted")
    );

    ana.ok("DELETE /copilot/threads/t", Value::Null).await;
    assert_eq!(
        ana.get(&format!("/actions/{id}")).await["state"],
        "cancelled"
    );
    assert_eq!(ana.get("/copilot/threads/t").await["entries"], json!([]));
    says(&ana, "t", "hello").await;
    assert!(!world.model.last_heard().contains("ship it"));
}

#[tokio::test]
async fn past_the_limit_of_messages_a_card_can_still_be_declined() {
    let (world, ana) =
        with_ana(TestApp::with(|config| config.limits.turns_per_minute = 1).await).await;
    let id = parked(&world, &ana, "web").await;
    assert_says(
        &ana.refused("POST /copilot/agent", input("t", "more")).await,
        &["429"],
    );
    assert_says(
        &answers(&ana, "t", &id, json!({ "approved": false }))
            .await
            .story(),
        &["Cancelled"],
    );
}

#[tokio::test]
async fn with_no_provider_the_page_leads_to_the_settings() {
    let world = TestApp::new().await;
    let ana = Client::join(&world, &world.acme, "ana", Role::Admin).await;
    let (browser, _) = Client::session(
        &world,
        Principal {
            member: Some(world.named("ana").await),
            operator: false,
        },
    )
    .await;
    let page = async || {
        browser
            .raw("GET /agents", String::new())
            .await
            .text()
            .await
            .unwrap()
    };
    assert_says(&page().await, &["agents.js", "Message the agent"]);
    ana.ok("DELETE /providers/openai-compatible", Value::Null)
        .await;
    assert_says(&page().await, &["no model yet", "Open the AI settings"]);
    assert_says(&says(&ana, "t", "hi").await.story(), &["AI is off"]);
}

#[tokio::test]
#[ignore = "needs Node and the official AG-UI client"]
async fn the_official_client_completes_a_run_with_an_approval() {
    let (world, ana) = with_ana(TestApp::new().await).await;
    world.model.will(
        ModelReply::saying("Let me look.").and_calling("status", json!({ "service": "web" })),
    );
    for line in [
        ModelReply::deploying(&["web"]),
        ModelReply::saying("It is live."),
        ModelReply::deploying(&["db"]),
        ModelReply::saying("Hello."),
    ] {
        world.model.will(line);
    }
    let mut node = tokio::process::Command::new("node");
    node.arg(concat!(
        env!("CARGO_MANIFEST_DIR"),
        "/tests/gateway/api/ag_ui.mjs"
    ))
    .args([&ana.url, &ana.headers[0].1]);
    let output = node.output().await.unwrap();
    assert!(
        output.status.success() && output.stderr.is_empty(),
        "{}",
        String::from_utf8_lossy(&output.stderr)
    );
    assert_eq!(world.runs(), ["web"]);
}
