//! One installation, set up and driven only through the command line and the wire.

use std::{
    collections::HashMap,
    path::PathBuf,
    process::{Output, Stdio},
    sync::{
        Arc,
        atomic::{AtomicUsize, Ordering},
    },
};

use serde_json::Value;
use sqlx::{AssertSqlSafe, Connection, Executor, PgConnection};
use tempfile::TempDir;
use tokio::process::Command;
use url::Url;

use super::{
    PATIENCE,
    doubles::{Doubles, TOKEN, WEBHOOK_SECRET},
    node::Node,
    person::Person,
};

pub struct World {
    pub doubles: Arc<Doubles>,
    pub http: reqwest::Client,
    pub folder: TempDir,
    pub env: HashMap<&'static str, String>,
    people: AtomicUsize,
}

/// A new database on the server that `TEST_POSTGRES_URL` names.
pub async fn new_database() -> Url {
    let server = std::env::var("TEST_POSTGRES_URL")
        .expect("TEST_POSTGRES_URL, such as postgres://postgres@127.0.0.1");
    let name = format!("faults_{}", rand::random::<u64>());
    let mut admin = PgConnection::connect(&format!("{server}/postgres"))
        .await
        .unwrap();
    admin
        .execute(AssertSqlSafe(format!("CREATE DATABASE {name}")))
        .await
        .unwrap();
    // The proxy reads what passes through it.
    format!("{server}/{name}?sslmode=disable").parse().unwrap()
}

pub fn redis_url() -> Url {
    std::env::var("TEST_REDIS_URL")
        .expect("TEST_REDIS_URL, such as redis://127.0.0.1")
        .parse()
        .unwrap()
}

impl World {
    /// The org `acme` with its member `ana`, a provider, an MCP server and a Telegram bot. No node
    /// runs yet.
    pub async fn new(database: Option<&Url>) -> Self {
        assent_adapter::install_tls();
        let folder = tempfile::tempdir().unwrap();
        let mut env = HashMap::from([
            (
                "ASSENT_DATA_DIR",
                folder.path().join("data").display().to_string(),
            ),
            ("ASSENT_PUBLIC_URL", "https://127.0.0.1".to_owned()),
            ("ASSENT_AGENT__SUPERVISOR", "false".to_owned()),
            ("ASSENT_LIMITS__TURNS_PER_MINUTE", "0".to_owned()),
        ]);
        env.extend(database.map(|url| ("ASSENT_DATABASE_URL", url.to_string())));
        let http = reqwest::Client::builder()
            .no_proxy()
            .timeout(PATIENCE)
            .build()
            .unwrap();
        let world = Self {
            doubles: Doubles::start().await,
            http,
            folder,
            env,
            people: AtomicUsize::new(0),
        };
        let url = &world.doubles.url;
        for line in [
            "org create acme".to_owned(),
            "member add ana --role admin".to_owned(),
            format!("mcp add infra --url {url}/mcp"),
            format!(
                "provider add openai-compatible --model scripted --set base_url={url}/v1 --set \
                 api_key=key"
            ),
            format!(
                "bot add telegram --set token={TOKEN} --set api_url={url}/telegram --set \
                 transport=webhook --set webhook_secret={WEBHOOK_SECRET} --set sends_per_second=0"
            ),
        ] {
            world.cli(&line).await;
        }
        world
    }

    pub fn data_dir(&self) -> PathBuf {
        self.env["ASSENT_DATA_DIR"].clone().into()
    }

    pub async fn cli(&self, line: &str) -> Value {
        let output = self.try_cli(line).await;
        assert!(output.status.success(), "assent {line}: {output:?}");
        serde_json::from_slice(&output.stdout).unwrap()
    }

    /// What a command that must fail says on standard error.
    pub async fn refusal(&self, line: &str) -> String {
        let output = self.try_cli(line).await;
        assert!(!output.status.success(), "assent {line} succeeded");
        String::from_utf8(output.stderr).unwrap()
    }

    pub async fn try_cli(&self, line: &str) -> Output {
        self.command(binary())
            .args(line.split_whitespace())
            .arg("--json")
            .output()
            .await
            .unwrap()
    }

    pub async fn serve(&self) -> Arc<Node> {
        self.serve_after("true").await
    }

    /// Starts a node from a shell that has run `set_up`.
    pub async fn serve_after(&self, set_up: &str) -> Arc<Node> {
        let mut shell = self.command("/bin/sh".into());
        shell
            .arg("-c")
            .arg(format!("{set_up}; exec \"$0\" serve"))
            .arg(binary());
        Node::start(shell, &self.http).await
    }

    /// A new chat account, whose messages go to each of `nodes` in turn. The first is `ana`'s, and
    /// each further one is a new admin's.
    pub async fn person(&self, nodes: &[&Arc<Node>]) -> Person {
        let mut person = Person::new(self, nodes);
        let name = match self.people.fetch_add(1, Ordering::Relaxed) {
            0 => "ana".to_owned(),
            number => {
                self.cli(&format!("member add ana{number} --role admin"))
                    .await;
                format!("ana{number}")
            }
        };
        let code = self.cli(&format!("code {name}")).await;
        person
            .say(&format!("/connect {}", code["code"].as_str().unwrap()))
            .await;
        person.hear(|text| text.contains("acme")).await;
        person
    }

    fn command(&self, program: PathBuf) -> Command {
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

/// `TEST_BINARY` names another build, such as a release.
fn binary() -> PathBuf {
    let named = std::env::var_os("TEST_BINARY").map(|path| std::path::absolute(path).unwrap());
    named.unwrap_or_else(|| env!("CARGO_BIN_EXE_assent").into())
}
