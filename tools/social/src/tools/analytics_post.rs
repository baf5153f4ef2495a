//! `analyticsPost`: one post's lifetime totals, day by day.

use std::collections::BTreeMap;

use assent_core::files::FileId;
use assent_gate::{Caller, ToolResult};
use jiff::{ToSpan, civil::Date};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use super::results::OffsetTime;
use crate::{
    Social,
    analytics::{
        chart::{self, Chart, Panel},
        snapshots::MetricSnapshot,
    },
    metric::Metric,
    posts,
    posts::{PostId, PostState},
};

const POINTS: u32 = 30;
const NO_FIGURES: &str = "No figures were synced for this post in those days.";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Args {
    post_id: String,
    /// How far back; default 30
    #[schemars(range(min = 1, max = 400))]
    days: Option<u32>,
}

/// The result of `analyticsPost`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PostAnalytics {
    pub post_id: PostId,
    pub content: String,
    pub channel: String,
    pub published_at: Option<OffsetTime>,
    /// The metrics that have figures, each in the order of its days.
    pub metrics: BTreeMap<Metric, Vec<DailyTotal>>,
    /// Says why there are no figures.
    pub note: Option<String>,
    /// The chart, if the caller is in a chat.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files_sent_to_chat: Vec<FileId>,
}

/// A post's lifetime total as it was on one day.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct DailyTotal {
    pub date: Date,
    pub value: i64,
}

/// The latest total that is known by `day`.
pub fn total_by(totals: &[DailyTotal], day: Date) -> Option<i64> {
    let latest = totals.iter().rfind(|total| total.date <= day)?;
    Some(latest.value)
}

pub(super) async fn read(social: Social, caller: Caller, args: Args) -> ToolResult<PostAnalytics> {
    let mut store = &social.store;
    let (post, channel) = posts::find(&mut store, caller.org(), &args.post_id).await?;
    let today = caller.member.org.today(store.clock().now());
    let since = today.saturating_sub(i64::from(args.days.unwrap_or(POINTS)).days());
    let mut metrics = BTreeMap::new();
    for metric in Metric::iter() {
        let sql = "SELECT * FROM post_snapshots \
                   WHERE post_id = $1 AND metric = $2 AND day > $3 \
                   ORDER BY day DESC LIMIT $4";
        let points: Vec<MetricSnapshot> = store
            .read(sql)
            .bind(post.id)
            .bind(metric)
            .bind(since)
            .bind(POINTS)
            .all()
            .await?;
        if !points.is_empty() {
            let totals = points.iter().rev().map(|point| DailyTotal {
                date: point.day,
                value: point.value,
            });
            metrics.insert(metric, totals.collect());
        }
    }

    let is_published = post.state == PostState::Published;
    let mut result = PostAnalytics {
        post_id: post.id,
        content: post.text().to_owned(),
        channel: channel.name,
        published_at: is_published.then(|| OffsetTime::new(post.publish_at, caller.member.zone())),
        note: metrics.is_empty().then(|| NO_FIGURES.to_owned()),
        metrics,
        files_sent_to_chat: Vec::new(),
    };
    if let Some(chart) = draw(&result) {
        result.files_sent_to_chat = social.chart_for_chat(&caller, "post.png", chart).await?;
    }
    Ok(result)
}

/// There is no chart of fewer than two days.
fn draw(analytics: &PostAnalytics) -> Option<Chart> {
    let dates = analytics.metrics.values().flatten().map(|total| total.date);
    let first = dates.clone().min()?;
    let last = dates.max()?;
    if first == last {
        return None;
    }
    let mut panels = Vec::new();
    for (metric, totals) in &analytics.metrics {
        let days = first.series(1.day()).take_while(|day| *day <= last);
        panels.push(Panel {
            label: metric.label(),
            total: total_by(totals, last).unwrap_or(0),
            change: None,
            is_level: true,
            values: days.map(|day| total_by(totals, day)).collect(),
        });
    }
    let title = format!("Post {}", analytics.post_id);
    Some(chart::trends(
        &title,
        "Lifetime totals",
        (first, last),
        &panels,
    ))
}
