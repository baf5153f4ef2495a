//! What a webhook takes and refuses.

use assent_routines::{Format, Trigger, Work};
use assent_testkit::{doubles::model::ModelReply, on_both_databases, world::assert_says};
use hmac::{Hmac, Mac};
use serde_json::json;
use sha2::Sha256;

use crate::fixture::{Hook, MINUTE, Team, firing, prompt, running};

on_both_databases!(Team::on => the_same_body_is_a_retry_for_ten_minutes);

fn signature(secret: &str, body: &str) -> String {
    let mac = Hmac::<Sha256>::new_from_slice(secret.as_bytes()).unwrap();
    format!(
        "sha256={}",
        hex::encode(mac.chain_update(body).finalize().into_bytes())
    )
}

#[tokio::test]
async fn a_bad_request_gets_its_status_and_leaves_nothing() {
    let team = Team::new().await;
    let hook = team.add_hook(Format::Alertmanager, prompt()).await;
    let elsewhere = Hook {
        path: "hooks/routines/a2bcdefghj".into(),
        secret: hook.secret.clone(),
    };
    let good = firing("DiskFull").to_string();
    let bearing = |hook: &Hook| team.request(hook).bearer_auth(&hook.secret);
    let signed_for_another_body = signature(&hook.secret, "{}");
    for (request, body, status) in [
        (team.request(&hook), good.clone(), 401),
        (team.request(&hook).bearer_auth("wrong"), good.clone(), 401),
        (
            team.request(&hook)
                .header("x-hub-signature-256", signed_for_another_body),
            good.clone(),
            401,
        ),
        (bearing(&elsewhere), good, 404),
        (bearing(&hook), "not JSON".into(), 400),
        (bearing(&hook), r#"{"build": 812}"#.into(), 400),
        (
            bearing(&hook),
            ["[".repeat(65), "]".repeat(65)].concat(),
            400,
        ),
        (bearing(&hook), " ".repeat(1024 * 1024 + 1), 413),
    ] {
        assert_eq!(team.status_of(request.body(body)).await, status);
    }
    assert_eq!(team.outcomes().await, "");
    assert!(team.in_ops().is_empty());
}

#[tokio::test]
async fn a_forge_signs_json_or_a_form_and_each_delivery_is_taken_once() {
    let team = Team::new().await;
    let hook = team.add_hook(Format::Github, prompt()).await;
    let event = json!({
        "action": "completed",
        "workflow_run": {
            "name": "CI",
            "conclusion": "failure",
            "html_url": "https://git.example/runs/7",
            "logs_url": "https://api.git.example/runs/7/logs",
        },
        "repository": { "full_name": "acme/shop" },
        "sender": { "login": "kit" },
    })
    .to_string();
    let form = url::form_urlencoded::Serializer::new(String::new())
        .append_pair("payload", &event)
        .finish();
    for (kind, delivery, body) in [
        ("ping", "d-0", &event),
        ("workflow_run", "d-1", &event),
        ("workflow_run", "d-1", &event),
        ("workflow_run", "d-2", &form),
    ] {
        let request = team
            .request(&hook)
            .header("x-github-event", kind)
            .header("x-github-delivery", delivery)
            .header("x-hub-signature-256", signature(&hook.secret, body));
        assert_eq!(team.status_of(request.body(body.clone())).await, 202);
    }
    let posted = "🔔 acme/shop: workflow run completed, by kit\n│ CI\n│ failure\n│ https://git.example/runs/7";
    assert_eq!(
        team.said_in_ops(),
        ["🔔 acme/shop: its webhook works", posted, posted]
    );
    assert_eq!(team.model.count(), 2);
    assert!(!team.model.last_heard().contains("logs_url"));
}

async fn the_same_body_is_a_retry_for_ten_minutes(team: Team) {
    let hook = team.add_hook(Format::Json, Work::PostOnly).await;
    let event = json!({ "backup": "failed", "hosts": ["db-1"] });
    for (wait, posts) in [(0, 1), (9, 1), (2, 2)] {
        team.pass(wait * MINUTE).await;
        team.send_event(&hook, &event).await;
        assert_eq!(team.in_ops().len(), posts);
    }
    assert_eq!(
        team.said_in_ops()[0],
        "🔔 An event for job\n│ backup: failed\n│ hosts 1: db-1"
    );

    for key in ["a", "b", "a"] {
        let request = team.request(&hook).bearer_auth(&hook.secret).json(&event);
        team.status_of(request.header("idempotency-key", key)).await;
    }
    assert_eq!(team.in_ops().len(), 4);
}

#[tokio::test]
async fn a_secret_is_struck_from_events_and_results_and_outlasts_new_settings() {
    let team = Team::new().await;
    let hook = team.add_hook(Format::Json, prompt()).await;
    let replaced = team
        .add(Trigger::Webhook(Format::Json), running("status"))
        .await;
    assert!(replaced.is_replacement && replaced.secret.is_none());

    team.infra.state().status = format!("green, with {}", hook.secret);
    team.send_event(&hook, &json!({ "token": hook.secret }))
        .await;
    let said = team.said_in_ops().join("\n");
    assert_says(&said, &["token: [secret]", "green"]);
    assert!(!said.contains(&hook.secret), "{said}");
}

#[tokio::test]
async fn a_run_that_a_crash_cuts_off_is_made_again_and_heard_once() {
    let mut team = Team::new().await;
    let hook = team.add_hook(Format::Json, prompt()).await;
    team.model
        .will_all([ModelReply::Hang, ModelReply::saying("Found it.")]);
    let request = team.request(&hook).bearer_auth(&hook.secret);
    request.json(&json!({ "build": 812 })).send().await.unwrap();
    team.model.asked.notified().await;
    team.crash().await;
    team.settle().await;
    assert_eq!(team.said_in_ops()[1..], ["Found it."]);
}
