//! Runs an approved action: its steps in order, stopping at the first that does not succeed.
//!
//! - Before each step, everything is checked again (`recheck`).
//! - A step starts in a transaction that holds the org's lock and finds no `stop` and no freeze.
//! - A local step commits its effect together with its outcome.
//! - A remote step is marked as running, on disk, before its tool is called. If it is found so
//!   after a crash, it is reported as unknown and never tried again.
//! - A remote step has a time limit, and shows its progress (`call`, `status`, `live`).
//! - Only the holder of the job's lease moves a running action.

mod attempt;
mod call;
mod live;
mod recheck;
mod status;

use std::time::Duration;

use assent_base::error::Result;
use assent_core::{
    delivery::Outbox,
    jobs::{Lease, Worker, live_nodes},
};
use assent_store::{Signal, Store};
use async_trait::async_trait;
use attempt::Attempt;
pub use status::Status;
use tokio::sync::watch;

use crate::{
    action::State, checks::Checks, jobs::RunAction, ledger::actions, transitions::Transitions,
};

/// How long a node that is leaving puts an action off for, so that another can claim it.
const HAND_OVER_AFTER: Duration = Duration::from_secs(1);

/// The worker for [`RunAction`] jobs.
pub struct ActionRunner {
    pub store: Store,
    pub checks: Checks,
    pub transitions: Transitions,
    pub outbox: Outbox,
    /// Each action that is running on this node holds a receiver. The value says whether the node
    /// is only waiting for those to end.
    pub running: watch::Sender<bool>,
}

impl ActionRunner {
    /// Returns `None` if the action is gone or has ended.
    async fn attempt<'a>(
        &'a self,
        job: &'a RunAction,
        lease: &'a mut Lease,
    ) -> Result<Option<Attempt<'a>>> {
        let action = actions::load(&mut &self.store, job.org, job.action).await?;
        let running = action.filter(|action| action.state() == State::Running);
        Ok(running.map(|action| Attempt {
            store: &self.store,
            checks: &self.checks,
            transitions: &self.transitions,
            job,
            lease,
            status: Status::new(&self.store, &self.outbox, &action),
            action,
        }))
    }
}

#[async_trait]
impl Worker<RunAction> for ActionRunner {
    async fn work(&self, job: RunAction, lease: &mut Lease) -> Result<()> {
        let is_leaving = *self.running.borrow();
        if is_leaving && live_nodes(&self.store).await? > 1 {
            let mut tx = self.store.begin().await?;
            tx.signal(Signal::Work).await?;
            let due_at = tx.now() + HAND_OVER_AFTER;
            return lease.postpone(tx, due_at).await;
        }
        let _is_running = self.running.subscribe();
        match self.attempt(&job, lease).await? {
            Some(mut attempt) => attempt.run().await,
            None => Ok(()),
        }
    }

    async fn give_up(&self, job: RunAction, lease: &mut Lease) -> Result<()> {
        match self.attempt(&job, lease).await? {
            Some(mut attempt) => attempt.give_up().await,
            None => Ok(()),
        }
    }
}
