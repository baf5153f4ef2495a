//! Gives a stage a rest when it keeps failing for an org, since each failure is paid for. Each node
//! keeps its own count.

use std::{collections::HashMap, time::Duration};

use assent_core::tenancy::OrgId;
use assent_gate::{ToolError, ToolResult};
use jiff::Timestamp;
use parking_lot::Mutex;

const FAILURES_TO_PAUSE: u32 = 5;
const COUNTED_WITHIN: Duration = Duration::from_mins(10);
const PAUSE: Duration = Duration::from_mins(1);

/// For each org and stage: its failures in a row, and the time of the last.
#[derive(Default)]
pub struct StageBreaker(Mutex<HashMap<(OrgId, String), (u32, Timestamp)>>);

impl StageBreaker {
    pub fn check(&self, org: OrgId, stage: &str, now: Timestamp) -> ToolResult<()> {
        match self.0.lock().get(&(org, stage.to_owned())) {
            Some((failures, last)) if *failures >= FAILURES_TO_PAUSE && now < *last + PAUSE => {
                Err(ToolError::failed(format!(
                    "the {stage} keeps failing, so it is paused; try again in a minute"
                )))
            }
            _ => Ok(()),
        }
    }

    pub fn failed(&self, org: OrgId, stage: &str, now: Timestamp) {
        let mut counts = self.0.lock();
        counts.retain(|_, (_, last)| now < *last + COUNTED_WITHIN);
        let count = counts.entry((org, stage.to_owned())).or_insert((0, now));
        *count = (count.0.saturating_add(1), now);
    }

    pub fn succeeded(&self, org: OrgId, stage: &str) {
        self.0.lock().remove(&(org, stage.to_owned()));
    }
}
