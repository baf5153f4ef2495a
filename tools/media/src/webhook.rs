//! The address at which a provider says that a job has finished.
//!
//! A call only makes the job's next poll due at once. Nothing that it says is believed.

use assent_base::error::{Error, Result};
use assent_core::tenancy::OrgId;
use serde::Deserialize;
use subtle::ConstantTimeEq;
use url::Url;

use super::{
    Media,
    jobs::{self, MediaJob, MediaJobId, MediaJobStatus},
    worker::{RunMediaJob, lane},
};

/// The parts of `media/hooks/{org}/{job}/{signature}`.
#[derive(Deserialize)]
pub struct WebhookPath {
    org: OrgId,
    job: MediaJobId,
    signature: String,
}

impl Media {
    /// Has a job polled now. It fails if the address is not one that we gave out.
    pub async fn poll_now(&self, path: &WebhookPath) -> Result<()> {
        let WebhookPath { org, job, .. } = *path;
        let expected = self.webhook_signature(org, job);
        let is_genuine: bool = expected.as_bytes().ct_eq(path.signature.as_bytes()).into();
        if !is_genuine {
            return Err(Error::not_found("there is no such job"));
        }
        let lane = lane(job);
        let mut tx = self.store.begin().await?;
        let queued = self.queue.list::<RunMediaJob>(&mut tx, &lane).await?;
        if let Some(next) = queued.first()
            && let Some(found) = jobs::find(&mut tx, org, job).await?
            && found.status == MediaJobStatus::Processing
            && found.reference.is_some()
        {
            let run = RunMediaJob { org, job };
            self.queue
                .preempt(&mut tx, &lane, next.position, &run)
                .await?;
        }
        tx.commit().await
    }

    /// The address to give a job's provider, if this installation has a public one.
    pub(super) fn webhook_url(&self, job: &MediaJob) -> Option<Url> {
        let signature = self.webhook_signature(job.org, job.id);
        let path = format!("media/hooks/{}/{}/{signature}", job.org, job.id);
        self.public_url.as_ref()?.join(&path).ok()
    }

    fn webhook_signature(&self, org: OrgId, job: MediaJobId) -> String {
        self.store
            .vault()
            .hash("media hook", format!("{org}:{job}"))
    }
}
