//! Comments on the org's posts. Their text is strangers' input.

use std::collections::HashSet;

use assent_base::{
    error::{Error, Result},
    text::clip,
};
use assent_core::tenancy::{MemberId, OrgId};
use assent_store::{Json, Reader, Tx, id, record, stored_as_text};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    networks::{NetworkReceipt, RemotePost},
    posts::{Post, PostId},
};

const MAX_STORED_CHARS: usize = 10_000;
const MAX_NAME_CHARS: usize = 100;

id!(CommentId);

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    Serialize,
    Deserialize,
    JsonSchema,
    strum::Display,
    strum::EnumString,
)]
#[serde(rename_all = "snake_case")]
#[strum(serialize_all = "snake_case")]
pub enum CommentStatus {
    NeedsReply,
    Handled,
    Ignored,
}

stored_as_text!(CommentStatus);

record! {
    #[derive(Clone, Debug)]
    pub struct Comment {
        pub id: CommentId,
        pub post_id: PostId,
        pub receipt: Json<NetworkReceipt>,
        pub author_name: String,
        pub username: String,
        pub content: String,
        pub likes: i64,
        pub replies: i64,
        pub posted_at: Timestamp,
        pub status: CommentStatus,
        pub assignee_id: Option<MemberId>,
    }
}

impl Comment {
    pub fn author(&self) -> String {
        match self.author_name.trim() {
            "" => format!("@{}", self.username),
            name => format!("{name} (@{})", self.username),
        }
    }
}

pub(crate) async fn find(db: &mut impl Reader, org: OrgId, typed: &str) -> Result<Comment> {
    let select = db
        .sql("SELECT * FROM comments WHERE org_id = $1 AND id = $2")
        .bind(org)
        .bind(typed.trim().to_lowercase());
    select
        .optional()
        .await?
        .ok_or_else(|| Error::not_found(format!("comment {} not found", clip(typed, 64))))
}

/// Stores what a network reports under a post, keeping each comment's status and assignee. An
/// answer of the org's own settles the comment that it answers. Returns the new comments that still
/// need a reply.
pub async fn take_in(tx: &mut Tx, post: &Post, remarks: &[RemotePost]) -> Result<Vec<Comment>> {
    let mut new = Vec::new();
    let mut answered = HashSet::new();
    for remark in remarks {
        let id = CommentId::generate();
        let status = if remark.is_own {
            CommentStatus::Handled
        } else {
            CommentStatus::NeedsReply
        };
        let upsert = tx.sql(
            "INSERT INTO comments (id, org_id, channel_id, post_id, platform_id, \
             parent_platform_id, receipt, author_name, username, content, likes, replies, is_own, \
             posted_at, status) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, \
             $14, $15) ON CONFLICT (channel_id, platform_id) DO UPDATE SET receipt = $7, \
             author_name = $8, username = $9, content = $10, likes = $11, replies = $12 RETURNING \
             *",
        );
        let placed = upsert
            .bind(id)
            .bind(post.org_id)
            .bind(post.channel_id)
            .bind(post.id)
            .bind(&remark.sent.id);
        let placed = placed.bind(&remark.parent).bind(Json(&remark.sent));
        let signed = placed
            .bind(clip(&remark.author_name, MAX_NAME_CHARS))
            .bind(clip(&remark.username, MAX_NAME_CHARS));
        let said = signed
            .bind(clip(&remark.text, MAX_STORED_CHARS))
            .bind(remark.likes)
            .bind(remark.replies);
        let stored: Comment = said
            .bind(remark.is_own)
            .bind(remark.at)
            .bind(status)
            .one()
            .await?;
        match (stored.id == id, remark.is_own) {
            (true, true) => answered.extend(remark.parent.as_deref()),
            (true, false) => new.push(stored),
            (false, _) => {}
        }
    }
    for parent in &answered {
        let update =
            tx.sql("UPDATE comments SET status = $3 WHERE channel_id = $1 AND platform_id = $2");
        update
            .bind(post.channel_id)
            .bind(*parent)
            .bind(CommentStatus::Handled)
            .run()
            .await?;
    }
    new.retain(|comment| !answered.contains(comment.receipt.0.id.as_str()));
    Ok(new)
}
