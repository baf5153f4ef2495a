//! Comments on the org's posts. Their text is strangers' input.

use std::collections::HashSet;

use assent_base::{
    error::{Error, Result},
    text::clip,
};
use assent_core::tenancy::{MemberId, OrgId};
use assent_store::{Json, Reader, Store, Tx, id, record, stored_as_text};
use jiff::Timestamp;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    filter::SqlFilter,
    networks::{NetworkReceipt, RemotePost},
    posts::{Post, PostId},
    say,
};

const MAX_STORED_CHARS: usize = 10_000;
const MAX_NAME_CHARS: usize = 100;
/// For a whole page of comments together.
const MAX_OWN_REPLIES: u32 = 500;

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
    /// A reply that someone wrote under one of the org's posts.
    #[derive(Clone, Debug)]
    pub struct Comment {
        pub id: CommentId,
        pub post_id: PostId,
        /// How the network identifies it, which a reply to it needs.
        pub receipt: Json<NetworkReceipt>,
        /// The network's id of what it answers.
        pub parent_platform_id: Option<String>,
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
    /// The author's display name, if they have one, and their username.
    pub fn author(&self) -> String {
        match self.author_name.trim() {
            "" => format!("@{}", self.username),
            name => format!("{name} (@{})", self.username),
        }
    }

    pub fn answers(&self, other: &Self) -> bool {
        self.post_id == other.post_id
            && self.parent_platform_id.as_ref() == Some(&other.receipt.0.id)
    }
}

/// The org's own replies to any of these comments, oldest first.
pub async fn own_replies(store: &Store, org: OrgId, to: &[Comment]) -> Result<Vec<Comment>> {
    if to.is_empty() {
        return Ok(Vec::new());
    }
    let posts: Vec<_> = to.iter().map(|comment| comment.post_id).collect();
    let parents: Vec<_> = to.iter().map(|comment| &comment.receipt.0.id).collect();
    let mut filter = SqlFilter::in_org("org_id", org);
    filter.and("is_own");
    filter.any_of("post_id", posts);
    filter.any_of("parent_platform_id", parents);
    // With an ORDER BY, the database might walk through all of the org's comments in that order.
    let select = filter.query(store, "SELECT * FROM comments", "", MAX_OWN_REPLIES, 0);
    let mut replies: Vec<Comment> = select.all().await?;
    replies.sort_by_key(|reply| reply.posted_at);
    Ok(replies)
}

pub async fn find(db: &mut impl Reader, org: OrgId, typed: &str) -> Result<Comment> {
    let select = db
        .sql("SELECT * FROM comments WHERE org_id = $1 AND id = $2")
        .bind(org)
        .bind(typed.trim().to_lowercase());
    select
        .optional()
        .await?
        .ok_or_else(|| Error::not_found(say::refusals::no_such_comment(&clip(typed, 64))))
}

/// Stores what a network reports under a post, keeping each comment's status and assignee. An
/// answer of the org's own settles the comment that it answers. Returns the new comments that still
/// need a reply.
pub async fn store_reported(
    tx: &mut Tx,
    post: &Post,
    comments: &[RemotePost],
) -> Result<Vec<Comment>> {
    let mut new = Vec::new();
    let mut answered = HashSet::new();
    for reported in comments {
        let id = CommentId::generate();
        let status = if reported.is_own {
            CommentStatus::Handled
        } else {
            CommentStatus::NeedsReply
        };
        let upsert = tx.sql(
            "INSERT INTO comments (id, org_id, channel_id, post_id, platform_id, \
               parent_platform_id, receipt, author_name, username, content, likes, replies, \
               is_own, posted_at, status) \
             VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14, $15) \
             ON CONFLICT (channel_id, platform_id) DO UPDATE \
             SET receipt = $7, author_name = $8, username = $9, content = $10, likes = $11, \
               replies = $12 \
             RETURNING *",
        );
        let stored: Comment = upsert
            .bind(id)
            .bind(post.org_id)
            .bind(post.channel_id)
            .bind(post.id)
            .bind(&reported.sent.id)
            .bind(&reported.parent)
            .bind(Json(&reported.sent))
            .bind(clip(&reported.author_name, MAX_NAME_CHARS))
            .bind(clip(&reported.username, MAX_NAME_CHARS))
            .bind(clip(&reported.text, MAX_STORED_CHARS))
            .bind(reported.likes)
            .bind(reported.replies)
            .bind(reported.is_own)
            .bind(reported.at)
            .bind(status)
            .one()
            .await?;
        let was_known = stored.id != id;
        if was_known {
            continue;
        }
        if reported.is_own {
            answered.extend(reported.parent.as_deref());
        } else {
            new.push(stored);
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
