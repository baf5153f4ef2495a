//! The figures that the networks report.

use jiff::ToSpan;
use serde_json::{Value, json};

use crate::http::console::{
    chart::chart,
    parts::*,
    request::{Page, PageRequest, PageResult},
};

const RANGES: [u16; 4] = [7, 30, 90, 365];
const BEST_SLOTS: usize = 5;

fn count(value: &Value) -> String {
    value.as_i64().map(number).unwrap_or_default()
}

pub async fn show(request: &PageRequest) -> PageResult {
    let days = request
        .input
        .parsed("days")?
        .filter(|days| RANGES.contains(days))
        .unwrap_or(RANGES[1]);
    let last = request.org().today(request.store().clock().now());
    let first = last.saturating_sub(i32::from(days - 1).days());
    let overview = request
        .read("analyticsOverview", json!({ "from": first, "to": last }))
        .await?;
    let kpis = items(&overview["kpis"]);

    let charts = kpis.iter().map(|kpi| {
        let label = plain(&kpi["label"]);
        let values = items(&overview["daily"][plain(&kpi["metric"])]);
        let days = Vec::from_iter(first.series(1.day()).zip(values.iter().map(Value::as_f64)));
        let change = kpi["percentageChange"].as_f64().map(|percent| {
            badge(
                if percent < 0.0 { Tone::Bad } else { Tone::Good },
                format!("{percent:+}%"),
            )
        });
        let top = block(
            "spread",
            html![figure(&label, count(&kpi["total"]), ""), change],
        );
        card(html![
            top,
            chart(&label, &days, kpi["metric"] == "followers", |value| number(
                value as i64
            ))
        ])
    });
    let labels = kpis
        .iter()
        .map(|kpi| kpi["label"].as_str().unwrap_or_default());
    let channels = items(&overview["byChannel"]).iter().map(|channel| {
        let own = |kpi: &Value| {
            items(&channel["kpis"])
                .iter()
                .find(|own| own["metric"] == kpi["metric"])
        };
        let totals = kpis
            .iter()
            .map(|kpi| Html::from(own(kpi).map(|own| count(&own["total"]))));
        Vec::from_iter(
            [element("strong", "", &channel["name"])]
                .into_iter()
                .chain(totals),
        )
    });
    let figures = match overview["note"].as_str() {
        Some(why) => card(empty("No figures yet", why)),
        None => {
            let channels = table(
                &Vec::from_iter(["Channel"].into_iter().chain(labels)),
                channels,
                NOTHING,
            );
            html![block("grid", Html::from_iter(charts)), card(channels)]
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

/// Each of these is left out if it has nothing to say, or its tool is closed to the person.
async fn advice(request: &PageRequest) -> Option<Html> {
    let advice = request.read("recommendations", json!({})).await.ok()?;
    let advice = Html::from_iter(
        items(&advice["recommendations"])
            .iter()
            .map(|it| titled(&it["title"], &it["description"])),
    );
    (!advice.is_empty()).then(|| section("Suggestions", "", NOTHING, advice))
}

async fn best_times(request: &PageRequest) -> Option<Html> {
    let best = request.read("bestTime", json!({})).await.ok()?;
    let rows = items(&best["bestSlots"])
        .iter()
        .take(BEST_SLOTS)
        .map(|slot| {
            let when = format!(
                "{} {:0>2}:00",
                plain(&slot["weekday"]),
                plain(&slot["hour"])
            );
            cells![
                when,
                count(&slot["avgEngagement"]),
                count(&slot["postCount"])
            ]
        });
    let slots = table(&["When", "Engagement", "Posts"], rows, NOTHING);
    (!slots.is_empty()).then(|| {
        section(
            "Best times to post",
            "By a post's average, over 90 days.",
            NOTHING,
            slots,
        )
    })
}

async fn watched(request: &PageRequest) -> Option<Html> {
    let watched = request.read("watchlist", json!({})).await.ok()?;
    let rows = items(&watched["watchlist"]).iter().map(|it| {
        cells![
            titled(&it["handle"], &it["provider"]),
            count(&it["value"]),
            count(&it["changeInWeek"])
        ]
    });
    let profiles = table(&["Profile", "Followers", "This week"], rows, NOTHING);
    (!profiles.is_empty()).then(|| section("Watchlist", "", NOTHING, profiles))
}
