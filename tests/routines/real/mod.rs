//! The built program on a real Synapse, with a real Alertmanager and a real Gitea, each set up by
//! the text of `docs/routines.md`.

mod day;
mod gitea;
mod matrix;

use std::sync::Arc;

use assent_testkit::binary::{ServeProcess, TestBinary};
use matrix::{Account, PASSWORD};
use serde_json::Value;
use tokio::process::Command;

const MANUAL: &str = include_str!("../../../docs/routines.md");

/// A node with a Matrix bot, and the room `incidents`, in which the admin `ana` and `bo` are.
struct Office {
    world: TestBinary,
    _node: Arc<ServeProcess>,
    bot: Account,
    ana: Account,
    bo: Account,
    room: String,
}

impl Office {
    async fn open() -> Self {
        let mut world = TestBinary::install(env!("CARGO_BIN_EXE_assent"), None).await;
        world.env.insert("PATH", "/usr/bin:/bin".into());
        let bot = Account::register("assent").await;
        let homeserver = matrix::homeserver();
        let user = &bot.id;
        let settings =
            format!("--set api_url={homeserver} --set user={user} --set password={PASSWORD}");
        world
            .cli(&format!(
                "bot add matrix {settings} --set sends_per_second=0"
            ))
            .await;
        world.cli("member add bo").await;
        let node = world.serve().await;
        // From here on, commands print addresses that reach this node.
        world.env.insert("ASSENT_PUBLIC_URL", node.url.clone());

        let ana = Account::register("ana").await;
        let bo = Account::register("bo").await;
        for (name, account) in [("ana", &ana), ("bo", &bo)] {
            let direct = account.room_with(&bot).await;
            let issued = world.cli(&format!("code {name}")).await;
            account.say(&direct, issued["code"].as_str().unwrap()).await;
            account.hears(&direct, &bot, "acme").await;
        }
        let room = ana.room_with(&bot).await;
        ana.bring(&room, &bo).await;
        ana.say(&room, "!room incidents").await;
        ana.hears(&room, &bot, "incidents").await;
        Self {
            world,
            _node: node,
            bot,
            ana,
            bo,
            room,
        }
    }

    /// Runs a line as a shell would, and returns its JSON.
    async fn shell(&self, line: &str) -> Value {
        let program = env!("CARGO_BIN_EXE_assent");
        let script = format!("assent() {{ '{program}' --json \"$@\"; }}\n{line}");
        let mut shell = Command::new("/bin/sh");
        shell
            .env_clear()
            .envs(&self.world.env)
            .current_dir(self.world.folder.path());
        let output = shell.arg("-c").arg(script).output().await.unwrap();
        assert!(output.status.success(), "{line}: {output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// The bot's first message in the room that has these words, once there is one.
    async fn hears(&self, words: &str) -> Value {
        self.ana.hears(&self.room, &self.bot, words).await
    }
}

/// The first block in this language under a heading of the manual.
fn from_manual(heading: &str, language: &str) -> &'static str {
    let (_, section) = MANUAL.split_once(&format!("# {heading}\n")).unwrap();
    let (_, block) = section.split_once(&format!("```{language}\n")).unwrap();
    block.split_once("```").unwrap().0
}

/// A sender's settings, with a routine's address and secret in place of the manual's examples.
fn filled_in(settings: &str, added: &Value) -> String {
    let example = "https://assent.example.org/hooks/routines/ID";
    assert!(settings.contains(example) && settings.contains("SECRET"));
    settings
        .replace(example, added["url"].as_str().unwrap())
        .replace("SECRET", added["secret"].as_str().unwrap())
}
