//! `assent tool`, with the real binary.

use assent_testkit::world::{QUESTION, assert_says};
use serde_json::{Value, json};

use super::Scripts;
use crate::support::cli::assent;

/// Pipes these lines into `assent chat`, and returns what it says.
pub async fn chat(scripts: &Scripts, lines: &str) -> String {
    scripts.write("typed", lines);
    let typed = std::fs::File::open(scripts.path().join("typed")).unwrap();
    let mut command = assent(scripts.path(), "chat");
    command.stdin(typed).stdout(std::process::Stdio::piped());
    let output = command.spawn().unwrap().wait_with_output().await.unwrap();
    String::from_utf8(output.stdout).unwrap()
}

#[tokio::test]
async fn a_script_is_confirmed_in_chat_with_no_org_and_no_model() {
    let scripts = Scripts::new();
    let add = "tool add deploy --about 'Deploy a service' --arg 'service:api|billing' \
               --arg version=latest -- ./deploy.sh {service} {version}";
    let folder = scripts.path().file_name().unwrap().to_str().unwrap();
    assert_says(
        &scripts.assent(add).await.unwrap(),
        &[
            "set up local",
            "Added deploy to local",
            folder,
            "/deploy SERVICE",
        ],
    );
    assert_says(
        &chat(&scripts, "!deploy billing v42\nyes\n").await,
        &[
            "Deploy a service\nservice: billing\nversion: v42",
            QUESTION,
            "Done:",
        ],
    );
    assert_eq!(scripts.read("ran"), "billing\nv42\n");

    assert_says(&scripts.assent(add).await.unwrap(), &["Replaced deploy"]);
    let listed = scripts.assent("tool list").await.unwrap();
    assert_says(&listed, &["deploy", "asks for a YES", "./deploy.sh"]);
    assert_says(
        &scripts.assent("doctor").await.unwrap(),
        &["ok    tool deploy"],
    );
    std::fs::remove_file(scripts.path().join("deploy.sh")).unwrap();
    assert_says(
        &scripts.assent("doctor").await.unwrap_err(),
        &["1 of the checks"],
    );
    scripts.assent("tool remove deploy").await.unwrap();
    assert_says(
        &scripts.assent("tool show deploy").await.unwrap_err(),
        &["no tool named"],
    );
}

#[tokio::test]
async fn test_prints_the_exact_call_with_no_secret_and_runs_nothing() {
    let scripts = Scripts::new();
    scripts.write("token.txt", "\u{feff}hush-hush\r\n");
    let program = "tool add ship --arg note --arg by:int=1 --env REGION=eu --env LOGIN=@token.txt \
                   --preview './deploy.sh --dry-run {note}' -- ./deploy.sh --password hush-too {note} {by}";
    let http = r#"tool add flag --arg name --arg on:bool --body '{"on": {on}, "api_key": "hush-body"}'
                  --http 'PUT https://example.org/hushAbcdefghijklmnopqrstuv1/{name}?token=hush-query'
                  --header 'Authorization: Bearer @token.txt' --header 'X-Team: sre'"#;
    let mut printed = String::new();
    for line in [
        program,
        http,
        "tool show ship",
        "tool show flag --json",
        "tool list --json",
    ] {
        printed.push_str(&scripts.assent(line).await.unwrap());
    }
    let call = async |line: &str| {
        let answer = scripts
            .assent(&format!("tool test {line} --json"))
            .await
            .unwrap();
        serde_json::from_str::<Value>(&answer).unwrap()["call"].take()
    };
    assert_eq!(
        call("ship 'a b' -3").await,
        "REGION=eu\nLOGIN=[secret]\n./deploy.sh --password '[secret]' 'a b' -3"
    );
    let lines = [
        "PUT https://example.org/[secret]/a%2Fb?token=[secret]",
        "Authorization: [secret]",
        "X-Team: sre",
        "Content-Type: application/json",
        "",
        r#"{"on": true, "api_key": "[secret]"}"#,
    ];
    assert_eq!(call("flag on=true a/b").await, json!(lines.join("\n")));
    assert!(!printed.contains("hush"), "{printed}");
    assert_eq!(scripts.read("ran"), "");
    for (values, cause) in [
        ("", "note"),
        ("note=--all", "an option"),
        ("a 1 2", "no argument"),
    ] {
        let refusal = scripts.assent(&format!("tool test ship {values}")).await;
        assert_says(&refusal.unwrap_err(), &[cause]);
    }
}

#[tokio::test]
async fn a_name_that_is_taken_is_refused() {
    let scripts = Scripts::new();
    for (name, cause) in [
        ("Help", "chat command"),
        ("stop", "chat command"),
        ("listposts", "built-in tool"),
        ("searchTools", "built-in tool"),
        ("ops", "specialist"),
        ("infra__deploy", "single _"),
    ] {
        let refusal = scripts
            .assent(&format!("tool add {name} -- ./deploy.sh"))
            .await;
        assert_says(&refusal.unwrap_err(), &[cause]);
    }
}
