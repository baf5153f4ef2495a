//! `analyticsPost`

use assent_gate::{Caller, ToolResult};
use jiff::ToSpan;
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Map, Value, json};
use strum::IntoEnumIterator;

use crate::{
    Social,
    analytics::{
        chart::{self, Panel},
        snapshots::MetricSnapshot,
    },
    metric::Metric,
    posts,
    posts::PostState,
    when::rfc3339,
};

const POINTS: u32 = 30;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Args {
    post_id: String,
    /// How far back; default 30
    #[schemars(range(min = 1, max = 400))]
    days: Option<u32>,
}

pub async fn read(social: Social, caller: Caller, args: Args) -> ToolResult<Value> {
    let mut store = &social.store;
    let (post, channel) = posts::find(&mut store, caller.org(), &args.post_id).await?;
    let today = caller.member.org.today(store.clock().now());
    let since = today.saturating_sub(i64::from(args.days.unwrap_or(POINTS)).days());
    let mut series = Vec::new();
    for metric in Metric::iter() {
        let sql = "SELECT * FROM post_snapshots WHERE post_id = $1 AND metric = $2 AND day > $3 \
                   ORDER BY day DESC LIMIT $4";
        let mut points: Vec<MetricSnapshot> = store
            .read(sql)
            .bind(post.id)
            .bind(metric)
            .bind(since)
            .bind(POINTS)
            .all()
            .await?;
        points.reverse();
        series.extend((!points.is_empty()).then_some((metric, points)));
    }

    let metrics = series.iter().map(|(metric, points)| {
        (
            metric.to_string(),
            points
                .iter()
                .map(|point| json!({ "date": point.day, "value": point.value }))
                .collect(),
        )
    });
    let result = json!({
        "postId": post.id, "content": post.text(), "channel": channel.name,
        "publishedAt": (post.state == PostState::Published).then(|| rfc3339(post.publish_at, caller.member.zone())),
        "metrics": Map::from_iter(metrics),
        "note": series.is_empty().then_some("No figures were synced for this post in those days."),
    });
    let days: Vec<_> = series
        .iter()
        .flat_map(|(_, points)| points)
        .map(|point| point.day)
        .collect();
    let Some((&first, &last)) = days
        .iter()
        .min()
        .zip(days.iter().max())
        .filter(|(first, last)| first < last)
    else {
        return Ok(result);
    };
    let panels = series.iter().map(|(metric, points)| {
        let by = |day| {
            points
                .iter()
                .rfind(|point| point.day <= day)
                .map(|point| point.value)
        };
        let values = first
            .series(1.day())
            .take_while(|day| *day <= last)
            .map(by)
            .collect();
        Panel {
            label: metric.label(),
            total: by(last).unwrap_or(0),
            change: None,
            is_level: true,
            values,
        }
    });
    let chart = chart::trends(
        &format!("Post {}", post.id),
        "Lifetime totals",
        (first, last),
        &Vec::from_iter(panels),
    );
    Ok(social
        .illustrate(&caller, result, "post.png", chart)
        .await?)
}
