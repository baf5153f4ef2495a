//! A post as it is stored.

use std::collections::BTreeMap;

use assent_base::{
    error::{Error, Result},
    text::clip,
};
use assent_core::{
    delivery::Conversation,
    files::FileId,
    tenancy::{MemberId, OrgId},
};
use assent_gate::Caller;
use assent_knowledge::brands::BrandId;
use assent_store::{Json, Reader, id, record, stored_as_text};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};

use crate::{
    campaigns::CampaignId,
    channels,
    channels::{Channel, ChannelId},
    networks::NetworkReceipt,
    notify::Addressee,
    say, text,
};

id!(PostId);

/// Where a post is on its way from draft to network.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "SCREAMING_SNAKE_CASE")]
#[strum(serialize_all = "SCREAMING_SNAKE_CASE")]
pub enum PostState {
    Draft,
    /// Waiting for its time.
    Queue,
    Publishing,
    /// A manual channel's post that is due, until someone says that they have pasted it.
    ToPaste,
    Published,
    /// It failed or was held back, and waits for a person.
    Error,
}

stored_as_text!(PostState);

/// How a request to take a post off its network stands. Once it is off, the post is deleted.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Takedown {
    Pending,
    /// The post is still up, and its `error` says why.
    Failed,
}

stored_as_text!(Takedown);

/// What the editorial review of a draft decided.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReviewStatus {
    Pending,
    Approved,
    Rejected,
}

/// The editorial review of a draft, which is separate from the gate's YES.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct DraftReview {
    pub status: ReviewStatus,
    pub by: Option<String>,
    pub at: Option<Timestamp>,
    pub note: Option<String>,
}

impl DraftReview {
    pub const PENDING: Self = Self {
        status: ReviewStatus::Pending,
        by: None,
        at: None,
        note: None,
    };
}

/// A post, or one of its follow-ups.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PostItem {
    pub content: String,
    #[serde(default)]
    pub attachments: Vec<PostAttachment>,
}

/// A picture from the org's library, with the alt text that it has in this post.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct PostAttachment {
    pub file: FileId,
    pub name: String,
    pub bytes: u64,
    pub alt: String,
}

record! {
    /// A post or a thread for one channel.
    #[derive(Clone, Debug)]
    pub struct Post {
        pub id: PostId,
        pub org_id: OrgId,
        pub channel_id: ChannelId,
        pub campaign_id: Option<CampaignId>,
        pub brand_id: Option<BrandId>,
        pub author_id: MemberId,
        /// The conversation in which it was asked for, where its author is told of it.
        pub origin: Option<Json<Conversation>>,
        pub items: Json<Vec<PostItem>>,
        pub settings: Json<BTreeMap<String, String>>,
        pub state: PostState,
        /// When it is due or went out. For a draft with no date, when it was written.
        pub publish_at: Timestamp,
        /// Only a draft can be without one.
        pub has_date: bool,
        pub approval: Option<Json<DraftReview>>,
        /// Counts people's changes, and not the publisher's.
        pub revision: i64,
        /// The network's receipt for each item that has been published.
        pub sent: Json<Vec<NetworkReceipt>>,
        /// When a send of the next item began, for as long as its outcome is not known.
        pub sending_since: Option<Timestamp>,
        pub error: Option<String>,
        pub takedown: Option<Takedown>,
        pub deleted_at: Option<Timestamp>,
    }
}

impl Post {
    pub(crate) fn draft(
        caller: &Caller,
        channel: &Channel,
        items: Vec<PostItem>,
        publish_at: Timestamp,
    ) -> Self {
        Self {
            id: PostId::generate(),
            org_id: caller.org(),
            channel_id: channel.id,
            campaign_id: None,
            brand_id: None,
            author_id: caller.member.id,
            origin: caller.conversation().cloned().map(Json),
            items: Json(items),
            settings: Json(BTreeMap::new()),
            state: PostState::Draft,
            publish_at,
            has_date: true,
            approval: None,
            revision: 0,
            sent: Json(Vec::new()),
            sending_since: None,
            error: None,
            takedown: None,
            deleted_at: None,
        }
    }

    /// The text of the first item.
    pub fn text(&self) -> &str {
        self.items.0.first().map_or("", |item| &item.content)
    }

    /// The text of all items, with blank lines between them.
    pub fn whole_text(&self) -> String {
        let texts: Vec<_> = self
            .items
            .0
            .iter()
            .map(|item| item.content.as_str())
            .collect();
        texts.join("\n\n").trim().to_owned()
    }

    /// The start of its text in quotes, for one line of a message.
    pub fn excerpt(&self) -> String {
        text::excerpt(self.text())
    }

    pub(crate) fn author(&self) -> Addressee {
        Addressee {
            org: self.org_id,
            member: self.author_id,
            conversation: self.origin.clone().map(|origin| origin.0),
        }
    }

    /// How many items it has. More than one make a thread.
    pub fn item_count(&self) -> usize {
        self.items.0.len()
    }

    pub fn noun(&self) -> &'static str {
        if self.items.0.len() > 1 {
            "thread"
        } else {
            "post"
        }
    }

    /// When it is due or went out, unless it is a draft with no date.
    pub fn date(&self) -> Option<Timestamp> {
        self.has_date.then_some(self.publish_at)
    }

    pub fn review_status(&self) -> Option<ReviewStatus> {
        self.approval.as_ref().map(|approval| approval.0.status)
    }

    /// Changes whenever the post does, so that a YES to an older state runs nothing.
    pub fn version(&self) -> String {
        format!("{}:{}:{}", self.revision, self.state, self.sent.0.len())
    }

    /// Fails while the post is on its way to its network, or off it.
    pub(crate) fn check_at_rest(&self) -> Result<()> {
        let id = self.id;
        if self.state == PostState::Publishing {
            return Err(Error::invalid(say::refusals::being_published(&id)));
        }
        if self.takedown == Some(Takedown::Pending) {
            return Err(Error::invalid(say::refusals::being_taken_down(&id)));
        }
        Ok(())
    }

    pub(crate) fn check_unpublished(&self) -> Result<()> {
        self.check_at_rest()?;
        if self.state == PostState::Published {
            return Err(Error::invalid(say::refusals::already_published(&self.id)));
        }
        Ok(())
    }

    /// The pictures of the items that are not out yet.
    pub(crate) fn unsent_attachments(&self) -> impl Iterator<Item = &PostAttachment> {
        let unsent = self.items.0.iter().skip(self.sent.0.len());
        unsent.flat_map(|item| &item.attachments)
    }
}

/// Reads a post, unless it has been deleted.
pub async fn get(db: &mut impl Reader, org: OrgId, id: PostId) -> Result<Option<Post>> {
    let select = db.sql("SELECT * FROM posts WHERE org_id = $1 AND id = $2 AND deleted_at IS NULL");
    select.bind(org).bind(id).optional().await
}

/// Lists published posts, by likes and then by comments.
pub async fn most_liked(db: &mut impl Reader, org: OrgId, limit: u32) -> Result<Vec<Post>> {
    let select = db.sql(
        "SELECT * FROM posts \
         WHERE org_id = $1 AND state = $2 AND deleted_at IS NULL \
         ORDER BY likes DESC, comments DESC, publish_at DESC, id LIMIT $3",
    );
    select
        .bind(org)
        .bind(PostState::Published)
        .bind(limit)
        .all()
        .await
}

/// Finds a post and its channel, by the post's id or a follow-up's. A follow-up's id is the post's
/// with `.2`, `.3` and so on.
pub async fn find(db: &mut impl Reader, org: OrgId, typed: &str) -> Result<(Post, Channel)> {
    let missing = || Error::not_found(say::refusals::no_such_post(&clip(typed, 64)));
    let id = typed
        .split('.')
        .next()
        .and_then(|id| id.parse().ok())
        .ok_or_else(missing)?;
    let post = get(db, org, id).await?.ok_or_else(missing)?;
    let channel = channels::get(db, org, post.channel_id).await?;
    Ok((post, channel))
}
