//! The gate: every tool call passes here, and no write runs without its own YES.
//!
//! - [`Gate::call`] checks a call. A read runs at once. A write comes back as a [`Step`], which can
//!   only be parked.
//! - A parked [`Action`] waits in the ledger, and code sends its prompt.
//! - [`Gate::hear`] holds a YES against that prompt: who said it, where, and when. Policy may ask
//!   others to second it.
//! - Outside chat, [`Gate::submit`], [`Gate::propose`] and [`Gate::answer`] lead to the same ledger
//!   and the same run.
//! - The [`RunAction`] job checks everything again, and runs each step at most once: a step is marked as
//!   running, on disk, before it starts, and one that is found so after a crash is reported as
//!   unknown and never tried again.
//! - [`Gate::stop`] keeps every further step of an action from starting.
//! - Every ending commits together with its audit entry and its receipt.
//!
//! `docs/approvals.md` states the guarantees for those who rely on them.

mod action;
mod arguments;
mod asked_read;
mod call;
mod caller;
mod check;
mod condition;
mod decide;
mod ending;
pub mod firewall;
pub mod freeze;
mod hear;
mod imitation;
mod latest;
mod ledger;
mod outside_chat;
pub mod pack;
mod park;
pub mod policy;
mod preview;
mod recheck;
mod reply;
mod room_talk;
pub mod rule_check;
mod rules;
mod run;
mod schema;
mod seconding;
mod secrets;
mod settings_changes;
mod slot;
mod stop;
mod target;
mod tend;
#[cfg(feature = "testing")]
pub mod testing;
mod tool;
mod tool_error;
pub mod typed;
mod unfinished;
mod unshown;
mod visibility;
mod waiting;
mod wording;

use std::sync::Arc;

pub use action::{Action, ActionId, MAX_STEPS, State, Step};
use assent_base::config::GateConfig;
use assent_core::{
    delivery::{Outbox, sent_prompts::PromptLost},
    jobs::{Queue, Runner},
    tenancy::OrgId,
};
use assent_store::{SettingsCache, Store};
pub use call::Called;
pub use caller::{Caller, Grant, Mode, Writes};
pub use check::WriteFilter;
pub use condition::alias_key;
pub use ending::Resume;
pub use hear::{AnswerForm, ChatAnswer};
pub use imitation::quote_if_imitating;
pub use ledger::REPEAT_WINDOW;
pub use park::{ParkRequest, Parking};
pub use preview::{Field, Preview, block, local_time};
pub use reply::{MAX_REASON_CHARS, Reply};
pub use run::RunAction;
pub use schema::schema_fault;
pub use seconding::can_be_met;
pub use secrets::{Secret, SecretSource, Secrets};
pub use settings_changes::{HeldChange, seconders};
pub use stop::{Stop, Stopped};
pub use tool::{
    Call, Done, Effect, LocalWrite, Owner, Permit, Prepare, Prepared, Read, RemoteWrite, Spec,
    Tool, Toolbox, parse_args,
};
pub use tool_error::{ErrorCode, ToolError, ToolResult};
pub use visibility::Visibility;
pub use waiting::Waiting;

#[derive(Clone)]
pub struct Gate {
    store: Store,
    queue: Queue,
    outbox: Outbox,
    toolbox: Arc<dyn Toolbox>,
    settings_tools: Arc<[Arc<Tool>]>,
    /// Only for listing tools. A call is held against the rules as they are in the database.
    rules: Arc<SettingsCache<OrgId, rules::Rules>>,
    screen: Option<Arc<dyn WriteFilter>>,
    secrets: Arc<dyn SecretSource>,
    config: GateConfig,
}

impl Gate {
    pub fn new(
        store: &Store,
        queue: &Queue,
        outbox: &Outbox,
        toolbox: Arc<dyn Toolbox>,
        config: GateConfig,
    ) -> Self {
        let rules = Arc::new(SettingsCache::new(store));
        Self {
            store: store.clone(),
            queue: queue.clone(),
            outbox: outbox.clone(),
            toolbox,
            settings_tools: Arc::default(),
            rules,
            screen: None,
            secrets: Arc::new(Arc::new(Secrets::default())),
            config,
        }
    }

    #[must_use]
    pub fn with_write_filter(self, screen: impl WriteFilter + 'static) -> Self {
        Self {
            screen: Some(Arc::new(screen)),
            ..self
        }
    }

    #[must_use]
    pub fn with_secrets(self, secrets: impl SecretSource + 'static) -> Self {
        Self {
            secrets: Arc::new(secrets),
            ..self
        }
    }

    /// Lets this node run actions.
    pub fn register(&self, runner: &mut Runner) {
        runner.register::<RunAction>(self.clone());
        runner.register::<PromptLost>(self.clone());
    }
}
