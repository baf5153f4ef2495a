//! A node, and an operator beside it who has a folder for a file of settings.

use std::{collections::HashMap, ops::Deref, path::PathBuf, sync::Arc};

use assent::{
    app,
    cli::{Cli, Command, explain},
    removal::Removals,
    settings_file::{self, Applied, Options, Services},
};
use assent_adapter::Platform;
use assent_core::{audit, tenancy::orgs};
use assent_gate::pack::Inventory;
use assent_testkit::store::Database;
use clap::Parser;
use serde_json::Value;
use tempfile::TempDir;

use crate::support::TestApp;

/// The value of `env:TOKEN`. Nothing about it tells that it is a secret.
pub const SECRET: &str = "opensesame";

pub const PRUNE: Options<'static> = Options {
    org: None,
    is_dry_run: false,
    prunes: true,
};
pub const DRY_RUN: Options<'static> = Options {
    is_dry_run: true,
    ..PRUNE
};

/// Serves MCP over stdio with the one tool `note`, and leaves the file `started`.
pub const SERVER_SCRIPT: &str = r#"
: > started
while read -r line; do
    id=${line#*\"id\":} && id=${id%%[,\}]*}
    case $line in
    *'"initialize"'*) result='{"protocolVersion":"2025-06-18","capabilities":{},"serverInfo":{"name":"s","version":"1"}}' ;;
    *'"tools/list"'*) result='{"tools":[{"name":"note","inputSchema":{}}]}' ;;
    *'"id"'*) echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"error\":{\"code\":-32601,\"message\":\"no\"}}"; continue ;;
    *) continue ;;
    esac
    echo "{\"jsonrpc\":\"2.0\",\"id\":$id,\"result\":$result}"
done
"#;

pub const API: &str = r#"{
  "openapi": "3.0.0",
  "servers": [{"url": "https://desk.example.org"}],
  "paths": {"/tickets": {"get": {"operationId": "list"}, "post": {"operationId": "open"}}}
}"#;

pub struct Site {
    pub world: TestApp,
    /// What `env:NAME` reads.
    pub variables: HashMap<String, String>,
    folder: TempDir,
    inventory: Arc<Inventory>,
    removals: Removals,
    platforms: Vec<Arc<dyn Platform>>,
}

impl Deref for Site {
    type Target = TestApp;

    fn deref(&self) -> &TestApp {
        &self.world
    }
}

impl Site {
    pub async fn new() -> Self {
        Self::on(Database::Sqlite).await
    }

    pub async fn on(database: Database) -> Self {
        let world = TestApp::on(database).await;
        let queue = &world.node().queue;
        Self {
            variables: HashMap::from([("TOKEN".to_owned(), SECRET.to_owned())]),
            folder: TempDir::new().unwrap(),
            inventory: app::inventory(&world.config, &world.store, queue).unwrap(),
            removals: app::removals(&world.config, &world.store, queue).unwrap(),
            platforms: vec![Arc::new(world.chat.clone()) as _],
            world,
        }
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.folder.path().join(name)
    }

    /// Writes a file beside the settings, and returns its path.
    pub fn save(&self, name: &str, text: &str) -> String {
        std::fs::write(self.path(name), text).unwrap();
        self.path(name).display().to_string()
    }

    /// Runs a command that must succeed, split as a shell would.
    pub async fn run(&self, line: &str) -> Value {
        let ran = self.try_words(shlex::split(line).unwrap()).await;
        ran.unwrap_or_else(|error| panic!("{line}: {error}"))
    }

    /// Runs a command in this process, and returns its JSON.
    pub async fn try_words(&self, words: Vec<String>) -> Result<Value, String> {
        let program = std::iter::once("assent".to_owned());
        let cli = Cli::try_parse_from(program.chain(words)).unwrap();
        let report = Box::pin(self.dispatch(cli.command)).await;
        report.map_err(|error| explain(&error))
    }

    async fn dispatch(&self, command: Command) -> anyhow::Result<Value> {
        let store = &self.store;
        let inventory = &*self.inventory;
        let removals = &self.removals;
        let report = match command {
            Command::Org(it) => it.run(store, removals).await,
            Command::Member(it) => it.run(store, removals).await,
            Command::Group(it) => it.run(store, removals).await,
            Command::Room(it) => it.run(store, inventory, removals).await,
            Command::Tool(it) => it.run(store, inventory, removals).await,
            Command::Mcp(it) => it.run(store, removals).await,
            Command::Policy(it) => it.run(store, inventory).await,
            Command::Firewall(it) => it.run(store, inventory).await,
            Command::Budget(it) => it.run(store, self.config.budget).await,
            Command::Guardrail(it) => it.run(store).await,
            Command::Prompt(it) => it.run(store, inventory).await,
            Command::Routine(it) => {
                it.run(store, &self.config, inventory, &self.platforms)
                    .await
            }
            _ => panic!("the fixture does not run that command"),
        };
        Ok(report?.json)
    }

    pub async fn export(&self) -> String {
        self.export_org("acme").await
    }

    pub async fn export_org(&self, name: &str) -> String {
        let org = orgs::named(&mut &self.store, name).await.unwrap();
        let exported = settings_file::export(&self.store, &self.inventory, org.id).await;
        exported.unwrap().toml
    }

    /// Applies a whole file, as `acme.toml`.
    pub async fn try_file(&self, text: &str, options: Options<'_>) -> Result<Applied, String> {
        self.save("acme.toml", text);
        let services = Services {
            inventory: &self.inventory,
            removals: &self.removals,
            platforms: &self.platforms,
            base_url: format!("{}/", self.url).parse().unwrap(),
            own: app::own_settings(&self.config, &self.store, None).unwrap(),
            variables: self.variables.clone(),
        };
        let applied = settings_file::apply(&services, &self.path("acme.toml"), options).await;
        self.settle().await;
        applied.map_err(|error| error.to_string())
    }

    /// Applies these sections, which start on the file's line 2.
    pub async fn apply(&self, sections: &str) -> Applied {
        let applied = self.try_file(&of_acme(sections), Options::default()).await;
        applied.unwrap_or_else(|error| panic!("{error}"))
    }

    /// The error of a whole file, which a dry run must find too. Neither may leave a trace.
    pub async fn refusal_of(&self, text: &str, prunes: bool) -> String {
        let before = (self.export().await, self.events().await);
        let mut errors = Vec::new();
        for is_dry_run in [true, false] {
            let options = Options {
                org: None,
                is_dry_run,
                prunes,
            };
            let applied = self.try_file(text, options).await;
            errors.push(applied.err().unwrap_or_else(|| panic!("applied:\n{text}")));
        }
        assert_eq!(errors[0], errors[1]);
        assert_eq!((self.export().await, self.events().await), before);
        errors.remove(0)
    }

    pub async fn refusal(&self, sections: &str) -> String {
        self.refusal_of(&of_acme(sections), false).await
    }

    /// The events in acme's audit log.
    pub async fn events(&self) -> Vec<String> {
        let entries = audit::latest(&self.store, self.acme.id, 1000).await;
        entries.unwrap().into_iter().map(|it| it.event).collect()
    }
}

pub fn of_acme(sections: &str) -> String {
    format!("org = \"acme\"\n{sections}\n")
}

/// `add members ana`, for each change.
pub fn headings(applied: &Applied) -> Vec<String> {
    let shown = applied.changes.iter().map(|change| change.to_string());
    shown.map(|it| it.lines().next().unwrap().into()).collect()
}

/// All that a person would be shown.
pub fn shown(applied: &Applied) -> String {
    let changes = applied.changes.iter().map(|change| change.to_string());
    let lines: Vec<_> = changes.chain(applied.warnings.iter().cloned()).collect();
    lines.join("\n")
}
