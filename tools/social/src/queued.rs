//! The posts that have yet to go out, for whoever must stop them: a removal, or a restore.

use assent_base::error::Result;
use assent_core::{files::FileId, tenancy::OrgId};
use assent_store::Reader;

use super::{
    channels::{self, Channel},
    posts::{Post, PostState},
};

/// A post that has yet to go out, with its channel.
pub struct QueuedPost {
    pub post: Post,
    pub channel: Channel,
}

impl QueuedPost {
    /// Whether an item that is not out yet has this file attached.
    pub fn needs_file(&self, file: FileId) -> bool {
        let mut attachments = self.post.unsent_attachments();
        attachments.any(|attachment| attachment.file == file)
    }
}

/// Lists an org's queued posts, soonest first. One that cannot be read cannot be published either,
/// and is left out.
pub async fn all(db: &mut impl Reader, org: OrgId) -> Result<Vec<QueuedPost>> {
    let select = db.sql(
        "SELECT * FROM posts \
         WHERE org_id = $1 AND state IN ($2, $3) AND deleted_at IS NULL \
         ORDER BY publish_at",
    );
    let posts: Vec<Post> = select
        .bind(org)
        .bind(PostState::Queue)
        .bind(PostState::Publishing)
        .all_readable()
        .await?;
    with_channels(db, org, posts).await
}

/// Lists the posts with pictures that wait for a person: drafts, failed posts and those to paste.
pub async fn held_with_pictures(db: &mut impl Reader, org: OrgId) -> Result<Vec<QueuedPost>> {
    let select = db.sql(
        "SELECT * FROM posts \
         WHERE org_id = $1 AND state IN ($2, $3, $4) AND deleted_at IS NULL AND items LIKE $5 \
         ORDER BY publish_at",
    );
    let posts: Vec<Post> = select
        .bind(org)
        .bind(PostState::Draft)
        .bind(PostState::Error)
        .bind(PostState::ToPaste)
        .bind(r#"%"file":%"#)
        .all_readable()
        .await?;
    with_channels(db, org, posts).await
}

async fn with_channels(
    db: &mut impl Reader,
    org: OrgId,
    posts: Vec<Post>,
) -> Result<Vec<QueuedPost>> {
    if posts.is_empty() {
        return Ok(Vec::new());
    }
    let channels = channels::all(db, org).await?;
    let with_channel = |post: Post| {
        let channel = channels
            .iter()
            .find(|channel| channel.id == post.channel_id)?
            .clone();
        Some(QueuedPost { post, channel })
    };
    Ok(posts.into_iter().filter_map(with_channel).collect())
}
