//! A whole node in this process, in a [`World`].

use std::{
    ops::{Deref, DerefMut},
    sync::Arc,
    time::Duration,
};

use assent::{app, app::Node};
use assent_adapter::Settings;
use assent_ai::{Ai, NewProvider, ProviderChange, Vendor};
use assent_base::{config::Config, egress::GivenBy};
use assent_core::{
    audit::Actor,
    delivery::{Outbox, bots, bots::NewBot},
    jobs::Queue,
    tenancy::{Org, orgs},
};
use assent_gate::{
    Tool, policy,
    policy::{Policy, Rule},
};
use assent_store::Store;
use assent_testkit::{
    doubles::{
        chat::{ChatDouble, Posted},
        model::ModelReply,
    },
    loopback,
    store::{Database, TestStore, new_postgres_database, redis_url},
    world::{Person, Program, QUESTION, World},
};
use async_trait::async_trait;

use super::infra::Infra;

/// A node with one bot in the world's chat, a flat agent on the world's model, and the tools of
/// [`Infra`] beside the built-in ones.
pub struct TestApp {
    pub infra: Infra,
    /// Where the node listens, with no closing slash.
    pub url: String,
    tools: fn(&Infra) -> Vec<Tool>,
    node: Option<Node>,
    world: World,
}

impl TestApp {
    /// On SQLite.
    pub async fn new() -> Self {
        Self::with(|_| {}).await
    }

    /// On a new Postgres database, with Redis.
    pub async fn clustered() -> Self {
        let database = new_postgres_database().await;
        Self::with(|config| {
            config.database_url = Some(database.to_string().into());
            config.redis_url = Some(redis_url().to_string().into());
        })
        .await
    }

    pub async fn on(database: Database) -> Self {
        match database {
            Database::Sqlite => Self::new().await,
            Database::Postgres => Self::clustered().await,
        }
    }

    /// With some settings changed.
    pub async fn with(change: impl FnOnce(&mut Config)) -> Self {
        Self::build(change, Infra::tools).await
    }

    /// With these tools in place of `deploy` and `status`.
    pub async fn with_tools(tools: fn(&Infra) -> Vec<Tool>) -> Self {
        Self::build(|_| {}, tools).await
    }

    async fn build(change: impl FnOnce(&mut Config), tools: fn(&Infra) -> Vec<Tool>) -> Self {
        let mut config = Config::default();
        config.agent.supervisor = false;
        config.limits.turns_per_minute = 0;
        change(&mut config);
        let world = World::on(&TestStore::with(config).await).await;
        let bot = NewBot {
            name: "bot",
            platform: "memory",
            org: None,
            profile: &ChatDouble::profile(),
            settings: &Settings::default(),
        };
        world.change(async |tx| bots::save(tx, bot).await).await;

        let mut app = Self {
            infra: Infra::default(),
            url: String::new(),
            tools,
            node: None,
            world,
        };
        app.start().await;
        app.add_provider(&app.acme).await;
        app
    }

    /// Starts a node, without waiting for it to catch up.
    pub async fn start(&mut self) {
        let (listener, url) = loopback::bind().await;
        let role = app::NodeOptions {
            instance: "test".into(),
            platforms: vec![Arc::new(self.chat.clone()) as _],
            listener: Some(listener),
            more_tools: (self.tools)(&self.infra),
        };
        let node = Node::start(&self.config, &self.store, role).await.unwrap();
        self.world.program = Some(Box::new(Jobs {
            store: self.store.clone(),
            queue: node.queue.clone(),
            infra: self.infra.clone(),
        }));
        self.url = url;
        self.node = Some(node);
    }

    pub fn node(&self) -> &Node {
        self.node.as_ref().unwrap()
    }

    pub fn outbox(&self) -> Outbox {
        Outbox::new(&self.node().queue)
    }

    async fn add_provider(&self, org: &Org) {
        self.add_provider_with(org, Default::default()).await;
    }

    /// Adds the world's model, or adds it again, with what an admin says of it.
    pub async fn add_provider_with(&self, org: &Org, facts: assent_ai::ModelFacts) {
        let provider = NewProvider {
            vendor: Vendor::named("openai-compatible").unwrap(),
            name: None,
            credentials: Settings::from([("base_url", &*self.model_url()), ("api_key", "key")]),
            given_by: GivenBy::Operator,
            edit: ProviderChange {
                model: Some("scripted".into()),
                facts,
                ..ProviderChange::default()
            },
            check: None,
        };
        Ai::new(&self.store, &self.outbox(), self.config.budget)
            .add_provider(org, Actor::Operator, provider)
            .await
            .unwrap();
    }

    /// Another org, with the same model.
    pub async fn add_org(&self, name: &str) -> Org {
        let org = self
            .change(async |tx| orgs::create(tx, name, self.acme.timezone.clone()).await)
            .await;
        self.add_provider(&org).await;
        org
    }

    pub async fn set_policy(&self, pattern: &str, condition: Option<&str>, rule: Rule) {
        let policy = Policy {
            rule,
            ..Policy::new(pattern, condition).unwrap()
        };
        self.change(async |tx| {
            policy::set(tx, &self.outbox(), self.acme.id, Actor::Operator, &policy).await
        })
        .await;
    }

    /// Makes `deploy` need the YES of that many people.
    pub async fn require_approvals(&self, approvals: u32) {
        let rule = Rule {
            approvals,
            ..Rule::default()
        };
        self.set_policy("deploy", None, rule).await;
    }

    /// Has the model ask to deploy these services, and returns the prompt.
    pub async fn park(&self, person: &Person, services: &[&str]) -> Posted {
        self.model.will(ModelReply::deploying(services));
        let answer = self.mention(person, "ship it").await;
        assert!(answer.ends_with(QUESTION), "{answer}");
        self.last(person)
    }

    /// The service of each run of `deploy`, in order.
    pub fn runs(&self) -> Vec<String> {
        self.infra.state().runs.clone()
    }

    /// Lets the runs of `deploy` that are held return.
    pub async fn release(&self) {
        self.infra.release();
        self.settle().await;
    }

    /// Moves the clock, and lets all that is then due happen.
    pub async fn pass(&self, time: Duration) {
        self.store.clock().advance(time);
        self.node().gate.expire_and_remind().await.unwrap();
        self.settle().await;
    }

    /// Kills the node and starts another, without waiting for that one to catch up.
    pub async fn crash(&mut self) {
        self.stop().await;
        self.start().await;
    }

    /// Kills the node.
    pub async fn stop(&mut self) {
        self.world.program = None;
        self.node.take().unwrap().kill().await;
        self.infra.state().hangs = false;
        while self.infra.held() > 0 {
            tokio::task::yield_now().await;
        }
    }
}

impl Deref for TestApp {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

impl DerefMut for TestApp {
    fn deref_mut(&mut self) -> &mut World {
        &mut self.world
    }
}

impl Drop for TestApp {
    /// The chat and the node hold each other, which would keep the store's threads alive until the
    /// last test ends.
    fn drop(&mut self) {
        self.chat.disconnect();
    }
}

/// The node's work, as the world waits for it.
struct Jobs {
    store: Store,
    queue: Queue,
    infra: Infra,
}

#[async_trait]
impl Program for Jobs {
    /// The only jobs that may be left are the runs of `deploy` that are held.
    async fn settle(&self) {
        if !self.infra.state().holds {
            return self.queue.drain().await.unwrap();
        }
        loop {
            let count = self.store.read("SELECT COUNT(*) FROM jobs").one::<i64>();
            if count.await.unwrap() == self.infra.held() as i64 {
                return;
            }
            tokio::task::yield_now().await;
        }
    }
}
