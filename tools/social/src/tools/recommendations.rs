//! `recommendations`: what the figures suggest doing. Each quotes the numbers behind it.

use assent_base::{error::Result, text::count};
use assent_core::tenancy::Org;
use assent_gate::{Caller, ToolResult, typed::NoArguments};
use assent_store::{Json, Store, record};
use jiff::{ToSpan, civil::Date};
use serde::{Deserialize, Serialize};

use crate::{
    Social,
    analytics::{
        hours::{self, WINDOW},
        snapshots::{self, MetricSnapshot},
    },
    channels,
    channels::Channel,
    comments::CommentStatus,
    metric::Metric,
    posts::{PostId, PostItem},
    text::excerpt,
};

const DAYS: i64 = 90;
const TOLERABLE_BACKLOG: i64 = 5;
/// Below this, a fall is noise.
const LEAST_BASELINE: i64 = 100;

/// The result of `recommendations`, most urgent first.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct RecommendationList {
    pub recommendations: Vec<Recommendation>,
}

/// One thing that the figures suggest doing.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Recommendation {
    #[serde(rename = "type")]
    pub kind: String,
    /// 1 is the most urgent.
    pub priority: u8,
    pub title: String,
    pub description: String,
    pub action: String,
}

record! {
    struct TopPost {
        id: PostId,
        items: Json<Vec<PostItem>>,
        impressions: i64,
        engagement: i64,
    }
}

pub(super) async fn read(
    social: Social,
    caller: Caller,
    _: NoArguments,
) -> ToolResult<RecommendationList> {
    let mut store = &social.store;
    let org = &caller.member.org;
    let channels = channels::all(&mut store, org.id).await?;
    let today = org.today(store.clock().now());
    let mut covered = false;
    let mut falls = Vec::new();
    for channel in &channels {
        let history = snapshots::of_channel(
            store,
            channel.id,
            today.saturating_sub((2 * DAYS - 1).days()),
            today,
        )
        .await?;
        covered |= history
            .iter()
            .any(|snapshot| snapshot.day > today.saturating_sub(DAYS.days()));
        falls.extend(underperforming(channel, &history, today));
    }
    let no_coverage = (!covered).then(|| Recommendation {
        kind: "no_coverage".into(),
        priority: 1,
        title: "There are no figures yet".into(),
        description: format!(
            "0 of {} reported anything in the last {DAYS} days.",
            count(channels.len(), "channel")
        ),
        action: "Add a Bluesky or Mastodon channel; the others report nothing back.".into(),
    });
    let advice = [
        no_coverage,
        backlog(store, org).await?,
        best_time(store, org, &channels).await?,
        top_posts(store, org).await?,
    ];
    let recommendations = advice.into_iter().flatten().chain(falls).collect();
    Ok(RecommendationList { recommendations })
}

async fn backlog(store: &Store, org: &Org) -> Result<Option<Recommendation>> {
    let select = store.read(
        "SELECT COUNT(*) FROM comments c JOIN posts p ON p.id = c.post_id \
         WHERE c.org_id = $1 AND c.status = $2 AND NOT c.is_own AND p.deleted_at IS NULL",
    );
    let waiting: i64 = select
        .bind(org.id)
        .bind(CommentStatus::NeedsReply)
        .one()
        .await?;
    Ok((waiting > TOLERABLE_BACKLOG).then(|| Recommendation {
        kind: "comment_backlog".into(),
        priority: 1,
        title: "Comments are waiting".into(),
        description: format!("{waiting} comments need a reply."),
        action: "Answer them, or mark them as handled.".into(),
    }))
}

async fn best_time(
    store: &Store,
    org: &Org,
    channels: &[Channel],
) -> Result<Option<Recommendation>> {
    let zone = org.timezone.iana_name().unwrap_or("UTC");
    let slots = hours::ranked(store, org.id, channels, &org.timezone).await?;
    Ok(slots.first().map(|slot| Recommendation {
        kind: "best_time".into(),
        priority: 2,
        title: format!("Post on {}s at {:02}:00", slot.weekday, slot.hour),
        description: format!(
            "That hour ({zone}) averaged {} in engagement over {}; confidence is {}.",
            slot.avg_engagement,
            count(slot.post_count, "post"),
            slot.confidence
        ),
        action: "Schedule the next important post for then.".into(),
    }))
}

async fn top_posts(store: &Store, org: &Org) -> Result<Option<Recommendation>> {
    let select = store.read(
        "SELECT id, items, impressions, likes + comments AS engagement \
         FROM posts \
         WHERE org_id = $1 AND synced_at >= $2 AND impressions + likes + comments > 0 \
           AND COALESCE(deleted_at, 0) = 0 \
         ORDER BY impressions DESC, likes + comments DESC, id LIMIT 3",
    );
    let top: Vec<TopPost> = select
        .bind(org.id)
        .bind(store.clock().ago(WINDOW))
        .all()
        .await?;
    let by_impressions = top.iter().any(|post| post.impressions > 0);
    let mut lines = Vec::new();
    for post in &top {
        let figure = if by_impressions {
            count(post.impressions, "impression")
        } else {
            format!("engagement {}", post.engagement)
        };
        let text = post.items.0.first().map_or("", |item| &item.content);
        lines.push(format!("{} ({}, {figure})", excerpt(text), post.id));
    }
    Ok((!top.is_empty()).then(|| Recommendation {
        kind: "top_posts".into(),
        priority: 2,
        title: "These posts did best".into(),
        description: format!("{}.", lines.join("; ")),
        action: "Write more in their vein.".into(),
    }))
}

/// Notices a fall of over a quarter in a channel's impressions, or in its likes where the network
/// reports no impressions.
fn underperforming(
    channel: &Channel,
    history: &[MetricSnapshot],
    today: Date,
) -> Option<Recommendation> {
    let metric = if history.iter().any(|it| it.metric == Metric::Impressions) {
        Metric::Impressions
    } else {
        Metric::Likes
    };
    let ending = |last: Date| {
        snapshots::total(
            history,
            metric,
            last.saturating_sub((DAYS - 1).days()),
            last,
        )
        .unwrap_or(0)
    };
    let now = ending(today);
    let before = ending(today.saturating_sub(DAYS.days()));
    (before >= LEAST_BASELINE && 4 * now < 3 * before).then(|| Recommendation {
        kind: "underperforming".into(),
        priority: 3,
        title: format!("{} has slowed", channel.name),
        description: format!(
            "It had {now} {metric} in the last {DAYS} days, and {before} in the {DAYS} before."
        ),
        action: "Compare its recent posts with those that did well.".into(),
    })
}
