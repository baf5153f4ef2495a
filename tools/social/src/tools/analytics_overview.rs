//! `analyticsOverview`

use std::collections::BTreeSet;

use assent_gate::{Caller, Mode, ToolError, ToolResult};
use jiff::{ToSpan, civil::Date};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};
use strum::IntoEnumIterator;

use crate::{
    Social,
    analytics::{
        chart::{self, Panel},
        snapshots::{self, MetricSnapshot},
    },
    channels,
    channels::Channel,
    metric::Metric,
    when,
};

const MAX_DAYS: i64 = 400;
const NO_DATA: &str = "There are no figures for those days. They are synced from Bluesky and \
                       Mastodon channels, from the day that each is added.";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Args {
    /// First day, YYYY-MM-DD
    from: String,
    /// Last day
    to: String,
    integration_ids: Option<Vec<String>>,
    /// Default true
    compare: Option<bool>,
}

#[derive(Clone, Copy)]
struct Range {
    first: Date,
    last: Date,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Kpi {
    metric: Metric,
    label: &'static str,
    format: &'static str,
    total: i64,
    previous_total: Option<i64>,
    percentage_change: Option<f64>,
}

struct History {
    channel: Channel,
    snapshots: Vec<MetricSnapshot>,
}

fn total(histories: &[&History], metric: Metric, Range { first, last }: Range) -> Option<i64> {
    let totals = histories
        .iter()
        .filter_map(|history| snapshots::total(&history.snapshots, metric, first, last));
    totals.reduce(|sum, total| sum + total)
}

/// In percent, to one decimal.
fn change(now: i64, before: Option<i64>) -> Option<f64> {
    match before.unwrap_or(0) {
        0 => (now == 0).then_some(0.0),
        before => Some((1000.0 * (now - before) as f64 / before.abs() as f64).round() / 10.0),
    }
}

fn kpis(histories: &[&History], range: Range, previous: Option<Range>) -> Vec<Kpi> {
    let kpi = |metric: Metric| {
        let previous_total = previous.and_then(|previous| total(histories, metric, previous));
        let total = total(histories, metric, range).or(previous_total.map(|_| 0))?;
        let percentage_change = previous.and_then(|_| change(total, previous_total));
        Some(Kpi {
            metric,
            label: metric.label(),
            format: "number",
            total,
            previous_total,
            percentage_change,
        })
    };
    Metric::iter().filter_map(kpi).collect()
}

pub async fn read(social: Social, caller: Caller, args: Args) -> ToolResult<Value> {
    let mut store = &social.store;
    let org = &caller.member.org;
    let day = |typed| when::day(typed, store.clock().now(), &org.timezone);
    let range @ Range { first, last } = Range {
        first: day(&args.from)?,
        last: day(&args.to)?,
    };
    let days = first.duration_until(last).as_hours() / 24 + 1;
    if !(1..=MAX_DAYS).contains(&days) {
        return Err(ToolError::invalid(format!(
            "`to` must not be before `from`, and a range has {MAX_DAYS} days at most"
        )));
    }
    let before = Range {
        first: first.saturating_sub(days.days()),
        last: first.saturating_sub(1.day()),
    };
    let previous = (args.compare != Some(false)).then_some(before);

    let mut histories = Vec::new();
    for channel in channels::several(&mut store, org.id, args.integration_ids.as_deref()).await? {
        let snapshots =
            snapshots::of_channel(store, channel.id, previous.unwrap_or(range).first, last).await?;
        histories.push(History { channel, snapshots });
    }
    let all: Vec<_> = histories
        .iter()
        .filter(|history| !history.snapshots.is_empty())
        .collect();
    let by_channel = all.iter().map(|history| {
        json!({ "id": history.channel.id, "name": history.channel.name, "kpis": kpis(&[history], range, previous) })
    });
    let platforms = BTreeSet::from_iter(all.iter().map(|history| &history.channel.platform));
    let by_platform = platforms.into_iter().map(|platform| {
        let on_it: Vec<_> = all
            .iter()
            .copied()
            .filter(|history| history.channel.platform == *platform)
            .collect();
        let totals = kpis(&on_it, range, None)
            .into_iter()
            .map(|kpi| (kpi.metric.to_string(), kpi.total.into()));
        (platform.clone(), Value::Object(totals.collect()))
    });
    let overall = kpis(&all, range, previous);
    let mut result = json!({
        "range": { "from": first, "to": last, "timezone": org.timezone.iana_name() },
        "kpis": overall, "byChannel": Vec::from_iter(by_channel), "breakdown": { "byPlatform": Map::from_iter(by_platform) },
        "note": overall.is_empty().then_some(NO_DATA),
    });
    if overall.is_empty() {
        return Ok(result);
    }

    let dates: Vec<_> = first
        .series(1.day())
        .take_while(|day| *day <= last)
        .collect();
    let panels = overall.iter().map(|kpi| Panel {
        label: kpi.label,
        total: kpi.total,
        change: kpi.percentage_change,
        is_level: kpi.metric == Metric::Followers,
        values: dates
            .iter()
            .map(|&day| {
                total(
                    &all,
                    kpi.metric,
                    Range {
                        first: day,
                        last: day,
                    },
                )
            })
            .collect(),
    });
    if matches!(caller.mode, Mode::User(None)) {
        // The console draws its own charts. A model has no use for so many numbers.
        result["daily"] = overall
            .iter()
            .zip(panels)
            .map(|(kpi, panel)| (kpi.metric.to_string(), panel.values))
            .collect();
        return Ok(result);
    }
    let against = if previous.is_some() {
        "Daily, against the period before"
    } else {
        "Daily"
    };
    let chart = chart::trends(
        &chart::span(first, last),
        against,
        (first, last),
        &Vec::from_iter(panels),
    );
    Ok(social
        .illustrate(&caller, result, "trends.png", chart)
        .await?)
}
