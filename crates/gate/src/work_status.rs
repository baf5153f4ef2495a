//! What became of the work that a step left to a job.
//!
//! A step that queues work succeeds as soon as the work is stored, and the ledger never changes
//! after that. So whoever shows an action's outcome also asks its pack, through
//! [`Gate::work_of`](crate::Gate::work_of).

use assent_core::{catalogue::Phrase, say};
use serde::Serialize;

// These doc comments are published in the API's description. The order is that of
// `WorkReport::state`, in which the later outweighs the earlier.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Serialize, schemars::JsonSchema)]
#[serde(rename_all = "lowercase")]
pub enum WorkState {
    /// Its record is gone, so nothing more is known of it.
    Removed,
    /// Someone called it off before it was done.
    Cancelled,
    Succeeded,
    /// It waits for a later time, as was asked.
    Scheduled,
    /// It is due, and a person has yet to do it by hand.
    Manual,
    /// It is due, and has not ended.
    Queued,
    Unknown,
    Failed,
}

impl WorkState {
    pub fn has_ended(self) -> bool {
        !matches!(self, Self::Scheduled | Self::Manual | Self::Queued)
    }
}

/// Where one piece of work stands now.
#[derive(Clone, Debug)]
pub struct WorkStatus {
    pub state: WorkState,
    /// A sentence that names the work, and the cause if it failed.
    pub words: Phrase,
}

impl WorkStatus {
    pub fn removed() -> Self {
        Self {
            state: WorkState::Removed,
            words: say::gate_receipts::work_removed(),
        }
    }
}

/// All the work that an action's steps left. Most leave none.
#[derive(Clone, Debug, Default)]
pub struct WorkReport(pub Vec<WorkStatus>);

impl WorkReport {
    /// The state that most needs a person's attention, or `None` if there is no work.
    pub fn state(&self) -> Option<WorkState> {
        self.0.iter().map(|work| work.state).max()
    }

    /// Whether "Done" alone would mislead.
    pub fn belies_done(&self) -> bool {
        let is_as_asked = |state| matches!(state, WorkState::Succeeded | WorkState::Scheduled);
        !self.state().is_none_or(is_as_asked)
    }

    pub fn has_ended(&self) -> bool {
        self.0.iter().all(|work| work.state.has_ended())
    }

    /// Whether some of it is due, and so is worth looking at again soon.
    pub fn is_under_way(&self) -> bool {
        self.0.iter().any(|work| work.state == WorkState::Queued)
    }

    /// A line for each piece of work, in the default locale.
    pub fn lines(&self) -> Vec<String> {
        self.0.iter().map(|work| work.words.to_string()).collect()
    }
}
