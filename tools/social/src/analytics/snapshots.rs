//! Daily values. Networks give a post's lifetime totals, and a channel's daily amounts are what
//! those gained.

use assent_base::error::Result;
use assent_core::tenancy::Org;
use assent_store::{Reader, Store, Tx, record};
use jiff::civil::Date;

use crate::{channels::ChannelId, metric::Metric, posts::Post};

record! {
    /// One metric's value on one day.
    #[derive(Clone, Copy, Debug)]
    pub struct MetricSnapshot {
        pub metric: Metric,
        pub day: Date,
        pub value: i64,
    }
}

/// Keeps a server's nonsense from overflowing a sum.
fn plausible(value: i64) -> i64 {
    value.clamp(0, u32::MAX.into())
}

/// Stores a post's lifetime totals as today's, and adds what they gained to its channel's day.
pub async fn record_post(
    tx: &mut Tx,
    org: &Org,
    post: &Post,
    totals: &[(Metric, i64)],
) -> Result<()> {
    let now = tx.now();
    let today = org.today(now);
    let total = |wanted| {
        totals
            .iter()
            .find(|(metric, _)| *metric == wanted)
            .map_or(0, |(_, value)| plausible(*value))
    };
    for &(metric, _) in totals {
        let last = tx.sql(
            "SELECT value FROM post_snapshots \
             WHERE post_id = $1 AND metric = $2 \
             ORDER BY day DESC LIMIT 1",
        );
        let last: Option<i64> = last.bind(post.id).bind(metric).optional().await?;
        let gain = total(metric) - last.unwrap_or(0);
        let sql = "INSERT INTO post_snapshots (post_id, metric, day, value) \
                   VALUES ($1, $2, $3, $4) \
                   ON CONFLICT (post_id, metric, day) DO UPDATE \
                   SET value = $4";
        tx.sql(sql)
            .bind(post.id)
            .bind(metric)
            .bind(today)
            .bind(total(metric))
            .run()
            .await?;
        let sql = "INSERT INTO channel_snapshots (channel_id, metric, day, value) \
                   VALUES ($1, $2, $3, $4) \
                   ON CONFLICT (channel_id, metric, day) DO UPDATE \
                   SET value = channel_snapshots.value + $4";
        tx.sql(sql)
            .bind(post.channel_id)
            .bind(metric)
            .bind(today)
            .bind(gain)
            .run()
            .await?;
    }
    let update = tx.sql(
        "UPDATE posts \
         SET synced_at = $2, impressions = $3, likes = $4, comments = $5, shares = $6 \
         WHERE id = $1",
    );
    update
        .bind(post.id)
        .bind(now)
        .bind(total(Metric::Impressions))
        .bind(total(Metric::Likes))
        .bind(total(Metric::Comments))
        .bind(total(Metric::Shares))
        .run()
        .await
        .map(drop)
}

pub async fn record_followers(
    tx: &mut Tx,
    org: &Org,
    channel: ChannelId,
    followers: i64,
) -> Result<()> {
    let today = org.today(tx.now());
    let sql = "INSERT INTO channel_snapshots (channel_id, metric, day, value) \
               VALUES ($1, $2, $3, $4) \
               ON CONFLICT (channel_id, metric, day) DO UPDATE \
               SET value = $4";
    tx.sql(sql)
        .bind(channel)
        .bind(Metric::Followers)
        .bind(today)
        .bind(plausible(followers))
        .run()
        .await
        .map(drop)
}

/// A channel's values from `first` to `last` in the order of their days, after the last follower
/// count from before `first`.
pub async fn of_channel(
    store: &Store,
    channel: ChannelId,
    first: Date,
    last: Date,
) -> Result<Vec<MetricSnapshot>> {
    let select = store.read(
        "SELECT metric, day, value \
         FROM channel_snapshots \
         WHERE channel_id = $1 AND metric IN ('impressions', 'likes', 'comments', 'shares', \
           'followers') AND day >= $2 AND day <= $3 \
         UNION ALL \
         SELECT * FROM (SELECT metric, day, value \
         FROM channel_snapshots \
         WHERE channel_id = $1 AND metric = 'followers' AND day < $2 \
         ORDER BY day DESC LIMIT 1) AS earlier \
         ORDER BY day",
    );
    select.bind(channel).bind(first).bind(last).all().await
}

/// One channel's figure for a range of days, or `None` if nothing is known.
pub fn total(snapshots: &[MetricSnapshot], metric: Metric, first: Date, last: Date) -> Option<i64> {
    let known = snapshots
        .iter()
        .filter(|snapshot| snapshot.metric == metric && snapshot.day <= last);
    match metric {
        Metric::Followers => known.map(|snapshot| snapshot.value).next_back(),
        _ => known
            .filter(|snapshot| snapshot.day >= first)
            .map(|snapshot| snapshot.value)
            .reduce(|sum, value| sum + value),
    }
}
