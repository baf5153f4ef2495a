//! One node's attempt at the remaining steps of an action.

use std::time::Duration;

use assent_base::error::{Error, Result};
use assent_core::{jobs::Lease, say};
use assent_store::{Signal, Store, Tx};

use super::{
    call::{RemoteCall, RunContext, StepOutcome},
    recheck::{Authority, Drift},
    status::{Status, receipt_chat},
};
use crate::{
    action::{Action, Progress, State, Step, state_machine::Event},
    caller::Caller,
    checks::{Checks, asked_read},
    jobs::RunAction,
    ledger::{recent_runs, stop_marks},
    time_limit,
    tool::{Done, Effect, LocalWrite, Permit},
    tool_error::{ErrorCode, ToolError, ToolResult},
    transitions::{Transitions, Trigger},
};

const RECORD_AGAIN_AFTER: Duration = Duration::from_secs(1);

/// A running action, and the lease under which this node may move it. A step is named by its
/// position in the action.
pub struct Attempt<'a> {
    pub store: &'a Store,
    pub checks: &'a Checks,
    pub transitions: &'a Transitions,
    pub job: &'a RunAction,
    pub lease: &'a mut Lease,
    pub action: Action,
    pub status: Status,
}

impl<'a> Attempt<'a> {
    pub async fn run(&mut self) -> Result<()> {
        if let Some(step) = self.step_left_running() {
            return self.record_crash(step).await;
        }
        while self.action.state() == State::Running
            && let Some(step) = self.next_step()
        {
            self.try_step(step).await?;
        }
        Ok(())
    }

    /// Ends the action, after its job has failed or crashed too often.
    pub async fn give_up(&mut self) -> Result<()> {
        if let Some(step) = self.step_left_running() {
            return self.record_crash(step).await;
        }
        let Some(step) = self.next_step() else {
            return Ok(());
        };
        let failure = ToolError::failed(say::gate_receipts::could_not_start());
        self.fail(step, failure).await
    }

    /// The step that an earlier attempt started and did not live to record.
    fn step_left_running(&self) -> Option<usize> {
        let mut steps = self.action.steps.iter();
        steps.position(|step| step.progress == Progress::Running)
    }

    fn next_step(&self) -> Option<usize> {
        self.action.remaining_steps().first().copied()
    }

    /// Checks a step again and runs it, or ends the action. If a brake is applied between the two,
    /// it does neither, and the next try finds the brake.
    async fn try_step(&mut self, step: usize) -> Result<()> {
        // This is read again as the step starts. Reading it first keeps the checks from ending a
        // stopped action for another cause.
        let store = self.store;
        let mut reads = store.reads();
        let stop = stop_marks::LaterStop::read(&mut reads, &self.action).await?;
        let checked = Authority::check(&mut reads, self.checks, &mut self.action).await;
        reads.send_deferred().await?;
        if stop.is_marked()? {
            return self.end_stopped(store.begin().await?).await;
        }
        let mut authority = match checked {
            Ok(authority) => authority,
            Err(refusal) => return self.fail(step, refusal).await,
        };
        match authority.find_change(&self.action).await {
            None => {}
            Some(Drift::Refused { step, refusal }) => return self.fail(step, refusal).await,
            Some(Drift::Stale { preview }) => {
                let event = Event::TargetChanged { preview: &preview };
                return self.end(store.begin().await?, event).await;
            }
        }
        // Preparing may have taken a while.
        authority.reload_rules().await?;
        self.run_step(step, &authority).await
    }

    async fn run_step(&mut self, step: usize, authority: &Authority<'_>) -> Result<()> {
        let Step { tool, prepared, .. } = self.action.steps[step].clone();
        let tool = match authority.admit(&tool, &prepared.args).await {
            Ok(tool) => tool,
            Err(refusal) => return self.fail(step, refusal).await,
        };
        let caller = &authority.caller;
        let output = &self.checks.outputs.new_output();
        let permit = Permit {
            caller,
            approved: &prepared,
            output,
        };
        let within = |limit| RemoteCall {
            step,
            caller,
            output,
            limit,
        };
        match (tool.as_read(&prepared.args), &tool.effect) {
            (Some(read), _) => {
                let call = within(time_limit::of_read(&tool));
                self.run_remote(call, asked_read::run(read, permit)).await
            }
            (None, Effect::Remote(write)) => {
                let call = within(time_limit::of_write(&tool));
                self.run_remote(call, write.run(permit)).await
            }
            (None, Effect::Local(write)) => {
                self.run_local(step, &**write, permit).await?;
                if self.action.steps[step].done().is_some() {
                    authority
                        .accept_own_change(&mut self.action, prepared.version)
                        .await;
                }
                Ok(())
            }
            (None, Effect::Read(_)) => {
                let refusal = ToolError::failed(say::gate_receipts::tool_changed());
                self.fail(step, refusal).await
            }
        }
    }

    /// The transaction in which a step starts, or `None` if a `stop` came, or the freeze changed,
    /// since the step was checked.
    async fn begin_step(&mut self, caller: &Caller) -> Result<Option<Tx>> {
        let mut tx = self.store.begin().await?;
        let brakes = stop_marks::lock_brakes(&mut tx, &self.action).await?;
        tx.send_deferred().await?;
        Ok(brakes()?.are_as_checked_for(caller).then_some(tx))
    }

    /// Marks a remote step as running, on the disk. Returns `false`, having done nothing, where
    /// [`begin_step`](Self::begin_step) would return `None`.
    async fn mark_running(&mut self, step: usize, caller: &Caller) -> Result<bool> {
        let mut tx = self.store.begin().await?;
        let brakes = stop_marks::lock_brakes(&mut tx, &self.action).await?;
        // The mark shares the brakes' round trip, and is rolled back if one is on.
        let mut started = self.action.clone();
        started.steps[step].progress = Progress::Running;
        let trigger = self.trigger();
        self.transitions
            .apply(&mut tx, &mut started, Event::StepStarted, trigger)
            .await?;
        recent_runs::note(&mut tx, started.org, &started.steps[step]).await?;
        self.lease.fence(&mut tx).await?;
        if !brakes()?.are_as_checked_for(caller) {
            return Ok(false);
        }
        tx.commit_durably().await?;
        self.action = started;
        Ok(true)
    }

    async fn run_local(
        &mut self,
        step: usize,
        write: &dyn LocalWrite,
        permit: Permit<'_>,
    ) -> Result<()> {
        let Some(mut tx) = self.begin_step(permit.caller).await? else {
            return Ok(());
        };
        match write.run(permit, &mut tx).await {
            Ok(done) => {
                recent_runs::note(&mut tx, self.action.org, &self.action.steps[step]).await?;
                self.record(tx, step, StepOutcome::Succeeded(done)).await
            }
            Err(failure) => {
                drop(tx);
                self.fail(step, failure).await
            }
        }
    }

    /// `work` must do nothing until it is awaited.
    async fn run_remote(
        &mut self,
        call: RemoteCall<'_>,
        work: impl Future<Output = ToolResult<Done>>,
    ) -> Result<()> {
        let RemoteCall { step, caller, .. } = call;
        let secrets = self.checks.secrets.load().await?;
        let stops = self.store.watch(Signal::Stop);
        if !Box::pin(self.mark_running(step, caller)).await? {
            return Ok(());
        }

        let context = RunContext {
            store: self.store,
            checks: self.checks,
            lease: self.lease,
            action: &self.action,
            status: &mut self.status,
            stops,
        };
        let (outcome, report) = Box::pin(call.make(context, secrets, work)).await?;
        self.action.steps[step].run = report;
        self.record_until_stored(step, outcome).await
    }

    /// Only this task knows the outcome, so it keeps trying for as long as the database is away.
    async fn record_until_stored(&mut self, step: usize, outcome: StepOutcome) -> Result<()> {
        let as_stored = self.action.clone();
        loop {
            match self.record_alone(step, outcome.clone()).await {
                Err(Error::Database(error)) => {
                    tracing::warn!(%error, "cannot record an outcome yet")
                }
                recorded => return recorded,
            }
            self.action = as_stored.clone();
            self.store.clock().sleep(RECORD_AGAIN_AFTER).await;
        }
    }

    /// Fails a step that did not take effect. If the gateway's own store was at fault, the job is
    /// tried again instead.
    async fn fail(&mut self, step: usize, failure: ToolError) -> Result<()> {
        if failure.code == ErrorCode::Unavailable {
            return Err(Error::unreadable(failure));
        }
        self.record_alone(step, StepOutcome::Failed(failure.words()))
            .await
    }

    async fn record_crash(&mut self, step: usize) -> Result<()> {
        let cause = say::gate_receipts::interrupted_by_crash().into();
        self.record_alone(step, StepOutcome::Unknown(cause)).await
    }

    /// Commits a step's outcome in a transaction of its own.
    async fn record_alone(&mut self, step: usize, outcome: StepOutcome) -> Result<()> {
        let tx = self.store.begin().await?;
        self.record(tx, step, outcome).await
    }

    /// Commits a step's outcome, with the action's ending unless another step follows.
    async fn record(&mut self, mut tx: Tx, step: usize, outcome: StepOutcome) -> Result<()> {
        let progress = &mut self.action.steps[step].progress;
        match outcome {
            StepOutcome::Succeeded(done) => {
                *progress = Progress::Succeeded(done);
                if self.next_step().is_none() {
                    return self.end(tx, Event::LastStepSucceeded).await;
                }
                self.apply(&mut tx, Event::StepSucceeded).await?;
                self.lease.fence(&mut tx).await?;
                tx.commit().await
            }
            StepOutcome::Failed(cause) => {
                *progress = Progress::Failed(cause);
                self.end(tx, Event::StepFailed).await
            }
            StepOutcome::Unknown(cause) => {
                *progress = Progress::Unknown(cause);
                self.end(tx, Event::StepOutcomeUnknown).await
            }
            StepOutcome::Interrupted => {
                *progress = Progress::Unknown(say::gate_receipts::interrupted_by_stop().into());
                self.end_stopped(tx).await
            }
        }
    }

    async fn end_stopped(&mut self, mut tx: Tx) -> Result<()> {
        let by = stop_marks::stopped_by(&mut tx, &self.action).await?;
        self.end(tx, Event::Stopped { by: &by }).await
    }

    async fn apply(&mut self, tx: &mut Tx, event: Event<'_>) -> Result<()> {
        let trigger = self.trigger();
        self.transitions
            .apply(tx, &mut self.action, event, trigger)
            .await
    }

    /// Commits an ending together with the end of the job.
    async fn end(&mut self, mut tx: Tx, event: Event<'_>) -> Result<()> {
        self.apply(&mut tx, event).await?;
        let thread = receipt_chat(&self.action).map(|chat| chat.thread());
        let reply_token = self.job.reply_token.as_ref();
        let reply_token = reply_token.filter(|_| self.job.thread == thread);
        self.status.end(&mut tx, &self.action, reply_token).await?;
        self.lease.finish(tx).await
    }

    /// The receipt answers the last YES.
    fn trigger(&self) -> Trigger<'a> {
        Trigger {
            thread: self.job.thread.as_ref(),
            reply_token: self.job.reply_token.as_ref(),
            ..Trigger::GATEWAY
        }
    }
}
