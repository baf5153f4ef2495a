//! An agent with a real gate and a real provider, in front of a scripted model and a few tools.

use std::{ops::Deref, sync::Arc};

use assent_adapter::Settings;
use assent_ai::{Ai, ModelFacts, NewProvider, ProviderChange, Vendor};
use assent_base::{config::AgentConfig, egress::GivenBy};
use assent_core::{
    audit::Actor,
    delivery::{Conversation, Outbox, ThreadId},
    jobs::Queue,
    tenancy::Role,
};
use assent_gate::{
    Caller, Done, Effect, Gate, Mode, Output, Owner, Permit, Prepare, Prepared, Preview, Read,
    RemoteWrite, Spec, Tool, ToolResult,
    pack::{Inventory, ModelTier, Pack, Specialist},
};
use assent_testkit::{
    doubles::model::{ModelReply, ModelRequest, Unscripted},
    factories,
    store::TestStore,
    world::World,
};
use async_trait::async_trait;
use serde_json::{Value, json};
use tokio::sync::watch;

use crate::{Agent, Answer, Input, Turn, history};

struct Returns(Value);

#[async_trait]
impl Read for Returns {
    async fn read(&self, _: &Caller, _: Value, _: &Output) -> ToolResult<Value> {
        Ok(self.0.clone())
    }
}

pub struct NeverRuns;

#[async_trait]
impl Prepare for NeverRuns {
    async fn prepare(&self, _: &Caller, args: Value) -> ToolResult<Prepared> {
        Ok(Prepared {
            preview: Preview::new("Deploy").arguments(&args),
            args,
            version: None,
            undoable: false,
        })
    }
}

#[async_trait]
impl RemoteWrite for NeverRuns {
    async fn run(&self, _: Permit<'_>) -> ToolResult<Done> {
        panic!("the agent ran a write")
    }
}

fn tool(name: &str, owner: Owner, description: &str, effect: Effect) -> Tool {
    let schema = json!({ "type": "object", "properties": { "service": { "type": "string" } } });
    Tool::new(
        Spec {
            name: name.into(),
            owner,
            description: description.into(),
            schema,
        },
        effect,
    )
    .unwrap()
}

pub fn read(name: &str, owner: Owner, description: &str, result: Value) -> Tool {
    tool(
        name,
        owner,
        description,
        Effect::Read(Box::new(Returns(result))),
    )
}

pub struct Setup {
    pub supervisor: bool,
    pub context: usize,
    /// Without this, `bestTime` needs no set-up, and so `ops` is the only specialist.
    pub needs_analytics: bool,
    /// Beside `integrationList`, `bestTime`, `status` and `deploy`.
    pub tools: Vec<Tool>,
}

impl Setup {
    pub const FLAT: Self = Self {
        supervisor: false,
        context: 128_000,
        needs_analytics: true,
        tools: Vec::new(),
    };
    pub const SUPERVISED: Self = Self {
        supervisor: true,
        context: 128_000,
        needs_analytics: true,
        tools: Vec::new(),
    };
    pub const ONLY_OPS: Self = Self {
        supervisor: true,
        context: 128_000,
        needs_analytics: false,
        tools: Vec::new(),
    };

    pub async fn on(self, test: &TestStore) -> TestAgent {
        let Self {
            supervisor,
            context,
            needs_analytics,
            mut tools,
        } = self;
        let world = World::on(test).await;
        world.model.when_unscripted(Unscripted::Refuses);
        let store = world.store.clone();
        let mut best_time = read(
            "bestTime",
            Owner("analytics"),
            "When to post.",
            json!("Tuesdays"),
        );
        best_time.needs_no_set_up = !needs_analytics;
        tools.extend([
            read(
                "integrationList",
                Owner::SUPERVISOR,
                "Lists the channels.",
                json!([{ "id": "feed1" }]),
            ),
            best_time,
            read(
                "status",
                Owner::OPS,
                "The state of a service.",
                json!("green"),
            ),
            tool(
                "deploy",
                Owner::OPS,
                "Deploys a service.",
                Effect::Remote(Box::new(NeverRuns)),
            ),
        ]);
        let (queue, _) = Queue::new(&store);
        let outbox = Outbox::new(&queue);
        let inventory = Arc::new(
            Inventory::new(&store, vec![Arc::new(Specialists)])
                .unwrap()
                .with_tools(tools),
        );
        let gate = Gate::new(&store, &queue, &outbox, inventory.clone(), test.config.gate);
        let ai = Ai::new(&store, &outbox, test.config.budget);
        let mut config = test.config.clone();
        config.agent = AgentConfig {
            enabled: true,
            supervisor,
        };
        let agent = Agent::new(&store, &ai, &gate, &inventory, &config);

        let member = factories::member(&store, "acme", "ana", Role::Member).await;
        let mut credentials = Settings::default();
        credentials.set("base_url", &world.model_url());
        let facts = ModelFacts {
            context: context.try_into().ok(),
            vision: Some(true),
            ..ModelFacts::default()
        };
        let edit = ProviderChange {
            model: Some("scripted".into()),
            facts,
            ..ProviderChange::default()
        };
        let vendor = Vendor::named("openai-compatible").unwrap();
        let new = NewProvider {
            vendor,
            name: None,
            credentials,
            given_by: GivenBy::Operator,
            edit,
            check: None,
        };
        ai.add_provider(&member.org, Actor::Operator, new)
            .await
            .unwrap();
        let conversation =
            Conversation::direct_with(factories::linked_account(&store, &member).await);
        let thread = conversation.thread();
        let caller = Caller {
            member,
            mode: Mode::Comms(conversation),
        };
        TestAgent {
            world,
            context,
            agent,
            caller,
            thread,
            pending: None,
        }
    }
}

struct Specialists;

impl Pack for Specialists {
    fn specialists(&self) -> &'static [Specialist] {
        &[
            Specialist {
                owner: Owner("analytics"),
                subject: "figures",
                model: ModelTier::Main,
                advice: None,
            },
            Specialist {
                owner: Owner("media"),
                subject: "pictures",
                model: ModelTier::Utility,
                advice: None,
            },
        ]
    }
}

/// An agent, and the conversation that `ana` has with it.
pub struct TestAgent {
    world: World,
    /// How many tokens the model takes.
    context: usize,
    pub agent: Agent,
    pub caller: Caller,
    pub thread: ThreadId,
    pub pending: Option<String>,
}

impl Deref for TestAgent {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

/// One turn: its answer, the requests that the model saw, and the text that was streamed.
pub struct Played {
    pub answer: Answer,
    pub seen: Vec<ModelRequest>,
    pub streamed: String,
}

impl Played {
    pub fn text(&self) -> &str {
        self.answer.text.as_deref().unwrap()
    }
}

pub fn said(text: &str) -> Input {
    Input::Said {
        text: text.into(),
        quoted: Vec::new(),
        attached: Vec::new(),
    }
}

impl TestAgent {
    pub async fn ask(&self, text: &str, script: impl IntoIterator<Item = ModelReply>) -> Played {
        self.play(said(text), script).await
    }

    /// Plays a turn, and commits its record as comms would.
    pub async fn play(&self, input: Input, script: impl IntoIterator<Item = ModelReply>) -> Played {
        self.model.will_all(script);
        let (written, streamed) = watch::channel(String::new());
        let turn = Turn {
            pending: self.pending.clone(),
            draft: written,
            ..Turn::new(&self.caller, &self.thread, input)
        };
        let answer = self.agent.take_turn(turn).await.unwrap();
        let mut tx = self.store.begin().await.unwrap();
        history::append(&mut tx, &self.caller, &self.thread, &answer.record)
            .await
            .unwrap();
        tx.commit().await.unwrap();
        Played {
            answer,
            seen: self.model.take_checked(self.context),
            streamed: streamed.borrow().clone(),
        }
    }
}

/// The supervisor's reply that hands a task to a specialist.
pub fn hand_over(specialist: &str) -> ModelReply {
    ModelReply::calling(specialist, json!({ "task": "see to the api" }))
}

/// A specialist's reply that hands the turn back to the supervisor.
pub fn hand_back() -> ModelReply {
    ModelReply::calling("supervisor", json!({ "note": "not one for me" }))
}
