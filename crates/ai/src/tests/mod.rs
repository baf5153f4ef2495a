//! The AI layer, in front of a double of every wire protocol.

mod budgets;
mod caching;
mod causes;
mod checks;
mod choosing;
mod faults;
mod forms;
mod model_lists;
mod rows;
mod settings;
mod snapshots;
mod streams;
mod table;

use std::{ops::Deref, sync::Arc, time::Duration};

use assent_adapter::Settings;
use assent_base::{config::BudgetConfig, egress::GivenBy};
use assent_core::{
    audit::Actor::Operator,
    delivery::Outbox,
    jobs::Queue,
    tenancy::{Member, Org, OrgId, Role},
};
use assent_store::{Sealed, Store};
use assent_testkit::{
    doubles::model::{KEY, ModelReply, Unscripted, wires},
    factories,
    store::TestStore,
    world::World,
};
use serde_json::{Value, json};
use tokio::sync::watch;

use super::*;

/// The org `acme` and its admin `ana`, in front of a double of every wire.
struct TestAi {
    ai: Ai,
    ana: Member,
    world: World,
}

impl Deref for TestAi {
    type Target = World;

    fn deref(&self) -> &World {
        &self.world
    }
}

fn usd(amount: &str) -> Usd {
    amount.parse().unwrap()
}

/// A call of the double's, at 1,000 tokens in and 100 out, costs a thousandth of 1.1 times
/// `per_million`.
fn priced(model: &str, per_million: &str) -> ProviderChange {
    let price = Price {
        input: usd(per_million),
        output: usd(per_million),
        ..Price::default()
    };
    ProviderChange {
        model: Some(model.into()),
        facts: ModelFacts {
            price: Some(price),
            ..ModelFacts::default()
        },
        ..ProviderChange::default()
    }
}

fn status_tool() -> [Arc<ToolDef>; 1] {
    let schema = json!({
        "type": "object",
        "properties": { "service": { "type": "string" } },
        "additionalProperties": false,
    });
    [Arc::new(ToolDef::new(
        "status",
        "How a service is",
        &schema,
    ))]
}

fn node(store: &Store, enforce: bool) -> Ai {
    Ai::new(
        store,
        &Outbox::new(&Queue::new(store).0),
        BudgetConfig { enforce },
    )
}

async fn ask(ai: &Ai, member: &Member, words: &str) -> AiResult<Response> {
    ai.chat(
        Request::new(
            &member.org,
            Some(member),
            CallScope::Agent,
            &[Message::user(words)],
        ),
        None,
    )
    .await
}

impl TestAi {
    async fn new(test: &TestStore) -> Self {
        let world = World::on(test).await;
        world.model.when_unscripted(Unscripted::PlaysEveryVendor);
        let ana = factories::member(&world.store, "acme", "ana", Role::Admin).await;
        factories::linked_account(&world.store, &ana).await;
        Self {
            ai: node(&world.store, true),
            ana,
            world,
        }
    }

    /// With the provider `main`, whose calls cost $0.011.
    async fn with_provider(test: &TestStore) -> Self {
        let world = Self::new(test).await;
        world
            .add(
                &world.ana.org,
                "openai-compatible",
                "main",
                priced("small", "10"),
            )
            .await;
        world
    }

    /// Its name is the start of its path at the double. It never falls silent, however far the
    /// clock moves.
    fn provider<'a>(&self, vendor: &str, name: &'a str, edit: ProviderChange) -> NewProvider<'a> {
        NewProvider {
            vendor: Vendor::named(vendor).unwrap(),
            name: Some(name),
            credentials: Settings::from([
                ("base_url", &*format!("{}/{name}", self.model_origin)),
                ("api_key", KEY),
            ]),
            given_by: GivenBy::Operator,
            edit: ProviderChange {
                timeout: edit.timeout.or(Some(Duration::from_hours(10_000))),
                ..edit
            },
            check: None,
        }
    }

    async fn add(&self, org: &Org, vendor: &str, name: &str, edit: ProviderChange) {
        self.ai
            .add_provider(org, Operator, self.provider(vendor, name, edit))
            .await
            .unwrap();
    }

    fn org(&self) -> OrgId {
        self.ana.org.id
    }

    fn request<'a>(&'a self, messages: &'a [Message]) -> Request<'a> {
        Request::new(&self.ana.org, Some(&self.ana), CallScope::Agent, messages)
    }

    async fn ask(&self, words: &str) -> AiResult<Response> {
        ask(&self.ai, &self.ana, words).await
    }

    /// The provider and the model that the double was last asked for.
    fn last_asked(&self) -> String {
        let seen = self.model.last();
        format!(
            "{} {}",
            seen.uri.split('/').nth(1).unwrap(),
            seen.body["model"].as_str().unwrap()
        )
    }

    async fn spent(&self) -> Usd {
        let today = self.ana.org.today(self.store.clock().now());
        let rows = budget::ledger::spend(&self.store, self.org(), today, today, &[])
            .await
            .unwrap();
        rows.iter().map(|row| row.cost).sum()
    }

    /// What is queued for people.
    async fn told(&self) -> Vec<String> {
        let jobs: Vec<(String, Sealed)> = self
            .store
            .read("SELECT lane, body FROM jobs ORDER BY id")
            .all()
            .await
            .unwrap();
        let open = |(lane, body): &(String, Sealed)| {
            self.store
                .vault()
                .open::<Value>(&format!("job:{lane}"), body)
                .unwrap()
        };
        jobs.iter()
            .map(|job| {
                open(job)[0]["message"]["Receipt"]
                    .as_str()
                    .unwrap()
                    .to_owned()
            })
            .collect()
    }

    /// Moves the clock for as long as `work` takes.
    async fn hurry<T>(&self, work: impl Future<Output = T>) -> T {
        let tick = async {
            let mut ticks = tokio::time::interval(Duration::from_millis(1));
            loop {
                ticks.tick().await;
                self.store.clock().advance(Duration::from_millis(20));
            }
        };
        tokio::select! {
            done = work => done,
            never = tick => never,
        }
    }
}
