//! An action's run, as one member may see it outside chat.

use std::time::Duration;

use assent_core::tenancy::{Member, Role};
use jiff::Timestamp;

use crate::{
    action::{Action, Progress, State, Step},
    ledger::{live_outputs::LiveOutput, stop_marks::Stop},
    preview::Preview,
};

/// An action, and what its steps have printed so far.
pub struct RunView {
    /// Show its values only if [`is_shown`](Self::is_shown).
    pub action: Action,
    /// The member may see its arguments, its result and its output.
    pub is_shown: bool,
    /// How far it has been told to stop, while it still runs.
    pub stop: Option<Stop>,
    /// It is running, and the member is its requester or an admin.
    pub may_stop: bool,
    /// The steps that its YES covers. It is empty unless the action is shown.
    pub steps: Vec<StepView>,
}

/// One step of a [`RunView`].
pub struct StepView {
    /// As its prompt numbered it, from 1.
    pub number: usize,
    pub preview: Preview,
    pub is_running: bool,
    /// What it printed: all of it, its two ends, or its last lines.
    pub output: String,
    /// How much it printed, kept or not.
    pub bytes: u64,
    /// It has ended, and its output can be downloaded.
    pub has_log: bool,
    /// `output` is only what was last stored while it ran.
    pub is_partial: bool,
    /// A running call's own word on how far it has got.
    pub progress: Option<String>,
    /// How long it took, or has taken so far, if that is known.
    pub took: Option<Duration>,
}

/// All that is kept of what a step printed.
pub struct RunLog {
    /// A name for its file.
    pub name: String,
    pub text: String,
}

impl StepView {
    /// `live` is what was stored of this step while it ran.
    pub(crate) fn new(
        number: usize,
        step: &Step,
        live: Option<&LiveOutput>,
        now: Timestamp,
    ) -> Self {
        let is_running = step.progress == Progress::Running;
        let mut view = Self {
            number,
            preview: step.prepared.preview.clone(),
            is_running,
            output: String::new(),
            bytes: 0,
            has_log: false,
            is_partial: false,
            progress: None,
            took: Some(step.run.took).filter(|took| !took.is_zero()),
        };
        match (&step.run.printed, live) {
            (Some(printed), _) => {
                view.output.clone_from(&printed.text);
                view.bytes = printed.bytes;
                view.has_log = !printed.text.is_empty();
            }
            (None, Some(live)) => {
                view.output.clone_from(&live.last_lines);
                view.bytes = live.bytes;
                view.is_partial = true;
                if is_running {
                    view.progress.clone_from(&live.progress);
                    view.took = Some(now.duration_since(live.started_at).unsigned_abs());
                }
            }
            (None, None) => {}
        }
        view
    }
}

pub fn may_stop(member: &Member, action: &Action) -> bool {
    let is_allowed = action.is_requested_by(member.id) || member.role == Role::Admin;
    is_allowed && action.state() == State::Running
}
