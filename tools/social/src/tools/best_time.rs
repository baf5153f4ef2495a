//! `bestTime`

use std::{cmp::Reverse, collections::BTreeMap, time::Duration};

use assent_base::error::Result;
use assent_core::tenancy::{OrgId, parse_zone};
use assent_gate::{Caller, ToolResult};
use assent_store::Store;
use jiff::{Timestamp, tz::TimeZone};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{
    Social,
    analytics::chart::{self, HourSlot},
    channels,
    channels::Channel,
    filter::SqlFilter,
    posts::PostState,
    text::count,
};

pub const WINDOW: Duration = Duration::from_hours(90 * 24);
const MAX_POSTS: u32 = 500;
const BEST: usize = 10;
const WEEKDAYS: [&str; 7] = [
    "Sunday",
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
];
const NO_DATA: &str =
    "No post of the last 90 days has any views, likes or comments, so there is nothing to go by.";

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Args {
    integration_ids: Option<Vec<String>>,
    /// IANA name; default the org's
    timezone: Option<String>,
}

/// Every hour that has a post, the best first. Empty if no post drew anything.
pub async fn slots(
    store: &Store,
    org: OrgId,
    channels: &[Channel],
    zone: &TimeZone,
) -> Result<Vec<HourSlot>> {
    if channels.is_empty() {
        return Ok(Vec::new());
    }
    let mut filter = SqlFilter::in_org("org_id", org);
    filter.and("deleted_at IS NULL AND synced_at IS NOT NULL");
    filter.text("state =", PostState::Published);
    filter.time("publish_at >=", store.clock().ago(WINDOW));
    filter.any_of("channel_id", channels.iter().map(|channel| channel.id));
    let select = "SELECT publish_at, impressions + likes + comments FROM posts";
    let posts: Vec<(Timestamp, i64)> = filter
        .query(store, select, "ORDER BY publish_at DESC", MAX_POSTS, 0)
        .all()
        .await?;
    if posts.iter().all(|(_, engagement)| *engagement == 0) {
        return Ok(Vec::new());
    }

    let mut hours = BTreeMap::<_, (i64, i64)>::new();
    for (at, engagement) in posts {
        let local = zone.to_datetime(at);
        let (sum, posts) = hours
            .entry((local.weekday().to_sunday_zero_offset(), local.hour()))
            .or_default();
        *sum += engagement;
        *posts += 1;
    }
    let mut slots =
        Vec::from_iter(
            hours
                .into_iter()
                .map(|((day, hour), (sum, post_count))| HourSlot {
                    day,
                    weekday: WEEKDAYS[day as usize],
                    hour,
                    avg_engagement: (2 * sum + post_count) / (2 * post_count),
                    post_count,
                    confidence: match post_count {
                        10.. => "high",
                        4.. => "medium",
                        _ => "low",
                    },
                }),
        );
    slots.sort_by_key(|slot| Reverse((slot.avg_engagement, slot.post_count)));
    Ok(slots)
}

pub async fn read(social: Social, caller: Caller, args: Args) -> ToolResult<Value> {
    let zone = args
        .timezone
        .as_deref()
        .map_or_else(|| Ok(caller.member.org.timezone.clone()), parse_zone)?;
    let channels = channels::several(
        &mut &social.store,
        caller.org(),
        args.integration_ids.as_deref(),
    )
    .await?;
    let slots = slots(&social.store, caller.org(), &channels, &zone).await?;
    let zone = zone.iana_name().unwrap_or("UTC");
    let best = Vec::from_iter(slots.iter().take(BEST));
    let result =
        json!({ "timezone": zone, "bestSlots": best, "note": slots.is_empty().then_some(NO_DATA) });
    if slots.is_empty() {
        return Ok(result);
    }
    let posts = count(
        slots.iter().map(|slot| slot.post_count).sum::<i64>(),
        "post",
    );
    let chart = chart::heatmap(
        "Best times to post",
        &format!("Average engagement of {posts} · {zone}"),
        &slots,
    );
    Ok(social
        .illustrate(&caller, result, "best-times.png", chart)
        .await?)
}
