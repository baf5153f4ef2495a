//! `assent chat` in a script, with the real binary.

use std::process::Stdio;

use assent_testkit::{
    doubles::{
        mcp::{McpDouble, OnCall, TOKEN},
        model::{ModelDouble, ModelReply},
    },
    loopback::listen,
    world::{QUESTION, assert_says},
};
use axum::{Router, http::StatusCode, routing::post};
use serde_json::json;
use tempfile::TempDir;
use tokio::{io::AsyncWriteExt, process::Command};

use crate::{
    ai::home_with,
    support::cli::{assent, succeeds},
};

const DEPLOY: &str = r#"/run infra__deploy {"service": "api"}"#;

/// What one run printed, and how it exited.
struct Run {
    replies: String,
    errors: String,
    code: Option<i32>,
}

impl Run {
    async fn of(command: &mut Command, input: &str) -> Self {
        command
            .stdin(Stdio::piped())
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        let mut child = command.spawn().unwrap();
        let mut stdin = child.stdin.take().unwrap();
        stdin.write_all(input.as_bytes()).await.unwrap();
        // With an argument, it must not wait for the end of its input.
        let _left_open = input.is_empty().then_some(stdin);
        let output = child.wait_with_output().await.unwrap();
        Self {
            replies: String::from_utf8(output.stdout).unwrap(),
            errors: String::from_utf8(output.stderr).unwrap(),
            code: output.status.code(),
        }
    }

    #[track_caller]
    fn succeeds(&self, replies: &[&str]) {
        assert_eq!(
            (self.code, &*self.errors),
            (Some(0), ""),
            "{}",
            self.replies
        );
        assert_says(&self.replies, replies);
    }

    #[track_caller]
    fn fails(&self, replies: &[&str], cause: &str) {
        assert_eq!(self.code, Some(1), "{}", self.replies);
        assert_says(&self.replies, replies);
        assert_says(&self.errors, &[cause]);
    }
}

async fn ask(home: &TempDir, message: &str) -> Run {
    Run::of(assent(home.path(), "chat").arg(message), "").await
}

async fn pipe(home: &TempDir, lines: &[&str]) -> Run {
    Run::of(&mut assent(home.path(), "chat"), &lines.join("\n")).await
}

async fn add_infra(home: &TempDir) -> McpDouble {
    let server = McpDouble::start().await;
    let mut add = assent(
        home.path(),
        &format!("mcp add infra --url {} --header", server.url()),
    );
    Run::of(add.arg(format!("Authorization: {TOKEN}")), "")
        .await
        .succeeds(&[]);
    server
}

#[tokio::test]
async fn a_question_is_answered_and_the_status_does_not_depend_on_the_words() {
    let model = ModelDouble::default();
    let home = home_with(&model).await;
    model.will(ModelReply::saying("The error is that AI is off."));
    let run = ask(&home, "What is\nwrong?").await;
    run.succeeds(&[]);
    assert_eq!(run.replies.trim(), "The error is that AI is off.");
    assert_says(&model.last().last("user"), &["What is\nwrong?"]);

    model.will_fail(1, 401);
    ask(&home, "And now?").await.fails(&[], "could not answer");
    ask(&home, " ").await.fails(&[], "empty");
}

#[tokio::test]
async fn a_line_that_fails_is_not_hidden_by_those_after_it() {
    let home = TempDir::new().unwrap();
    ask(&home, "/whoami").await.succeeds(&["local"]);
    ask(&home, "hello")
        .await
        .fails(&["AI is off"], "could not answer");
    for command in [
        "/nonsense",
        "/run noSuchTool",
        "/timezone Mars",
        "/connect AAAA-2222",
    ] {
        pipe(&home, &[command, "/whoami"])
            .await
            .fails(&["local"], "refused");
    }
    pipe(&home, &["/whoami", "/quit", "/nonsense"])
        .await
        .succeeds(&[]);

    let mut limited = assent(home.path(), "chat");
    limited.env("ASSENT_LIMITS__TURNS_PER_MINUTE", "1");
    Run::of(&mut limited, &"/whoami\n".repeat(4))
        .await
        .fails(&[], "skipped");
}

#[tokio::test]
async fn a_write_that_did_not_happen_never_looks_done() {
    let model = ModelDouble::default();
    let home = home_with(&model).await;
    let server = add_infra(&home).await;

    ask(&home, DEPLOY)
        .await
        .fails(&[QUESTION, "Cancelled:"], "no YES came");
    model.will(ModelReply::saying("Yes to what?"));
    ask(&home, "yes").await.succeeds(&["Yes to what?"]);
    model.will(ModelReply::calling(
        "infra__deploy",
        json!({ "service": "api" }),
    ));
    let mut flat = assent(home.path(), "chat ship it");
    flat.env("ASSENT_AGENT__SUPERVISOR", "false");
    Run::of(&mut flat, "")
        .await
        .fails(&[QUESTION, "Cancelled:"], "no YES came");
    pipe(&home, &[DEPLOY, "no"]).await.succeeds(&["Cancelled:"]);
    pipe(&home, &[DEPLOY, "/new"]).await.fails(&[], "cancelled");
    assert!(server.state().calls.is_empty());

    pipe(&home, &[DEPLOY, "yes"]).await.succeeds(&["Done:"]);
    let other = DEPLOY.replace("api", "web");
    pipe(&home, &[&other, DEPLOY, "yes"])
        .await
        .fails(&["Done:"], "replaced");
    server.state().on_call = OnCall::Answer(
        json!({ "isError": true, "content": [{ "type": "text", "text": "no room" }] }),
    );
    pipe(&home, &[DEPLOY, "yes"])
        .await
        .fails(&["Failed:"], "failed");
    server.state().on_call = OnCall::HangUp;
    pipe(&home, &[DEPLOY, "yes"])
        .await
        .fails(&["Unknown:"], "unknown");
}

#[tokio::test]
async fn a_write_that_waits_for_a_second_person_is_not_done() {
    let home = TempDir::new().unwrap();
    ask(&home, "/whoami").await.succeeds(&[]);
    succeeds(&home, "member add bo@acme.example --role admin").await;
    let mut as_bo = assent(home.path(), "chat --as bo@acme.example /whoami");
    Run::of(as_bo.env("USER", "bo"), "")
        .await
        .succeeds(&["bo@acme.example"]);
    succeeds(
        &home,
        "policy set schedulePostTool --approvals 2 --seconders bo@acme.example",
    )
    .await;

    pipe(&home, &["/post now Hello", "yes"])
        .await
        .fails(&[], "someone else's YES");
    ask(&home, "/whoami").await.succeeds(&[]);
}

#[tokio::test]
async fn a_post_that_its_network_refuses_is_not_done() {
    let home = TempDir::new().unwrap();
    pipe(&home, &["/post now Hello", "yes"])
        .await
        .succeeds(&["Done:", "Published"]);
    let url = listen(Router::new().route("/", post(StatusCode::BAD_REQUEST))).await;
    succeeds(
        &home,
        &format!("channel add webhook --name hook --set url={url}/ --set secret=s"),
    )
    .await;
    pipe(&home, &["/post to hook now Hello", "yes"])
        .await
        .fails(&["Failed:"], "not published");
}
