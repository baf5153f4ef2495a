//! Keeps a channel's comments and figures in step with its network.
//!
//! One job per channel wakes each minute and reads the posts that are due. A post is read often
//! while it is new and ever more seldom as it ages, so a network is asked little however much a
//! team has posted.

use std::time::Duration;

use assent_adapter::{Error as NetworkError, ErrorKind};
use assent_base::{
    error::{Error, Result},
    language::Localized,
    text::one_line,
};
use assent_core::{
    catalogue::Phrase,
    jobs::{Job, Lease, Placement, Worker},
    tenancy::{Org, OrgId, orgs},
};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use super::{
    Social,
    analytics::snapshots,
    channels::{self, Channel, ChannelId},
    comments::{self, Comment},
    networks::{ChannelSession, Reactions},
    notify::{self, Addressee, Topic},
    posts::{self, Post, PostId},
    text::excerpt,
};
use crate::say;

const SYNC_INTERVAL: Duration = Duration::from_mins(1);
const PAUSE_AFTER_ERROR: Duration = Duration::from_mins(10);
const FOLLOWERS_INTERVAL: Duration = Duration::from_hours(1);
/// A post is read again after this fraction of its age: each half hour when it is a day old.
const AGE_DIVISOR: u32 = 48;
const LONGEST_GAP: Duration = Duration::from_hours(24);
const FOLLOWED_FOR: Duration = Duration::from_hours(90 * 24);
const POSTS_PER_RUN: u32 = 20;
const COMMENTS_NAMED: usize = 5;

/// The job that reads a channel's due posts, and then queues its own next run.
#[derive(Serialize, Deserialize)]
pub struct SyncChannel {
    org: OrgId,
    channel: ChannelId,
    followers_due: Timestamp,
}

impl Job for SyncChannel {
    const KIND: &'static str = "sync_channel";
}

/// Has a post read at its channel's next run.
pub async fn read_soon(tx: &mut Tx, post: PostId) -> Result<()> {
    let now = tx.now();
    read_at(tx, post, Some(now)).await
}

async fn read_at(tx: &mut Tx, post: PostId, at: Option<Timestamp>) -> Result<()> {
    tx.sql("UPDATE posts SET sync_at = $2 WHERE id = $1")
        .bind(post)
        .bind(at)
        .run()
        .await
        .map(drop)
}

fn next_reading(post: &Post, now: Timestamp) -> Option<Timestamp> {
    let age = Duration::try_from(now.duration_since(post.publish_at)).unwrap_or_default();
    (age < FOLLOWED_FOR).then(|| now + (age / AGE_DIVISOR).min(LONGEST_GAP))
}

fn lane(channel: ChannelId) -> String {
    format!("sync:{channel}")
}

#[async_trait]
impl Worker<SyncChannel> for Social {
    async fn work(&self, mut job: SyncChannel, lease: &mut Lease) -> Result<()> {
        let channel = match channels::get(&mut &self.store, job.org, job.channel).await {
            Err(Error::NotFound(_)) => return Ok(()),
            found => found?,
        };
        let failure = match channel.check_usable() {
            Ok(()) => self.sync(&channel, &mut job).await?.err(),
            Err(_) => None,
        };
        let mut tx = self.store.begin().await?;
        if let Some(error) = &failure {
            tracing::warn!(channel = %channel.id, kind = ?error.kind, "could not sync a channel");
            if error.kind == ErrorKind::BadSettings {
                channels::set_refresh_needed(&mut tx, &channel).await?;
                let cause = one_line(&error.cause);
                let text = say::channel_cannot_sign_in(&channel.name, &cause, &channel.kind);
                self.outbox.tell_admins(&mut tx, job.org, &text).await?;
            }
        }
        let pause = if failure.is_some() {
            PAUSE_AFTER_ERROR
        } else {
            SYNC_INTERVAL
        };
        self.sync_after(&mut tx, &job, pause).await?;
        lease.finish(tx).await
    }

    async fn give_up(&self, job: SyncChannel, lease: &mut Lease) -> Result<()> {
        let mut tx = self.store.begin().await?;
        self.sync_after(&mut tx, &job, PAUSE_AFTER_ERROR).await?;
        lease.finish(tx).await
    }
}

impl Social {
    /// Starts a channel's sync job, unless it has one.
    pub(super) async fn keep_synced(&self, tx: &mut Tx, channel: &Channel) -> Result<()> {
        if !self.queue.is_empty(&lane(channel.id)).await? {
            return Ok(());
        }
        let job = SyncChannel {
            org: channel.org_id,
            channel: channel.id,
            followers_due: tx.now(),
        };
        self.sync_after(tx, &job, Duration::ZERO).await
    }

    async fn sync_after(&self, tx: &mut Tx, job: &SyncChannel, pause: Duration) -> Result<()> {
        let placement = Placement {
            lane: Some(lane(job.channel)),
            host: None,
            not_before: Some(tx.now() + pause),
        };
        self.queue.enqueue(tx, placement, job).await
    }

    /// The outer error is the store's, and the inner one the network's.
    async fn sync(
        &self,
        channel: &Channel,
        job: &mut SyncChannel,
    ) -> Result<Result<(), NetworkError>> {
        let mut store = &self.store;
        let network = channel.network()?;
        let session = self.session(channel)?;
        let org = orgs::get(&mut store, job.org).await?;
        let now = store.clock().now();
        let due = store.read(
            "SELECT id FROM posts \
             WHERE channel_id = $1 AND sync_at <= $2 \
             ORDER BY sync_at LIMIT $3",
        );
        let due: Vec<PostId> = due
            .bind(channel.id)
            .bind(now)
            .bind(POSTS_PER_RUN)
            .all_readable()
            .await?;
        for post in due {
            match self.sync_post(&org, channel, &session, post).await {
                Ok(Err(error)) if error.kind != ErrorKind::Refused => return Ok(Err(error)),
                Ok(_) => {}
                // It would otherwise come first in every run, and keep the others from being read.
                Err(error) => {
                    tracing::warn!(%error, %post, "could not sync a post");
                    let mut tx = store.begin().await?;
                    read_at(&mut tx, post, Some(now + PAUSE_AFTER_ERROR)).await?;
                    tx.commit().await?;
                }
            }
        }
        if now >= job.followers_due {
            job.followers_due = now + FOLLOWERS_INTERVAL;
            let followers = match network.followers(&session).await {
                Ok(followers) => followers,
                Err(error) => return Ok(Err(error)),
            };
            let mut tx = store.begin().await?;
            snapshots::record_followers(&mut tx, &org, channel.id, followers).await?;
            tx.commit().await?;
        }
        Ok(Ok(()))
    }

    async fn sync_post(
        &self,
        org: &Org,
        channel: &Channel,
        session: &ChannelSession<'_>,
        id: PostId,
    ) -> Result<Result<(), NetworkError>> {
        let now = self.store.clock().now();
        let Some(post) = posts::get(&mut &self.store, org.id, id).await? else {
            let mut tx = self.store.begin().await?;
            read_at(&mut tx, id, None).await?;
            return tx.commit().await.map(Ok);
        };
        let reactions = channel.network()?.reactions(session, &post.sent.0).await;
        let mut tx = self.store.begin().await?;
        orgs::lock(&mut tx, org.id).await?;
        read_at(&mut tx, id, next_reading(&post, now)).await?;
        if let Ok(reactions) = &reactions {
            self.store_reactions(&mut tx, org, channel, &post, reactions)
                .await?;
        }
        tx.commit().await?;
        Ok(reactions.map(drop))
    }

    async fn store_reactions(
        &self,
        tx: &mut Tx,
        org: &Org,
        channel: &Channel,
        post: &Post,
        reactions: &Reactions,
    ) -> Result<()> {
        snapshots::record_post(tx, org, post, &reactions.totals).await?;
        let new = comments::store_reported(tx, post, &reactions.comments).await?;
        if new.is_empty() {
            return Ok(());
        }

        for member in notify::subscribers(tx, org.id, Topic::Inbox).await? {
            let whom = Addressee {
                org: org.id,
                member,
                conversation: None,
            };
            let prefix = self.prefix_for(tx, &whom).await?;
            let text = new_comments_notice(channel, post, &new, prefix);
            whom.tell(tx, &self.outbox, &text).await?;
        }
        Ok(())
    }
}

fn new_comments_notice(channel: &Channel, post: &Post, new: &[Comment], prefix: char) -> Localized {
    let mut paragraphs = vec![say::new_comments(new.len(), &channel.name, &post.excerpt())];
    for comment in new.iter().take(COMMENTS_NAMED) {
        let author = one_line(&comment.author());
        paragraphs.push(say::new_comment(
            &author,
            &excerpt(&comment.content),
            &comment.id,
        ));
    }
    if new.len() > COMMENTS_NAMED {
        paragraphs.push(say::inbox_shows_the_rest());
    }
    Localized::from_fn(|| {
        let in_words = |phrase: &Phrase| phrase.with_prefix(prefix).to_string();
        let paragraphs: Vec<_> = paragraphs.iter().map(in_words).collect();
        paragraphs.join("\n\n")
    })
}
