//! Takes a job from its reservation to its end, on any node and through any restart.
//!
//! - A job is marked as sent, on disk, before it is sent. One that is found so, with no answer on
//!   record, fails and is never sent again.
//! - One queue job follows each media job, and only the holder of its lease changes it. A webhook
//!   merely makes that job due, so nothing that a webhook says is believed, and a result is stored
//!   once.

use std::time::Duration;

use assent_ai::{ProviderError, ProviderErrorKind};
use assent_base::error::{Error, Result};
use assent_core::{
    jobs::{Job, Lease, Placement, Worker},
    tenancy::OrgId,
};
use assent_gate::{Permit, ToolResult};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use subtle::ConstantTimeEq;
use url::Url;

use super::{
    Media, ResolvedRequest,
    connection::Connection,
    jobs::{self, MediaJob, MediaJobId, MediaJobStatus},
    request::refusal,
    responses::{Artefact, Progress},
    vendors::Endpoint,
};

const WAIT_FOR: Duration = Duration::from_mins(2);
/// The caller stays a little longer than the job counts on, so that an ending is told twice sooner
/// than never.
const WAIT_MARGIN: Duration = Duration::from_secs(5);
const SHORTEST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);
const GIVE_UP_AFTER: Duration = Duration::from_hours(24);
const DOWNLOAD_TRIES: u32 = 10;

#[derive(Serialize, Deserialize)]
pub struct RunMediaJob {
    org: OrgId,
    job: MediaJobId,
}

impl Job for RunMediaJob {
    const KIND: &'static str = "media";
    const WHILE_STOPPING: bool = true;
}

/// The parts of `media/hooks/{org}/{job}/{signature}`.
#[derive(Deserialize)]
pub struct WebhookPath {
    org: OrgId,
    job: MediaJobId,
    signature: String,
}

impl Media {
    /// Reserves the cost and stores the job. Then waits for its end or, if it is slow, until the
    /// provider has it.
    pub(super) async fn start(
        &self,
        permit: &Permit<'_>,
        order: ResolvedRequest,
    ) -> ToolResult<MediaJob> {
        let caller = permit.caller();
        let clock = self.store.clock();
        let member = &caller.member;
        let caps = self.settings(caller.org()).await?.caps;
        let mut tx = self.store.begin().await?;
        let hold = order
            .purchase(member)
            .reserve(&mut tx, &self.outbox, self.budget)
            .await
            .map_err(refusal)?;
        order.check_caps(&mut tx, member, caps).await?;
        let mut job = MediaJob::create(&mut tx, caller, order, hold, clock.after(WAIT_FOR)).await?;
        let route = Placement {
            lane: Some(lane(job.id)),
            ..Placement::default()
        };
        self.queue
            .enqueue(
                &mut tx,
                route,
                &RunMediaJob {
                    org: job.org,
                    job: job.id,
                },
            )
            .await?;
        let mut changes = self.changes.subscribe();
        let deadline = job.awaited_until + WAIT_MARGIN;
        tx.commit().await?;

        while job.is_open()
            && !(job.order.operation.is_slow() && job.reference.is_some())
            && clock.now() < deadline
        {
            // Another node's changes go unheard.
            clock.timeout(SHORTEST_PAUSE, changes.changed()).await;
            // The job goes on even while it cannot be read, so that is no failure.
            job = jobs::find(&mut &self.store, job.org, job.id)
                .await
                .ok()
                .flatten()
                .unwrap_or(job);
        }
        Ok(job)
    }

    /// Has a job polled now. Fails if the address is not one that we gave out.
    pub async fn poll_now(
        &self,
        WebhookPath {
            org,
            job,
            signature,
        }: &WebhookPath,
    ) -> Result<()> {
        if !bool::from(
            self.sign_hook(*org, *job)
                .as_bytes()
                .ct_eq(signature.as_bytes()),
        ) {
            return Err(Error::not_found("there is no such job"));
        }
        let mut tx = self.store.begin().await?;
        if let Some(next) = self
            .queue
            .list::<RunMediaJob>(&mut tx, &lane(*job))
            .await?
            .first()
            && let Some(found) = jobs::find(&mut tx, *org, *job).await?
            && found.status == MediaJobStatus::Processing
            && found.reference.is_some()
        {
            self.queue
                .preempt(
                    &mut tx,
                    &lane(*job),
                    next.position,
                    &RunMediaJob {
                        org: *org,
                        job: *job,
                    },
                )
                .await?;
        }
        tx.commit().await
    }

    pub(super) fn hook(&self, job: &MediaJob) -> Option<Url> {
        let path = format!(
            "media/hooks/{}/{}/{}",
            job.org,
            job.id,
            self.sign_hook(job.org, job.id)
        );
        self.public_url.as_ref()?.join(&path).ok()
    }

    fn sign_hook(&self, org: OrgId, job: MediaJobId) -> String {
        self.store
            .vault()
            .hash("media hook", format!("{org}:{job}"))
    }
}

#[async_trait]
impl Worker<RunMediaJob> for Media {
    async fn work(&self, RunMediaJob { org, job }: RunMediaJob, lease: &mut Lease) -> Result<()> {
        let Some(job) = jobs::find(&mut &self.store, org, job)
            .await?
            .filter(MediaJob::is_open)
        else {
            return Ok(());
        };
        let setup = self.settings(org).await?;
        let ResolvedRequest {
            provider,
            operation,
            model,
            ..
        } = &job.order;
        match setup
            .find(provider)
            .and_then(|found| Ok((&found.connection, found.vendor.row(*operation, model)?)))
        {
            Ok((to, row)) => {
                Attempt {
                    media: self,
                    to,
                    row,
                    job,
                    lease,
                }
                .go_on()
                .await
            }
            Err(_) => {
                let billed = job.status != MediaJobStatus::Pending;
                self.fail(job, "it was removed while the job was open", billed, lease)
                    .await
            }
        }
    }

    async fn give_up(
        &self,
        RunMediaJob { org, job }: RunMediaJob,
        lease: &mut Lease,
    ) -> Result<()> {
        let Some(job) = jobs::find(&mut &self.store, org, job)
            .await?
            .filter(MediaJob::is_open)
        else {
            return Ok(());
        };
        let billed = job.status != MediaJobStatus::Pending;
        self.fail(job, "assent kept failing to follow the job", billed, lease)
            .await
    }
}

/// One node's go at a job.
struct Attempt<'a> {
    media: &'a Media,
    to: &'a Connection,
    row: &'a Endpoint,
    job: MediaJob,
    lease: &'a mut Lease,
}

impl Attempt<'_> {
    async fn go_on(mut self) -> Result<()> {
        let is_new = self.job.status == MediaJobStatus::Pending;
        let is_overdue = self.job.created_at < self.media.store.clock().ago(GIVE_UP_AFTER);
        let progress = match self.job.reference.clone() {
            Some(reference) => match self
                .row
                .poll(self.to, &self.job.order.model, &reference)
                .await
            {
                // A key that is being replaced is refused for a while.
                Err(fault)
                    if fault.kind.is_transient() || fault.kind == ProviderErrorKind::Denied =>
                {
                    Ok(Progress::Pending)
                }
                polled => polled,
            },
            None if is_new && is_overdue => Ok(Progress::Pending),
            None if is_new => self.submit().await?,
            None if self.job.addresses.is_empty() => {
                // Whoever waited was interrupted too.
                self.job.awaited_until = self.job.created_at;
                Err(ProviderError::broken(
                    "assent was interrupted before its answer came, and does not ask twice",
                ))
            }
            None => Ok(Progress::Ready(
                self.job
                    .addresses
                    .iter()
                    .cloned()
                    .map(Artefact::At)
                    .collect(),
            )),
        };
        match progress {
            Ok(Progress::Accepted(reference)) => {
                self.job.reference = Some(reference);
                if self.job.order.operation.is_slow() {
                    self.job.awaited_until = self.job.created_at;
                }
                self.hold_on(MediaJobStatus::Processing).await?;
                self.pause().await
            }
            Ok(Progress::Pending) if is_overdue => {
                self.fail(&ProviderError::broken("it took over 24 hours"), !is_new)
                    .await
            }
            Ok(Progress::Pending) => self.pause().await,
            Ok(Progress::Ready(artefacts)) => self.land(artefacts).await,
            Ok(Progress::Failed(fault)) => self.fail(&fault, false).await,
            Err(fault) => {
                self.fail(&fault, !is_new || fault.kind.may_be_billed())
                    .await
            }
        }
    }

    async fn submit(&mut self) -> Result<Result<Progress, ProviderError>> {
        let MediaJob { order, access, .. } = &self.job;
        let request = match self
            .media
            .submission(self.row, order, access, self.media.hook(&self.job))
            .await
        {
            Ok(submission) => submission.request(self.to).await,
            Err(refusal) if refusal.is_refusal() => {
                Err(ProviderError::new(ProviderErrorKind::Refused, refusal))
            }
            Err(error) => return Err(error),
        };
        match request {
            Ok(request) => {
                self.enter(MediaJobStatus::Processing).await?;
                self.lease
                    .while_held(self.row.submit(self.to, request))
                    .await
            }
            Err(fault) => Ok(Ok(Progress::Failed(fault))),
        }
    }

    async fn land(mut self, artefacts: Vec<Artefact>) -> Result<()> {
        let address = |artefact: &Artefact| {
            if let Artefact::At(url) = artefact {
                Some(url.clone())
            } else {
                None
            }
        };
        self.job.addresses = artefacts.iter().filter_map(address).collect();
        self.hold_on(MediaJobStatus::Landing).await?;
        match self
            .media
            .stage_results(self.to, &self.job.order, artefacts)
            .await
        {
            Ok(staged) => self.media.complete(self.job, staged, self.lease).await,
            Err(fault) => {
                self.job.failed_downloads += 1;
                let can_ask_again = self.job.reference.is_some() || !self.job.addresses.is_empty();
                if fault.kind.is_transient()
                    && can_ask_again
                    && self.job.failed_downloads < DOWNLOAD_TRIES
                {
                    return self.pause().await;
                }
                self.fail(
                    &ProviderError::broken(format!(
                        "its result could not be stored: {}",
                        fault.message
                    )),
                    true,
                )
                .await
            }
        }
    }

    async fn enter(&mut self, status: MediaJobStatus) -> Result<()> {
        self.job.status = status;
        let mut tx = self.media.store.begin().await?;
        self.lease.fence(&mut tx).await?;
        self.job.save(&mut tx).await?;
        tx.commit_durably().await
    }

    /// Only this task has the provider's answer, so it keeps it for as long as the database is
    /// away.
    async fn hold_on(&mut self, status: MediaJobStatus) -> Result<()> {
        while let Err(error) = self.enter(status).await {
            let Error::Database(error) = error else {
                return Err(error);
            };
            tracing::warn!(%error, "cannot record a media provider's answer yet");
            self.media.store.clock().sleep(SHORTEST_PAUSE).await;
        }
        Ok(())
    }

    /// Short while someone waits. After that it grows with the job's age, or is long at once if a
    /// webhook will come.
    async fn pause(self) -> Result<()> {
        let mut tx = self.media.store.begin().await?;
        let now = tx.now();
        let job = &self.job;
        let pause = match job.failed_downloads {
            failures @ 1.. => assent_base::clock::backoff(failures, SHORTEST_PAUSE, LONGEST_PAUSE),
            _ if now < job.awaited_until => SHORTEST_PAUSE,
            _ if self.row.webhook.is_some() && self.media.public_url.is_some() => LONGEST_PAUSE,
            _ => (job.created_at.duration_until(now).unsigned_abs() / 8)
                .clamp(SHORTEST_PAUSE, LONGEST_PAUSE),
        };
        job.save(&mut tx).await?;
        self.lease.postpone(tx, now + pause).await?;
        self.media.changes.send_replace(());
        Ok(())
    }

    async fn fail(self, fault: &ProviderError, billed: bool) -> Result<()> {
        self.media
            .fail(self.job, &self.to.explain(fault), billed, self.lease)
            .await
    }
}

fn lane(job: MediaJobId) -> String {
    format!("media:{job}")
}
