//! `listPosts` and `getPost`

use assent_base::text::clip;
use assent_gate::{Caller, ToolResult};
use jiff::ToSpan;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Social, campaigns, channels,
    filter::SqlFilter,
    posts::{Post, PostState, find},
    when,
    when::rfc3339,
};

const MAX_LIMIT: u32 = 50;
const DEFAULT_LIMIT: u32 = 20;
const PREVIEW_CHARS: usize = 120;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct ListArgs {
    /// First day, YYYY-MM-DD
    start_date: Option<String>,
    /// Last day
    end_date: Option<String>,
    state: Option<Which>,
    campaign_id: Option<String>,
    integration_id: Option<String>,
    #[schemars(range(min = 1))]
    page: Option<u32>,
    #[schemars(range(min = 1, max = MAX_LIMIT))]
    limit: Option<u32>,
}

#[derive(Clone, Copy, Deserialize, JsonSchema)]
#[serde(rename_all = "lowercase")]
enum Which {
    All,
    Scheduled,
    Draft,
    Published,
    Failed,
}

pub async fn list(social: Social, caller: Caller, args: ListArgs) -> ToolResult<Value> {
    let mut store = &social.store;
    let now = store.clock().now();
    let zone = caller.member.zone();
    let state = match args.state {
        None | Some(Which::All) => None,
        Some(Which::Scheduled) => Some(PostState::Queue),
        Some(Which::Draft) => Some(PostState::Draft),
        Some(Which::Published) => Some(PostState::Published),
        Some(Which::Failed) => Some(PostState::Error),
    };
    let mut filter = SqlFilter::in_org("org_id", caller.org());
    filter.and("deleted_at IS NULL");
    if let Some(state) = state {
        filter.text("state =", state);
    }
    if let Some(first) = &args.start_date {
        filter.time(
            "publish_at >=",
            when::start_of(when::day(first, now, zone)?, zone)?,
        );
    }
    if let Some(last) = &args.end_date {
        filter.time(
            "publish_at <",
            when::start_of(when::day(last, now, zone)?.saturating_add(1.day()), zone)?,
        );
    }
    if let Some(campaign) = &args.campaign_id {
        filter.text(
            "campaign_id =",
            campaigns::find(&mut store, caller.org(), campaign)
                .await?
                .id,
        );
    }
    if let Some(channel) = &args.integration_id {
        filter.text(
            "channel_id =",
            channels::find(&mut store, caller.org(), channel).await?.id,
        );
    }

    let order = if state == Some(PostState::Queue) {
        "ORDER BY publish_at, id"
    } else {
        "ORDER BY publish_at DESC, id DESC"
    };
    let page = args.page.unwrap_or(1);
    let limit = args.limit.unwrap_or(DEFAULT_LIMIT);
    let skip = page.saturating_sub(1).saturating_mul(limit);
    let posts: Vec<Post> = filter
        .query(store, "SELECT * FROM posts", order, limit + 1, skip)
        .all()
        .await?;
    let channels = channels::all(&mut store, caller.org()).await?;
    let rows = posts.iter().take(limit as usize).map(|post| {
        let channel = channels.iter().find(|channel| channel.id == post.channel_id);
        json!({
            "id": post.id, "group": post.id, "state": post.state, "publishDate": rfc3339(post.publish_at, zone),
            "integration": { "id": post.channel_id, "name": channel.map(|channel| &channel.name) },
            "campaignId": post.campaign_id, "approvalStatus": post.review_status(),
            "contentPreview": clip(post.text(), PREVIEW_CHARS),
            "url": social.link(post), "error": post.error,
        })
    });
    let next_page = (posts.len() > limit as usize).then(|| page.saturating_add(1));
    Ok(json!({ "posts": Vec::from_iter(rows), "nextPage": next_page }))
}

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct GetArgs {
    id: String,
}

pub async fn get(social: Social, caller: Caller, args: GetArgs) -> ToolResult<Value> {
    let (post, channel) = find(&mut &social.store, caller.org(), &args.id).await?;
    let date = rfc3339(post.publish_at, caller.member.zone());
    let items = (1..).zip(&post.items.0).map(|(number, item)| {
        let id = if number == 1 {
            post.id.to_string()
        } else {
            format!("{}.{number}", post.id)
        };
        let state = if number <= post.sent.0.len() {
            PostState::Published
        } else {
            post.state
        };
        json!({
            "id": id, "content": item.content, "state": state, "publishDate": date,
            "imageCount": item.attachments.len(), "attachments": item.attachments,
        })
    });
    Ok(json!({
        "group": post.id, "integrationId": channel.id, "channel": channel.name, "state": post.state,
        "campaignId": post.campaign_id, "brandId": post.brand_id, "settings": post.settings.0,
        "posts": Vec::from_iter(items), "version": post.version(),
        "approval": post.approval.as_ref().map(|approval| &approval.0), "url": social.link(&post), "error": post.error,
    }))
}

impl Social {
    /// Where a published post can be read.
    pub(crate) fn link(&self, post: &Post) -> Option<String> {
        post.sent
            .0
            .first()?
            .url
            .as_deref()
            .map(|address| self.absolute(address))
    }
}
