//! Running an approved action: each step at most once, in order, stopping at the first that does
//! not succeed.

use std::time::Duration;

use assent_adapter::ReplyToken;
use assent_base::error::{Error, Result};
use assent_core::{
    audit::Actor,
    delivery::ThreadId,
    jobs::{Job, Lease, Worker},
    tenancy::{OrgId, orgs},
};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{
    Action, ActionId, Caller, Done, Effect, ErrorCode, Gate, LocalWrite, Permit, State, Step,
    ToolError, ToolResult, action::Progress, asked_read, ending::Ending, ledger, stop,
};

/// Tools have time limits of their own. This one is for a tool that overlooks them.
const LONGEST_STEP: Duration = Duration::from_mins(10);
/// An approved step that an outage holds up for longer than this is not run: the moment may have
/// passed.
pub(super) const START_WITHIN: Duration = Duration::from_mins(15);
const RECORD_AGAIN_AFTER: Duration = Duration::from_secs(1);
const INTERRUPTED: &str = "it was interrupted by stop now";

#[derive(Serialize, Deserialize)]
pub struct RunAction {
    pub(super) org: OrgId,
    pub(super) action: ActionId,
    /// Where the last YES was said, if in chat.
    pub(super) thread: Option<ThreadId>,
    pub(super) reply_token: Option<ReplyToken>,
}

impl Job for RunAction {
    const KIND: &'static str = "run";
    const WHILE_STOPPING: bool = true;
}

#[async_trait]
impl Worker<RunAction> for Gate {
    async fn work(&self, run: RunAction, lease: &mut Lease) -> Result<()> {
        let Some(mut attempt) = Attempt::load(self, &run, lease).await? else {
            return Ok(());
        };
        match attempt.interrupted() {
            Some(step) => attempt.lose_track_of(step).await,
            None => attempt.go_on().await,
        }
    }

    async fn give_up(&self, run: RunAction, lease: &mut Lease) -> Result<()> {
        let Some(mut attempt) = Attempt::load(self, &run, lease).await? else {
            return Ok(());
        };
        match (attempt.interrupted(), attempt.next()) {
            (Some(step), _) => attempt.lose_track_of(step).await,
            (None, Some(step)) => {
                attempt
                    .refuse(step, ToolError::failed("assent kept failing to start it"))
                    .await
            }
            (None, None) => Ok(()),
        }
    }
}

/// One node's go at an action. Only the holder of the job's lease changes a running action.
pub(super) struct Attempt<'a> {
    pub gate: &'a Gate,
    run: &'a RunAction,
    lease: &'a mut Lease,
    pub action: Action,
}

impl<'a> Attempt<'a> {
    async fn load(
        gate: &'a Gate,
        run: &'a RunAction,
        lease: &'a mut Lease,
    ) -> Result<Option<Self>> {
        let action = ledger::load(&mut &gate.store, run.org, run.action).await?;
        Ok(action
            .filter(|action| action.state == State::Running)
            .map(|action| Self {
                gate,
                run,
                lease,
                action,
            }))
    }

    fn interrupted(&self) -> Option<usize> {
        self.action
            .steps
            .iter()
            .position(|step| step.progress == Progress::Running)
    }

    fn next(&self) -> Option<usize> {
        self.remaining().first().copied()
    }

    pub fn remaining(&self) -> Vec<usize> {
        let steps = self.action.steps.iter().enumerate();
        steps
            .filter(|(_, step)| step.progress == Progress::NotRun)
            .map(|(position, _)| position)
            .collect()
    }

    async fn go_on(&mut self) -> Result<()> {
        while let (State::Running, Some(step)) = (self.action.state, self.next()) {
            // Looked at again as the step starts. This spares it the checks, which may refuse for
            // other causes.
            if stop::said(&mut &self.gate.store, &self.action)
                .await?
                .is_some()
            {
                return self.cancel(self.gate.store.begin().await?).await;
            }
            let (caller, rules) = match self.authority().await {
                Ok(authority) => authority,
                Err(refusal) => return self.refuse(step, refusal).await,
            };
            if !self.is_as_shown(&rules, &caller).await? {
                return Ok(());
            }
            let Step { tool, prepared, .. } = self.action.steps[step].clone();
            // Read again, since preparing may have taken a while.
            let rules = self.gate.rules(caller.org()).await?;
            let tool = match self.gate.admit(&rules, &caller, &tool, &prepared.args) {
                Ok(tool) => tool,
                Err(refusal) => return self.refuse(step, refusal).await,
            };
            let permit = Permit {
                caller: &caller,
                approved: &prepared,
            };
            match (tool.as_read(&prepared.args), &tool.effect) {
                (Some(read), _) => {
                    self.run_remote(step, &caller, asked_read::run(read, permit))
                        .await?
                }
                (None, Effect::Local(write)) => {
                    self.run_local(step, &**write, permit).await?;
                    if self.action.steps[step].done().is_some() {
                        self.follow_own_change(&rules, &caller, prepared.version)
                            .await;
                    }
                }
                (None, Effect::Remote(write)) => {
                    self.run_remote(step, &caller, write.run(permit)).await?
                }
                (None, Effect::Read(_)) => {
                    return self
                        .refuse(step, ToolError::failed("the tool has changed"))
                        .await;
                }
            }
        }
        Ok(())
    }

    /// The transaction in which a step starts. `None`: a brake came first, and the step must not.
    async fn begin_step(&mut self, caller: &Caller) -> Result<Option<Tx>> {
        let mut tx = self.gate.store.begin().await?;
        orgs::lock(&mut tx, self.action.org).await?;
        let select = tx.sql(
            "SELECT a.stop IS NOT NULL, o.frozen FROM actions a JOIN orgs o ON o.id = a.org_id \
             WHERE a.org_id = $1 AND a.id = $2",
        );
        let (is_stopped, is_frozen): (bool, bool) = select
            .bind(self.action.org)
            .bind(self.action.id)
            .one()
            .await?;
        // The next round of checks finds the brake too, and words the receipt.
        Ok((!is_stopped && is_frozen == caller.member.org.frozen).then_some(tx))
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
                ledger::note_run(&mut tx, self.action.org, &self.action.steps[step]).await?;
                self.record(tx, step, Progress::Succeeded(done)).await
            }
            Err(failure) => {
                drop(tx);
                self.refuse(step, failure).await
            }
        }
    }

    /// `call` must do nothing until it is awaited.
    async fn run_remote(
        &mut self,
        step: usize,
        caller: &Caller,
        call: impl Future<Output = ToolResult<Done>>,
    ) -> Result<()> {
        let gate = self.gate;
        let store = &self.gate.store;
        let secrets = gate.secrets.load().await?;
        let Some(mut tx) = self.begin_step(caller).await? else {
            return Ok(());
        };
        self.action.steps[step].progress = Progress::Running;
        ledger::save(&mut tx, &mut self.action).await?;
        ledger::note_run(&mut tx, self.action.org, &self.action.steps[step]).await?;
        self.lease.fence(&mut tx).await?;
        tx.commit_durably().await?;

        let unknown = |why| Err(ToolError::new(ErrorCode::OutcomeUnknown, why));
        let outcome = tokio::select! {
            biased;
            answer = self.lease.while_held(store.clock().timeout(LONGEST_STEP, call)) => {
                answer?.unwrap_or_else(|| unknown("it did not answer in time"))
            }
            Ok(()) = gate.stopped_now(&self.action) => unknown(INTERRUPTED),
        };
        // The call itself may have renewed a token.
        let secrets = gate.secrets.load().await.unwrap_or(secrets);
        let progress = progress_of(secrets.strike_outcome(self.action.org, outcome));

        // Only this task knows the outcome, so it holds on to it for as long as the database is
        // away.
        let as_stored = self.action.clone();
        loop {
            match async {
                self.record(store.begin().await?, step, progress.clone())
                    .await
            }
            .await
            {
                Err(Error::Database(error)) => {
                    tracing::warn!(%error, "cannot record an outcome yet")
                }
                recorded => return recorded,
            }
            self.action = as_stored.clone();
            store.clock().sleep(RECORD_AGAIN_AFTER).await;
        }
    }

    /// Fails a step that did not take effect. If the gateway's own store was at fault, the job is
    /// tried again instead.
    pub async fn refuse(&mut self, step: usize, refusal: ToolError) -> Result<()> {
        if refusal.code == ErrorCode::Unavailable {
            return Err(Error::unreadable(refusal));
        }
        self.record(
            self.gate.store.begin().await?,
            step,
            Progress::Failed(refusal.message),
        )
        .await
    }

    async fn lose_track_of(&mut self, step: usize) -> Result<()> {
        let cause = "assent was interrupted while it ran".to_owned();
        self.record(
            self.gate.store.begin().await?,
            step,
            Progress::Unknown(cause),
        )
        .await
    }

    /// Commits a step's outcome, and the action's if that was its last.
    async fn record(&mut self, mut tx: Tx, step: usize, progress: Progress) -> Result<()> {
        let state = match progress {
            Progress::Succeeded(_) => State::Succeeded,
            Progress::Failed(_) => State::Failed,
            _ => State::Unknown,
        };
        let was_interrupted = matches!(&progress, Progress::Unknown(cause) if cause == INTERRUPTED);
        self.action.steps[step].progress = progress;
        if was_interrupted {
            return self.cancel(tx).await;
        }
        if state != State::Succeeded || self.next().is_none() {
            return self.end(tx, state, "").await;
        }
        self.action.expires_at = tx.now() + START_WITHIN;
        ledger::save(&mut tx, &mut self.action).await?;
        self.lease.fence(&mut tx).await?;
        tx.commit().await
    }

    async fn cancel(&mut self, tx: Tx) -> Result<()> {
        let why = format!("{} said stop.", self.action.requester_name());
        self.end(tx, State::Cancelled, &why).await
    }

    pub async fn end(&mut self, mut tx: Tx, state: State, why: &str) -> Result<()> {
        let ending = Ending::new(state, Actor::Gateway, why)
            .heard_in(self.run.thread.as_ref(), self.run.reply_token.as_ref());
        let mut resume = self.gate.end(&mut tx, &mut self.action, ending).await?;
        // After a `stop` that came too late for the last step, the agent is told, and does not go
        // on.
        if let Some(resume) = &mut resume
            && stop::said(&mut tx, &self.action).await?.is_some()
        {
            resume.results = None;
        }
        self.gate.finish(tx, resume, self.lease).await
    }
}

fn progress_of(outcome: ToolResult<Done>) -> Progress {
    match outcome {
        Ok(done) => Progress::Succeeded(done),
        Err(ToolError {
            code: ErrorCode::OutcomeUnknown,
            message,
        }) => Progress::Unknown(message),
        Err(failure) => Progress::Failed(failure.message),
    }
}
