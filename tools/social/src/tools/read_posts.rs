//! `listPosts` and `getPost`: the two ways to read posts.

use std::collections::BTreeMap;

use assent_core::files::FileId;
use assent_gate::{Caller, ToolResult};
use assent_knowledge::brands::BrandId;
use jiff::ToSpan;
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::{
    delete_post::OnDelete,
    results::{OffsetTime, PostChannel, content_preview},
};
use crate::{
    Social, campaigns,
    campaigns::CampaignId,
    channels,
    channels::ChannelId,
    filter::SqlFilter,
    posts::{
        DraftReview, Post, PostAttachment, PostId, PostState, ReviewStatus, Takedown, find,
        pictures,
    },
    when,
};

const MAX_LIMIT: u32 = 50;
const DEFAULT_LIMIT: u32 = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ListArgs {
    /// First day, YYYY-MM-DD
    start_date: Option<String>,
    /// Last day
    end_date: Option<String>,
    state: Option<StateFilter>,
    campaign_id: Option<String>,
    integration_id: Option<String>,
    #[schemars(range(min = 1))]
    page: Option<u32>,
    #[schemars(range(min = 1, max = MAX_LIMIT))]
    limit: Option<u32>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "snake_case")]
enum StateFilter {
    All,
    Scheduled,
    Draft,
    ToPaste,
    Published,
    Failed,
}

impl StateFilter {
    fn state(self) -> Option<PostState> {
        match self {
            Self::All => None,
            Self::Scheduled => Some(PostState::Queue),
            Self::Draft => Some(PostState::Draft),
            Self::ToPaste => Some(PostState::ToPaste),
            Self::Published => Some(PostState::Published),
            Self::Failed => Some(PostState::Error),
        }
    }
}

/// The result of `listPosts`: one page of posts.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PostList {
    pub posts: Vec<PostSummary>,
    /// `None` on the last page.
    pub next_page: Option<u32>,
}

/// One row of `listPosts`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PostSummary {
    pub id: PostId,
    /// The same as `id`. `deletePost` takes it under this name.
    pub group: PostId,
    pub state: PostState,
    pub publish_date: OffsetTime,
    /// It is a draft with no date, whose `publishDate` only says when it was written.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub undated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub takedown: Option<Takedown>,
    pub integration: PostChannel,
    pub campaign_id: Option<CampaignId>,
    pub approval_status: Option<ReviewStatus>,
    pub content_preview: String,
    pub url: Option<String>,
    pub error: Option<String>,
}

pub(super) async fn list(social: Social, caller: Caller, args: ListArgs) -> ToolResult<PostList> {
    let mut store = &social.store;
    let state = args.state.and_then(StateFilter::state);
    let filter = filter(&social, &caller, &args, state).await?;
    let order = if state == Some(PostState::Queue) {
        "ORDER BY publish_at, id"
    } else {
        "ORDER BY publish_at DESC, id DESC"
    };
    let page = args.page.unwrap_or(1);
    let limit = args.limit.unwrap_or(DEFAULT_LIMIT);
    let skip = page.saturating_sub(1).saturating_mul(limit);
    let select = filter.query(store, "SELECT * FROM posts", order, limit + 1, skip);
    let posts: Vec<Post> = select.all().await?;
    let channels = channels::all(&mut store, caller.org()).await?;
    let summary = |post: &Post| PostSummary {
        id: post.id,
        group: post.id,
        state: post.state,
        publish_date: OffsetTime::new(post.publish_at, caller.member.zone()),
        undated: !post.has_date,
        takedown: post.takedown,
        integration: PostChannel::of(post, &channels),
        campaign_id: post.campaign_id,
        approval_status: post.review_status(),
        content_preview: content_preview(post),
        url: social.post_url(post),
        error: post.error.clone(),
    };
    Ok(PostList {
        posts: posts.iter().take(limit as usize).map(summary).collect(),
        next_page: (posts.len() > limit as usize).then(|| page.saturating_add(1)),
    })
}

async fn filter(
    social: &Social,
    caller: &Caller,
    args: &ListArgs,
    state: Option<PostState>,
) -> ToolResult<SqlFilter> {
    let mut store = &social.store;
    let now = store.clock().now();
    let zone = caller.member.zone();
    let mut filter = SqlFilter::in_org("org_id", caller.org());
    filter.and("deleted_at IS NULL");
    if let Some(state) = state {
        filter.text("state =", state);
    }
    if args.start_date.is_some() || args.end_date.is_some() {
        filter.and("has_date");
    }
    if let Some(typed) = &args.start_date {
        let first = when::day(typed, now, zone)?;
        filter.time("publish_at >=", when::start_of(first, zone)?);
    }
    if let Some(typed) = &args.end_date {
        let day_after = when::day(typed, now, zone)?.saturating_add(1.day());
        filter.time("publish_at <", when::start_of(day_after, zone)?);
    }
    if let Some(typed) = &args.campaign_id {
        let campaign = campaigns::find(&mut store, caller.org(), typed).await?;
        filter.text("campaign_id =", campaign.id);
    }
    if let Some(typed) = &args.integration_id {
        let channel = channels::find(&mut store, caller.org(), typed).await?;
        filter.text("channel_id =", channel.id);
    }
    Ok(filter)
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetArgs {
    id: String,
}

/// The result of `getPost`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PostDetails {
    pub group: PostId,
    pub integration_id: ChannelId,
    /// The channel's name.
    pub channel: String,
    pub state: PostState,
    /// It is a draft with no date, whose `publishDate` only says when it was written.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub undated: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub takedown: Option<Takedown>,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub on_delete: Option<OnDelete>,
    /// Its last send failed in a way that may have published it.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub is_in_doubt: bool,
    pub campaign_id: Option<CampaignId>,
    pub brand_id: Option<BrandId>,
    pub settings: BTreeMap<String, String>,
    /// The post, and then its follow-ups.
    pub posts: Vec<ThreadItem>,
    /// See [`Post::version`].
    pub version: String,
    pub approval: Option<DraftReview>,
    pub url: Option<String>,
    pub error: Option<String>,
}

impl PostDetails {
    /// When the post is due or went out, unless it is a draft with no date.
    pub fn publish_date(&self) -> Option<&OffsetTime> {
        let first = self.posts.first().filter(|_| !self.undated)?;
        Some(&first.publish_date)
    }
}

/// One item of a post, as `getPost` gives it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ThreadItem {
    /// The post's id, with `.2`, `.3` and so on for a follow-up.
    pub id: String,
    pub content: String,
    pub state: PostState,
    pub publish_date: OffsetTime,
    pub image_count: usize,
    pub attachments: Vec<PostAttachment>,
    /// The attachments whose files have been removed. An edit must leave them out.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub removed_files: Vec<FileId>,
}

impl ThreadItem {
    /// The attachments that an edit can keep. An item that is out must stay as it is.
    pub fn keepable_attachments(&self) -> impl Iterator<Item = &PostAttachment> + Clone {
        self.attachments.iter().filter(|attachment| {
            self.state == PostState::Published || !self.removed_files.contains(&attachment.file)
        })
    }
}

pub(super) async fn get(social: Social, caller: Caller, args: GetArgs) -> ToolResult<PostDetails> {
    let mut store = &social.store;
    let (post, channel) = find(&mut store, caller.org(), &args.id).await?;
    let mut items = Vec::new();
    for (number, item) in (1..).zip(&post.items.0) {
        let id = if number == 1 {
            post.id.to_string()
        } else {
            format!("{}.{number}", post.id)
        };
        let is_sent = number <= post.sent.0.len();
        let mut removed_files = Vec::new();
        for attachment in &item.attachments {
            if pictures::is_removed(&mut store, post.org_id, attachment.file).await? {
                removed_files.push(attachment.file);
            }
        }
        items.push(ThreadItem {
            id,
            content: item.content.clone(),
            state: if is_sent {
                PostState::Published
            } else {
                post.state
            },
            publish_date: OffsetTime::new(post.publish_at, caller.member.zone()),
            image_count: item.attachments.len(),
            attachments: item.attachments.clone(),
            removed_files,
        });
    }
    Ok(PostDetails {
        group: post.id,
        integration_id: channel.id,
        on_delete: OnDelete::of(&post, &channel),
        is_in_doubt: post.state == PostState::Error && post.sending_since.is_some(),
        channel: channel.name,
        state: post.state,
        undated: !post.has_date,
        takedown: post.takedown,
        campaign_id: post.campaign_id,
        brand_id: post.brand_id,
        posts: items,
        version: post.version(),
        url: social.post_url(&post),
        settings: post.settings.0,
        approval: post.approval.map(|review| review.0),
        error: post.error,
    })
}
