//! The part of [`Gate`] that follows an action beyond its receipt.

use assent_base::error::Result;

use super::Gate;
use crate::{action::Action, work_status::WorkReport};

impl Gate {
    /// What has become of the work that the action's steps left to jobs. Its words hold the action's
    /// values, so they are for those who may see these.
    pub async fn work_of(&self, action: &Action) -> Result<WorkReport> {
        let mut work = Vec::new();
        for step in &action.steps {
            if let Some(done) = step.done().filter(|_| step.is_built_in) {
                let asked = self.tools.work_status(action.org, &step.tool, &done.result);
                work.extend(asked.await?);
            }
        }
        Ok(WorkReport(work))
    }
}
