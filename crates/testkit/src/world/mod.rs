//! The surroundings of the thing under test: a store, a clock, an org, its people and the doubles.
//!
//! Each step returns once the [`Program`] has nothing left to do, so no test sleeps.

mod conversation;

use std::sync::Arc;

use assent_base::{config::Config, error::Result};
use assent_core::tenancy::{Member, Org, Role, codes, members};
use assent_store::{Store, Tx};
use async_trait::async_trait;
pub use conversation::{Person, QUESTION, assert_says};
use tempfile::TempDir;

use crate::{
    doubles::{chat::ChatDouble, model::ModelDouble},
    factories,
    faults::FaultInjector,
    loopback,
    store::TestStore,
};

/// Something that runs in this process, and works through what a test's steps leave for it.
#[async_trait]
pub trait Program: Send + Sync {
    /// Returns once it has nothing left to do.
    async fn settle(&self);
}

/// The org `acme` in a store of its own, with a model and a chat platform.
///
/// `S` is [`Closed`] once the database has been handed over to another process.
pub struct World<S = Store> {
    pub store: S,
    pub config: Config,
    pub acme: Org,
    pub chat: ChatDouble,
    pub model: ModelDouble,
    /// Where the model listens, with no path.
    pub model_origin: String,
    /// Counts the exchanges with the model, and with any other double that is given it.
    pub faults: FaultInjector,
    /// `None` in the tests of a single crate, which call that crate themselves.
    pub program: Option<Box<dyn Program>>,
    folder: Arc<TempDir>,
}

/// Stands for the store of a [`World`] that holds no connection to its database.
pub struct Closed;

impl World {
    /// Creates `acme` in the store, unless it is there, and starts the doubles.
    pub async fn on(test: &TestStore) -> Self {
        let faults = FaultInjector::default();
        let model = ModelDouble::new(test.store.clock());
        Self {
            store: test.store.clone(),
            config: test.config.clone(),
            acme: factories::org(&test.store, "acme").await,
            chat: ChatDouble::default(),
            model_origin: loopback::listen(faults.around(model.router())).await,
            model,
            faults,
            program: None,
            folder: test.folder.clone(),
        }
    }

    /// Lets go of the database. A connection that stayed open here would spare a process that was
    /// killed its recovery.
    pub(crate) fn close_store(self) -> World<Closed> {
        World {
            store: Closed,
            config: self.config,
            acme: self.acme,
            chat: self.chat,
            model: self.model,
            model_origin: self.model_origin,
            faults: self.faults,
            program: None,
            folder: self.folder,
        }
    }

    /// Waits until the program has nothing left to do.
    pub async fn settle(&self) {
        if let Some(program) = &self.program {
            program.settle().await;
        }
    }

    /// Makes a change as the operator would, and lets what follows from it happen.
    pub async fn change<T>(&self, change: impl AsyncFnOnce(&mut Tx) -> Result<T>) -> T {
        let mut tx = self.store.begin().await.unwrap();
        let changed = change(&mut tx).await.unwrap();
        tx.commit().await.unwrap();
        self.settle().await;
        changed
    }

    /// Adds a member, and returns a connect code for them.
    pub async fn invite(&self, org: &Org, name: &str, role: Role) -> String {
        let member = self
            .change(async |tx| members::add(tx, org, name, role).await)
            .await;
        self.code_for(&member).await
    }

    /// A connect code, as the operator would issue it.
    pub async fn code_for(&self, member: &Member) -> String {
        let issued = self
            .change(async |tx| codes::issue(tx, member, codes::CodeKind::Operator).await)
            .await;
        issued.0.to_string()
    }

    /// A new member of `acme`, who has linked their account by saying a code in the chat.
    pub async fn member(&self, name: &str, role: Role) -> Person {
        let person = Person::stranger(name);
        let code = self.invite(&self.acme, name, role).await;
        let answer = self.say(&person, &code).await;
        assert!(answer.starts_with("Connected to acme"), "{answer}");
        person
    }

    /// The member of `acme` who has this name.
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
}

impl<S> World<S> {
    /// The `base_url` of the model, as an OpenAI-compatible provider.
    pub fn model_url(&self) -> String {
        format!("{}/v1", self.model_origin)
    }
}
