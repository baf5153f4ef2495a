//! Brands, the knowledge index and the tools that write copy, with a double of an embedding model.

mod brands;
mod command_line;
mod copy;
mod folders;
mod formats;
mod pipeline;
mod qdrant;
mod search;

use std::{ops::Deref, sync::Arc};

use assent::app;
use assent_adapter::Settings;
use assent_ai::{Ai, ModelCategory, NewProvider, ProviderChange, ProviderUse, Vendor};
use assent_base::egress::GivenBy;
use assent_core::{
    audit::Actor::Operator,
    tenancy::{Org, Role},
};
use assent_gate::{Called, Caller, Mode, ToolResult};
use assent_knowledge::{
    Knowledge, SearchMethod, SearchQuery, SearchResults, documents::Document,
    sources::IndexedSource,
};
use assent_social::{channels::NewChannel, networks, networks::ChannelSetup};
use assent_testkit::{
    doubles::{embedder::EmbedderDouble, model::ModelReply},
    store::Database,
    world::{Person, QUESTION},
};
use serde_json::{Value, json};

use crate::support::TestApp;

/// `acme` and its admin. It has no embedding model until it is [given one](Self::embed_with).
struct Team {
    world: TestApp,
    ana: Person,
    embedder: EmbedderDouble,
}

impl Deref for Team {
    type Target = TestApp;
    fn deref(&self) -> &TestApp {
        &self.world
    }
}

impl Team {
    async fn new() -> Self {
        Self::of(TestApp::new().await).await
    }

    async fn on(database: Database) -> Self {
        Self::of(TestApp::on(database).await).await
    }

    async fn of(world: TestApp) -> Self {
        Self {
            ana: world.member("ana", Role::Admin).await,
            world,
            embedder: EmbedderDouble::serve().await,
        }
    }

    async fn embedding(self) -> Self {
        self.embed_with(&self.acme, "small").await;
        self
    }

    async fn embed_with(&self, org: &Org, model: &str) {
        let ai = Ai::new(&self.store, &self.outbox(), self.config.budget);
        let provider = NewProvider {
            vendor: Vendor::named("openai-compatible").unwrap(),
            name: Some("embedder"),
            credentials: Settings::from([("base_url", &*self.embedder.url)]),
            given_by: GivenBy::Operator,
            edit: ProviderChange {
                model: Some("none".into()),
                ..ProviderChange::default()
            },
            check: None,
        };
        ai.add_provider(org, Operator, provider).await.unwrap();
        ai.assign(
            org.id,
            Operator,
            ProviderUse::For(ModelCategory::Embedding, Some(model.into())),
            Some("embedder"),
        )
        .await
        .unwrap();
    }

    fn index(&self) -> Knowledge {
        app::knowledge(&self.config, &self.store, &self.node().queue)
    }

    async fn learn(&self, org: &Org, title: &str, body: &str) -> IndexedSource {
        let text = self
            .index()
            .read(Document::text(title, body), None)
            .await
            .unwrap();
        let (source, _) = self
            .index()
            .add(org.id, Operator, title, &text)
            .await
            .unwrap();
        self.settle().await;
        source
    }

    async fn search(
        &self,
        org: &Org,
        method: SearchMethod,
        query: &str,
    ) -> ToolResult<SearchResults> {
        self.index()
            .search(SearchQuery {
                org,
                member: None,
                query,
                kind: None,
                limit: 5,
                method,
            })
            .await
    }

    /// The titles of what `acme` finds, best first.
    async fn titles(&self, method: SearchMethod, query: &str) -> Vec<String> {
        self.search(&self.acme, method, query)
            .await
            .unwrap()
            .results
            .into_iter()
            .map(|hit| hit.title)
            .collect()
    }

    async fn open_channel<const N: usize>(&self, kind: &str, settings: [(&str, &str); N]) {
        let network = networks::named(kind).unwrap();
        let credentials = &settings.into();
        let given_by = GivenBy::Operator;
        let account = network
            .check(ChannelSetup {
                store: &self.store,
                org: self.acme.id,
                credentials,
                given_by,
            })
            .await
            .unwrap();
        let name = account.platform.unwrap_or(kind);
        let new = NewChannel {
            org: self.acme.id,
            name,
            network,
            account,
            credentials,
            given_by,
        };
        let social = app::social(&self.config, &self.store, &self.node().queue).unwrap();
        self.change(async |tx| social.add_channel(tx, new).await)
            .await;
    }

    async fn call(&self, tool: &str, args: Value) -> ToolResult<Value> {
        let caller = Caller {
            member: self.named("ana").await,
            mode: Mode::Headless,
        };
        let Called::Read(result) = self.node().gate.call(&caller, tool, args).await? else {
            panic!("{tool} writes")
        };
        Ok(result)
    }

    /// Sends a command, says YES to its prompt, and returns the prompt and all that follows.
    async fn agree_to(&self, command: &str) -> String {
        let prompt = self.say(&self.ana, command).await;
        assert!(prompt.ends_with(QUESTION), "{command}: {prompt}");
        format!("{prompt}\n\n{}", self.say(&self.ana, "yes").await)
    }

    fn model_answers(&self, answers: impl IntoIterator<Item = Value>) {
        for answer in answers {
            self.model.will(ModelReply::saying(
                &answer
                    .as_str()
                    .map_or_else(|| answer.to_string(), str::to_owned),
            ));
        }
    }

    /// What a writing model was given to go on in one of its requests.
    fn material(&self, request: usize) -> Value {
        serde_json::from_str(
            self.model.requests()[request]["messages"][1]["content"]
                .as_str()
                .unwrap(),
        )
        .unwrap()
    }
}

type Shared<T> = Arc<parking_lot::Mutex<T>>;

fn query(words: &str) -> Value {
    json!({ "query": words })
}
