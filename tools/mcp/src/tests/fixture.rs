//! An org's MCP servers behind a real gate, at which `ana` calls their tools from the console.

use std::{ops::Deref, sync::Arc};

use assent_base::{egress::GivenBy, error::Result, language::Localized};
use assent_core::{
    audit::Actor,
    delivery::Outbox,
    jobs::Queue,
    tenancy::{OrgId, Role},
};
use assent_gate::{
    Called, Caller, Done, ErrorCode, Gate, Mode, Prepared, Step, Tool, ToolError, ToolResult,
    ToolSource, pack::Inventory,
};
use assent_store::Signal;
use assent_testkit::{
    doubles::mcp::{McpDouble, TOKEN},
    factories::member,
    store::TestStore,
    world::World,
};
use async_trait::async_trait;
use serde::Deserialize;
use serde_json::{Value, json};
use tokio_util::sync::CancellationToken;

use crate::{
    McpServers, ServerAddress, ToolRules, connection, probe, servers,
    servers::{NewServer, ToolDecision},
};

/// The address of a server, as the operator would give it.
pub fn address_of(server: &McpDouble) -> ServerAddress {
    address_with(server, TOKEN, GivenBy::Operator)
}

pub fn address_with(server: &McpDouble, token: &str, given_by: GivenBy) -> ServerAddress {
    ServerAddress::Http {
        url: server.url(),
        headers: vec![("Authorization".into(), token.into())],
        given_by,
    }
}

pub struct TestMcp {
    pub caller: Caller,
    pub inventory: Arc<Inventory>,
    pub servers: Arc<McpServers>,
    gate: Gate,
    queue: Queue,
    world: World,
}

/// How a step ended, as its action stores that.
#[derive(Deserialize)]
#[serde(rename_all = "snake_case")]
enum Outcome {
    Succeeded(Done),
    Failed(Localized),
    Unknown(Localized),
}

/// Offers one tool as it was when a test took it, whatever has changed since.
struct OneTool(Arc<Tool>);

#[async_trait]
impl ToolSource for OneTool {
    async fn tools(&self, _: OrgId) -> Result<Arc<[Arc<Tool>]>> {
        Ok(Arc::from([self.0.clone()]))
    }

    async fn unconfigured(&self, _: OrgId) -> Result<Vec<&'static str>> {
        Ok(Vec::new())
    }

    async fn aliases(&self, _: OrgId, _: &str) -> Result<Vec<String>> {
        Ok(Vec::new())
    }
}

impl Deref for TestMcp {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl TestMcp {
    pub async fn new(test: &TestStore) -> Self {
        let world = World::on(test).await;
        let store = &test.store;
        let servers = Arc::new(McpServers::new(store));
        let inventory = Arc::new(Inventory::new(store, vec![servers.clone()]).unwrap());
        let (queue, mut runner) = Queue::new(store);
        let outbox = Outbox::new(&queue);
        let gate = Gate::new(store, &queue, &outbox, inventory.clone(), test.config.gate);
        gate.register(&mut runner);
        queue.join("test").await.unwrap();
        tokio::spawn(runner.run("test", CancellationToken::new()));
        let caller = Caller {
            member: member(store, "acme", "ana", Role::Admin).await,
            mode: Mode::User(None),
        };
        Self {
            caller,
            inventory,
            servers,
            gate,
            queue,
            world,
        }
    }

    /// With the server `infra`.
    pub async fn with_infra(test: &TestStore) -> (Self, McpDouble) {
        let world = Self::new(test).await;
        let infra = McpDouble::start().await;
        world
            .add("infra", &address_of(&infra), ToolRules::default())
            .await
            .unwrap();
        (world, infra)
    }

    pub async fn add(&self, name: &str, address: &ServerAddress, rules: ToolRules) -> Result<()> {
        let catalog = probe(address, self.store.clock()).await.unwrap();
        let mut tx = self.store.begin().await?;
        servers::add(
            &mut tx,
            self.caller.org(),
            Actor::Operator,
            NewServer {
                name,
                address,
                catalog,
                rules,
            },
        )
        .await?;
        tx.commit().await
    }

    pub async fn rule(&self, ruling: ToolDecision, tool: &str) -> Result<()> {
        let mut tx = self.store.begin().await?;
        servers::rule(
            &mut tx,
            self.caller.org(),
            Actor::Operator,
            "infra",
            ruling,
            &[tool.to_owned()],
        )
        .await?;
        tx.commit().await
    }

    pub async fn tools(&self) -> Arc<[Arc<Tool>]> {
        self.inventory.tools(self.caller.org()).await.unwrap()
    }

    pub async fn names(&self, wanted: fn(&Tool) -> bool) -> Vec<String> {
        self.tools()
            .await
            .iter()
            .filter(|tool| wanted(tool))
            .map(|tool| tool.name().to_owned())
            .collect()
    }

    pub async fn unasked(&self) -> Vec<String> {
        self.names(|tool| !tool.is_write()).await
    }

    pub async fn tool(&self, name: &str) -> Arc<Tool> {
        self.tools()
            .await
            .iter()
            .find(|tool| tool.name() == name)
            .unwrap()
            .clone()
    }

    pub async fn read(&self, name: &str, args: Value) -> ToolResult<Value> {
        self.read_at(&self.gate, name, args).await
    }

    /// Calls a read that the test took earlier, as a turn does that began before a change.
    pub async fn read_with(&self, tool: Arc<Tool>, args: Value) -> ToolResult<Value> {
        let inventory = Arc::new(OneTool(tool.clone()));
        let outbox = Outbox::new(&self.queue);
        let gate = Gate::new(
            &self.store,
            &self.queue,
            &outbox,
            inventory,
            self.config.gate,
        );
        self.read_at(&gate, tool.name(), args).await
    }

    async fn read_at(&self, gate: &Gate, name: &str, args: Value) -> ToolResult<Value> {
        match gate.call(&self.caller, name, args).await? {
            Called::Read(result) => Ok(result),
            Called::Write(_) => panic!("{name} is a write"),
        }
    }

    async fn step(&self, name: &str, args: Value) -> Step {
        match self.gate.call(&self.caller, name, args).await.unwrap() {
            Called::Write(step) => step,
            Called::Read(_) => panic!("{name} is a read"),
        }
    }

    /// Also asserts that preparing the prepared call changes nothing. The gate itself checks that
    /// the call fits the tool's schema.
    pub async fn prepare(&self, name: &str, args: Value) -> Prepared {
        let prepared_in = |step: Step| Prepared::deserialize(&json!(step)["prepared"]).unwrap();
        let prepared = prepared_in(self.step(name, args).await);
        let again = prepared_in(self.step(name, prepared.args.clone()).await);
        assert_eq!(
            (&again.args, &again.version),
            (&prepared.args, &prepared.version)
        );
        prepared
    }

    /// Runs a write by `ana`'s own click, which is her YES, and returns what the tool answered.
    pub async fn write(&self, name: &str, args: Value) -> ToolResult<Done> {
        let prepared = self.prepare(name, args).await;
        let step = self.step(name, prepared.args).await;
        let started = self.gate.submit(&self.caller, vec![step]).await.unwrap();
        let ended = self.gate.settled(started.org, started.id).await.unwrap();
        match Outcome::deserialize(&json!(ended)["steps"][0]["progress"]).unwrap() {
            Outcome::Succeeded(done) => Ok(done),
            Outcome::Failed(cause) => Err(ToolError::failed(cause)),
            Outcome::Unknown(cause) => Err(ToolError::new(ErrorCode::OutcomeUnknown, cause)),
        }
    }

    pub async fn deploy(&self) -> ToolResult<Done> {
        self.write("infra__deploy", json!({ "service": "api" }))
            .await
    }

    pub async fn version(&self) -> Option<String> {
        self.prepare("infra__deploy", json!({})).await.version
    }

    /// Lets the periodic listing come round, and waits for it to find a change.
    pub async fn notice_change(&self) {
        let mut settings = self.store.watch(Signal::Settings);
        self.store.clock().advance(connection::REFRESH_INTERVAL);
        self.tools().await;
        settings.changed().await.unwrap();
    }
}
