//! `analyticsOverview`: totals for a range of days, against the range before it.

use std::collections::{BTreeMap, BTreeSet};

use assent_core::files::FileId;
use assent_gate::{Caller, Mode, ToolError, ToolResult};
use jiff::{ToSpan, civil::Date};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};
use strum::IntoEnumIterator;

use crate::{
    Social,
    analytics::{
        chart::{self, Panel},
        snapshots::{self, MetricSnapshot},
    },
    channels,
    channels::{Channel, ChannelId},
    metric::Metric,
    say, when,
};

const MAX_DAYS: i64 = 400;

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
struct DayRange {
    first: Date,
    last: Date,
}

/// The result of `analyticsOverview`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct AnalyticsOverview {
    pub range: ReportedRange,
    pub kpis: Vec<Kpi>,
    pub by_channel: Vec<ChannelKpis>,
    pub breakdown: Breakdown,
    /// Says why there are no figures.
    pub note: Option<String>,
    /// Each metric's value on each day of the range. Only the console's pages get it.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub daily: Option<BTreeMap<Metric, Vec<Option<i64>>>>,
    /// The chart, if the caller is in a chat.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files_sent_to_chat: Vec<FileId>,
}

/// The days that an overview covers, in the org's time zone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ReportedRange {
    pub from: Date,
    pub to: Date,
    pub timezone: Option<String>,
}

/// One metric's total for the range, and for the range before it.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Kpi {
    pub metric: Metric,
    pub label: String,
    pub format: String,
    pub total: i64,
    pub previous_total: Option<i64>,
    pub percentage_change: Option<f64>,
}

/// One channel's part of an overview.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChannelKpis {
    pub id: ChannelId,
    pub name: String,
    pub kpis: Vec<Kpi>,
}

/// An overview's totals, grouped.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Breakdown {
    pub by_platform: BTreeMap<String, BTreeMap<Metric, i64>>,
}

struct ChannelHistory {
    channel: Channel,
    snapshots: Vec<MetricSnapshot>,
}

fn total(
    histories: &[&ChannelHistory],
    metric: Metric,
    DayRange { first, last }: DayRange,
) -> Option<i64> {
    let totals = histories
        .iter()
        .filter_map(|history| snapshots::total(&history.snapshots, metric, first, last));
    totals.reduce(|sum, total| sum + total)
}

/// The change in percent, to one decimal. There is none for a rise from nothing.
fn percent_change(now: i64, before: Option<i64>) -> Option<f64> {
    match before.unwrap_or(0) {
        0 => (now == 0).then_some(0.0),
        before => Some((1000.0 * (now - before) as f64 / before.abs() as f64).round() / 10.0),
    }
}

fn kpis(histories: &[&ChannelHistory], range: DayRange, previous: Option<DayRange>) -> Vec<Kpi> {
    let kpi = |metric: Metric| {
        let previous_total = previous.and_then(|previous| total(histories, metric, previous));
        let total = total(histories, metric, range).or(previous_total.map(|_| 0))?;
        let percentage_change = previous.and_then(|_| percent_change(total, previous_total));
        Some(Kpi {
            metric,
            label: metric.label().to_owned(),
            format: "number".to_owned(),
            total,
            previous_total,
            percentage_change,
        })
    };
    Metric::iter().filter_map(kpi).collect()
}

pub(super) async fn read(
    social: Social,
    caller: Caller,
    args: Args,
) -> ToolResult<AnalyticsOverview> {
    let mut store = &social.store;
    let org = &caller.member.org;
    let day = |typed| when::day(typed, store.clock().now(), &org.timezone);
    let first = day(&args.from)?;
    let last = day(&args.to)?;
    let range = DayRange { first, last };
    let days = first.duration_until(last).as_hours() / 24 + 1;
    if !(1..=MAX_DAYS).contains(&days) {
        return Err(ToolError::invalid(format!(
            "`to` must not be before `from`, and a range has {MAX_DAYS} days at most"
        )));
    }
    let before = DayRange {
        first: first.saturating_sub(days.days()),
        last: first.saturating_sub(1.day()),
    };
    let previous = (args.compare != Some(false)).then_some(before);

    let mut histories = Vec::new();
    for channel in channels::several(&mut store, org.id, args.integration_ids.as_deref()).await? {
        let snapshots =
            snapshots::of_channel(store, channel.id, previous.unwrap_or(range).first, last).await?;
        histories.push(ChannelHistory { channel, snapshots });
    }
    let all: Vec<_> = histories
        .iter()
        .filter(|history| !history.snapshots.is_empty())
        .collect();
    let mut result = summarize(&all, range, previous, org.timezone.iana_name());
    if result.kpis.is_empty() {
        result.note = Some(say::no_figures_for_days().to_string());
        return Ok(result);
    }
    if matches!(caller.mode, Mode::User(None)) {
        // The console draws its own charts. A model has no use for so many numbers.
        let daily = result
            .kpis
            .iter()
            .map(|kpi| (kpi.metric, daily_values(&all, kpi.metric, range)));
        result.daily = Some(daily.collect());
        return Ok(result);
    }

    let panel = |kpi: &Kpi| Panel {
        label: kpi.metric.label(),
        total: kpi.total,
        change: kpi.percentage_change,
        is_level: kpi.metric == Metric::Followers,
        values: daily_values(&all, kpi.metric, range),
    };
    let panels: Vec<_> = result.kpis.iter().map(panel).collect();
    let subtitle = if previous.is_some() {
        "Daily, against the period before"
    } else {
        "Daily"
    };
    let chart = chart::trends(
        &chart::date_span(first, last),
        subtitle,
        (first, last),
        &panels,
    );
    result.files_sent_to_chat = social.chart_for_chat(&caller, "trends.png", chart).await?;
    Ok(result)
}

fn summarize(
    histories: &[&ChannelHistory],
    range: DayRange,
    previous: Option<DayRange>,
    timezone: Option<&str>,
) -> AnalyticsOverview {
    let by_channel = histories.iter().map(|history| ChannelKpis {
        id: history.channel.id,
        name: history.channel.name.clone(),
        kpis: kpis(&[history], range, previous),
    });
    let platforms: BTreeSet<_> = histories
        .iter()
        .map(|history| &history.channel.platform)
        .collect();
    let mut by_platform = BTreeMap::new();
    for platform in platforms {
        let mut on_platform = histories.to_vec();
        on_platform.retain(|history| history.channel.platform == *platform);
        let totals = kpis(&on_platform, range, None)
            .into_iter()
            .map(|kpi| (kpi.metric, kpi.total));
        by_platform.insert(platform.clone(), totals.collect());
    }
    AnalyticsOverview {
        range: ReportedRange {
            from: range.first,
            to: range.last,
            timezone: timezone.map(str::to_owned),
        },
        kpis: kpis(histories, range, previous),
        by_channel: by_channel.collect(),
        breakdown: Breakdown { by_platform },
        note: None,
        daily: None,
        files_sent_to_chat: Vec::new(),
    }
}

fn daily_values(
    histories: &[&ChannelHistory],
    metric: Metric,
    range: DayRange,
) -> Vec<Option<i64>> {
    let days = range
        .first
        .series(1.day())
        .take_while(|day| *day <= range.last);
    days.map(|day| {
        total(
            histories,
            metric,
            DayRange {
                first: day,
                last: day,
            },
        )
    })
    .collect()
}
