//! What became of a job that was still under way when its tool returned.

use assent_base::{error::Result, text::one_line};
use assent_core::tenancy::OrgId;
use assent_gate::{WorkState, WorkStatus};
use assent_store::Store;
use serde::Deserialize;
use serde_json::Value;

use crate::{
    generate::Generated,
    jobs::{self, MediaJobStatus},
    say,
};

/// `None` for the result of any other tool.
pub async fn of(mut store: &Store, org: OrgId, result: &Value) -> Result<Option<WorkStatus>> {
    let Ok(Generated {
        job_id,
        files: None,
        ..
    }) = Generated::deserialize(result)
    else {
        return Ok(None);
    };
    let Some(job) = jobs::find(&mut store, org, job_id).await? else {
        return Ok(Some(WorkStatus::removed()));
    };
    let (state, words) = match job.status {
        MediaJobStatus::Completed => (WorkState::Succeeded, say::work_ready(&job_id)),
        MediaJobStatus::Failed => {
            let cause = one_line(job.error.as_deref().unwrap_or_default());
            (WorkState::Failed, say::work_failed(&job_id, &cause))
        }
        MediaJobStatus::Pending | MediaJobStatus::Processing | MediaJobStatus::Landing => {
            (WorkState::Queued, say::work_under_way(&job_id))
        }
    };
    Ok(Some(WorkStatus { state, words }))
}
