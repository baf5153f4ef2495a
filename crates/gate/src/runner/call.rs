//! The call of a step that acts outside assent, from its start until its output is stored.

use std::{sync::Arc, time::Duration};

use assent_base::{error::Result, language::Localized};
use assent_core::jobs::Lease;
use assent_store::Store;
use tokio::sync::{oneshot, watch};

use super::{
    live,
    status::{RunningStep, Status},
};
use crate::{
    action::{Action, RunReport},
    caller::Caller,
    checks::Checks,
    keeper,
    ledger::stop_marks,
    output::{Extent, Output},
    secrets::Secrets,
    time_limit,
    tool::Done,
    tool_error::{ErrorCode, ToolResult},
};

/// How a step ended.
#[derive(Clone)]
pub enum StepOutcome {
    Succeeded(Done),
    Failed(Localized),
    Unknown(Localized),
    /// The requester said `stop now` while it ran, so whether it took effect is unknown.
    Interrupted,
}

impl From<ToolResult<Done>> for StepOutcome {
    fn from(result: ToolResult<Done>) -> Self {
        match result {
            Ok(done) => Self::Succeeded(done),
            Err(error) if error.code == ErrorCode::OutcomeUnknown => Self::Unknown(error.words()),
            Err(error) => Self::Failed(error.words()),
        }
    }
}

/// The call of the step at one position.
#[derive(Clone, Copy)]
pub struct RemoteCall<'a> {
    pub step: usize,
    pub caller: &'a Caller,
    pub output: &'a Output,
    pub limit: Duration,
}

/// The attempt that a call is a part of.
pub struct RunContext<'a> {
    pub store: &'a Store,
    pub checks: &'a Checks,
    pub lease: &'a Lease,
    pub action: &'a Action,
    pub status: &'a mut Status,
    /// Changes when anyone says `stop now`.
    pub stops: watch::Receiver<u64>,
}

impl RemoteCall<'_> {
    /// Runs `work` while its progress is shown. A time-out or `stop now` drops it, which is how a
    /// tool is interrupted.
    pub async fn make(
        self,
        context: RunContext<'_>,
        secrets: Arc<Secrets>,
        work: impl Future<Output = ToolResult<Done>>,
    ) -> Result<(StepOutcome, RunReport)> {
        let RunContext {
            store,
            checks,
            lease,
            action,
            status,
            stops,
        } = context;
        let clock = store.clock();
        let started_at = clock.now();
        let (is_running, ended) = oneshot::channel();
        let (is_printing, output_ended) = oneshot::channel();
        let timed_out = || Err(time_limit::exceeded(ErrorCode::OutcomeUnknown, self.limit));
        let running = async {
            let _is_running = is_running;
            let _is_printing = is_printing;
            tokio::select! {
                biased;
                // The time counts also while this node is unsure of its lease.
                in_time = clock.timeout(self.limit, lease.while_held(work)) => {
                    in_time.unwrap_or_else(|| Ok(timed_out())).map(Some)
                }
                Ok(()) = stop_marks::until_stopped_now(store, action, stops) => Ok(None),
            }
        };
        let step = RunningStep {
            action,
            step: self.step,
            output: self.output,
            secrets: &secrets,
        };
        let storing = live::keep_stored(store, step, output_ended);
        let (result, (), ()) = tokio::join!(running, status.show(step, ended), storing);
        let took = clock.now().duration_since(started_at).unsigned_abs();

        // The call itself may have renewed a token.
        let secrets = checks.secrets.load().await.unwrap_or(secrets);
        let mut outcome = match result? {
            Some(result) => secrets.redact_outcome(action.org, result).into(),
            None => StepOutcome::Interrupted,
        };
        if !matches!(outcome, StepOutcome::Succeeded(_)) {
            self.output.break_off();
        }
        let tool = &action.steps[self.step].tool;
        let printed = checks
            .outputs
            .finish(self.output, self.caller, tool, Extent::RECEIPT, secrets)
            .await;
        let mut report = RunReport {
            took,
            repeats_result: self.output.repeats_result(),
            ..RunReport::default()
        };
        if let Some(printed) = printed {
            if let StepOutcome::Succeeded(done) = &mut outcome
                && (!report.repeats_result || !printed.pictures.is_empty())
            {
                done.result = printed.add_to(done.result.take());
            }
            report.attachments = keeper::attachments(self.caller, &printed);
            report.printed = Some(printed);
        }
        Ok((outcome, report))
    }
}
