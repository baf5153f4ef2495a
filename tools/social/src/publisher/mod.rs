//! Sends posts when they fall due.
//!
//! - Each save of a queued post enqueues a job for that revision. A job for an older one ends
//!   silently.
//! - Before an item is sent, the intent is flushed to disk; after, its receipt is stored. So a
//!   thread that is cut off resumes at the right item.
//! - An intent with no receipt is never just sent again. The network is asked to [settle] it, and
//!   where it cannot, the post fails as unknown and people are told.
//! - Nothing goes out while the org is frozen, and nothing starts unasked that is
//!   [`BADLY_OVERDUE`].
//!
//! [settle]: super::networks::SocialNetwork::recover

mod endings;
mod hand_over;

use std::time::Duration;

use assent_adapter::{Error as NetworkError, ErrorKind};
use assent_base::{
    clock::backoff,
    error::{Error, Result},
    language::Localized,
};
use assent_core::{
    jobs::{Lease, Placement, Worker},
    tenancy::{BotId, orgs},
};
use assent_store::Tx;
use async_trait::async_trait;
use jiff::Timestamp;

use super::{
    Social,
    channels::{self, Channel},
    networks::{NetworkReceipt, OutgoingItem},
    posts::{self, Post, PostState},
};
use crate::{posts::PublishJob, say};

const BADLY_OVERDUE: Duration = Duration::from_hours(1);
pub const FROZEN_PAUSE: Duration = Duration::from_secs(5);
const SEND_TIMEOUT: Duration = Duration::from_mins(3);
const MAX_TRIES: u32 = 8;
const FIRST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_mins(10);

/// The worker for [`PublishJob`].
pub struct Publisher(pub Social);

/// A post inside a transaction that holds its org's lock and the job's lease.
struct LockedPost<'a> {
    social: &'a Social,
    lease: &'a mut Lease,
    tx: Tx,
    post: Post,
    channel: Channel,
}

#[async_trait]
impl Worker<PublishJob> for Publisher {
    async fn work(&self, job: PublishJob, lease: &mut Lease) -> Result<()> {
        loop {
            let Some(locked) = self.lock_post(&job, lease).await? else {
                return Ok(());
            };
            let Some(mut locked) = locked.ready_to_send(&job).await? else {
                return Ok(());
            };
            let in_doubt = locked.post.sending_since.is_some();
            locked.post.state = PostState::Publishing;
            locked.post.sending_since.get_or_insert(locked.tx.now());
            locked.record().await?;
            locked.tx.commit_durably().await?;

            let timed_out = || {
                Err(NetworkError::new(
                    ErrorKind::Unknown,
                    "it did not answer in time",
                ))
            };
            let sending = self.0.store.clock().timeout(
                SEND_TIMEOUT,
                self.send(&locked.post, &locked.channel, in_doubt),
            );
            let outcome = lease.while_held(sending).await?;
            let Some(mut locked) = self.lock_post(&job, lease).await? else {
                return Ok(());
            };
            match outcome.unwrap_or_else(timed_out) {
                Ok(sent) => locked.post.sent.0.push(sent),
                Err(error) => return locked.retry_or_fail(job, error, in_doubt).await,
            }
            locked.post.sending_since = None;
            if locked.post.sent.0.len() >= locked.post.items.0.len() {
                return locked.succeed().await;
            }
            locked.record().await?;
            locked.tx.commit().await?;
        }
    }

    async fn give_up(&self, job: PublishJob, lease: &mut Lease) -> Result<()> {
        let Some(locked) = self.lock_post(&job, lease).await? else {
            return Ok(());
        };
        locked.fail(say::cause_kept_failing()).await
    }
}

impl Publisher {
    /// Returns `None` if the post was changed, deleted or dealt with since the job was queued.
    async fn lock_post<'a>(
        &'a self,
        job: &PublishJob,
        lease: &'a mut Lease,
    ) -> Result<Option<LockedPost<'a>>> {
        let mut tx = self.0.store.begin().await?;
        orgs::lock(&mut tx, job.org).await?;
        lease.fence(&mut tx).await?;
        let ours = |post: &Post| {
            post.revision == job.revision
                && matches!(post.state, PostState::Queue | PostState::Publishing)
        };
        let Some(post) = posts::get(&mut tx, job.org, job.post).await?.filter(ours) else {
            return Ok(None);
        };
        let channel = channels::get(&mut tx, job.org, post.channel_id).await?;
        Ok(Some(LockedPost {
            social: &self.0,
            lease,
            tx,
            post,
            channel,
        }))
    }

    async fn send(
        &self,
        post: &Post,
        channel: &Channel,
        in_doubt: bool,
    ) -> Result<NetworkReceipt, NetworkError> {
        let before_sending = |error: Error| {
            let kind = if error.is_refusal() {
                ErrorKind::Refused
            } else {
                ErrorKind::TryLater(None)
            };
            NetworkError::new(kind, error)
        };
        let thread = &post.sent.0;
        let since = post.sending_since.unwrap_or(post.publish_at);
        let item = post
            .items
            .0
            .get(thread.len())
            .ok_or_else(|| before_sending(Error::invalid("all of it is out")))?;
        let mut pictures = Vec::new();
        for attachment in &item.attachments {
            pictures.push(
                self.0
                    .load_picture(post.org_id, attachment)
                    .await
                    .map_err(before_sending)?,
            );
        }
        let text = &item.content;
        let settings = &post.settings.0;
        let outgoing = OutgoingItem {
            post_id: post.id.to_string(),
            text,
            pictures,
            settings,
            thread,
            parent: thread.last(),
            since,
        };
        let network = channel.network().map_err(before_sending)?;
        let session = self.0.session(channel).map_err(before_sending)?;
        if in_doubt && let Some(sent) = network.recover(&session, &outgoing).await? {
            return Ok(sent);
        }
        network.publish(&session, &outgoing).await
    }
}

impl LockedPost<'_> {
    /// Returns the post if its next item may go now. Otherwise it postpones, passes on or ends the
    /// job.
    async fn ready_to_send(mut self, job: &PublishJob) -> Result<Option<Self>> {
        let org = orgs::get(&mut self.tx, job.org).await?;
        let now = self.tx.now();
        let elsewhere = self
            .channel
            .bot_id
            .filter(|bot| !job.with_bot && self.social.running_bots.get(*bot).is_none());
        let too_late_at = self.post.publish_at + BADLY_OVERDUE;
        if org.frozen {
            self.lease.postpone(self.tx, now + FROZEN_PAUSE).await?;
        } else if self.post.state == PostState::Queue && now >= too_late_at {
            self.hold_back(&org).await?;
        } else if job.checks_lateness {
            self.lease.finish(self.tx).await?;
        } else if let Err(unusable) = self.channel.check_takes_posts() {
            self.fail(Localized::new(unusable)).await?;
        } else if let Some(bot) = elsewhere {
            self.pass_to_bot(job, bot, too_late_at).await?;
        } else {
            return Ok(Some(self));
        }
        Ok(None)
    }

    /// Hands the job to the node that runs the channel's bot, with a second job that notices if no
    /// node has taken it by `too_late_at`.
    async fn pass_to_bot(
        mut self,
        job: &PublishJob,
        bot: BotId,
        too_late_at: Timestamp,
    ) -> Result<()> {
        let queue = &self.social.queue;
        let on_its_node = Placement {
            host: Some(bot.to_string()),
            ..Placement::default()
        };
        let send = PublishJob {
            with_bot: true,
            ..*job
        };
        queue.enqueue(&mut self.tx, on_its_node, &send).await?;
        let when_overdue = Placement {
            not_before: Some(too_late_at),
            ..Placement::default()
        };
        let check = PublishJob {
            checks_lateness: true,
            ..*job
        };
        queue.enqueue(&mut self.tx, when_overdue, &check).await?;
        self.lease.finish(self.tx).await
    }

    async fn retry_or_fail(
        mut self,
        mut job: PublishJob,
        error: NetworkError,
        was_in_doubt: bool,
    ) -> Result<()> {
        tracing::warn!(
            post = %self.post.id,
            channel = %self.channel.id,
            kind = ?error.kind,
            "a post was not sent"
        );
        if !was_in_doubt && error.kind != ErrorKind::Unknown {
            self.post.sending_since = None;
        }
        if error.kind == ErrorKind::BadSettings {
            channels::set_refresh_needed(&mut self.tx, &self.channel).await?;
        }
        job.tries += 1;
        let pause = backoff(job.tries, FIRST_PAUSE, LONGEST_PAUSE);
        let pause = match error.kind {
            ErrorKind::TryLater(asked) => Some(asked.unwrap_or(pause).min(BADLY_OVERDUE)),
            ErrorKind::Unknown if !was_in_doubt || self.channel.network()?.info().idempotent => {
                Some(pause)
            }
            _ => None,
        };
        let Some(pause) = pause.filter(|_| job.tries < MAX_TRIES) else {
            return self.fail(error.cause.as_str()).await;
        };
        // With nothing out, people may still edit or delete it while it waits.
        if self.post.sending_since.is_none() && self.post.sent.0.is_empty() {
            self.post.state = PostState::Queue;
        }
        self.record().await?;
        self.lease.save(&mut self.tx, &job).await?;
        self.lease
            .postpone(self.tx, self.social.store.clock().after(pause))
            .await
    }

    async fn record(&mut self) -> Result<()> {
        posts::save_progress(&mut self.tx, &self.post).await
    }
}
