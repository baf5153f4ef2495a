//! The built program in a [`World`], driven only through its command line and its sockets. The
//! fault tests and the load benchmark use it.

mod process;
mod user;
mod wait;

use std::{
    collections::HashMap,
    ops::Deref,
    path::{Path, PathBuf},
    process::{Output, Stdio},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use assent_base::{clock::Clock, config::Config};
pub use process::{ServeProcess, free_address};
use serde_json::Value;
use tempfile::TempDir;
use tokio::process::Command;
use url::Url;
pub use user::{Receipt, TelegramUser};
pub use wait::until;

use crate::{
    doubles::{
        mcp::McpDouble,
        model::Unscripted,
        telegram::{TelegramDouble, api::TOKEN},
    },
    store::TestStore,
    world::{Closed, World},
};

/// An installation of the built program, with a Telegram bot and an MCP server, on the real clock.
pub struct TestBinary {
    pub telegram: TelegramDouble,
    /// The server `infra`, whose one tool is the write `deploy`.
    pub mcp: McpDouble,
    pub http: reqwest::Client,
    /// The working directory of each command.
    pub folder: TempDir,
    /// The whole environment of each command that is started from now on.
    pub env: HashMap<&'static str, String>,
    world: World<Closed>,
    binary: PathBuf,
    people: AtomicUsize,
}

impl Deref for TestBinary {
    type Target = World<Closed>;

    fn deref(&self) -> &Self::Target {
        &self.world
    }
}

impl TestBinary {
    /// Sets up `acme` with its admin `ana`, on SQLite unless a Postgres `database` is given. No
    /// node runs yet. If `TEST_BINARY` names another build, that is run in place of `binary`.
    pub async fn install(binary: &str, database: Option<&Url>) -> Self {
        let config = Config {
            database_url: database.map(|url| url.to_string().into()),
            ..Config::default()
        };
        let test = TestStore::with_clock(config, Clock::system()).await;
        let world = World::on(&test).await.close_store();
        drop(test);
        world.model.when_unscripted(Unscripted::FollowsCues);

        let data_dir = world.config.data_dir.display().to_string();
        let mut env = HashMap::from([
            ("ASSENT_DATA_DIR", data_dir),
            ("ASSENT_PUBLIC_URL", "https://127.0.0.1".to_owned()),
            ("ASSENT_AGENT__SUPERVISOR", "false".to_owned()),
            ("ASSENT_LIMITS__TURNS_PER_MINUTE", "0".to_owned()),
        ]);
        env.extend(database.map(|url| ("ASSENT_DATABASE_URL", url.to_string())));
        let binary = std::env::var_os("TEST_BINARY").unwrap_or_else(|| binary.into());
        let http = reqwest::Client::builder().no_proxy().timeout(wait::TIMEOUT);
        let installed = Self {
            telegram: TelegramDouble::for_many_chats(&world.faults).await,
            mcp: McpDouble::anonymous(&world.faults).await,
            http: http.build().unwrap(),
            folder: tempfile::tempdir().unwrap(),
            env,
            world,
            binary: std::path::absolute(binary).unwrap(),
            people: AtomicUsize::new(0),
        };
        installed.connect_doubles().await;
        installed
    }

    async fn connect_doubles(&self) {
        let mcp = self.mcp.url();
        let model = self.model_url();
        let telegram = &self.telegram.url;
        let secret = user::WEBHOOK_SECRET;
        for line in [
            "member add ana --role admin".to_owned(),
            format!("mcp add infra --url {mcp}"),
            format!(
                "provider add openai-compatible --model scripted --no-check \
                 --set base_url={model} --set api_key=key"
            ),
            format!(
                "bot add telegram --set token={TOKEN} --set api_url={telegram} \
                 --set transport=webhook --set webhook_secret={secret} --set sends_per_second=0"
            ),
        ] {
            self.cli(&line).await;
        }
    }

    /// The data folder that commands are now given.
    pub fn data_dir(&self) -> PathBuf {
        self.env["ASSENT_DATA_DIR"].clone().into()
    }

    /// Runs a command that must succeed, and returns its JSON.
    pub async fn cli(&self, line: &str) -> Value {
        let output = self.try_cli(line).await;
        assert!(output.status.success(), "assent {line}: {output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// Runs a command that must fail, and returns what it says on standard error.
    pub async fn refusal(&self, line: &str) -> String {
        let output = self.try_cli(line).await;
        assert!(!output.status.success(), "assent {line} succeeded");
        String::from_utf8(output.stderr).unwrap()
    }

    /// Runs a command with `--json`.
    pub async fn try_cli(&self, line: &str) -> Output {
        let mut command = self.command(&self.binary);
        command.args(line.split_whitespace()).arg("--json");
        command.output().await.unwrap()
    }

    /// Starts a node, and waits until it is ready.
    pub async fn serve(&self) -> Arc<ServeProcess> {
        self.serve_after("true").await
    }

    /// Starts a node from a shell that has run `set_up`.
    pub async fn serve_after(&self, set_up: &str) -> Arc<ServeProcess> {
        let mut shell = self.command(Path::new("/bin/sh"));
        shell
            .arg("-c")
            .arg(format!("{set_up}; exec \"$0\" serve"))
            .arg(&self.binary);
        ServeProcess::start(shell, &self.http).await
    }

    /// A new chat account that is linked to nobody, and reaches no node yet.
    pub fn stranger(&self) -> TelegramUser {
        TelegramUser::new(&self.telegram, &self.mcp, &self.http)
    }

    /// A new, linked chat account, each of whose messages goes to one of `nodes`. The first account
    /// is `ana`'s, and each further one is a new admin's.
    pub async fn person(&self, nodes: &[&Arc<ServeProcess>]) -> TelegramUser {
        let mut person = self.stranger();
        person.reach(nodes);
        let mut name = "ana".to_owned();
        let number = self.people.fetch_add(1, Ordering::Relaxed);
        if number > 0 {
            name = format!("ana{number}");
            self.cli(&format!("member add {name} --role admin")).await;
        }
        let issued = self.cli(&format!("code {name}")).await;
        let code = issued["code"].as_str().unwrap();
        person.say(&format!("/connect {code}")).await;
        person.hear(|text| text.contains("acme")).await;
        person
    }

    fn command(&self, program: &Path) -> Command {
        let mut command = Command::new(program);
        command
            .env_clear()
            .envs(&self.env)
            .current_dir(self.folder.path())
            .stdin(Stdio::null())
            .kill_on_drop(true);
        command
    }
}
