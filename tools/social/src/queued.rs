//! The posts that have yet to go out, for whoever must stop them: a removal, or a restore.

use assent_base::error::Result;
use assent_core::{files::FileId, tenancy::OrgId};
use assent_store::Reader;

use super::{
    channels::{self, Channel},
    posts::{Post, PostState},
};

/// A post that waits for its time or is being sent, with its channel.
pub struct QueuedPost {
    pub post: Post,
    pub channel: Channel,
}

impl QueuedPost {
    /// Whether an item that is not out yet has this file attached.
    pub fn needs_file(&self, file: FileId) -> bool {
        let unsent = self.post.items.0.iter().skip(self.post.sent.0.len());
        unsent
            .flat_map(|item| &item.attachments)
            .any(|attachment| attachment.file == file)
    }
}

/// Lists an org's queued posts, soonest first. One that cannot be read cannot be published either,
/// and is left out.
pub async fn all(db: &mut impl Reader, org: OrgId) -> Result<Vec<QueuedPost>> {
    let channels = channels::all(db, org).await?;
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
    let with_channel = |post: Post| {
        let channel = channels
            .iter()
            .find(|channel| channel.id == post.channel_id)?
            .clone();
        Some(QueuedPost { post, channel })
    };
    Ok(posts.into_iter().filter_map(with_channel).collect())
}
