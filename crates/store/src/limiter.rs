//! Rate limits. They are kept in Redis when nodes share the store, so that they hold across nodes.
//! Otherwise, and while Redis is unreachable, each process keeps its own.

use std::{collections::HashMap, time::Duration};

use jiff::Timestamp;
use parking_lot::Mutex;

use super::Store;

/// Expired entries are swept out whenever the map has grown to a multiple of this.
const SWEEP_EVERY: usize = 4096;
/// After Redis fails it is left alone for this long, so that every message does not wait for it to
/// fail again.
const SKIP_REDIS_FOR: Duration = Duration::from_secs(5);

const COUNT_SCRIPT: &str = "local count = redis.call('INCR', KEYS[1])
if count == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
return count";

/// The key lives until every slot that was handed out has passed, so its time to live is the
/// backlog.
const PACE_SCRIPT: &str = "local backlog = math.max(redis.call('PTTL', KEYS[1]), 0)
redis.call('SET', KEYS[1], '', 'PX', backlog + ARGV[1])
return backlog";

/// Counts hits and spaces out calls, separately for each key.
pub struct Limiter {
    store: Store,
    local: Mutex<HashMap<String, LocalEntry>>,
    skip_redis_until: Mutex<Timestamp>,
}

struct LocalEntry {
    /// The end of the counting window, or of the last slot that was handed out.
    expires_at: Timestamp,
    hits: u32,
}

impl Limiter {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            local: Mutex::default(),
            skip_redis_until: Mutex::new(Timestamp::MIN),
        }
    }

    /// Counts a hit, and returns how many there have been since the first one in this `window`.
    pub async fn count(&self, key: &str, window: Duration) -> u32 {
        if let Some(count) = self.run_in_redis(COUNT_SCRIPT, key, window).await {
            return count;
        }
        self.with_entry(key, |now, entry| {
            if entry.expires_at <= now {
                entry.expires_at = now + window;
                entry.hits = 0;
            }
            entry.hits = entry.hits.saturating_add(1);
            entry.hits
        })
    }

    /// Waits for the next slot, where slots are `gap` apart on average and `burst` may come at
    /// once.
    pub async fn pace(&self, key: &str, gap: Duration, burst: u32) {
        if gap.is_zero() {
            return;
        }
        let backlog = match self.run_in_redis(PACE_SCRIPT, key, gap).await {
            Some(millis) => Duration::from_millis(millis.into()),
            None => self.with_entry(key, |now, entry| {
                let slot = now.max(entry.expires_at);
                entry.expires_at = slot + gap;
                now.duration_until(slot).unsigned_abs()
            }),
        };
        let wait = backlog.saturating_sub(gap * burst.saturating_sub(1));
        if !wait.is_zero() {
            self.store.clock().sleep(wait).await;
        }
    }

    /// Returns `None` if the limit must be kept in memory instead.
    async fn run_in_redis(&self, script: &str, key: &str, span: Duration) -> Option<u32> {
        let clock = self.store.clock();
        let redis = self.store.redis()?;
        if !self.store.is_shared() || clock.now() < *self.skip_redis_until.lock() {
            return None;
        }
        let millis = u64::try_from(span.as_millis()).ok()?.max(1);
        let mut command = redis::cmd("EVAL");
        command
            .arg(script)
            .arg(1)
            .arg(format!("limit:{key}"))
            .arg(millis);
        let answer = redis.run(&command).await.ok();
        if answer.is_none() {
            *self.skip_redis_until.lock() = clock.after(SKIP_REDIS_FOR);
        }
        answer
    }

    fn with_entry<T>(&self, key: &str, change: impl FnOnce(Timestamp, &mut LocalEntry) -> T) -> T {
        let now = self.store.clock().now();
        let mut local = self.local.lock();
        if !local.contains_key(key) && local.len().is_multiple_of(SWEEP_EVERY) {
            local.retain(|_, entry| entry.expires_at > now);
        }
        let fresh = LocalEntry {
            expires_at: now,
            hits: 0,
        };
        change(now, local.entry(key.to_owned()).or_insert(fresh))
    }
}
