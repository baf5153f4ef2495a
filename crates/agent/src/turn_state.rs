//! What a turn has gathered so far.

use std::{sync::Arc, time::Duration};

use assent_adapter::Quote;
use assent_ai::Usd;
use assent_base::language::Localized;
use assent_core::files::FileId;
use assent_gate::Printed;
use parking_lot::Mutex;

use crate::{oversized::OversizedResults, record::TurnRecord};

/// It outlives the loop, so that a turn that fails or times out is still remembered.
#[derive(Default)]
pub struct TurnState {
    pub record: TurnRecord,
    /// The thread's earlier turns, newest first.
    pub history: Vec<TurnRecord>,
    /// The chat messages that this turn quotes, oldest first.
    pub quotes: Vec<Quote>,
    pub oversized: OversizedResults,
    /// What the model's answers have cost, as far as their prices are known.
    pub cost: Usd,
    pub has_unknown_cost: bool,
    /// Warnings that follow the answer.
    pub remarks: Vec<Localized>,
    /// The files that reads asked to have sent with the answer.
    pub files: Vec<FileId>,
    /// The turn's outputs that have pictures.
    pub with_pictures: Vec<Printed>,
    /// What slow reads have added to the turn's deadline.
    pub extra_time: Arc<Mutex<Duration>>,
}

impl TurnState {
    /// Adds those of the remarks that are not there yet.
    pub fn add_remarks(&mut self, remarks: impl IntoIterator<Item = Localized>) {
        for remark in remarks {
            if !self.remarks.contains(&remark) {
                self.remarks.push(remark);
            }
        }
    }
}
