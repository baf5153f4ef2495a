//! The gate: every tool call passes here, and no write runs without its own YES.
//!
//! - [`Gate::call`] checks a call. A read runs at once. A write comes back as a [`Step`], which can only be parked.
//! - A parked [`Action`] waits in the ledger, and code sends its prompt.
//! - [`Gate::hear`] holds a YES against that prompt: who said it, where, and when. Policy may ask others to second it.
//! - Outside chat, [`Gate::submit`], [`Gate::propose`] and [`Gate::answer`] lead to the same ledger and the same run.
//! - The [`Run`] job checks everything again, and runs each step at most once: a step is marked as running, on disk,
//!   before it starts, and one that is found so after a crash is reported as unknown and never tried again.
//! - Every ending commits together with its audit entry and its receipt.
//!
//! `docs/approvals.md` states the guarantees for those who rely on them.

mod action;
mod call;
mod caller;
mod check;
mod decide;
mod ending;
pub mod firewall;
pub mod freeze;
mod hear;
mod imitation;
mod latest;
mod ledger;
mod outside_chat;
mod park;
pub mod policy;
mod preview;
mod reply;
mod run;
mod schema;
mod seconding;
mod slot;
mod target;
mod tend;
#[cfg(test)]
pub(crate) mod testing;
mod tool;
mod tool_error;
mod unshown;
mod waiting;
mod wording;

use std::sync::Arc;

pub use action::{Action, ActionId, MAX_STEPS, State, Step};
pub use call::Called;
pub use caller::{Caller, Grant, Mode, Writes};
pub use check::Screen;
pub use ending::Resume;
pub use hear::Heard;
pub use imitation::quote_if_imitating;
pub use ledger::RECENTLY;
pub use park::{Parking, Request};
pub use preview::{Field, Preview, block, local_time};
pub use reply::{MAX_REASON_CHARS, Reply};
pub use run::Run;
pub use schema::schema_fault;
pub use tool::{
    Call, Done, Effect, LocalWrite, Owner, Permit, Prepare, Prepared, Read, RemoteWrite, Spec, Tool, Toolbox,
    parse_args,
};
pub use tool_error::{ErrorCode, ToolError, ToolResult};
pub use waiting::Waiting;

use crate::{
    config::GateConfig,
    delivery::{Outbox, sent_prompts::Unshown},
    jobs::{Queue, Runner},
    store::{SettingsCache, Store},
    tenancy::OrgId,
};

#[derive(Clone)]
pub struct Gate {
    store: Store,
    queue: Queue,
    outbox: Outbox,
    toolbox: Arc<dyn Toolbox>,
    rules: Arc<SettingsCache<OrgId, check::Rules>>,
    screen: Option<Arc<dyn Screen>>,
    config: GateConfig,
}

impl Gate {
    pub fn new(store: &Store, queue: &Queue, outbox: &Outbox, toolbox: Arc<dyn Toolbox>, config: GateConfig) -> Self {
        let rules = Arc::new(SettingsCache::new(store));
        Self {
            store: store.clone(),
            queue: queue.clone(),
            outbox: outbox.clone(),
            toolbox,
            rules,
            screen: None,
            config,
        }
    }

    #[must_use]
    pub fn screened_by(self, screen: impl Screen + 'static) -> Self {
        Self { screen: Some(Arc::new(screen)), ..self }
    }

    /// Lets this node run actions.
    pub fn register(&self, runner: &mut Runner) {
        runner.register::<Run>(self.clone());
        runner.register::<Unshown>(self.clone());
    }
}
