//! The figures that the networks report.

use assent_social::{
    metric::Metric,
    tools::{
        analytics_overview::{AnalyticsOverview, Kpi},
        best_time::BestTimes,
        names,
        recommendations::RecommendationList,
        watchlist::WatchedProfiles,
    },
};
use jiff::ToSpan;
use serde_json::json;

use crate::http::console::{
    chart::chart,
    parts::*,
    request::{Page, PageRequest, PageResult},
};

const RANGES: [u16; 4] = [7, 30, 90, 365];
const BEST_SLOTS: usize = 5;

pub async fn show(request: &PageRequest) -> PageResult {
    let days = request
        .input
        .parsed("days")?
        .filter(|days| RANGES.contains(days))
        .unwrap_or(RANGES[1]);
    let last = request.org().today(request.store().clock().now());
    let first = last.saturating_sub(i32::from(days - 1).days());
    let args = json!({ "from": first, "to": last });
    let overview: AnalyticsOverview = request.read_as(names::ANALYTICS_OVERVIEW, args).await?;
    let figures = match &overview.note {
        Some(why) => card(empty("No figures yet", why)),
        None => {
            let charts: Html = overview
                .kpis
                .iter()
                .map(|kpi| kpi_card(&overview, kpi))
                .collect();
            html![block("grid", charts), card(channel_table(&overview))]
        }
    };
    let ranges = RANGES.map(|range| {
        (
            format!("{range} days"),
            format!("?days={range}"),
            range == days,
        )
    });
    let page = Page::new(
        "Analytics",
        format!("The last {days} days, against the {days} before."),
    );
    let body = html![
        figures,
        block(
            "grid",
            html![advice(request).await, best_times(request).await]
        ),
        watched(request).await
    ];
    request.show(page.tabs(tabs("Range", ranges)), body)
}

fn kpi_card(overview: &AnalyticsOverview, kpi: &Kpi) -> Html {
    let values = overview
        .daily
        .as_ref()
        .and_then(|daily| daily.get(&kpi.metric));
    let mut days = Vec::new();
    for (day, value) in overview
        .range
        .from
        .series(1.day())
        .zip(values.into_iter().flatten())
    {
        days.push((day, value.map(|value| value as f64)));
    }
    let change = kpi.percentage_change.map(|percent| {
        let tone = if percent < 0.0 { Tone::Bad } else { Tone::Good };
        badge(tone, format!("{percent:+}%"))
    });
    let total = figure(&kpi.label, number(kpi.total), "");
    let is_level = kpi.metric == Metric::Followers;
    let drawn = chart(&kpi.label, &days, is_level, |value| number(value as i64));
    card(html![block("spread", html![total, change]), drawn])
}

fn channel_table(overview: &AnalyticsOverview) -> Html {
    let mut columns = vec!["Channel"];
    columns.extend(overview.kpis.iter().map(|kpi| kpi.label.as_str()));
    let rows = overview.by_channel.iter().map(|channel| {
        let mut row = vec![element("strong", "", &channel.name)];
        for column in &overview.kpis {
            let own = channel.kpis.iter().find(|kpi| kpi.metric == column.metric);
            row.push(own.map(|kpi| number(kpi.total)).into());
        }
        row
    });
    table(&columns, rows, NOTHING)
}

/// Like the two sections below, it is left out if it has nothing to say, or if its tool is closed
/// to the person.
async fn advice(request: &PageRequest) -> Option<Html> {
    let list: RecommendationList = request
        .read_as(names::RECOMMENDATIONS, json!({}))
        .await
        .ok()?;
    let advice: Html = list
        .recommendations
        .iter()
        .map(|advice| titled(&advice.title, &advice.description))
        .collect();
    (!advice.is_empty()).then(|| section("Suggestions", "", NOTHING, advice))
}

async fn best_times(request: &PageRequest) -> Option<Html> {
    let best: BestTimes = request.read_as(names::BEST_TIME, json!({})).await.ok()?;
    let rows = best.best_slots.iter().take(BEST_SLOTS).map(|slot| {
        let when = format!("{} {:02}:00", slot.weekday, slot.hour);
        cells![when, number(slot.avg_engagement), number(slot.post_count)]
    });
    let slots = table(&["When", "Engagement", "Posts"], rows, NOTHING);
    let about = "By a post's average, over 90 days.";
    (!slots.is_empty()).then(|| section("Best times to post", about, NOTHING, slots))
}

async fn watched(request: &PageRequest) -> Option<Html> {
    let watched: WatchedProfiles = request.read_as(names::WATCHLIST, json!({})).await.ok()?;
    let rows = watched.watchlist.iter().map(|profile| {
        cells![
            titled(&profile.handle, &profile.provider),
            profile.value.map(number),
            profile.change_in_week.map(number)
        ]
    });
    let profiles = table(&["Profile", "Followers", "This week"], rows, NOTHING);
    (!profiles.is_empty()).then(|| section("Watchlist", "", NOTHING, profiles))
}
