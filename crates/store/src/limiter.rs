//! Rates that hold across nodes: in Redis when nodes share the store, otherwise, or while Redis is
//! away, in memory.

use std::{collections::HashMap, time::Duration};

use jiff::Timestamp;
use parking_lot::Mutex;

use super::{Redis, Store};

/// Expired entries are swept out whenever the map has grown to a multiple of this.
const SWEEP_EVERY: usize = 4096;
/// After Redis fails it is left alone for this long, so that every message does not wait for it to
/// fail again.
const SHUN_FOR: Duration = Duration::from_secs(5);

const COUNT: &str = "local count = redis.call('INCR', KEYS[1])
if count == 1 then redis.call('PEXPIRE', KEYS[1], ARGV[1]) end
return count";

/// The key lives until every slot that was handed out has passed, so its time to live is the
/// backlog.
const PACE: &str = "local backlog = math.max(redis.call('PTTL', KEYS[1]), 0)
redis.call('SET', KEYS[1], '', 'PX', backlog + ARGV[1])
return backlog";

pub struct Limiter {
    store: Store,
    /// For each key, when its entry lapses and how often it was hit.
    local: Mutex<HashMap<String, (Timestamp, u32)>>,
    shunned_until: Mutex<Timestamp>,
}

impl Limiter {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            local: Mutex::default(),
            shunned_until: Mutex::new(Timestamp::MIN),
        }
    }

    /// Counts a hit, and returns how many there have been since the first one in this `window`.
    pub async fn count(&self, key: &str, window: Duration) -> u32 {
        if let Some(count) = self.shared(COUNT, key, window).await {
            return count;
        }
        self.with_entry(key, |now, (lapses, hits)| {
            if *lapses <= now {
                *lapses = now + window;
                *hits = 0;
            }
            *hits = hits.saturating_add(1);
            *hits
        })
    }

    /// Waits for the next slot, where slots are `gap` apart on average and `burst` may come at
    /// once.
    pub async fn pace(&self, key: &str, gap: Duration, burst: u32) {
        if gap.is_zero() {
            return;
        }
        let backlog = match self.shared(PACE, key, gap).await {
            Some(millis) => Duration::from_millis(millis.into()),
            None => self.with_entry(key, |now, (free_at, _)| {
                let slot = now.max(*free_at);
                *free_at = slot + gap;
                now.duration_until(slot).unsigned_abs()
            }),
        };
        let wait = backlog.saturating_sub(gap * burst.saturating_sub(1));
        if !wait.is_zero() {
            self.store.clock().sleep(wait).await;
        }
    }

    async fn shared(&self, script: &str, key: &str, span: Duration) -> Option<u32> {
        let clock = self.store.clock();
        let redis: &Redis = self
            .store
            .redis()
            .filter(|_| self.store.is_shared() && *self.shunned_until.lock() <= clock.now())?;
        let millis = u64::try_from(span.as_millis()).ok()?.max(1);
        let answer = redis
            .run(
                redis::cmd("EVAL")
                    .arg(script)
                    .arg(1)
                    .arg(format!("limit:{key}"))
                    .arg(millis),
            )
            .await;
        answer
            .inspect_err(|_| *self.shunned_until.lock() = clock.after(SHUN_FOR))
            .ok()
    }

    fn with_entry<T>(
        &self,
        key: &str,
        change: impl FnOnce(Timestamp, &mut (Timestamp, u32)) -> T,
    ) -> T {
        let now = self.store.clock().now();
        let mut local = self.local.lock();
        if !local.contains_key(key) && local.len().is_multiple_of(SWEEP_EVERY) {
            local.retain(|_, (lapses, _)| *lapses > now);
        }
        change(now, local.entry(key.to_owned()).or_insert((now, 0)))
    }
}
