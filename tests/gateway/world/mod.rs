//! One installation among its doubles. Each step returns once the gateway has nothing left to do,
//! so no test sleeps.

mod chat;
mod infra;
mod model;

use std::{sync::Arc, time::Duration};

use assent::{app, app::Node};
use assent_adapter::{
    AccountId, Content, EventId, Inbound, Message, MessageId, MessageOrder, Place, Press, Sender,
    Settings, Verdict,
};
use assent_ai::{Ai, NewProvider, ProviderChange, Vendor};
use assent_base::{
    clock::Clock,
    config::{AgentConfig, Config, LimitsConfig},
    egress::GivenBy,
};
use assent_core::{
    audit::Actor,
    delivery::{Outbox, bots, bots::NewBot},
    tenancy::{Member, Org, Role, codes, members, orgs, parse_zone},
};
use assent_gate::{
    policy,
    policy::{Policy, Rule},
};
use assent_store::{RandomId, Store, Tx};
use assent_testkit::store::MIGRATIONS;
pub use chat::{Chat, Fault, MESSAGE_CHARS, Posted};
pub use infra::Infra;
pub use model::{Line, Model};
use sqlx::{AssertSqlSafe, Connection, PgConnection};

pub const QUESTION: &str = "Reply YES to confirm or NO to cancel.";
/// A Monday. It is 09:00 in Berlin, where the orgs are.
const START: &str = "2027-03-01T08:00:00Z";

pub struct World {
    pub store: Store,
    pub config: Config,
    pub chat: Chat,
    pub model: Model,
    pub infra: Infra,
    pub acme: Org,
    /// Where its node listens, with no closing slash.
    pub url: String,
    node: Option<Node>,
    model_url: String,
    _folder: tempfile::TempDir,
}

/// An account, and where it is writing.
#[derive(Clone)]
pub struct Person {
    pub account: AccountId,
    pub place: Place,
}

impl Person {
    pub fn stranger(name: &str) -> Self {
        Self {
            account: AccountId::new(name),
            place: Place::room(name),
        }
    }

    pub fn in_room(&self, room: &str) -> Self {
        Self {
            place: Place::room(room),
            ..self.clone()
        }
    }
}

impl World {
    /// The org `acme` with a flat agent, on SQLite.
    pub async fn new() -> Self {
        Self::with(|_| {}).await
    }

    /// The same on a new Postgres database, and with Redis.
    pub async fn clustered() -> Self {
        let [server, redis] =
            ["TEST_POSTGRES_URL", "TEST_REDIS_URL"].map(|name| std::env::var(name).expect(name));
        let name = format!("test_{}", RandomId::generate());
        let mut admin = PgConnection::connect(&format!("{server}/postgres"))
            .await
            .unwrap();
        sqlx::raw_sql(AssertSqlSafe(format!("CREATE DATABASE {name}")))
            .execute(&mut admin)
            .await
            .unwrap();
        Self::with(|config| {
            (config.database_url, config.redis_url) =
                (Some(format!("{server}/{name}").into()), Some(redis.into()))
        })
        .await
    }

    pub async fn with(change: impl FnOnce(&mut Config)) -> Self {
        assent_adapter::install_tls();
        let folder = tempfile::tempdir().unwrap();
        let mut config = Config {
            data_dir: folder.path().to_owned(),
            agent: AgentConfig {
                supervisor: false,
                ..AgentConfig::default()
            },
            limits: LimitsConfig {
                turns_per_minute: 0,
                ..LimitsConfig::default()
            },
            ..Config::default()
        };
        change(&mut config);
        let store = Store::open(&config, MIGRATIONS, Clock::manual(START.parse().unwrap()))
            .await
            .unwrap();
        let mut tx = store.begin().await.unwrap();
        let profile = &Chat::profile();
        let settings = &Settings::default();
        bots::save(
            &mut tx,
            NewBot {
                name: "bot",
                platform: "memory",
                org: None,
                profile,
                settings,
            },
        )
        .await
        .unwrap();
        let acme = orgs::create(&mut tx, "acme", parse_zone("Europe/Berlin").unwrap())
            .await
            .unwrap();
        tx.commit().await.unwrap();

        let chat = Chat::default();
        let model = Model::default();
        let infra = Infra::default();
        let model_url = model.serve().await;
        let url = String::new();
        let mut world = Self {
            store,
            config,
            chat,
            model,
            infra,
            acme,
            url,
            node: None,
            model_url,
            _folder: folder,
        };
        world.start().await;
        world.add_provider(&world.acme).await;
        world
    }

    async fn start(&mut self) {
        let platforms = vec![Arc::new(self.chat.clone()) as _];
        let listener = tokio::net::TcpListener::bind("127.0.0.1:0").await.unwrap();
        self.url = format!("http://{}", listener.local_addr().unwrap());
        let role = app::Role {
            seat: "test".into(),
            platforms,
            listener: Some(listener),
            more_tools: self.infra.tools(),
        };
        self.node = Some(Node::start(&self.config, &self.store, role).await.unwrap());
    }

    pub fn node(&self) -> &Node {
        self.node.as_ref().unwrap()
    }

    pub fn outbox(&self) -> Outbox {
        Outbox::new(&self.node().queue)
    }

    async fn add_provider(&self, org: &Org) {
        let provider = NewProvider {
            vendor: Vendor::named("openai-compatible").unwrap(),
            name: None,
            credentials: Settings::from([("base_url", &*self.model_url), ("api_key", "key")]),
            given_by: GivenBy::Operator,
            edit: ProviderChange {
                model: Some("scripted".into()),
                ..ProviderChange::default()
            },
            check: false,
        };
        Ai::new(&self.store, &self.outbox(), self.config.budget)
            .add_provider(org, Actor::Operator, provider)
            .await
            .unwrap();
    }

    /// Makes a change as the operator would, and lets what follows from it happen.
    pub async fn change<T>(
        &self,
        change: impl AsyncFnOnce(&mut Tx) -> assent_base::error::Result<T>,
    ) -> T {
        let mut tx = self.store.begin().await.unwrap();
        let changed = change(&mut tx).await.unwrap();
        tx.commit().await.unwrap();
        self.settle().await;
        changed
    }

    pub async fn add_org(&self, name: &str) -> Org {
        let org = self
            .change(async |tx| orgs::create(tx, name, self.acme.timezone.clone()).await)
            .await;
        self.add_provider(&org).await;
        org
    }

    /// Adds a member, and returns a connect code for them.
    pub async fn invite(&self, org: &Org, name: &str, role: Role) -> String {
        let member = self
            .change(async |tx| members::add(tx, org, name, role).await)
            .await;
        self.code_for(&member).await
    }

    pub async fn code_for(&self, member: &Member) -> String {
        self.change(async |tx| codes::issue(tx, member, codes::CodeKind::Operator).await)
            .await
            .0
            .to_string()
    }

    /// A member of `acme`, with a linked account.
    pub async fn member(&self, name: &str, role: Role) -> Person {
        let person = Person::stranger(name);
        let answer = self
            .say(&person, &self.invite(&self.acme, name, role).await)
            .await;
        assert!(answer.starts_with("Connected to acme"), "{answer}");
        person
    }

    pub async fn named(&self, name: &str) -> Member {
        members::named(&mut &self.store, &self.acme, name)
            .await
            .unwrap()
    }

    pub async fn set_role(&self, name: &str, role: Role) {
        let member = self.named(name).await;
        self.change(async |tx| members::set_role(tx, &member, role).await)
            .await;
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

    pub async fn require_approvals(&self, approvals: u32) {
        self.set_policy(
            "deploy",
            None,
            Rule {
                approvals,
                ..Rule::default()
            },
        )
        .await;
    }

    /// A message that is written now, to be delivered whenever the test likes.
    pub fn write(&self, person: &Person, text: &str, change: impl FnOnce(&mut Message)) -> Inbound {
        let order = self.chat.next();
        let mut message = Message {
            id: Some(MessageId::new(order)),
            order: Some(MessageOrder(order)),
            text: text.into(),
            ..Message::default()
        };
        change(&mut message);
        self.event(person, Content::Message(message))
    }

    pub fn tap(&self, person: &Person, prompt: &Posted, verdict: Verdict) -> Inbound {
        let press = Press {
            verdict,
            action: prompt.buttons.clone(),
            prompt: Some(MessageId::new(prompt.order)),
        };
        self.event(person, Content::Press(press))
    }

    pub fn event(&self, person: &Person, content: Content) -> Inbound {
        let id = EventId::new(self.chat.next());
        let direct = person.place.room.as_str() == person.account.as_str();
        let sender = Some(Sender {
            id: person.account.clone(),
            name: None,
        });
        Inbound {
            id,
            place: person.place.clone(),
            direct,
            sender,
            reply_token: None,
            content,
        }
    }

    /// Delivers an event, and returns all that the bot then says in its place, a message to a
    /// paragraph.
    pub async fn send(&self, event: Inbound) -> String {
        let from = self.chat.next();
        let place = event.place.clone();
        self.chat.deliver(event).await;
        self.settle().await;
        let answers = self
            .posted(&place)
            .into_iter()
            .filter(|posted| posted.order > from);
        answers
            .map(|posted| posted.text)
            .collect::<Vec<_>>()
            .join("\n\n")
    }

    pub async fn say(&self, person: &Person, text: &str) -> String {
        self.send(self.write(person, text, |_| {})).await
    }

    pub async fn mention(&self, person: &Person, text: &str) -> String {
        self.send(self.write(person, text, |message| message.mentioned = true))
            .await
    }

    pub async fn press(&self, person: &Person, prompt: &Posted, verdict: Verdict) -> String {
        self.send(self.tap(person, prompt, verdict)).await
    }

    /// Has the model ask to deploy these services, and returns the prompt.
    pub async fn park(&self, person: &Person, services: &[&str]) -> Posted {
        self.model.will(Line::deploying(services));
        let answer = self.mention(person, "ship it").await;
        assert!(answer.ends_with(QUESTION), "{answer}");
        self.last(person)
    }

    pub fn posted(&self, place: &Place) -> Vec<Posted> {
        self.chat
            .state()
            .posted
            .iter()
            .filter(|posted| posted.place == *place)
            .cloned()
            .collect()
    }

    /// The bot's latest message where this person is.
    pub fn last(&self, person: &Person) -> Posted {
        self.posted(&person.place).pop().unwrap()
    }

    /// A message as it reads now, after any edits.
    pub fn reread(&self, posted: &Posted) -> Posted {
        self.posted(&posted.place)
            .into_iter()
            .find(|now| now.order == posted.order)
            .unwrap()
    }

    pub fn runs(&self) -> Vec<String> {
        self.infra.state().runs.clone()
    }

    /// Waits until the gateway has nothing left to do, but for the steps that `infra` holds.
    pub async fn settle(&self) {
        if !self.infra.state().holds {
            return self.node().queue.drain().await.unwrap();
        }
        while self
            .store
            .read("SELECT COUNT(*) FROM jobs")
            .one::<i64>()
            .await
            .unwrap()
            != self.infra.held() as i64
        {
            tokio::task::yield_now().await;
        }
    }

    /// Lets the steps that are held return.
    pub async fn release(&self) {
        self.infra.release();
        self.settle().await;
    }

    /// Waits for a message with these words, where the gateway cannot settle first.
    pub async fn hears(&self, person: &Person, words: &str) -> String {
        let heard = async {
            loop {
                match self
                    .posted(&person.place)
                    .into_iter()
                    .find(|posted| posted.text.contains(words))
                {
                    Some(posted) => return posted.text,
                    None => tokio::task::yield_now().await,
                }
            }
        };
        tokio::time::timeout(Duration::from_mins(1), heard)
            .await
            .unwrap_or_else(|_| panic!("nobody said {words}"))
    }

    pub async fn pass(&self, time: Duration) {
        self.store.clock().advance(time);
        self.node().gate.expire_and_remind().await.unwrap();
        self.settle().await;
    }

    /// Kills the node and starts another, without waiting for that one to catch up.
    pub async fn crash(&mut self) {
        self.node.take().unwrap().kill().await;
        self.infra.state().hangs = false;
        while self.infra.held() > 0 {
            tokio::task::yield_now().await;
        }
        self.start().await;
    }
}

impl Drop for World {
    /// The chat and its host hold each other, and would keep the store's threads until the last
    /// test ends.
    fn drop(&mut self) {
        self.chat.state().host = None;
    }
}

/// Asserts that a text holds each of these pieces, in this order.
#[track_caller]
pub fn assert_says(text: &str, pieces: &[&str]) {
    let rest = pieces.iter().try_fold(text, |rest, piece| {
        rest.split_once(piece).map(|(_, rest)| rest)
    });
    assert!(rest.is_some(), "expected {pieces:?} in:\n{text}");
}

/// Makes two tests of an `async fn(World)`: one on SQLite, and an ignored one on Postgres and
/// Redis.
macro_rules! on_both_stores {
    ($scenario:ident) => {
        mod $scenario {
            #[tokio::test]
            async fn on_sqlite() {
                super::$scenario($crate::world::World::new().await).await;
            }

            #[tokio::test]
            #[ignore = "needs Postgres at TEST_POSTGRES_URL and Redis at TEST_REDIS_URL"]
            async fn on_postgres_and_redis() {
                super::$scenario($crate::world::World::clustered().await).await;
            }
        }
    };
}
pub(crate) use on_both_stores;
