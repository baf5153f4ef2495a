//! `recommendations`. Each quotes the numbers behind it.

use assent_base::error::Result;
use assent_core::tenancy::Org;
use assent_gate::{Caller, ToolResult, typed::NoArguments};
use assent_store::{Json, Store};
use jiff::{ToSpan, civil::Date};
use serde::Serialize;
use serde_json::{Value, json};

use super::best_time::{self, WINDOW};
use crate::{
    Social,
    analytics::snapshots::{self, MetricSnapshot},
    channels,
    channels::Channel,
    comments::CommentStatus,
    metric::Metric,
    posts::{PostId, PostItem},
    text::{count, excerpt},
};

const DAYS: i64 = 90;
const TOLERABLE_BACKLOG: i64 = 5;
/// Below this, a fall is noise.
const LEAST_BASELINE: i64 = 100;

#[derive(Serialize)]
struct Advice {
    #[serde(rename = "type")]
    kind: &'static str,
    priority: u8,
    title: String,
    description: String,
    action: &'static str,
}

pub async fn read(social: Social, caller: Caller, _: NoArguments) -> ToolResult<Value> {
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
    let no_coverage = (!covered).then(|| Advice {
        kind: "no_coverage",
        priority: 1,
        title: "There are no figures yet".into(),
        description: format!(
            "0 of {} reported anything in the last {DAYS} days.",
            count(channels.len(), "channel")
        ),
        action: "Add a Bluesky or Mastodon channel; the others report nothing back.",
    });
    let advice = [
        no_coverage,
        backlog(store, org).await?,
        best_time(store, org, &channels).await?,
        top_posts(store, org).await?,
    ];
    Ok(json!({ "recommendations": Vec::from_iter(advice.into_iter().flatten().chain(falls)) }))
}

async fn backlog(store: &Store, org: &Org) -> Result<Option<Advice>> {
    let select = store.read(
        "SELECT COUNT(*) FROM comments c JOIN posts p ON p.id = c.post_id WHERE c.org_id = $1 AND \
         c.status = $2 AND NOT c.is_own AND p.deleted_at IS NULL",
    );
    let waiting: i64 = select
        .bind(org.id)
        .bind(CommentStatus::NeedsReply)
        .one()
        .await?;
    Ok((waiting > TOLERABLE_BACKLOG).then(|| Advice {
        kind: "comment_backlog",
        priority: 1,
        title: "Comments are waiting".into(),
        description: format!("{waiting} comments need a reply."),
        action: "Answer them, or mark them as handled.",
    }))
}

async fn best_time(store: &Store, org: &Org, channels: &[Channel]) -> Result<Option<Advice>> {
    let zone = org.timezone.iana_name().unwrap_or("UTC");
    Ok(best_time::slots(store, org.id, channels, &org.timezone)
        .await?
        .first()
        .map(|slot| Advice {
            kind: "best_time",
            priority: 2,
            title: format!("Post on {}s at {:02}:00", slot.weekday, slot.hour),
            description: format!(
                "That hour ({zone}) averaged {} in engagement over {}; confidence is {}.",
                slot.avg_engagement,
                count(slot.post_count, "post"),
                slot.confidence
            ),
            action: "Schedule the next important post for then.",
        }))
}

async fn top_posts(store: &Store, org: &Org) -> Result<Option<Advice>> {
    let select = store.read(
        "SELECT id, items, impressions, likes + comments FROM posts WHERE org_id = $1 AND \
         synced_at >= $2 AND impressions + likes + comments > 0 AND COALESCE(deleted_at, 0) = 0 \
         ORDER BY impressions DESC, likes + comments DESC, id LIMIT 3",
    );
    let top: Vec<(PostId, Json<Vec<PostItem>>, i64, i64)> = select
        .bind(org.id)
        .bind(store.clock().ago(WINDOW))
        .all()
        .await?;
    let by_impressions = top.iter().any(|(_, _, impressions, _)| *impressions > 0);
    let lines = top
        .iter()
        .map(|(id, Json(items), impressions, engagement)| {
            let figure = if by_impressions {
                count(impressions, "impression")
            } else {
                format!("engagement {engagement}")
            };
            format!(
                "{} ({id}, {figure})",
                excerpt(items.first().map_or("", |item| &item.content))
            )
        });
    Ok((!top.is_empty()).then(|| Advice {
        kind: "top_posts",
        priority: 2,
        title: "These posts did best".into(),
        description: format!("{}.", Vec::from_iter(lines).join("; ")),
        action: "Write more in their vein.",
    }))
}

/// By impressions, or by likes where the network reports none.
fn underperforming(channel: &Channel, history: &[MetricSnapshot], today: Date) -> Option<Advice> {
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
    (before >= LEAST_BASELINE && 4 * now < 3 * before).then(|| Advice {
        kind: "underperforming",
        priority: 3,
        title: format!("{} has slowed", channel.name),
        description: format!(
            "It had {now} {metric} in the last {DAYS} days, and {before} in the {DAYS} before."
        ),
        action: "Compare its recent posts with those that did well.",
    })
}
