//! A node with the room `ops`, and ways to add routines to it.

use std::{
    ops::{Deref, DerefMut},
    time::Duration,
};

use assent::admin::{self, Admin, routines::Change};
use assent_adapter::TopicId;
use assent_core::{
    audit::Actor,
    tenancy::{Role, rooms},
};
use assent_gate::Call;
use assent_routines::{
    Definition, Format, Status, Trigger, Webhooks, Work,
    log::{self, Entry},
    manage::{self, Added, NewRoutine},
    storage,
};
use assent_testkit::{doubles::chat::Posted, store::Database, world::Person};
use secrecy::ExposeSecret;
use serde_json::{Value, json};

use crate::support::TestApp;

pub const MINUTE: Duration = Duration::from_mins(1);
pub const HOUR: Duration = Duration::from_hours(1);
pub const DAY: Duration = Duration::from_hours(24);

/// The admin `ana` has named a group `ops`. It is Monday 1 March 2027.
pub struct Team {
    world: TestApp,
    /// In her direct chat.
    pub ana: Person,
    /// What had been said before the test began.
    set_up_until: i64,
}

impl Team {
    pub async fn new() -> Self {
        Self::on(Database::Sqlite).await
    }

    pub async fn on(database: Database) -> Self {
        let world = TestApp::on(database).await;
        let ana = world.member("ana", Role::Admin).await;
        world.say(&ana.in_room("ops"), "/room ops").await;
        Self {
            set_up_until: world.chat.next(),
            world,
            ana,
        }
    }

    /// Adds the routine `job`, which is ana's and speaks in `ops`.
    pub async fn add(&self, trigger: Trigger, work: Work) -> Added {
        self.add_as("ana", "job", Definition::new(trigger, work))
            .await
    }

    pub async fn add_as(&self, owner: &str, name: &str, definition: Definition) -> Added {
        let owner = self.named(owner).await;
        let room = rooms::named(&mut &self.store, self.acme.id, "ops")
            .await
            .unwrap();
        let new = NewRoutine {
            name: Some(name),
            owner: &owner,
            room: Some(&room),
            definition,
            wants_new_secret: false,
        };
        let queue = &self.node().queue;
        self.change(async |tx| manage::add(tx, queue, Actor::Operator, new).await)
            .await
    }

    /// Adds `job` with a webhook.
    pub async fn add_hook(&self, format: Format, work: Work) -> Hook {
        Hook::of(&self.add(Trigger::Webhook(format), work).await)
    }

    pub fn every(&self, schedule: &str) -> Trigger {
        let now = self.store.clock().now();
        Trigger::timed(Some(schedule), None, now, &self.acme.timezone).unwrap()
    }

    /// Changes `job` as the operator would.
    pub async fn operate(&self, change: Change) {
        let admin = Admin::operator(&self.store, &self.acme);
        admin::routines::change(&admin, "job", change)
            .await
            .unwrap();
        self.settle().await;
    }

    /// A request to a webhook, which has yet to prove anything.
    pub fn request(&self, hook: &Hook) -> reqwest::RequestBuilder {
        let http = reqwest::Client::builder().no_proxy().build().unwrap();
        http.post(format!("{}/{}", self.url, hook.path))
    }

    /// Sends an event that must be accepted, and lets all that follows happen.
    pub async fn send_event(&self, hook: &Hook, body: &Value) {
        let request = self.request(hook).bearer_auth(&hook.secret).json(body);
        assert_eq!(self.status_of(request).await, 202);
    }

    pub async fn status_of(&self, request: reqwest::RequestBuilder) -> u16 {
        let status = request.send().await.unwrap().status().as_u16();
        self.settle().await;
        status
    }

    /// What the bot has said in `ops`, in any thread.
    pub fn in_ops(&self) -> Vec<Posted> {
        let mut posted = self.chat.state().posted.clone();
        posted.retain(|it| it.place.room.as_str() == "ops" && it.order > self.set_up_until);
        posted
    }

    pub fn said_in_ops(&self) -> Vec<String> {
        self.in_ops().into_iter().map(|it| it.text).collect()
    }

    /// A routine's log, oldest first.
    pub async fn log_of(&self, name: &str) -> Vec<Entry> {
        let routine = storage::named(&mut &self.store, self.acme.id, name).await;
        let mut entries = log::latest(&self.store, &routine.unwrap(), 1000)
            .await
            .unwrap();
        entries.reverse();
        entries
    }

    /// The outcomes in the log of `job`, between spaces.
    pub async fn outcomes(&self) -> String {
        let entries = self.log_of("job").await;
        let outcomes: Vec<_> = entries.iter().map(|it| it.outcome.to_string()).collect();
        outcomes.join(" ")
    }

    pub async fn status(&self) -> Status {
        let routine = storage::named(&mut &self.store, self.acme.id, "job").await;
        routine.unwrap().status
    }
}

impl Deref for Team {
    type Target = TestApp;

    fn deref(&self) -> &TestApp {
        &self.world
    }
}

impl DerefMut for Team {
    fn deref_mut(&mut self) -> &mut TestApp {
        &mut self.world
    }
}

/// A routine's webhook.
pub struct Hook {
    pub path: String,
    pub secret: String,
}

impl Hook {
    pub fn of(added: &Added) -> Self {
        Self {
            path: Webhooks::path(added.routine.id),
            secret: added.secret.as_ref().unwrap().expose_secret().to_owned(),
        }
    }
}

pub fn prompt() -> Work {
    Work::Prompt("Find the cause".to_owned())
}

pub fn saying(text: &str) -> Work {
    Work::Say(text.to_owned())
}

pub fn running(tool: &str) -> Work {
    Work::Run(Call {
        tool: tool.to_owned(),
        args: json!({ "service": "archiver" }),
    })
}

/// The same person, in the thread under a message.
pub fn under(person: &Person, root: &Posted) -> Person {
    let mut person = person.in_room(root.place.room.as_str());
    person.place.topic = Some(TopicId::new(root.order));
    person
}

/// Alertmanager's notification of these alerts, each with its status.
pub fn alerts(alerts: &[(&str, &str)]) -> Value {
    let alert = |(name, status): &(&str, &str)| {
        let has_ended = *status == "resolved";
        json!({
            "status": status,
            "labels": { "alertname": name, "instance": "db-2" },
            "annotations": { "summary": "disk 97%" },
            "startsAt": "2027-03-01T03:10:00.123456789Z",
            "endsAt": if has_ended { "2027-03-01T03:21:10Z" } else { "0001-01-01T00:00:00Z" },
            "generatorURL": "",
            "fingerprint": hex::encode(name),
        })
    };
    json!({ "version": "4", "receiver": "assent", "alerts": Vec::from_iter(alerts.iter().map(alert)) })
}

pub fn firing(name: &str) -> Value {
    alerts(&[(name, "firing")])
}

pub fn resolved(name: &str) -> Value {
    alerts(&[(name, "resolved")])
}
