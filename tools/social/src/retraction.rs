//! Takes a post down from its network, and only then deletes it here. Doing that twice does no
//! harm, so it is simply retried. A post that stays up is kept, with the cause.

use std::time::Duration;

use assent_adapter::ErrorKind;
use assent_base::{
    error::{Error, Result},
    language::Localized,
    text::one_line,
};
use assent_core::{
    jobs::{Job, Lease, Worker},
    tenancy::orgs,
};
use assent_store::{Json, Tx};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};

use super::{
    Social,
    channels::{self, ChannelId},
    networks::NetworkReceipt,
    notify::Addressee,
    posts::{self, Post, PostId, Takedown},
    publisher::FROZEN_PAUSE,
};
use crate::say;

const MAX_WAITS: u32 = 8;
const LONGEST_WAIT: Duration = Duration::from_hours(1);

/// The job that deletes a post's items from their network, last first, and reports how it went.
#[derive(Serialize, Deserialize)]
pub struct RetractJob {
    channel: ChannelId,
    /// `None` in a job that was stored after its post was deleted.
    #[serde(default)]
    post: Option<PostId>,
    items: Vec<NetworkReceipt>,
    excerpt: String,
    asked_by: Addressee,
    /// How often it has waited for the end of a rate limit.
    #[serde(default)]
    waits: u32,
}

impl RetractJob {
    pub fn new(post: &Post, asked_by: Addressee) -> Self {
        Self {
            channel: post.channel_id,
            post: Some(post.id),
            items: post.sent.0.clone(),
            excerpt: post.excerpt(),
            asked_by,
            waits: 0,
        }
    }

    /// Takes the org's lock, and reads the post. It is gone if its channel is.
    async fn lock_post(&self, tx: &mut Tx) -> Result<Option<Post>> {
        let Some(id) = self.post else {
            return Ok(None);
        };
        orgs::lock(tx, self.asked_by.org).await?;
        posts::get(tx, self.asked_by.org, id).await
    }
}

impl Job for RetractJob {
    const KIND: &'static str = "retract";
}

#[async_trait]
impl Worker<RetractJob> for Social {
    async fn work(&self, mut job: RetractJob, lease: &mut Lease) -> Result<()> {
        let mut store = &self.store;
        let org = job.asked_by.org;
        if orgs::get(&mut store, org).await?.frozen {
            return lease
                .postpone(store.begin().await?, store.clock().after(FROZEN_PAUSE))
                .await;
        }
        let channel = match channels::get(&mut store, org, job.channel).await {
            Err(Error::NotFound(_)) => {
                return self
                    .still_up(&job, say::cause_channel_removed().into(), lease)
                    .await;
            }
            found => found?,
        };
        let network = channel.network()?;
        let session = self.session(&channel)?;
        while let Some(item) = job.items.last() {
            let Err(error) = network.retract(&session, item).await else {
                job.items.pop();
                continue;
            };
            return match error.kind {
                ErrorKind::TryLater(Some(pause)) if job.waits < MAX_WAITS => {
                    job.waits += 1;
                    let mut tx = store.begin().await?;
                    lease.save(&mut tx, &job).await?;
                    let end = store.clock().after(pause.min(LONGEST_WAIT));
                    lease.postpone(tx, end).await
                }
                ErrorKind::TryLater(_) | ErrorKind::Unknown => Err(Error::invalid(error)),
                _ => {
                    self.still_up(&job, one_line(&error.cause).into(), lease)
                        .await
                }
            };
        }
        let text = Localized::new(say::taken_down(&channel.name, &job.excerpt));
        let mut tx = store.begin().await?;
        if let Some(post) = job.lock_post(&mut tx).await? {
            let deleted = Post {
                takedown: None,
                deleted_at: Some(tx.now()),
                ..post.clone()
            };
            self.save_post(&mut tx, Some(&post), &deleted).await?;
        }
        self.tell(&mut tx, &job.asked_by, &text).await?;
        lease.finish(tx).await
    }

    async fn give_up(&self, job: RetractJob, lease: &mut Lease) -> Result<()> {
        self.still_up(&job, say::cause_network_unreachable().into(), lease)
            .await
    }
}

impl Social {
    async fn still_up(&self, job: &RetractJob, cause: Localized, lease: &mut Lease) -> Result<()> {
        let link = job
            .items
            .first()
            .and_then(|item| item.url.as_deref())
            .map(one_line)
            .unwrap_or_default();
        let text = Localized::new(say::still_up(&job.excerpt, &cause, &link));
        let text = text.map(|text| text.trim_end().to_owned());
        let mut tx = self.store.begin().await?;
        if let Some(post) = job.lock_post(&mut tx).await? {
            let kept = Post {
                takedown: Some(Takedown::Failed),
                error: Some(say::cause_still_up(&cause).to_string()),
                sent: Json(job.items.clone()),
                ..post.clone()
            };
            self.save_post(&mut tx, Some(&post), &kept).await?;
        }
        self.tell(&mut tx, &job.asked_by, &text).await?;
        lease.finish(tx).await
    }
}
