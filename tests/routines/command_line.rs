//! `assent routine`, on the store of a running node.

use assent_routines::Format;
use assent_testkit::{doubles::model::ModelReply, world::assert_says};
use serde_json::{Value, json};

use crate::{
    fixture::{Hook, Team, firing, prompt},
    support::cli,
};

/// Runs `assent routine LINE`, with `_` for a space inside an argument. Returns all that it prints.
async fn routine(team: &Team, line: &str) -> Result<String, String> {
    let mut command = cli::assent(&team.config.data_dir, "routine");
    command.env("ASSENT_DATA_DIR", &team.config.data_dir);
    command.env("ASSENT_PUBLIC_URL", &team.url);
    let output = command
        .args(line.split(' ').map(|it| it.replace('_', " ")))
        .output()
        .await
        .unwrap();
    let text = String::from_utf8([output.stdout, output.stderr].concat()).unwrap();
    if output.status.success() {
        Ok(text)
    } else {
        Err(text)
    }
}

async fn as_json(team: &Team, line: &str) -> Value {
    let printed = routine(team, &format!("{line} --json")).await.unwrap();
    serde_json::from_str(&printed).unwrap()
}

#[tokio::test]
async fn a_secret_is_shown_once_and_works_until_a_new_one_is_made() {
    let team = Team::new().await;
    let add = "add Job --as Ana --in #OPS --webhook Gitea";
    let first = as_json(&team, add).await;
    let again = as_json(&team, add).await;
    assert!(again["secret"].is_null() && again["url"] == first["url"]);
    let secret = first["secret"].as_str().unwrap();
    assert!(!as_json(&team, "list").await.to_string().contains(secret));

    let url = first["url"].as_str().unwrap();
    let hook = Hook {
        path: url.replace(&format!("{}/", team.url), ""),
        secret: secret.to_owned(),
    };
    let ping = || {
        team.request(&hook)
            .bearer_auth(secret)
            .header("x-github-event", "ping")
            .body("{}")
    };
    assert_eq!(team.status_of(ping()).await, 202);
    assert_says(
        &routine(&team, &format!("{add} --new-secret"))
            .await
            .unwrap(),
        &["Replaced", url, "Secret:"],
    );
    assert_eq!(team.status_of(ping()).await, 401);
}

#[tokio::test]
async fn the_log_shows_each_run_with_its_outcome_and_cost() {
    let team = Team::new().await;
    let hook = team.add_hook(Format::Alertmanager, prompt()).await;
    team.model.will(ModelReply::saying("Unpriced."));
    team.send_event(&hook, &firing("First")).await;
    let line = format!(
        "provider add openai-compatible --model scripted --no-check --input-price 10 \
         --output-price 100 --set base_url={} --set api_key=key",
        team.model_url()
    );
    let mut pricing = cli::assent(&team.config.data_dir, &line);
    pricing.env("ASSENT_DATA_DIR", &team.config.data_dir);
    assert!(pricing.output().await.unwrap().status.success());
    team.change(async |tx| tx.signal(assent_store::Signal::Settings).await)
        .await;
    team.model
        .will(ModelReply::calling("status", json!({ "service": "db" })));
    team.model.will(ModelReply::saying("Priced."));
    team.send_event(&hook, &firing("Second")).await;

    let log = routine(&team, "log job").await.unwrap();
    assert_says(
        &log,
        &[
            "Second", "answered", "$0.004", "First", "answered", "unknown",
        ],
    );
    assert_eq!(as_json(&team, "log job --limit 1").await[0]["cost"], 0.004);
}

#[tokio::test]
async fn what_cannot_work_is_refused_with_its_cause_and_a_reminder_stays_private() {
    let team = Team::new().await;
    for (flags, cause) in [
        ("--say hi", "required"),
        ("--every 1h", "something to do"),
        ("--every 1h --say hi --prompt hi", "cannot be used with"),
        ("--every 1h --webhook json", "cannot be used with"),
        ("--every sometimes --say hi", "can't read"),
        ("--at 2020-01-01_09:00 --say hi", "in the past"),
        ("--webhook pagerduty", "one of alertmanager"),
        ("--webhook json --max-runs 0", "from 1 to"),
        ("--webhook json --wait 8d", "7 days at most"),
        ("--every 1h --run nothing", "no tool named nothing"),
        ("--every 1h --run ragSearch_colour=red", "colour"),
    ] {
        let refusal = routine(&team, &format!("add job --as ana --in ops {flags}")).await;
        assert_says(&refusal.unwrap_err(), &[cause]);
    }
    assert_says(
        &routine(&team, "pause job").await.unwrap_err(),
        &["no routine named job"],
    );

    team.say(&team.ana, "/remind tomorrow 9am dentist").await;
    routine(
        &team,
        "add job --as ana --in ops --every weekday_9:00 --run ragSearch_query=fox",
    )
    .await
    .unwrap();
    let list = routine(&team, "list").await.unwrap();
    assert_says(
        &list,
        &[
            "job",
            "ana",
            "ops",
            "every weekday 9:00",
            "run: ragSearch",
            "active",
            "09:00",
        ],
    );
    assert!(
        list.contains("(private)") && !list.contains("dentist"),
        "{list}"
    );
}
