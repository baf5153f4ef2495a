//! When a post goes out: at a time that someone names, or at its channel's next free one.

use std::collections::HashSet;

use assent_base::error::{Error, Result};
use assent_gate::Caller;
use assent_store::Reader;
use jiff::{Timestamp, ToSpan, tz::TimeZone};

use crate::{channels::Channel, say, when::When};

/// The word that stands for a channel's next free posting time.
pub const NEXT_FREE: &str = "next";

pub(crate) fn means_next_free(typed: &str) -> bool {
    typed.trim().eq_ignore_ascii_case(NEXT_FREE)
}

/// Reads a time that is still to come, or [`NEXT_FREE`].
pub(crate) async fn future_time(
    db: &mut impl Reader,
    caller: &Caller,
    channel: &Channel,
    typed: &str,
) -> Result<When> {
    if means_next_free(typed) {
        let free = next_free_time(db, channel, &caller.member.org.timezone).await?;
        return Ok(When::At(free));
    }
    When::future(typed, db.store().clock().now(), caller.member.zone())
}

/// The first of a channel's posting times that is still to come and has no post.
pub async fn next_free_time(
    db: &mut impl Reader,
    channel: &Channel,
    zone: &TimeZone,
) -> Result<Timestamp> {
    let now = db.store().clock().now();
    let sql = "SELECT publish_at FROM posts \
               WHERE channel_id = $1 AND publish_at > $2 AND deleted_at IS NULL";
    let taken: Vec<Timestamp> = db.sql(sql).bind(channel.id).bind(now).all().await?;
    let taken: HashSet<_> = taken.into_iter().collect();
    let today = zone.to_datetime(now).date();
    // Each post fills one day at most, so this many days have a free time.
    for day in today.series(1.day()).take(taken.len() + 2) {
        let times = channel.posting_times.0.iter();
        let instants = times.filter_map(|time| zone.to_timestamp(day.to_datetime(*time)).ok());
        if let Some(free) = instants.filter(|at| *at > now && !taken.contains(at)).min() {
            return Ok(free);
        }
    }
    Err(Error::invalid(say::refusals::no_posting_times(
        &channel.name,
    )))
}
