//! The scheduler: work that starts when a [`Schedule`] is due.
//!
//! - **Free while it waits.** A timer is a job that is due at the schedule's next time. Nothing
//!   polls for it.
//! - **Once.** The work is started in the transaction that replaces that job with the next. So each
//!   due time starts it once, on any number of nodes, and whichever of them crashes.
//! - **Downtime.** Of the times that went by while no node ran, only the latest starts the work.

use std::time::Duration;

use assent_base::error::Result;
use assent_store::{Reader, Signal, Store, Tx};
use async_trait::async_trait;
use jiff::{Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize, de::DeserializeOwned};

use super::{Job, Lease, Placement, Queue, Runner, Worker};
use crate::time::Schedule;

/// Work that starts this long after its time is late.
const LATE_AFTER: Duration = Duration::from_mins(1);
/// How long a timer whose work cannot be started rests, before it is tried again.
const REST_FOR: Duration = Duration::from_mins(5);

/// Says which work a timer starts.
pub trait TimerKey: Clone + Serialize + DeserializeOwned + Send + Sync + 'static {
    /// See [`Job::KIND`].
    const KIND: &'static str;

    /// The group of timers that are [looked at again](recheck) together: `ORG`, or `ORG:MEMBER`
    /// for those in a member's own zone. The first takes in the second.
    fn group(&self) -> String;

    /// Tells it from the other timers of its kind and group.
    fn name(&self) -> String;
}

/// Starts the work of one kind of timer.
#[async_trait]
pub trait TimedWork<K: TimerKey>: Send + Sync + 'static {
    /// The zone that the schedule is read in now. `None` ends the timer, since its work is gone. It
    /// is the first call in `tx`, so it may take locks.
    async fn zone(&self, tx: &mut Tx, key: &K) -> Result<Option<TimeZone>>;

    /// Queues the work. It must be quick, and use no network.
    async fn start(&self, tx: &mut Tx, key: &K, due: Due) -> Result<()>;
}

/// A time that has come.
#[derive(Clone, Copy, Debug, Serialize, Deserialize)]
pub struct Due {
    pub at: Timestamp,
    /// It went by before the node was running.
    was_missed: bool,
}

impl Due {
    pub fn is_late(&self, now: Timestamp) -> bool {
        self.was_missed || now > self.at + LATE_AFTER
    }
}

/// The job that waits for a schedule's next time.
#[derive(Serialize, Deserialize)]
pub struct Timer<K> {
    pub key: K,
    pub schedule: Schedule,
    pub due_at: Timestamp,
}

impl<K: TimerKey> Job for Timer<K> {
    const KIND: &'static str = K::KIND;
}

impl<K: TimerKey> Timer<K> {
    /// The timer for the first time of `schedule` that is later than `after`, if there is one.
    pub fn after(key: K, schedule: Schedule, after: Timestamp, zone: &TimeZone) -> Option<Self> {
        Some(Self {
            due_at: schedule.next(after, zone)?,
            key,
            schedule,
        })
    }

    /// Starts the timer, in place of any that has its key.
    pub async fn set(&self, tx: &mut Tx, queue: &Queue) -> Result<()> {
        cancel(tx, &self.key).await?;
        self.enqueue(tx, queue).await
    }

    async fn enqueue(&self, tx: &mut Tx, queue: &Queue) -> Result<()> {
        let placement = Placement {
            lane: Some(lane(&self.key)),
            host: None,
            not_before: Some(self.due_at),
        };
        queue.enqueue(tx, placement, self).await
    }
}

/// Ends a timer. If it is starting its work just now, that start commits nothing.
pub async fn cancel<K: TimerKey>(tx: &mut Tx, key: &K) -> Result<()> {
    let lane = lane(key);
    tx.lock(&lane).await?;
    let delete = tx.sql("DELETE FROM jobs WHERE lane = $1");
    delete.bind(lane).run().await.map(drop)
}

/// Has a group's timers work out their next times again, since a time zone has changed.
pub async fn recheck(tx: &mut Tx, group: &str) -> Result<()> {
    let now = tx.now();
    let update = tx
        .sql("UPDATE jobs SET due_at = $2 WHERE lane LIKE $1 AND node_id IS NULL AND due_at > $2");
    let lanes = format!("timer:{group}:%");
    if update.bind(lanes).bind(now).run().await? > 0 {
        tx.signal(Signal::Work).await?;
    }
    Ok(())
}

/// Lets this node start the work of the timers whose key is a `K`.
pub fn register<K: TimerKey>(runner: &mut Runner, store: &Store, work: impl TimedWork<K>) {
    runner.register::<Timer<K>>(TimerWorker {
        store: store.clone(),
        running_since: store.clock().now(),
        work,
    });
}

fn lane<K: TimerKey>(key: &K) -> String {
    format!("timer:{}:{}:{}", key.group(), K::KIND, key.name())
}

struct TimerWorker<W> {
    store: Store,
    running_since: Timestamp,
    work: W,
}

#[async_trait]
impl<K: TimerKey, W: TimedWork<K>> Worker<Timer<K>> for TimerWorker<W> {
    async fn work(&self, timer: Timer<K>, lease: &mut Lease) -> Result<()> {
        let mut tx = self.store.begin().await?;
        let Some(zone) = self.work.zone(&mut tx, &timer.key).await? else {
            return lease.finish(tx).await;
        };
        let now = tx.now();
        // A timer that is only being rechecked is not due yet.
        if timer.due_at <= now {
            let at = timer.schedule.latest(timer.due_at, now, &zone);
            let was_missed = at < self.running_since;
            let due = Due { at, was_missed };
            self.work.start(&mut tx, &timer.key, due).await?;
        }
        if let Some(next) = Timer::after(timer.key, timer.schedule, now, &zone) {
            next.enqueue(&mut tx, &lease.queue).await?;
        }
        lease.finish(tx).await
    }

    /// A timer is never given up, since its schedule would end with nobody told.
    async fn give_up(&self, timer: Timer<K>, lease: &mut Lease) -> Result<()> {
        let mut tx = self.store.begin().await?;
        let placement = Placement {
            lane: Some(lease.lane().to_owned()),
            host: None,
            not_before: Some(tx.now() + REST_FOR),
        };
        lease.queue.enqueue(&mut tx, placement, &timer).await?;
        lease.finish(tx).await
    }
}
