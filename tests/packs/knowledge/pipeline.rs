//! `runContentPipeline`

use std::time::Duration;

use assent_ai::{
    guardrails,
    guardrails::{GuardrailAction, GuardrailRule, GuardrailStage, Sensitivity},
};
use assent_core::audit::Actor::Operator;
use assent_social::{config::PipelineConfig, content::pipeline::Stages};
use assent_testkit::{doubles::model::ModelReply, world::assert_says};
use serde_json::{Value, json};

use super::Team;
use crate::support::TestApp;

const TOOL: &str = "runContentPipeline";

fn plan() -> Value {
    json!({ "angles": ["Speed", "Price"], "hooks": ["Blink."], "structure": ["hook", "fact"] })
}

fn brief() -> Value {
    json!({ "brief": "We ship faster", "platforms": ["X", " LinkedIn", "x"], "tone": "dry" })
}

#[tokio::test]
async fn a_run_shows_its_progress_and_writes_for_the_orgs_channels_in_the_brands_voice() {
    let team = Team::new().await;
    assert_says(
        &team
            .call(TOOL, json!({ "brief": "Hi" }))
            .await
            .unwrap_err()
            .message,
        &["no channel yet"],
    );
    team.open_channel("manual", [("network", "x"), ("premium", "true")])
        .await;
    team.brand(&team.acme, "Acme", "Be dry.").await;
    team.model.will(ModelReply::calling(
        TOOL,
        json!({ "brief": "We ship faster" }),
    ));
    let fenced = format!("Here is {{my}} plan:\n```json\n{}\n```\nEnjoy!", plan());
    team.model_answers([
        json!(fenced),
        json!({ "copy": { "X": "a".repeat(300) } }),
        json!({ "pass": true }),
        json!("Here."),
    ]);

    let said = team.say(&team.ana, "write about our shipping").await;
    assert_eq!(
        said,
        "Planning the posts…\n\nWriting the copy…\n\nChecking it against the brand…\n\nHere."
    );
    assert_eq!(
        team.material(2)["platforms"],
        json!([{ "platform": "x", "maxCharacters": 4000 }])
    );
    assert_eq!(team.material(2)["plan"], plan());
    for stage in 1..=3 {
        let material = team.material(stage);
        assert_eq!(
            (&material["brief"], &material["brand"]["instructions"]),
            (&json!("We ship faster"), &json!("Be dry."))
        );
        assert!(team.model.requests()[stage].get("tools").is_none());
    }
    assert_says(
        &team.model.last_heard(),
        &["perPlatform", "Speed: Blink.", "Price"],
    );
}

#[tokio::test]
async fn code_overrules_the_critic_the_copy_is_revised_once_and_nothing_is_cut() {
    let team = Team::new().await;
    // Each of these counts as two on X.
    let long = "字".repeat(141);
    let revision = json!({ "copy": { "linkedin": "Now faster.", "myspace": "Unasked" } });
    team.model_answers([
        plan(),
        json!({ "copy": { "x": long } }),
        json!({ "pass": true, "fixes": [] }),
        revision,
    ]);
    let result = team.call(TOOL, brief()).await.unwrap();

    let too_long = "The copy for x is 282 characters as it counts them, and its limit is 280.";
    let fixes = json!([too_long, "There is no copy for linkedin."]);
    assert_eq!(
        (
            &team.material(3)["critique"]["fixes"],
            &team.material(3)["copy"]["x"]
        ),
        (&fixes, &json!(long))
    );
    assert_eq!(result["content"], json!([long, "Now faster."]));
    assert_eq!(
        result["critique"],
        json!({ "pass": false, "fixes": fixes, "revised": true, "violations": [too_long] })
    );
    assert_eq!(team.model.requests().len(), 4);
}

#[tokio::test]
async fn an_unusable_answer_is_asked_for_once_more_and_a_stage_that_keeps_failing_is_paused() {
    let team = Team::new().await;
    let failing = async || {
        team.model_answers([
            json!(""),
            plan(),
            json!({ "copy": {} }),
            json!("{\"copy\": "),
        ]);
        team.call(TOOL, brief()).await.unwrap_err().message
    };
    for _ in 0..4 {
        assert_says(
            &failing().await,
            &["the copywriter failed", "twice", "no whole JSON object"],
        );
    }
    assert_says(
        &team.model.last_heard(),
        &["copy for none of the platforms"],
    );
    team.pass(Duration::from_mins(11)).await;
    for _ in 0..5 {
        assert_says(&failing().await, &["the copywriter failed"]);
    }
    assert_says(
        &team.call(TOOL, brief()).await.unwrap_err().message,
        &["copywriter keeps failing"],
    );
    assert_eq!(team.model.requests().len(), 9 * 4);

    team.pass(Duration::from_mins(1)).await;
    team.model_answers([
        plan(),
        json!({ "copy": { "x": "A", "linkedin": "B" } }),
        json!({ "pass": true }),
    ]);
    assert_eq!(
        team.call(TOOL, brief()).await.unwrap()["critique"]["revised"],
        false
    );
    assert_says(&failing().await, &["the copywriter failed"]);
    assert_says(&failing().await, &["the copywriter failed"]);
}

#[tokio::test]
async fn a_deadline_ends_the_call_in_flight() {
    for (deadline, waited, words) in [
        (30, 30, "stopped at the copywriter, after 30 seconds"),
        (300, 120, "the copywriter failed: it took over 2 minutes"),
    ] {
        let team = Team::of(
            TestApp::with(|config| {
                config.sections.set(PipelineConfig {
                    timeout: Duration::from_secs(deadline),
                })
            })
            .await,
        )
        .await;
        let (line, mut release) = ModelReply::saying("{").held();
        team.model_answers([plan()]);
        team.model.will(line);
        let (ran, ()) = tokio::join!(team.call(TOOL, brief()), async {
            team.model.asked.notified().await;
            team.store.clock().advance(Duration::from_secs(waited));
        });
        assert_says(&ran.unwrap_err().message, &[words]);
        // The model's side of the connection ends.
        release.closed().await;
        assert_eq!(team.model.requests().len(), 2);
    }
}

#[tokio::test]
async fn stop_ends_the_call_in_flight_whether_the_agent_or_a_command_began_the_run() {
    let team = Team::new().await;
    team.model.will(ModelReply::calling(TOOL, brief()));
    for asking in ["write it".to_owned(), format!("/run {TOOL} {}", brief())] {
        let (line, mut release) = ModelReply::saying("{").held();
        team.model.will(line);
        team.chat
            .deliver(team.write(&team.ana, &asking, |_| {}))
            .await;
        team.model.asked.notified().await;
        assert!(team.say(&team.ana, "stop").await.ends_with("Stopped."));
        release.closed().await;
    }
    assert_eq!(team.model.requests().len(), 3);
}

#[tokio::test]
async fn the_output_guardrail_sees_through_json_escapes() {
    let team = Team::new().await;
    let rule = GuardrailRule {
        action: GuardrailAction::Redact,
        sensitivity: Sensitivity::Low,
        categories: vec![],
        patterns: vec!["falcon".into()],
    };
    guardrails::set(
        &team.store,
        team.acme.id,
        Operator,
        GuardrailStage::Output,
        Some(rule),
    )
    .await
    .unwrap();
    team.model_answers([
        plan(),
        json!(r#"{"copy": {"x": "\u0046alcon flies", "linkedin": "B"}}"#),
        json!({ "pass": true }),
    ]);
    assert_eq!(
        team.call(TOOL, brief()).await.unwrap()["perPlatform"]["x"],
        "[redacted] flies"
    );
}

#[test]
fn a_wrong_declaration_is_refused() {
    let declared = include_str!("../../../tools/social/data/pipeline.toml");
    Stages::parse(declared).unwrap();
    for (right, wrong, fault) in [
        (
            r#""platforms", "examples"]"#,
            r#""copy"]"#,
            "strategist needs the copy",
        ),
        (
            r#"yields = "critique""#,
            r#"yields = "plan""#,
            "copywriter needs the critique",
        ),
        (r#"model = "utility""#, "", "brandCritic needs a model"),
        (r#"model = "utility""#, r#"model = "cheap""#, "cheap"),
        (
            r#"yields = "result""#,
            r#"yields = "brief""#,
            "finalizer cannot yield the brief",
        ),
        (
            r#"yields = "result""#,
            "yields = \"result\"\nonly_after_failed_critique = true",
            "no stage is sure",
        ),
    ] {
        assert_says(
            &Stages::parse(&declared.replace(right, wrong))
                .unwrap_err()
                .to_string(),
            &[fault],
        );
    }
}
