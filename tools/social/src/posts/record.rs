//! A post as it is stored.

use std::collections::BTreeMap;

use assent_base::{
    error::{Error, Result},
    text::clip,
};
use assent_core::{
    delivery::Conversation,
    jobs::Placement,
    tenancy::{MemberId, OrgId},
};
use assent_gate::Caller;
use assent_knowledge::{brands::BrandId, sources};
use assent_store::{Json, Reader, Tx, id, record, stored_as_text};
use jiff::{Timestamp, ToSpan, tz::TimeZone};
use serde::{Deserialize, Serialize};

use super::PostItem;
use crate::{
    Social,
    campaigns::CampaignId,
    channels,
    channels::{Channel, ChannelId},
    networks::NetworkReceipt,
    notify::Addressee,
    publisher::PublishJob,
    text,
};

id!(PostId);

#[derive(
    Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize, strum::Display, strum::EnumString,
)]
#[serde(rename_all = "UPPERCASE")]
#[strum(serialize_all = "UPPERCASE")]
pub enum PostState {
    Draft,
    Queue,
    Publishing,
    Published,
    Error,
}

stored_as_text!(PostState);

#[derive(Clone, Copy, Debug, PartialEq, Eq, Serialize, Deserialize)]
#[serde(rename_all = "lowercase")]
pub enum ReviewStatus {
    Pending,
    Approved,
    Rejected,
}

/// The editorial step, which is separate from the gate's YES.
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

record! {
    #[derive(Clone, Debug)]
    pub struct Post {
        pub id: PostId,
        pub org_id: OrgId,
        pub channel_id: ChannelId,
        pub campaign_id: Option<CampaignId>,
        pub brand_id: Option<BrandId>,
        pub author_id: MemberId,
        /// Where it was asked for.
        pub origin: Option<Json<Conversation>>,
        pub items: Json<Vec<PostItem>>,
        pub settings: Json<BTreeMap<String, String>>,
        pub state: PostState,
        /// When it is due or went out. For a draft with no date, when it was written.
        pub publish_at: Timestamp,
        pub approval: Option<Json<DraftReview>>,
        /// Counts people's changes, and not the publisher's.
        pub revision: i64,
        /// The receipt for each item that is out.
        pub sent: Json<Vec<NetworkReceipt>>,
        /// A send of the next item began then, and its outcome is not known.
        pub sending_since: Option<Timestamp>,
        pub error: Option<String>,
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
            approval: None,
            revision: 0,
            sent: Json(Vec::new()),
            sending_since: None,
            error: None,
            deleted_at: None,
        }
    }

    pub fn text(&self) -> &str {
        self.items.0.first().map_or("", |item| &item.content)
    }

    /// With its follow-ups.
    pub fn whole_text(&self) -> String {
        Vec::from_iter(self.items.0.iter().map(|item| item.content.as_str()))
            .join("\n\n")
            .trim()
            .to_owned()
    }

    /// Enough of it to know it by, for one line of a message.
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

    pub fn noun(&self) -> &'static str {
        if self.items.0.len() > 1 {
            "thread"
        } else {
            "post"
        }
    }

    pub fn review_status(&self) -> Option<ReviewStatus> {
        self.approval.as_ref().map(|approval| approval.0.status)
    }

    pub fn version(&self) -> String {
        format!("{}:{}:{}", self.revision, self.state, self.sent.0.len())
    }

    pub(crate) fn check_unpublished(&self) -> Result<()> {
        match self.state {
            PostState::Publishing => Err(Error::invalid(format!(
                "post {} is being published right now",
                self.id
            ))),
            PostState::Published => Err(Error::invalid(format!(
                "post {} is already published",
                self.id
            ))),
            PostState::Draft | PostState::Queue | PostState::Error => Ok(()),
        }
    }
}

pub async fn get(db: &mut impl Reader, org: OrgId, id: PostId) -> Result<Option<Post>> {
    let select = db.sql("SELECT * FROM posts WHERE org_id = $1 AND id = $2 AND deleted_at IS NULL");
    select.bind(org).bind(id).optional().await
}

/// Published posts, by likes and then by comments.
pub async fn most_liked(db: &mut impl Reader, org: OrgId, limit: u32) -> Result<Vec<Post>> {
    let select = db.sql(
        "SELECT * FROM posts WHERE org_id = $1 AND state = $2 AND deleted_at IS NULL ORDER BY \
         likes DESC, comments DESC, publish_at DESC, id LIMIT $3",
    );
    select
        .bind(org)
        .bind(PostState::Published)
        .bind(limit)
        .all()
        .await
}

/// The first of a channel's posting times that is still to come and has no post.
pub async fn next_free_time(
    db: &mut impl Reader,
    channel: &Channel,
    zone: &TimeZone,
) -> Result<Timestamp> {
    let now = db.store().clock().now();
    let sql = "SELECT publish_at FROM posts WHERE channel_id = $1 AND publish_at > $2 AND \
               deleted_at IS NULL";
    let taken: Vec<Timestamp> = db.sql(sql).bind(channel.id).bind(now).all().await?;
    let days = zone
        .to_datetime(now)
        .date()
        .series(1.day())
        .take(taken.len() + 2);
    let times = days.flat_map(|day| {
        channel
            .posting_times
            .0
            .iter()
            .map(move |time| day.to_datetime(*time))
    });
    let free = times
        .filter_map(|local| zone.to_timestamp(local).ok())
        .filter(|at| *at > now && !taken.contains(at));
    free.min()
        .ok_or_else(|| Error::invalid(format!("{} has no posting times", channel.name)))
}

/// By its own id or a follow-up's, which is the same with `.2`, `.3` and so on.
pub async fn find(db: &mut impl Reader, org: OrgId, typed: &str) -> Result<(Post, Channel)> {
    let missing = || Error::not_found(format!("post {} not found", clip(typed, 64)));
    let id = typed
        .split('.')
        .next()
        .and_then(|id| id.parse().ok())
        .ok_or_else(missing)?;
    let post = get(db, org, id).await?.ok_or_else(missing)?;
    let channel = channels::get(db, org, post.channel_id).await?;
    Ok((post, channel))
}

impl Social {
    /// Stores a person's change to a post that was `before`, or else is new, and has it published
    /// if it is queued.
    pub(crate) async fn save(&self, tx: &mut Tx, before: Option<&Post>, post: &Post) -> Result<()> {
        let revision = post.revision + 1;
        let upsert = tx.sql(
            "INSERT INTO posts (id, org_id, channel_id, author_id, origin, items, settings, \
             state, publish_at, approval, revision, sent, sending_since, error, deleted_at, \
             campaign_id, brand_id) VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, \
             $13, $14, $15, $16, $18) ON CONFLICT (id) DO UPDATE SET items = $6, state = $8, \
             publish_at = $9, approval = $10, revision = $11, sending_since = $13, error = $14, \
             deleted_at = $15, campaign_id = $16 WHERE posts.revision = $11 - 1 AND posts.state = \
             $17",
        );
        let whose = upsert
            .bind(post.id)
            .bind(post.org_id)
            .bind(post.channel_id)
            .bind(post.author_id)
            .bind(&post.origin);
        let what = whose
            .bind(&post.items)
            .bind(&post.settings)
            .bind(post.state)
            .bind(post.publish_at)
            .bind(&post.approval);
        let how_far = what
            .bind(revision)
            .bind(&post.sent)
            .bind(post.sending_since)
            .bind(&post.error)
            .bind(post.deleted_at);
        let was = before.map(|before| before.state);
        if how_far
            .bind(post.campaign_id)
            .bind(was)
            .bind(post.brand_id)
            .run()
            .await?
            == 0
        {
            return Err(Error::invalid(format!(
                "post {} changed just now; look at it again",
                post.id
            )));
        }
        if post.state == PostState::Queue && post.deleted_at.is_none() {
            let route = Placement {
                not_before: Some(post.publish_at),
                ..Placement::default()
            };
            self.queue
                .enqueue(tx, route, &PublishJob::new(post, revision))
                .await?;
        }
        self.index(tx, before, post).await
    }

    async fn index(&self, tx: &mut Tx, before: Option<&Post>, post: &Post) -> Result<()> {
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
            sources::index_post(
                tx,
                &self.queue,
                org,
                sources::SourceKind::Post,
                &id,
                &post.whole_text(),
            )
            .await?;
        }
        Ok(())
    }

    /// Tells a post's author, where they asked for it.
    pub(crate) async fn tell_author(&self, tx: &mut Tx, post: &Post, text: &str) -> Result<()> {
        self.tell(tx, &post.author(), text).await
    }
}
