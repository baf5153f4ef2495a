//! The official clients, and the conformance suite. `.ci/servers/clients.sh` installs them.
//!
//! A script in `clients/` drives its client, and prints a line whenever it needs the person or the
//! clock.

use std::{path::PathBuf, process::Stdio, time::Duration};

use assent_testkit::doubles::model::ModelReply;
use serde_json::Value;
use tokio::{
    io::{AsyncBufReadExt, AsyncWriteExt, BufReader},
    process::Command,
};

use super::Site;

/// The rest need the suite's own tools, or resources, prompts, sampling, elicitation or tasks.
const SCENARIOS: [(&str, &[&str]); 2] = [
    (
        "2025-11-25",
        &[
            "server-initialize",
            "ping",
            "tools-list",
            "server-sse-multiple-streams",
            "dns-rebinding-protection",
        ],
    ),
    (
        "2026-07-28",
        &[
            "server-stateless",
            "tools-list",
            "caching",
            "http-header-validation",
            "dns-rebinding-protection",
        ],
    ),
];

/// Checks within those scenarios that need the same.
const NOT_FOR_US: [&str; 7] = [
    "ServerRejectsUndeclaredCapability",
    "MissingCapabilityHttp400",
    "HttpServerNoIndependentRequestsOnStream",
    "ServerNoLogWithoutLogLevel",
    "PromptsListCachingHints",
    "ResourcesListCachingHints",
    "ResourcesTemplatesListCachingHints",
];

fn installed(path: &str) -> PathBuf {
    PathBuf::from(std::env::var_os("TEST_CLIENTS").expect("TEST_CLIENTS")).join(path)
}

fn command(program: &str) -> Command {
    let mut command = Command::new(installed(program));
    // With no proxy in its environment, a client goes nowhere but where it is pointed.
    command
        .env_clear()
        .env("TEST_CLIENTS", installed(""))
        .kill_on_drop(true);
    command
}

async fn play(site: &Site, program: &str, script: &str) {
    let script = format!(
        "{}/tests/gateway/agents/clients/{script}",
        env!("CARGO_MANIFEST_DIR")
    );
    let mut client = command(program);
    client
        .arg(script)
        .arg(&site.base)
        .arg(site.token("ana", "mcp:ask").await);
    let mut client = client
        .stdin(Stdio::piped())
        .stdout(Stdio::piped())
        .spawn()
        .unwrap();
    let mut asked = BufReader::new(client.stdout.take().unwrap()).lines();
    let mut told = client.stdin.take().unwrap();
    while let Some(line) = asked.next_line().await.unwrap() {
        let answer = match line.split_once(' ').unwrap() {
            ("say", words) => site.answer(words).await.replace('\n', " "),
            ("consent", page) => site.consent("ana", page, "allow", "mcp:ask").await.into(),
            ("await", "the ending") => site.latest_ending().await.state().to_string(),
            ("pass", "an hour") => {
                site.pass(Duration::from_hours(1)).await;
                String::new()
            }
            _ => panic!("{line}"),
        };
        told.write_all(format!("{answer}\n").as_bytes())
            .await
            .unwrap();
    }
    assert!(client.wait().await.unwrap().success());
}

async fn drive_mcp(program: &str, script: &str) {
    let site = Site::new().await;
    play(&site, program, script).await;
    assert_eq!(site.runs(), ["2025-11-25", "2026-07-28", "sse", "oauth"]);
    assert_eq!(
        site.audited("token.created").await.len(),
        1,
        "it refreshed, and did not ask again"
    );
}

#[tokio::test]
#[ignore = "needs TEST_CLIENTS"]
async fn the_python_mcp_client() {
    drive_mcp("python/bin/python", "mcp_client.py").await;
}

#[tokio::test]
#[ignore = "needs TEST_CLIENTS"]
async fn the_typescript_mcp_client() {
    drive_mcp("node", "mcp_client.mjs").await;
}

#[tokio::test]
#[ignore = "needs TEST_CLIENTS"]
async fn the_python_a2a_client() {
    let site = Site::new().await;
    site.model.will(ModelReply::saying("Hello."));
    site.model.will(ModelReply::deploying(&["api"]));
    play(&site, "python/bin/python", "a2a_client.py").await;
    assert_eq!(site.runs(), ["api"]);
}

#[tokio::test]
#[ignore = "needs TEST_CLIENTS"]
async fn the_conformance_scenarios() {
    let site = Site::new().await;
    let url = site.at(&format!("/mcp/{}", site.token("ana", "mcp:ask").await));
    for (version, scenario) in SCENARIOS
        .iter()
        .flat_map(|(version, all)| all.iter().map(move |one| (version, one)))
    {
        let mut suite = command("node");
        let results = tempfile::tempdir().unwrap();
        suite.arg(installed("node_modules/.bin/conformance"));
        suite.args([
            "server",
            "--url",
            &url,
            "--scenario",
            scenario,
            "--spec-version",
            version,
            "--output-dir",
        ]);
        let ran = suite.arg(results.path()).output().await.unwrap();
        let folder = std::fs::read_dir(&results)
            .unwrap()
            .next()
            .unwrap_or_else(|| panic!("{ran:?}"))
            .unwrap()
            .path();
        let checks: Vec<Value> =
            serde_json::from_slice(&std::fs::read(folder.join("checks.json")).unwrap()).unwrap();
        assert!(
            checks.iter().any(|check| check["status"] == "SUCCESS"),
            "{scenario} of {version}: {checks:#?}"
        );
        for check in checks.iter().filter(|check| check["status"] == "FAILURE") {
            assert!(
                NOT_FOR_US.iter().any(|name| check["name"] == *name),
                "{scenario} of {version}: {check:#}"
            );
        }
    }
}
