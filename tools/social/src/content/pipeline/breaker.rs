//! A circuit breaker: it pauses a stage that keeps failing for an org, since each failure is paid
//! for. Each node keeps its own count.

use std::{collections::HashMap, time::Duration};

use assent_core::tenancy::OrgId;
use assent_gate::{ToolError, ToolResult};
use jiff::Timestamp;
use parking_lot::Mutex;

const FAILURES_TO_PAUSE: u32 = 5;
const COUNTED_WITHIN: Duration = Duration::from_mins(10);
const PAUSE: Duration = Duration::from_mins(1);

/// Counts failures for each org and stage.
#[derive(Default)]
pub struct StageBreaker(Mutex<HashMap<(OrgId, String), Failures>>);

struct Failures {
    in_a_row: u32,
    last: Timestamp,
}

impl StageBreaker {
    pub fn check(&self, org: OrgId, stage: &str, now: Timestamp) -> ToolResult<()> {
        match self.0.lock().get(&(org, stage.to_owned())) {
            Some(failures)
                if failures.in_a_row >= FAILURES_TO_PAUSE && now < failures.last + PAUSE =>
            {
                Err(ToolError::failed(format!(
                    "the {stage} keeps failing, so it is paused; try again in a minute"
                )))
            }
            _ => Ok(()),
        }
    }

    pub fn failed(&self, org: OrgId, stage: &str, now: Timestamp) {
        let mut counts = self.0.lock();
        counts.retain(|_, failures| now < failures.last + COUNTED_WITHIN);
        let failures = counts.entry((org, stage.to_owned())).or_insert(Failures {
            in_a_row: 0,
            last: now,
        });
        failures.in_a_row = failures.in_a_row.saturating_add(1);
        failures.last = now;
    }

    pub fn succeeded(&self, org: OrgId, stage: &str) {
        self.0.lock().remove(&(org, stage.to_owned()));
    }
}
