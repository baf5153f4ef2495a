//! Keeps sends within a platform's pace, for each room and for the whole bot.
//!
//! A send reserves the next free slot. Urgent sends reserve at once. All others stand in line and
//! reserve one at a time, so an urgent send finds at most one slot of each node's taken by them,
//! however many are waiting.

use std::{
    collections::HashMap,
    pin::pin,
    sync::{Arc, Weak},
    time::Duration,
};

use assent_store::{Limiter, Store};
use parking_lot::Mutex;

/// The line that ordinary sends wait in for one rate. The lock is fair.
type Line = tokio::sync::Mutex<()>;

/// Slots that are `gap` apart on average, of which `burst` may come at once.
pub struct Rate {
    pub key: String,
    pub gap: Duration,
    pub burst: u32,
}

/// Hands out the slots in which messages may be sent.
pub struct Pacer {
    limiter: Limiter,
    lines: Mutex<HashMap<String, Weak<Line>>>,
}

impl Pacer {
    pub fn new(store: &Store) -> Self {
        Self {
            limiter: Limiter::new(store),
            lines: Mutex::default(),
        }
    }

    /// Waits for a slot of each rate. The send leaves the line as soon as `urgent` completes, which
    /// is polled only while the send has to wait.
    pub async fn wait(&self, rates: &[Rate], urgent: impl Future<Output = ()>) {
        let mut urgent = pin!(urgent);
        let mut is_urgent = false;
        for Rate { key, gap, burst } in rates.iter().filter(|rate| !rate.gap.is_zero()) {
            let line = self.line(key);
            let place = tokio::select! {
                biased;
                place = line.lock(), if !is_urgent => Some(place),
                () = &mut urgent, if !is_urgent => None,
                else => None,
            };
            is_urgent = place.is_none();
            self.limiter.pace(key, *gap, *burst).await;
        }
    }

    fn line(&self, key: &str) -> Arc<Line> {
        let mut lines = self.lines.lock();
        if let Some(line) = lines.get(key).and_then(Weak::upgrade) {
            return line;
        }
        if lines.len() == lines.capacity() {
            lines.retain(|_, line| line.strong_count() > 0);
        }
        let line = Arc::default();
        lines.insert(key.to_owned(), Arc::downgrade(&line));
        line
    }
}

#[cfg(test)]
mod tests {
    use assent_testkit::store::TestStore;
    use futures::{FutureExt, StreamExt, future, stream::FuturesUnordered};

    use super::*;

    #[tokio::test]
    async fn an_urgent_send_passes_all_who_stand_in_line() {
        let test = TestStore::sqlite().await;
        let pacer = Pacer::new(&test.store);
        let gap = Duration::from_secs(3);
        let rates = [Rate {
            key: "room".into(),
            gap,
            burst: 1,
        }];
        let send = async |name: &'static str| {
            let urgent = if name == "prompt" {
                future::ready(()).boxed()
            } else {
                future::pending().boxed()
            };
            pacer.wait(&rates, urgent).await;
            name
        };
        let mut sends =
            FuturesUnordered::from_iter(["chatter"; 20].into_iter().chain(["prompt"]).map(&send));
        let mut order = Vec::new();
        while !sends.is_empty() {
            match sends.next().now_or_never() {
                Some(sent) => order.extend(sent),
                None => test.store.clock().advance(gap / 10),
            }
            tokio::task::yield_now().await;
        }
        assert_eq!(order[..4], ["chatter", "chatter", "prompt", "chatter"]);
    }
}
