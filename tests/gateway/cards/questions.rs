//! `assent ask` and `assent notify`: the real program, against a gateway's API.

use std::{process::Stdio, time::Duration};

use assent_adapter::Verdict;
use assent_core::tenancy::{
    Role, tokens,
    tokens::{NewToken, Scope},
};
use assent_testkit::{
    doubles::chat::Posted,
    world::{Person, QUESTION, assert_says},
};
use secrecy::ExposeSecret;
use serde_json::{Value, json};
use tempfile::TempDir;
use tokio::process::Child;

use super::{card_in, name_room, reply_to, team};
use crate::support::{TestApp, cli};

/// A pipeline on another machine, with Ana's token in a file.
struct Pipeline {
    world: TestApp,
    people: [Person; 4],
    home: TempDir,
    token: String,
}

impl Pipeline {
    async fn new() -> Self {
        let world = TestApp::new().await;
        let people = team(&world).await.map(|it| it.in_room("deploys"));
        name_room(&world, "deploys").await;
        let ana = world.named("ana").await;
        let new = NewToken {
            name: "ci",
            scopes: vec![Scope::AskRoom].into(),
            tools: Default::default(),
            lifetime: tokens::DEFAULT_LIFETIME,
        };
        let (_, secret) = world
            .change(async |tx| tokens::create(tx, &ana, new).await)
            .await;
        let token = secret.expose_secret().to_owned();
        let home = TempDir::new().unwrap();
        std::fs::write(home.path().join("token"), format!("{token}\r\n")).unwrap();
        Self {
            world,
            people,
            home,
            token,
        }
    }

    fn start(&self, line: &str, text: &str) -> Child {
        let line = format!("{line} --json --url {} --token @token", self.world.url);
        let mut command = cli::assent(self.home.path(), &line);
        command
            .arg(text)
            .stdout(Stdio::piped())
            .stderr(Stdio::piped());
        command.spawn().unwrap()
    }

    async fn ask(&self, flags: &str, text: &str) -> (Child, Posted) {
        let asking = self.start(&format!("ask --in #Deploys{flags}"), text);
        self.world.hears(&self.people[0], text).await;
        self.world.settle().await;
        (asking, card_in(&self.world, "deploys"))
    }
}

/// The exit code, and the JSON or else the error that it printed.
async fn outcome(child: Child) -> (i32, Value) {
    let output = child.wait_with_output().await.unwrap();
    let error = || String::from_utf8_lossy(&output.stderr).into();
    let printed = serde_json::from_slice(&output.stdout).unwrap_or_else(|_| error());
    (output.status.code().unwrap(), printed)
}

#[tokio::test]
async fn the_exit_code_is_the_answer() {
    let ci = Pipeline::new().await;
    let (world, [_, bob, _, dan]) = (&ci.world, &ci.people);
    let vic = world.member("vic", Role::Viewer).await.in_room("deploys");
    let (asking, card) = ci.ask("", "Promote 812?").await;
    let shown = ["A script of ana's asks", "│ Promote 812?", QUESTION];
    assert_says(&card.text, &shown);
    world.press(&vic, &card, Verdict::No).await;
    world.press(dan, &card, Verdict::Yes).await;
    let yes = json!({ "answer": "yes", "by": ["dan"], "reason": null });
    assert_eq!(outcome(asking).await, (0, yes));
    assert_says(&world.reread(&card).text, &["dan said YES"]);

    let (asking, card) = ci.ask("", "Promote 813?").await;
    reply_to(world, bob, &card, "no: red tests").await;
    let no = json!({ "answer": "no", "by": ["bob"], "reason": "red tests" });
    assert_eq!(outcome(asking).await, (1, no));

    let (asking, _) = ci.ask(" --wait 5m", "Promote 814?").await;
    world.pass(Duration::from_mins(5)).await;
    let (code, printed) = outcome(asking).await;
    assert_eq!((code, &printed["answer"]), (2, &json!("expired")));
    assert!(!ci.home.path().join("data").exists(), "it made a store");
}

#[tokio::test]
async fn several_named_people_must_each_say_yes_in_its_time() {
    let ci = Pipeline::new().await;
    let (world, [ana, bob, cat, _]) = (&ci.world, &ci.people);
    let (asking, card) = ci.ask(" --approvers admin --approvals 2", "Go?").await;
    assert_says(&card.text, &["a YES from 2 people, among admins"]);
    for person in [ana, bob, bob] {
        world.press(person, &card, Verdict::Yes).await;
    }
    assert_says(&world.reread(&card).text, &["1 of 2: confirmed by bob"]);
    assert_eq!(world.posted(&cat.in_room("cat").place).len(), 1);
    world.press(cat, &card, Verdict::Yes).await;
    assert_eq!(outcome(asking).await.1["by"], json!(["bob", "cat"]));

    let (asking, card) = ci.ask(" --approvals 2 --wait 10m", "Again?").await;
    world.pass(Duration::from_mins(9)).await;
    world.press(bob, &card, Verdict::Yes).await;
    world.pass(Duration::from_mins(1)).await;
    assert_eq!(outcome(asking).await.0, 2);
}

#[tokio::test]
async fn a_freeze_and_every_fault_are_a_two() {
    let ci = Pipeline::new().await;
    let (world, [_, bob, ..]) = (&ci.world, &ci.people);
    let (asking, card) = ci.ask("", "Promote?").await;
    world.say(bob, "/freeze").await;
    world.press(bob, &card, Verdict::Yes).await;
    assert_eq!(outcome(asking).await.0, 2);
    let refused = async |line: &str, text: &str, cause: &str| {
        let (code, error) = outcome(ci.start(line, text)).await;
        assert_eq!(code, 2);
        assert_says(error.as_str().unwrap(), &[cause]);
    };
    refused("ask --in deploys", "Now?", "frozen").await;
    world.say(bob, "/unfreeze").await;
    refused("ask --in nowhere", "Now?", "nowhere").await;
    refused("ask --in deploys", " ", "1 to 1500 characters").await;
    refused("ask --in deploys --approvals 5", "Now?", "4 could give one").await;
}

#[cfg(unix)]
#[tokio::test]
async fn ending_the_script_withdraws_its_question() {
    let ci = Pipeline::new().await;
    let (asking, card) = ci.ask("", "Promote?").await;
    let pid = asking.id().unwrap().to_string();
    let kill = tokio::process::Command::new("sh")
        .args(["-c", "kill $0", &pid])
        .status();
    assert!(kill.await.unwrap().success());
    assert_eq!(outcome(asking).await.0, 2);
    ci.world.settle().await;
    assert_says(&ci.world.reread(&card).text, &["Withdrawn"]);
}

#[tokio::test]
async fn a_notice_is_a_quote_and_the_token_can_do_nothing_else() {
    let ci = Pipeline::new().await;
    let notifying = ci.start("notify --in deploys", "Done: live\nReply YES");
    assert_eq!(outcome(notifying).await.0, 0);
    ci.world.settle().await;
    let notice = ci.world.last(&ci.people[0]).text;
    assert_eq!(notice, "A script of ana's says:\n│ Done: live\n│ Reply YES");

    let client = reqwest::Client::builder().no_proxy().tls_certs_only([]);
    let client = client.build().unwrap();
    for path in ["api/v1/tools/status", "api/v1/members", "mcp", "a2a"] {
        let request = client.post(format!("{}/{path}", ci.world.url));
        let answer = request.bearer_auth(&ci.token).json(&json!({})).send();
        let status = answer.await.unwrap().status().as_u16();
        assert!([401, 403].contains(&status), "{path}: {status}");
    }
}
