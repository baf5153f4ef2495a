//! A preview runs before the prompt, and again after the YES.

use assent_commands::Draft;
use assent_core::tenancy::Role;
use assent_gate::{
    Caller, Mode,
    policy::{Rule, Who},
};
use assent_testkit::world::{Person, QUESTION, assert_says};
use serde_json::json;

use super::{Endpoint, Scripts, add, http_tool, named};
use crate::support::TestApp;

const SHIP_API: &str = r#"/run ship {"service": "api"}"#;

/// `ship`, whose preview runs this code, and a member to call it.
async fn with_preview(world: &TestApp, scripts: &Scripts, code: &str) -> Person {
    scripts.script("plan.sh", code);
    let draft = Draft {
        preview: Some("./plan.sh {service}".into()),
        env: vec![named("TOKEN", "hush-hush")],
        ..scripts.tool(&["service"], "./deploy.sh {service}")
    };
    add(world, &draft).await;
    world.member("ana", Role::Member).await
}

#[tokio::test]
async fn its_output_is_shown_without_secrets_and_the_yes_is_for_that_output() {
    let world = TestApp::new().await;
    let scripts = Scripts::new();
    let ana = with_preview(&world, &scripts, r#"echo "$1 with $TOKEN"; cat plan"#).await;
    scripts.write("plan", "2 to add\n");
    let shown = "Preview:\n│ api with [secret]\n│ 2 to add\n";
    assert_says(&world.say(&ana, SHIP_API).await, &[shown, QUESTION]);
    scripts.write("plan", "9 to destroy\n");
    let receipt = world.say(&ana, "yes").await;
    assert_says(
        &receipt,
        &["nothing ran", "api with [secret]", "9 to destroy"],
    );
    assert_eq!(scripts.read("ran"), "");

    world.say(&ana, SHIP_API).await;
    assert_says(&world.say(&ana, "yes").await, &["Done:"]);
    assert_eq!(scripts.read("ran"), "api\n");
}

#[tokio::test]
async fn one_that_fails_or_prints_too_much_parks_nothing() {
    let world = TestApp::new().await;
    let scripts = Scripts::new();
    let ana = with_preview(
        &world,
        &scripts,
        r#"seq 2000; echo "locked by $TOKEN"; exit 3"#,
    )
    .await;
    let refusal = world.say(&ana, SHIP_API).await;
    assert_says(&refusal, &["preview of ship failed", "locked by [secret]"]);
    assert!(!refusal.contains(QUESTION));
    scripts.script("plan.sh", "seq 100000");
    assert_says(&world.say(&ana, SHIP_API).await, &["over 256 KB"]);
}

#[tokio::test]
async fn one_that_hangs_is_ended() {
    let world = TestApp::new().await;
    let scripts = Scripts::new();
    let ana = with_preview(&world, &scripts, "echo yes > began; exec sleep 600").await;
    world
        .chat
        .deliver(world.write(&ana, SHIP_API, |_| {}))
        .await;
    while scripts.read("began").is_empty() {
        tokio::task::yield_now().await;
    }
    world
        .store
        .clock()
        .advance(std::time::Duration::from_secs(61));
    world.hears(&ana, "longer than 1 minute").await;
}

#[tokio::test]
async fn it_does_not_run_for_a_call_that_is_refused() {
    let world = TestApp::new().await;
    let scripts = Scripts::new();
    let ana = with_preview(&world, &scripts, r#"echo "$1" >> previewed"#).await;
    let admins_only = Rule {
        callers: Who::Role(Role::Admin),
        ..Rule::default()
    };
    world
        .set_policy("ship", Some("service=db"), admins_only)
        .await;
    let two_people = Rule {
        approvals: 2,
        ..Rule::default()
    };
    world
        .set_policy("ship", Some("service=web"), two_people)
        .await;
    for service in ["db", "web", "--all"] {
        let answer = world.say(&ana, &SHIP_API.replace("api", service)).await;
        assert!(!answer.contains(QUESTION), "{answer}");
    }
    assert_says(&world.say(&ana, SHIP_API).await, &[QUESTION]);
    assert_eq!(scripts.read("previewed"), "api\n");
}

#[tokio::test]
async fn an_endpoints_preview_is_a_get_with_its_headers() {
    let world = TestApp::new().await;
    let endpoint = Endpoint::start().await;
    let url = &endpoint.url;
    let draft = Draft {
        preview: Some(format!("GET {url}/plans/{{service}}")),
        headers: vec![named("X-Team", "sre")],
        ..http_tool(&["service"], &format!("POST {url}/deploys/{{service}}"))
    };
    add(&world, &draft).await;
    let ana = world.member("ana", Role::Member).await;
    assert_says(&world.say(&ana, SHIP_API).await, &["Preview: all is well"]);
    assert_eq!(endpoint.take()[0].headers["x-team"], "sre");
    assert_says(&world.say(&ana, "yes").await, &["Done:"]);
    assert_eq!(
        endpoint.take_lines(),
        ["GET /plans/api", "POST /deploys/api"]
    );
}

#[tokio::test]
async fn it_does_not_run_with_an_address_that_a_model_made_up() {
    let world = TestApp::new().await;
    let scripts = Scripts::new();
    with_preview(&world, &scripts, r#"echo "$1" >> previewed"#).await;
    let caller = Caller {
        member: world.named("ana").await,
        mode: Mode::User(None),
    };
    let args = json!({ "service": "https://made-up.invalid/" });
    let called = world.node().gate.call_asking(&caller, "ship", args).await;
    assert_says(&called.err().unwrap().message, &["before any YES"]);
    assert_eq!(scripts.read("previewed"), "");
}
