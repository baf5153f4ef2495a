//! Stores a person's change to a post, together with the jobs that follow from it.

use assent_base::error::{Error, Result};
use assent_core::{
    jobs::{Job, Placement},
    tenancy::OrgId,
};
use assent_knowledge::sources;
use assent_store::{Reader, Tx};
use serde::{Deserialize, Serialize};

use super::record::{Post, PostId, PostState};
use crate::{Social, say};

/// The job that publishes one revision of a post. The publisher works it.
#[derive(Serialize, Deserialize)]
pub struct PublishJob {
    pub org: OrgId,
    pub post: PostId,
    pub revision: i64,
    /// How many tries the network turned away or left unanswered.
    pub tries: u32,
    /// Whether the job was passed on to the node that runs the channel's bot.
    pub with_bot: bool,
    /// Such a job sends nothing. It holds the post back if that bot has still not run by the time
    /// the post is badly overdue.
    #[serde(default)]
    pub checks_lateness: bool,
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

impl Social {
    /// Stores a new or changed post, and has it published if it is queued. Fails if the stored
    /// post is no longer `before`.
    pub(crate) async fn save_post(
        &self,
        tx: &mut Tx,
        before: Option<&Post>,
        post: &Post,
    ) -> Result<()> {
        let revision = post.revision + 1;
        let upsert = tx.sql(
            "INSERT INTO posts (id, org_id, channel_id, author_id, origin, items, settings, \
               state, publish_at, approval, revision, sent, sending_since, error, deleted_at, \
               campaign_id, brand_id, has_date, takedown) \
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15, $16, $17, \
               $18, $19) \
             ON CONFLICT (id) DO UPDATE \
             SET items = $6, state = $8, publish_at = $9, approval = $10, revision = $11, \
               sent = $12, sending_since = $13, error = $14, deleted_at = $15, campaign_id = $16, \
               has_date = $18, takedown = $19 \
             WHERE posts.revision = $11 - 1 AND posts.state = $20",
        );
        let stored = upsert
            .bind(post.id)
            .bind(post.org_id)
            .bind(post.channel_id)
            .bind(post.author_id)
            .bind(&post.origin)
            .bind(&post.items)
            .bind(&post.settings)
            .bind(post.state)
            .bind(post.publish_at)
            .bind(&post.approval)
            .bind(revision)
            .bind(&post.sent)
            .bind(post.sending_since)
            .bind(&post.error)
            .bind(post.deleted_at)
            .bind(post.campaign_id)
            .bind(post.brand_id)
            .bind(post.has_date)
            .bind(post.takedown)
            .bind(before.map(|before| before.state))
            .run()
            .await?;
        if stored == 0 {
            return Err(Error::invalid(say::refusals::post_changed(&post.id)));
        }
        if post.state == PostState::Queue && post.deleted_at.is_none() {
            let placement = Placement {
                not_before: Some(post.publish_at),
                ..Placement::default()
            };
            self.queue
                .enqueue(tx, placement, &PublishJob::new(post, revision))
                .await?;
        }
        self.update_search_index(tx, before, post).await
    }

    async fn update_search_index(
        &self,
        tx: &mut Tx,
        before: Option<&Post>,
        post: &Post,
    ) -> Result<()> {
        let org = post.org_id;
        let id = post.id.to_string();
        if post.deleted_at.is_some() {
            sources::index_post(
                tx,
                &self.queue,
                org,
                sources::SourceKind::BrandMemory,
                &id,
                "",
            )
            .await?;
            sources::index_post(tx, &self.queue, org, sources::SourceKind::Post, &id, "").await?;
        } else if before.is_none_or(|before| before.items != post.items) {
            let text = post.whole_text();
            sources::index_post(tx, &self.queue, org, sources::SourceKind::Post, &id, &text)
                .await?;
        }
        Ok(())
    }
}

/// Stores how far the publisher has got. Unlike a person's change, it makes no new revision.
pub async fn save_progress(tx: &mut Tx, post: &Post) -> Result<()> {
    let Post {
        id,
        state,
        sent,
        sending_since,
        error,
        publish_at,
        ..
    } = post;
    let sql = "UPDATE posts \
               SET state = $2, sent = $3, sending_since = $4, error = $5, publish_at = $6 \
               WHERE id = $1";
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
