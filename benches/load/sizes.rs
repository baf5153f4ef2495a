//! How CPU and memory grow with the size of one input.
//!
//! Each size of each input gets a new gateway, which first handles one tiny input of that kind. So
//! its figures leave out what is loaded once, and its peak memory owes nothing to an earlier size.

use std::{sync::Arc, time::Duration};

use assent_testkit::{
    binary::{ServeProcess, TelegramUser, TestBinary},
    doubles::mcp::OnCall,
};
use serde_json::{Value, json};

use crate::quiet_world;

const FACTORS: [usize; 3] = [1, 10, 100];
const ROUNDS: usize = 3;
const TINY: usize = 100;
const MARKDOWN: &str =
    "Some **bold** words, `code` and a [link](https://example.org/a).\n\n- 一つの項目\n";
/// With no spaces or punctuation, so that nothing can be split by them.
const JAPANESE: &str = "春の新しい商品を今週からお店で販売します";
const HISTORY_TURNS: usize = 40;
const ACTIONS: usize = 10;

#[derive(Clone, Copy)]
enum Input {
    /// A question, and an answer of the same size.
    Message,
    /// A write's, with one long key over a long list.
    Arguments,
    Draft,
    Result,
    Document,
    /// Each of a thread's remembered turns has an answer of this size.
    History,
    /// `/history`, where each action has arguments of this size.
    Actions,
}

/// Each input, with its usual size in bytes.
const INPUTS: [(&str, Input, usize); 7] = [
    ("A message and its answer", Input::Message, 1_000),
    ("A tool's arguments", Input::Arguments, 2_000),
    ("A draft in Japanese", Input::Draft, 2_000),
    ("A result", Input::Result, 20_000),
    ("A document", Input::Document, 8_000),
    ("A history of 40 turns, each of", Input::History, 400),
    ("`/history` of 10 actions, each of", Input::Actions, 2_000),
];

pub async fn compare() {
    println!("| Input | Size | CPU | CPU ratio | Peak memory | Memory ratio |");
    for (title, input, usual) in INPUTS {
        let mut earlier: Option<(Duration, f64)> = None;
        for bytes in FACTORS.map(|factor| usual * factor) {
            let (cpu, megabytes) = Trial::new().await.measure(input, bytes).await;
            let ratios =
                earlier.map(|(before, held)| [cpu.div_duration_f64(before), megabytes / held]);
            let [cpu_ratio, memory_ratio] = ratios
                .map(|both| both.map(|it| format!("{it:.1}")))
                .unwrap_or_default();
            let kilobytes = bytes as f64 / 1e3;
            let milliseconds = cpu.as_millis();
            println!(
                "| {title} | {kilobytes} KB | {milliseconds} ms | {cpu_ratio} | {megabytes:.1} MB \
                 | {memory_ratio} |"
            );
            earlier = Some((cpu, megabytes));
        }
    }
}

struct Trial {
    node: Arc<ServeProcess>,
    person: TelegramUser,
    token: String,
    /// Makes each input differ from the last.
    serial: usize,
    world: TestBinary,
}

impl Trial {
    async fn new() -> Self {
        let world = quiet_world().await;
        world.cli("channel add feed").await;
        let token = world.cli("token create ana --scope api").await["token"]
            .as_str()
            .unwrap()
            .to_owned();
        let node = world.serve().await;
        Self {
            person: world.person(&[&node]).await,
            node,
            token,
            serial: 0,
            world,
        }
    }

    /// The CPU time of one input, and the peak of the memory that is not the program's own code.
    async fn measure(mut self, input: Input, bytes: usize) -> (Duration, f64) {
        self.handle(input, TINY).await;
        match input {
            Input::History => self.repeat(HISTORY_TURNS, Input::Message, bytes).await,
            Input::Actions => self.repeat(ACTIONS, Input::Arguments, bytes).await,
            _ => {}
        }
        let before = self.node.exact_cpu();
        self.repeat(ROUNDS, input, bytes).await;
        let cpu = (self.node.exact_cpu() - before) / ROUNDS as u32;
        (
            cpu,
            (self.kib("VmHWM:") - self.kib("RssFile:")) * 1024.0 / 1e6,
        )
    }

    async fn repeat(&mut self, times: usize, input: Input, bytes: usize) {
        for _ in 0..times {
            self.handle(input, bytes).await;
        }
    }

    async fn handle(&mut self, input: Input, bytes: usize) {
        self.serial += 1;
        let mark = format!("n{}x", self.serial);
        let pad = |padding: String| {
            self.world.model.pad_answers(&padding);
            self.world.mcp.state().on_call = OnCall::NameService { padding };
        };
        pad(String::new());
        match input {
            Input::Message => {
                pad(fill(MARKDOWN, bytes));
                self.person
                    .say(&format!("{} ask-{mark}", fill(MARKDOWN, bytes)))
                    .await;
                self.person
                    .hear(|text| text.contains(&format!("answer-{mark}")))
                    .await;
            }
            Input::Arguments => {
                self.write(
                    "infra__deploy",
                    json!({ "service": mark, fill("k", bytes / 2): vec![0; bytes / 4] }),
                )
                .await;
            }
            Input::Draft => {
                let items = json!([{ "content": format!("{mark}{}", fill(JAPANESE, bytes)) }]);
                self.write(
                    "schedulePostTool",
                    json!({ "socialPost": [{ "type": "draft", "postsAndComments": items }] }),
                )
                .await;
            }
            Input::Result => {
                pad(fill("step 12 of the build: ok\n", bytes));
                self.person.deploy(&mark).await;
                // It is answered only after the model has been given the result.
                pad(String::new());
                self.person.ask(&mark).await;
            }
            Input::Document => {
                let name = format!("{mark}.md");
                let text = [fill(MARKDOWN, bytes / 2), fill(JAPANESE, bytes / 2)].concat();
                std::fs::write(self.world.folder.path().join(&name), text).unwrap();
                self.world.cli(&format!("file add {name}")).await;
                self.write("knowledgeAdd", json!({ "fileId": name })).await;
            }
            Input::History => self.person.ask(&mark).await,
            Input::Actions => {
                self.person.say("/history").await;
                self.person
                    .hear(|text| text.contains("latest actions"))
                    .await;
            }
        }
    }

    /// Through the API, where a person's own call is their YES.
    async fn write(&self, tool: &str, args: Value) {
        let request = self
            .world
            .http
            .post(format!("{}/api/v1/tools/{tool}", self.node.url));
        let answer = request
            .bearer_auth(&self.token)
            .json(&args)
            .send()
            .await
            .unwrap()
            .text()
            .await
            .unwrap();
        assert!(
            answer.contains("succeeded"),
            "{}",
            assent_base::text::clip(&answer, 500)
        );
    }

    fn kib(&self, field: &str) -> f64 {
        let status = self.node.proc_file("status");
        let line = status
            .lines()
            .find_map(|line| line.strip_prefix(field))
            .unwrap();
        line.trim_end_matches("kB").trim().parse().unwrap()
    }
}

fn fill(sample: &str, bytes: usize) -> String {
    sample.repeat(bytes.div_ceil(sample.len()))
}
