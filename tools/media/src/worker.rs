//! Runs a media job from its reservation to its end, on any node and through any restart.
//!
//! - A job is marked as sent, on disk, before it is sent. If a node then dies before it records the
//!   provider's response, the job fails and is never sent again.
//! - Each media job has one queue job, and only the holder of that lease changes it. So a result is
//!   stored once.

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

use super::{
    Media, ResolvedRequest,
    client::ProviderClient,
    jobs::{self, MediaJob, MediaJobId, MediaJobStatus},
    responses::{Output, Progress},
    spending::check_caps,
    vendors::MediaEndpoint,
};

const CALLER_WAITS_FOR: Duration = Duration::from_mins(2);
/// The caller waits this much longer than the job assumes. An outcome near the deadline may then be
/// reported twice, but is never lost.
const WAIT_MARGIN: Duration = Duration::from_secs(5);
const SHORTEST_PAUSE: Duration = Duration::from_secs(2);
const LONGEST_PAUSE: Duration = Duration::from_mins(1);
const GIVE_UP_AFTER: Duration = Duration::from_hours(24);
const MAX_DOWNLOAD_ATTEMPTS: u32 = 10;

/// The queue job that takes one media job a step further each time it runs.
#[derive(Serialize, Deserialize)]
pub struct RunMediaJob {
    pub org: OrgId,
    pub job: MediaJobId,
}

impl Job for RunMediaJob {
    const KIND: &'static str = "media";
    const WHILE_STOPPING: bool = true;
}

impl Media {
    /// Reserves the cost and stores the job. It then waits for the job to end or, if the operation
    /// is slow, only until the provider has accepted it.
    pub(super) async fn start(
        &self,
        permit: &Permit<'_>,
        request: ResolvedRequest,
    ) -> ToolResult<MediaJob> {
        let caller = permit.caller();
        let caps = self.settings(caller.org()).await?.caps;
        let mut tx = self.store.begin().await?;
        let hold = self.reserve(&mut tx, &caller.member, &request).await?;
        check_caps(&mut tx, &caller.member, &request, caps).await?;
        let clock = self.store.clock();
        let awaited_until = clock.after(CALLER_WAITS_FOR);
        let mut job = MediaJob::create(&mut tx, caller, request, hold, awaited_until).await?;
        let placement = Placement {
            lane: Some(lane(job.id)),
            ..Placement::default()
        };
        let run = RunMediaJob {
            org: job.org,
            job: job.id,
        };
        self.queue.enqueue(&mut tx, placement, &run).await?;
        let mut changes = self.changes.subscribe();
        let deadline = awaited_until + WAIT_MARGIN;
        tx.commit().await?;

        while is_worth_waiting_for(&job) && clock.now() < deadline {
            // The timeout is for changes made by another node, which do not wake this one.
            clock.timeout(SHORTEST_PAUSE, changes.changed()).await;
            // The job goes on even while it cannot be read, so an error here is not its failure.
            if let Ok(Some(current)) = jobs::find(&mut &self.store, job.org, job.id).await {
                job = current;
            }
        }
        Ok(job)
    }

    async fn find_open(&self, run: &RunMediaJob) -> Result<Option<MediaJob>> {
        let job = jobs::find(&mut &self.store, run.org, run.job).await?;
        Ok(job.filter(MediaJob::is_open))
    }

    /// Fails a job for a reason of our own. It may have been billed if it was ever sent.
    async fn abandon(&self, job: MediaJob, cause: &str, lease: &mut Lease) -> Result<()> {
        let billed = job.status != MediaJobStatus::Pending;
        self.fail(job, cause, billed, lease).await
    }
}

fn is_worth_waiting_for(job: &MediaJob) -> bool {
    let is_slow_and_accepted = job.request.operation.is_slow() && job.reference.is_some();
    job.is_open() && !is_slow_and_accepted
}

#[async_trait]
impl Worker<RunMediaJob> for Media {
    async fn work(&self, run: RunMediaJob, lease: &mut Lease) -> Result<()> {
        let Some(job) = self.find_open(&run).await? else {
            return Ok(());
        };
        let settings = self.settings(job.org).await?;
        let request = &job.request;
        if let Ok(provider) = settings.find(&request.provider)
            && let Ok(endpoint) = provider.vendor.endpoint(request.operation, &request.model)
        {
            let attempt = Attempt {
                media: self,
                client: &provider.client,
                endpoint,
                job,
                lease,
            };
            return attempt.advance().await;
        }
        self.abandon(job, "it was removed while the job was open", lease)
            .await
    }

    async fn give_up(&self, run: RunMediaJob, lease: &mut Lease) -> Result<()> {
        let Some(job) = self.find_open(&run).await? else {
            return Ok(());
        };
        self.abandon(job, "assent kept failing to follow the job", lease)
            .await
    }
}

/// One run of the queue job. It ends by finishing the media job or by postponing itself.
struct Attempt<'a> {
    media: &'a Media,
    client: &'a ProviderClient,
    endpoint: &'a MediaEndpoint,
    job: MediaJob,
    lease: &'a mut Lease,
}

impl Attempt<'_> {
    async fn advance(mut self) -> Result<()> {
        let is_new = self.job.status == MediaJobStatus::Pending;
        let is_overdue = self.job.created_at < self.media.store.clock().ago(GIVE_UP_AFTER);
        let progress = match self.job.reference.clone() {
            Some(reference) => self.poll(&reference).await,
            None if is_new && is_overdue => Ok(Progress::Pending),
            None if is_new => self.submit().await?,
            None if self.job.result_urls.is_empty() => {
                // It was sent, and the node died before the response. So did the waiting caller.
                self.job.awaited_until = self.job.created_at;
                Err(ProviderError::broken(
                    "assent was interrupted before its answer came, and does not ask twice",
                ))
            }
            None => {
                let urls = self.job.result_urls.iter().cloned();
                Ok(Progress::Ready(urls.map(Output::Url).collect()))
            }
        };
        match progress {
            Ok(Progress::Accepted(reference)) => {
                self.job.reference = Some(reference);
                if self.job.request.operation.is_slow() {
                    self.job.awaited_until = self.job.created_at;
                }
                self.set_status_until_saved(MediaJobStatus::Processing)
                    .await?;
                self.pause().await
            }
            Ok(Progress::Pending) if is_overdue => {
                self.fail(&ProviderError::broken("it took over 24 hours"), !is_new)
                    .await
            }
            Ok(Progress::Pending) => self.pause().await,
            Ok(Progress::Ready(outputs)) => self.download_results(outputs).await,
            Ok(Progress::Failed(failure)) => self.fail(&failure, false).await,
            Err(failure) => {
                let billed = !is_new || failure.kind.may_be_billed();
                self.fail(&failure, billed).await
            }
        }
    }

    async fn poll(&mut self, reference: &str) -> Result<Progress, ProviderError> {
        let model = &self.job.request.model;
        match self.endpoint.poll(self.client, model, reference).await {
            // A denial may pass too, once a key has been replaced or credit added.
            Err(failure)
                if failure.kind.is_transient()
                    || matches!(
                        failure.kind,
                        ProviderErrorKind::Denied | ProviderErrorKind::OutOfCredit
                    ) =>
            {
                Ok(Progress::Pending)
            }
            polled => polled,
        }
    }

    /// Sends the job. The outer error is our own, and the inner one is the provider's.
    async fn submit(&mut self) -> Result<Result<Progress, ProviderError>> {
        let MediaJob {
            request, access, ..
        } = &self.job;
        let webhook = self.media.webhook_url(&self.job);
        let submission = self
            .media
            .submission(self.endpoint, request, access, webhook)
            .await;
        let built = match submission {
            Ok(submission) => submission.build(self.client).await,
            Err(refusal) if refusal.is_refusal() => {
                Err(ProviderError::new(ProviderErrorKind::Refused, refusal))
            }
            Err(error) => return Err(error),
        };
        match built {
            Ok(http_request) => {
                self.set_status(MediaJobStatus::Processing).await?;
                let sending = self.endpoint.submit(self.client, http_request);
                self.lease.while_held(sending).await
            }
            Err(failure) => Ok(Ok(Progress::Failed(failure))),
        }
    }

    async fn download_results(mut self, outputs: Vec<Output>) -> Result<()> {
        let urls = outputs.iter().filter_map(|output| match output {
            Output::Url(url) => Some(url.clone()),
            Output::Inline(_) => None,
        });
        self.job.result_urls = urls.collect();
        self.set_status_until_saved(MediaJobStatus::Landing).await?;
        let staged = self
            .media
            .stage_results(self.client, &self.job.request, outputs)
            .await;
        match staged {
            Ok(staged) => self.media.complete(self.job, staged, self.lease).await,
            Err(failure) => {
                self.job.failed_downloads += 1;
                let can_ask_again =
                    self.job.reference.is_some() || !self.job.result_urls.is_empty();
                if failure.kind.is_transient()
                    && can_ask_again
                    && self.job.failed_downloads < MAX_DOWNLOAD_ATTEMPTS
                {
                    return self.pause().await;
                }
                let cause = format!("its result could not be stored: {}", failure.message);
                self.fail(&ProviderError::broken(cause), true).await
            }
        }
    }

    async fn set_status(&mut self, status: MediaJobStatus) -> Result<()> {
        self.job.status = status;
        let mut tx = self.media.store.begin().await?;
        self.lease.fence(&mut tx).await?;
        self.job.save(&mut tx).await?;
        tx.commit_durably().await
    }

    /// Retries for as long as the database is away, since only this task has the provider's
    /// response.
    async fn set_status_until_saved(&mut self, status: MediaJobStatus) -> Result<()> {
        while let Err(error) = self.set_status(status).await {
            let Error::Database(error) = error else {
                return Err(error);
            };
            tracing::warn!(%error, "cannot record a media provider's answer yet");
            self.media.store.clock().sleep(SHORTEST_PAUSE).await;
        }
        Ok(())
    }

    /// Saves the job and schedules the next poll. The pause is short while a caller waits. After
    /// that it grows with the job's age, or is long at once if a webhook will come.
    async fn pause(self) -> Result<()> {
        let mut tx = self.media.store.begin().await?;
        let now = tx.now();
        let job = &self.job;
        let pause = match job.failed_downloads {
            failures @ 1.. => assent_base::clock::backoff(failures, SHORTEST_PAUSE, LONGEST_PAUSE),
            _ if now < job.awaited_until => SHORTEST_PAUSE,
            _ if self.endpoint.webhook.is_some() && self.media.public_url.is_some() => {
                LONGEST_PAUSE
            }
            _ => (job.created_at.duration_until(now).unsigned_abs() / 8)
                .clamp(SHORTEST_PAUSE, LONGEST_PAUSE),
        };
        job.save(&mut tx).await?;
        self.lease.postpone(tx, now + pause).await?;
        self.media.changes.send_replace(());
        Ok(())
    }

    async fn fail(self, failure: &ProviderError, billed: bool) -> Result<()> {
        self.media
            .fail(self.job, &self.client.explain(failure), billed, self.lease)
            .await
    }
}

/// The name under which a media job's queue job is filed.
pub fn lane(job: MediaJobId) -> String {
    format!("media:{job}")
}
