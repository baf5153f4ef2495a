//! `campaignDashboard`: how one campaign is going, or the list of campaigns.

use assent_base::error::Result;
use assent_gate::{Caller, ToolResult};
use assent_knowledge::brands;
use assent_store::{Store, record};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::results::{OffsetTime, content_preview};
use crate::{
    Social,
    campaigns::{self, Campaign, CampaignDetails, CampaignId, GoalMetric},
    channels::{self, ChannelId},
    posts::{Post, PostId, PostState},
    say,
};

const MAX_LISTED: u32 = 100;
const MAX_CHANNELS: usize = 20;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    /// Id or name
    id: Option<String>,
}

#[derive(Serialize)]
#[serde(untagged)]
pub(super) enum ListOrDashboard {
    List(CampaignList),
    Dashboard(Box<CampaignDashboard>),
}

/// The result of a call with no id. Current campaigns come first, newest first.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CampaignList {
    pub campaigns: Vec<CampaignSummary>,
    /// Whether the org has more campaigns than are listed.
    pub cut_short: bool,
}

/// One row of a [`CampaignList`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CampaignSummary {
    pub id: CampaignId,
    pub name: String,
    pub archived: bool,
    pub start_date: Option<String>,
    pub end_date: Option<String>,
}

/// The result of a call with an id.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CampaignDashboard {
    pub id: CampaignId,
    pub name: String,
    pub archived: bool,
    pub details: CampaignDetails,
    /// See [`Campaign::version`].
    pub version: String,
    pub posts_by_state: PostsByState,
    /// `None` until a network has reported on one of its posts.
    pub engagement: Option<Engagement>,
    pub goals: Vec<GoalProgress>,
    /// Says why there is no `engagement`.
    pub note: Option<String>,
    pub top_post: Option<CampaignPost>,
    pub next_posts: Vec<CampaignPost>,
    pub channels: Vec<CampaignItem>,
    pub brands: Vec<CampaignItem>,
    pub file_ids: Vec<String>,
}

/// How many of a campaign's posts are in each [`PostState`].
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "UPPERCASE")]
pub struct PostsByState {
    pub draft: i64,
    pub queue: i64,
    pub publishing: i64,
    pub to_paste: i64,
    pub published: i64,
    pub error: i64,
}

/// What a campaign's posts drew.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Engagement {
    pub impressions: MetricTotal,
    pub likes: MetricTotal,
    pub comments: MetricTotal,
}

/// One metric over a campaign's posts.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct MetricTotal {
    pub total: i64,
    /// For each post that has figures, to one decimal.
    pub average: f64,
}

/// How near a campaign is to one of its goals.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct GoalProgress {
    pub metric: GoalMetric,
    pub target: u32,
    pub current: i64,
    /// In percent.
    pub progress: i64,
    /// No channel reports its metric, so it will stay at 0.
    #[serde(default, skip_serializing_if = "std::ops::Not::not")]
    pub unmeasured: bool,
}

/// A post as a dashboard lists it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CampaignPost {
    pub id: PostId,
    pub publish_date: OffsetTime,
    pub content_preview: String,
}

/// A channel or a brand that belongs to a campaign.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct CampaignItem {
    pub id: String,
    pub name: String,
}

record! {
    /// The posts of one channel that are in one state.
    struct Tally {
        channel_id: ChannelId,
        state: PostState,
        posts: i64,
        synced: i64,
        impressions: i64,
        likes: i64,
        comments: i64,
    }
}

record! {
    /// Something other than a post that `campaignTag` added.
    struct TaggedItem {
        kind: String,
        item_id: String,
    }
}

pub(super) async fn read(
    social: Social,
    caller: Caller,
    args: Args,
) -> ToolResult<ListOrDashboard> {
    let mut store = &social.store;
    let Some(typed) = &args.id else {
        return Ok(ListOrDashboard::List(list(store, &caller).await?));
    };
    let campaign = campaigns::find(&mut store, caller.org(), typed).await?;
    let dashboard = dashboard(store, &caller, campaign).await?;
    Ok(ListOrDashboard::Dashboard(Box::new(dashboard)))
}

async fn list(store: &Store, caller: &Caller) -> Result<CampaignList> {
    let select = store.read(
        "SELECT * FROM campaigns WHERE org_id = $1 ORDER BY archived, created_at DESC LIMIT $2",
    );
    let mut found: Vec<Campaign> = select.bind(caller.org()).bind(MAX_LISTED + 1).all().await?;
    let cut_short = found.len() > MAX_LISTED as usize;
    found.truncate(MAX_LISTED as usize);
    let summary = |campaign: Campaign| CampaignSummary {
        id: campaign.id,
        name: campaign.name,
        archived: campaign.archived,
        start_date: campaign.details.0.start_date,
        end_date: campaign.details.0.end_date,
    };
    Ok(CampaignList {
        campaigns: found.into_iter().map(summary).collect(),
        cut_short,
    })
}

async fn dashboard(
    mut store: &Store,
    caller: &Caller,
    campaign: Campaign,
) -> Result<CampaignDashboard> {
    let tallies = Tallies::read(store, campaign.id).await?;
    let select = store.read("SELECT kind, item_id FROM campaign_links WHERE campaign_id = $1");
    let tagged: Vec<TaggedItem> = select.bind(campaign.id).all().await?;
    let is_tagged = |kind: &str, id: &str| {
        tagged
            .iter()
            .any(|item| item.kind == kind && item.item_id == id)
    };

    let mut channels = Vec::new();
    for channel in channels::all(&mut store, caller.org()).await? {
        let id = channel.id.to_string();
        if tallies.has_channel(channel.id) || is_tagged("channel", &id) {
            channels.push(CampaignItem {
                id,
                name: channel.name,
            });
        }
    }
    channels.truncate(MAX_CHANNELS);
    let mut brands = Vec::new();
    for brand in brands::all(&mut store, caller.org()).await? {
        let id = brand.id.to_string();
        if is_tagged("brand", &id) {
            brands.push(CampaignItem {
                id,
                name: brand.name,
            });
        }
    }
    let files = tagged.iter().filter(|item| item.kind == "file");

    let listed = |post: &Post| CampaignPost {
        id: post.id,
        publish_date: OffsetTime::new(post.publish_at, caller.member.zone()),
        content_preview: content_preview(post),
    };
    let top_post = top_post(store, campaign.id).await?;
    let next_posts = next_posts(store, campaign.id).await?;
    let engagement = tallies.engagement();
    Ok(CampaignDashboard {
        id: campaign.id,
        version: campaign.version(),
        name: campaign.name,
        archived: campaign.archived,
        goals: tallies.goals(&campaign.details.0),
        details: campaign.details.0,
        posts_by_state: tallies.by_state(),
        note: engagement
            .is_none()
            .then(|| say::no_figures_for_campaign().to_string()),
        engagement,
        top_post: top_post.as_ref().map(listed),
        next_posts: next_posts.iter().map(listed).collect(),
        channels,
        brands,
        file_ids: files.map(|file| file.item_id.clone()).collect(),
    })
}

async fn top_post(store: &Store, campaign: CampaignId) -> Result<Option<Post>> {
    let select = store.read(
        "SELECT * FROM posts \
         WHERE campaign_id = $1 AND deleted_at IS NULL AND impressions + likes + comments > 0 \
         ORDER BY impressions + likes + comments DESC, id LIMIT 1",
    );
    select.bind(campaign).optional().await
}

async fn next_posts(store: &Store, campaign: CampaignId) -> Result<Vec<Post>> {
    let select = store.read(
        "SELECT * FROM posts \
         WHERE campaign_id = $1 AND state = $2 AND deleted_at IS NULL \
         ORDER BY publish_at LIMIT 5",
    );
    select.bind(campaign).bind(PostState::Queue).all().await
}

struct Tallies(Vec<Tally>);

impl Tallies {
    async fn read(store: &Store, campaign: CampaignId) -> Result<Self> {
        let select = store.read(
            "SELECT channel_id, state, COUNT(*) AS posts, COUNT(synced_at) AS synced, \
               CAST(SUM(impressions) AS BIGINT) AS impressions, \
               CAST(SUM(likes) AS BIGINT) AS likes, CAST(SUM(comments) AS BIGINT) AS comments \
             FROM posts \
             WHERE campaign_id = $1 AND deleted_at IS NULL \
             GROUP BY channel_id, state",
        );
        select.bind(campaign).all().await.map(Self)
    }

    fn has_channel(&self, channel: ChannelId) -> bool {
        self.0.iter().any(|tally| tally.channel_id == channel)
    }

    fn sum(&self, column: fn(&Tally) -> i64) -> i64 {
        self.0.iter().map(column).sum()
    }

    fn posts_in(&self, state: PostState) -> i64 {
        let in_state = self.0.iter().filter(|tally| tally.state == state);
        in_state.map(|tally| tally.posts).sum()
    }

    fn current(&self, metric: GoalMetric) -> i64 {
        match metric {
            GoalMetric::Impressions => self.sum(|tally| tally.impressions),
            GoalMetric::Likes => self.sum(|tally| tally.likes),
            GoalMetric::Comments => self.sum(|tally| tally.comments),
            GoalMetric::Posts => self.sum(|tally| match tally.state {
                PostState::Draft | PostState::Error => 0,
                _ => tally.posts,
            }),
        }
    }

    fn by_state(&self) -> PostsByState {
        PostsByState {
            draft: self.posts_in(PostState::Draft),
            queue: self.posts_in(PostState::Queue),
            publishing: self.posts_in(PostState::Publishing),
            to_paste: self.posts_in(PostState::ToPaste),
            published: self.posts_in(PostState::Published),
            error: self.posts_in(PostState::Error),
        }
    }

    fn engagement(&self) -> Option<Engagement> {
        let synced = self.sum(|tally| tally.synced);
        let total_of = |metric| {
            let total = self.current(metric);
            let average = (total as f64 * 10.0 / synced as f64).round() / 10.0;
            MetricTotal { total, average }
        };
        (synced > 0).then(|| Engagement {
            impressions: total_of(GoalMetric::Impressions),
            likes: total_of(GoalMetric::Likes),
            comments: total_of(GoalMetric::Comments),
        })
    }

    fn goals(&self, details: &CampaignDetails) -> Vec<GoalProgress> {
        let mut goals = Vec::new();
        for goal in details.goals.iter().flatten() {
            let current = self.current(goal.metric);
            goals.push(GoalProgress {
                metric: goal.metric,
                target: goal.target,
                current,
                progress: goal.progress(current),
                unmeasured: !goal.metric.is_measured(),
            });
        }
        goals
    }
}
