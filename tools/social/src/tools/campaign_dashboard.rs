//! `campaignDashboard`

use assent_base::{error::Result, text::clip};
use assent_gate::{Caller, ToolResult};
use assent_knowledge::brands;
use assent_store::{Store, record};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};

use crate::{
    Social,
    campaigns::{Campaign, GoalMetric, find},
    channels,
    channels::ChannelId,
    posts::{Post, PostState},
    when::rfc3339,
};

const MAX_LISTED: u32 = 100;
const MAX_CHANNELS: usize = 20;
const PREVIEW_CHARS: usize = 120;

#[derive(Deserialize, JsonSchema)]
#[serde(deny_unknown_fields)]
pub struct Args {
    /// Id or name
    id: Option<String>,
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

pub async fn read(social: Social, caller: Caller, args: Args) -> ToolResult<Value> {
    let mut store = &social.store;
    match &args.id {
        Some(typed) => Ok(dashboard(
            store,
            &caller,
            &find(&mut store, caller.org(), typed).await?,
        )
        .await?),
        None => Ok(list(store, &caller).await?),
    }
}

async fn list(store: &Store, caller: &Caller) -> Result<Value> {
    let select = store.read(
        "SELECT * FROM campaigns WHERE org_id = $1 ORDER BY archived, created_at DESC LIMIT $2",
    );
    let found: Vec<Campaign> = select.bind(caller.org()).bind(MAX_LISTED + 1).all().await?;
    let rows = found.iter().take(MAX_LISTED as usize).map(|Campaign { id, name, details, archived }| {
        json!({ "id": id, "name": name, "archived": archived, "startDate": details.0.start_date, "endDate": details.0.end_date })
    });
    Ok(json!({ "campaigns": Vec::from_iter(rows), "cutShort": found.len() > MAX_LISTED as usize }))
}

async fn dashboard(mut store: &Store, caller: &Caller, campaign: &Campaign) -> Result<Value> {
    let select = store.read(
        "SELECT channel_id, state, COUNT(*) AS posts, COUNT(synced_at) AS synced, \
         CAST(SUM(impressions) AS BIGINT) AS impressions, CAST(SUM(likes) AS BIGINT) AS likes, \
         CAST(SUM(comments) AS BIGINT) AS comments FROM posts WHERE campaign_id = $1 AND \
         deleted_at IS NULL GROUP BY channel_id, state",
    );
    let tallies: Vec<Tally> = select.bind(campaign.id).all().await?;
    let sum = |of: &dyn Fn(&Tally) -> i64| tallies.iter().map(of).sum::<i64>();
    let in_state = |state| sum(&|tally| if tally.state == state { tally.posts } else { 0 });
    let current = |aim| match aim {
        GoalMetric::Impressions => sum(&|tally| tally.impressions),
        GoalMetric::Likes => sum(&|tally| tally.likes),
        GoalMetric::Comments => sum(&|tally| tally.comments),
        GoalMetric::Posts => sum(&|tally| tally.posts) - in_state(PostState::Error),
    };
    let synced = sum(&|tally| tally.synced);
    let engagement = [
        GoalMetric::Impressions,
        GoalMetric::Likes,
        GoalMetric::Comments,
    ]
    .map(|aim| {
        let average = (current(aim) as f64 * 10.0 / synced as f64).round() / 10.0;
        (
            aim.to_string(),
            json!({ "total": current(aim), "average": average }),
        )
    });
    let engagement = (synced > 0).then(|| Map::from_iter(engagement));
    let states = [
        PostState::Draft,
        PostState::Queue,
        PostState::Publishing,
        PostState::Published,
        PostState::Error,
    ];
    let by_state = Map::from_iter(states.map(|state| (state.to_string(), in_state(state).into())));
    let goals = Vec::from_iter(campaign.details.0.goals.iter().flatten().map(|goal| {
        let current = current(goal.metric);
        json!({ "metric": goal.metric, "target": goal.target, "current": current, "progress": goal.progress(current) })
    }));

    let select = store
        .read("SELECT kind, item_id FROM campaign_links WHERE campaign_id = $1")
        .bind(campaign.id);
    let linked: Vec<(String, String)> = select.all().await?;
    let mut channels = channels::all(&mut store, caller.org()).await?;
    channels.retain(|it| {
        tallies.iter().any(|tally| tally.channel_id == it.id)
            || linked.iter().any(|(_, id)| *id == it.id.to_string())
    });
    let mut brands = brands::all(&mut store, caller.org()).await?;
    brands.retain(|it| {
        linked
            .iter()
            .any(|(kind, id)| kind == "brand" && *id == it.id.to_string())
    });
    let top = store.read(
        "SELECT * FROM posts WHERE campaign_id = $1 AND deleted_at IS NULL AND impressions + \
         likes + comments > 0 ORDER BY impressions + likes + comments DESC, id LIMIT 1",
    );
    let top: Option<Post> = top.bind(campaign.id).optional().await?;
    let next = store.read(
        "SELECT * FROM posts WHERE campaign_id = $1 AND state = $2 AND deleted_at IS NULL ORDER \
         BY publish_at LIMIT 5",
    );
    let next: Vec<Post> = next.bind(campaign.id).bind(PostState::Queue).all().await?;
    let brief = |post: &Post| {
        let date = rfc3339(post.publish_at, caller.member.zone());
        json!({ "id": post.id, "publishDate": date, "contentPreview": clip(post.text(), PREVIEW_CHARS) })
    };
    Ok(json!({
        "id": campaign.id, "name": campaign.name, "archived": campaign.archived, "details": campaign.details.0,
        "postsByState": by_state, "engagement": engagement, "goals": goals,
        "note": (synced == 0).then_some("None of its posts has figures from a network yet."),
        "topPost": top.as_ref().map(brief), "nextPosts": Vec::from_iter(next.iter().map(brief)),
        "channels": Vec::from_iter(channels.iter().take(MAX_CHANNELS).map(|it| json!({ "id": it.id, "name": it.name }))),
        "brands": Vec::from_iter(brands.iter().map(|it| json!({ "id": it.id, "name": it.name }))),
        "fileIds": Vec::from_iter(linked.iter().filter(|(kind, _)| kind == "file").map(|(_, id)| id)),
    }))
}
