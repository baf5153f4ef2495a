//! Sends posts when they fall due.
//!
//! - Each save of a queued post enqueues a job for that revision. A job for an older one ends
//!   without a word.
//! - Before an item is sent, the intent is flushed to disk; after, its receipt is stored. So a
//!   thread that is cut off resumes at the right item.
//! - An intent with no receipt is never just sent again. The network is asked to [settle] it, and
//!   where it cannot, the post fails as unknown and people are told.
//! - Nothing goes out while the org is frozen, and nothing starts unasked that is
//!   [`BADLY_OVERDUE`].
//!
//! [settle]: super::networks::SocialNetwork::recover

mod endings;

use std::time::Duration;

use assent_adapter::{Error as NetworkError, ErrorKind};
use assent_base::{
    clock::backoff,
    error::{Error, Result},
};
use assent_core::{
    jobs::{Job, Lease, Placement, Worker},
    tenancy::{OrgId, orgs},
};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{
    Social,
    channels::{self, Channel},
    networks::{NetworkReceipt, OutgoingItem},
    posts::{self, Post, PostId, PostState},
};

const BADLY_OVERDUE: Duration = Duration::from_hours(1);
pub const FROZEN_PAUSE: Duration = Duration::from_secs(5);
const SEND_TIMEOUT: Duration = Duration::from_mins(3);
const MAX_TRIES: u32 = 8;
const FIRST_PAUSE: Duration = Duration::from_secs(5);
const LONGEST_PAUSE: Duration = Duration::from_mins(10);

#[derive(Serialize, Deserialize)]
pub struct PublishJob {
    org: OrgId,
    post: PostId,
    revision: i64,
    /// Tries that the network turned away or left unanswered.
    tries: u32,
    /// It was passed on to whichever node runs the channel's bot.
    with_bot: bool,
    /// It sends nothing. It holds the post back if that bot has still not run by the time the post
    /// is badly overdue.
    #[serde(default)]
    checks_lateness: bool,
}

impl PublishJob {
    pub fn new(post: &Post, revision: i64) -> Self {
        Self {
            org: post.org_id,
            post: post.id,
            revision,
            tries: 0,
            with_bot: false,
            checks_lateness: false,
        }
    }
}

impl Job for PublishJob {
    const KIND: &'static str = "publish";
}

pub struct Publisher(pub Social);

/// A post, in a transaction in which it is one job's alone.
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
            let Some(held) = self.hold(&job, lease).await? else {
                return Ok(());
            };
            let Some(mut held) = held.unless_hindered(&job).await? else {
                return Ok(());
            };
            let in_doubt = held.post.sending_since.is_some();
            held.post.state = PostState::Publishing;
            held.post.sending_since.get_or_insert(held.tx.now());
            held.record().await?;
            held.tx.commit_durably().await?;

            let silence = || {
                Err(NetworkError::new(
                    ErrorKind::Unknown,
                    "it did not answer in time",
                ))
            };
            let sending = self
                .0
                .store
                .clock()
                .timeout(SEND_TIMEOUT, self.send(&held.post, &held.channel, in_doubt));
            let outcome = lease.while_held(sending).await?;
            let Some(mut held) = self.hold(&job, lease).await? else {
                return Ok(());
            };
            match outcome.unwrap_or_else(silence) {
                Ok(sent) => held.post.sent.0.push(sent),
                Err(error) => return held.retry_or_fail(job, error, in_doubt).await,
            }
            held.post.sending_since = None;
            if held.post.sent.0.len() >= held.post.items.0.len() {
                return held.succeed().await;
            }
            held.record().await?;
            held.tx.commit().await?;
        }
    }

    async fn give_up(&self, job: PublishJob, lease: &mut Lease) -> Result<()> {
        let Some(held) = self.hold(&job, lease).await? else {
            return Ok(());
        };
        held.fail("assent kept failing while it sent it; its log says why")
            .await
    }
}

impl Publisher {
    /// `None`: the post was changed, deleted or dealt with.
    async fn hold<'a>(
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
            NetworkError::new(
                if error.is_refusal() {
                    ErrorKind::Refused
                } else {
                    ErrorKind::TryLater(None)
                },
                error,
            )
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
                    .picture(post.org_id, attachment)
                    .await
                    .map_err(before_sending)?,
            );
        }
        let text = &item.content;
        let settings = &post.settings.0;
        let part = OutgoingItem {
            post: post.id,
            text,
            pictures,
            settings,
            thread,
            parent: thread.last(),
            since,
        };
        let network = channel.network().map_err(before_sending)?;
        let session = self.0.session(channel).map_err(before_sending)?;
        if in_doubt && let Some(sent) = network.recover(&session, &part).await? {
            return Ok(sent);
        }
        network.publish(&session, &part).await
    }
}

impl LockedPost<'_> {
    /// Gives the post back if its next item may go now. Otherwise it has dealt with the job.
    async fn unless_hindered(mut self, job: &PublishJob) -> Result<Option<Self>> {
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
        } else if let Err(unusable) = self.channel.check_usable() {
            self.fail(&unusable.to_string()).await?;
        } else if let Some(bot) = elsewhere {
            let route = Placement {
                host: Some(bot.to_string()),
                ..Placement::default()
            };
            self.social
                .queue
                .enqueue(
                    &mut self.tx,
                    route,
                    &PublishJob {
                        with_bot: true,
                        ..*job
                    },
                )
                .await?;
            let route = Placement {
                not_before: Some(too_late_at),
                ..Placement::default()
            };
            self.social
                .queue
                .enqueue(
                    &mut self.tx,
                    route,
                    &PublishJob {
                        checks_lateness: true,
                        ..*job
                    },
                )
                .await?;
            self.lease.finish(self.tx).await?;
        } else {
            return Ok(Some(self));
        }
        Ok(None)
    }

    async fn retry_or_fail(
        mut self,
        mut job: PublishJob,
        error: NetworkError,
        was_in_doubt: bool,
    ) -> Result<()> {
        tracing::warn!(post = %self.post.id, channel = %self.channel.id, kind = ?error.kind, "a post was not sent");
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
            return self.fail(&error.cause).await;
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
        save_progress(&mut self.tx, &self.post).await
    }
}

async fn save_progress(tx: &mut Tx, post: &Post) -> Result<()> {
    let Post {
        id,
        state,
        sent,
        sending_since,
        error,
        publish_at,
        ..
    } = post;
    let sql = "UPDATE posts SET state = $2, sent = $3, sending_since = $4, error = $5, publish_at \
               = $6 WHERE id = $1";
    let update = tx
        .sql(sql)
        .bind(id)
        .bind(state)
        .bind(sent)
        .bind(sending_since)
        .bind(error)
        .bind(publish_at);
    update.run().await.map(drop)
}
