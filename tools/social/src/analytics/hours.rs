//! Ranks the hours of the week by how well posts did in them.

use std::{cmp::Reverse, collections::BTreeMap, time::Duration};

use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_store::{Store, record};
use jiff::{Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};

use crate::{channels::Channel, filter::SqlFilter, posts::PostState};

/// How far back posts are counted.
pub const WINDOW: Duration = Duration::from_hours(90 * 24);
const MAX_POSTS: u32 = 500;
const WEEKDAYS: [&str; 7] = [
    "Sunday",
    "Monday",
    "Tuesday",
    "Wednesday",
    "Thursday",
    "Friday",
    "Saturday",
];

/// An hour of the week, and how the posts that went out in it did.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct HourSlot {
    /// The day of the week, with Sunday as 0.
    pub day: i8,
    pub weekday: String,
    pub hour: i8,
    /// A post's impressions, likes and comments together, on average.
    pub avg_engagement: i64,
    pub post_count: i64,
    /// `low`, `medium` or `high`, by the number of posts.
    pub confidence: String,
}

record! {
    struct PostEngagement {
        publish_at: Timestamp,
        engagement: i64,
    }
}

/// Every hour that has a post, the best first. Empty if no post drew anything.
pub async fn ranked(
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
    let select = "SELECT publish_at, impressions + likes + comments AS engagement FROM posts";
    let select = filter.query(store, select, "ORDER BY publish_at DESC", MAX_POSTS, 0);
    let posts: Vec<PostEngagement> = select.all().await?;
    if posts.iter().all(|post| post.engagement == 0) {
        return Ok(Vec::new());
    }

    let mut by_hour = BTreeMap::<_, Vec<i64>>::new();
    for post in posts {
        let local = zone.to_datetime(post.publish_at);
        let day = local.weekday().to_sunday_zero_offset();
        by_hour
            .entry((day, local.hour()))
            .or_default()
            .push(post.engagement);
    }
    let mut slots = Vec::new();
    for ((day, hour), engagements) in by_hour {
        let sum: i64 = engagements.iter().sum();
        let post_count = engagements.len() as i64;
        let confidence = match post_count {
            10.. => "high",
            4.. => "medium",
            _ => "low",
        };
        slots.push(HourSlot {
            day,
            weekday: WEEKDAYS[day as usize].to_owned(),
            hour,
            avg_engagement: (2 * sum + post_count) / (2 * post_count),
            post_count,
            confidence: confidence.to_owned(),
        });
    }
    slots.sort_by_key(|slot| Reverse((slot.avg_engagement, slot.post_count)));
    Ok(slots)
}
