//! One durable job queue, under the inbox, the outbox and all background work.
//!
//! - **Atomic.** A job is enqueued in the caller's transaction, so it exists exactly when its cause
//!   does. Its body is sealed, and its row is deleted when it is done.
//! - **Order.** Jobs in one *lane* run one at a time, oldest first, on any number of nodes. Lanes
//!   run side by side. A *node* is a process that has [joined](Queue::join) the queue.
//! - **At least once.** A node claims a job, and keeps its claims by a heartbeat. Each claim has a
//!   new *ticket* number, and every write through a [`Lease`] checks it, so a node that was paused
//!   and has lost the job commits nothing.
//! - **Retries.** A job that fails or panics runs again after a pause that grows from 1 to 10
//!   seconds, and its lane waits. After [`MAX_FAILURES`] failures, or if [`MAX_CRASHES`] nodes die
//!   while holding it, its worker is told to [give up](Worker::give_up), and the lane goes on.
//! - **Restarts.** A node that is told to stop gives its running jobs 20 seconds, and hands back
//!   the rest. If it dies, its jobs run again from their start or their last [save](Lease::save):
//!   at once when the same instance restarts, or on another node when its 12-second lease expires.

mod backlog;
mod claims;
mod inspect;
mod lease;
mod node;
mod runner;
#[cfg(test)]
mod tests;
pub mod timers;

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use assent_base::{error::Result, telemetry};
use assent_store::{Deferred, RandomId, Reader, Sealed, Signal, Store, Tx, record};
pub use backlog::{Backlog, backlog};
use claims::{ClaimKey, ClaimedJob};
pub use inspect::{Position, Queued};
use jiff::Timestamp;
pub use lease::Lease;
pub use node::{HEARTBEAT, NodeId, live_nodes};
use parking_lot::Mutex;
pub use runner::{MAX_CRASHES, MAX_FAILURES, Runner, Worker};
use serde::{Serialize, de::DeserializeOwned};
use tokio::sync::{Notify, broadcast, mpsc, watch};
use tokio_util::sync::CancellationToken;

/// The host of jobs that any running node can do.
const ANY_NODE: &str = "";
/// How often to look at a job that may be running on another node, which does not announce its end.
const POLL_INTERVAL: Duration = Duration::from_millis(50);
const IS_EMPTY: &str = "SELECT NOT EXISTS (SELECT 1 FROM jobs WHERE lane = $1)";

/// Work that can be queued. It is stored as JSON, so a later version must still be able to read it.
pub trait Job: Serialize + DeserializeOwned + Send + Sync + 'static {
    /// Names this type of job in the database, in logs and in metrics. It must never change.
    const KIND: &'static str;
    /// Whether the job starts even while the node is stopping, because it completes something that
    /// has begun.
    const WHILE_STOPPING: bool = false;
}

/// Where and when a job runs. The default is now, on any node, in a lane of its own.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    /// Jobs with the same lane run one at a time, in order.
    pub lane: Option<String>,
    /// Only a node that [serves](Queue::serve) this host may run it.
    pub host: Option<String>,
    pub not_before: Option<Timestamp>,
}

record! {
    struct Inserted {
        id: i64,
        is_claimed: bool,
    }
}

/// A job that was [offered](Queue::offer_later) to a lane.
pub struct Offer(Deferred);

impl Offer {
    /// Whether the lane had room. Fails unless a later statement or the commit has run.
    pub fn was_taken(&self) -> Result<bool> {
        Ok(self.0.optional::<Inserted>()?.is_some())
    }
}

/// A handle to the job queue. It is cheap to clone.
#[derive(Clone)]
pub struct Queue(Arc<Shared>);

struct Shared {
    store: Store,
    /// `None` in a process that only enqueues.
    node: watch::Sender<Option<NodeId>>,
    renewal: watch::Sender<Option<node::Renewal>>,
    /// Whether the latest heartbeat was stored.
    can_write: AtomicBool,
    /// The hosts whose jobs this node may run.
    hosts: Mutex<HashSet<String>>,
    running: Mutex<HashMap<ClaimKey, CancellationToken>>,
    /// Passes each job that this node claims to its [`Runner`].
    claimed: mpsc::UnboundedSender<(ClaimedJob, CancellationToken)>,
    wake_claimer: Notify,
    /// The lane of each job that ends on this node.
    ended: broadcast::Sender<String>,
}

impl Queue {
    /// Makes the queue, and the runner for its jobs. A process that only enqueues drops the runner.
    pub fn new(store: &Store) -> (Self, Runner) {
        let (claimed, claims) = mpsc::unbounded_channel();
        let queue = Self(Arc::new(Shared {
            store: store.clone(),
            node: watch::Sender::new(None),
            renewal: watch::Sender::new(None),
            can_write: AtomicBool::new(true),
            hosts: Mutex::new(HashSet::from([ANY_NODE.to_owned()])),
            running: Mutex::default(),
            claimed,
            wake_claimer: Notify::new(),
            ended: broadcast::Sender::new(64),
        }));
        (queue.clone(), Runner::new(queue, claims))
    }

    /// Adds a job, which can run once `tx` has committed.
    pub async fn enqueue<J: Job>(&self, tx: &mut Tx, placement: Placement, job: &J) -> Result<()> {
        self.insert(tx, placement, job, None).await.map(drop)
    }

    /// Enqueues a job unless its lane already holds `limit`. Returns whether it did.
    pub async fn offer<J: Job>(
        &self,
        tx: &mut Tx,
        placement: Placement,
        job: &J,
        limit: u32,
    ) -> Result<bool> {
        let offer = self.offer_later(tx, placement, job, limit).await?;
        tx.send_deferred().await?;
        offer.was_taken()
    }

    /// Like [`offer`](Self::offer), but shares a round trip with the next statement or the commit.
    pub async fn offer_later<J: Job>(
        &self,
        tx: &mut Tx,
        placement: Placement,
        job: &J,
        limit: u32,
    ) -> Result<Offer> {
        self.insert(tx, placement, job, Some(limit)).await
    }

    /// Inserts a job. The same statement claims it, if it is due, first in its lane, and one that
    /// this node may run.
    async fn insert<J: Job>(
        &self,
        tx: &mut Tx,
        placement: Placement,
        job: &J,
        limit: Option<u32>,
    ) -> Result<Offer> {
        let now = tx.now();
        let lane = match placement.lane {
            Some(lane) => {
                // The lock makes a lane's jobs commit in the order of their ids.
                tx.defer_lock(&lane).await?;
                lane
            }
            None => RandomId::generate().to_string(),
        };
        let host = placement.host.unwrap_or_default();
        let due_at = placement.not_before.unwrap_or(now);
        let node = self.node_for(&host).filter(|_| due_at <= now);
        let body = self.seal(&lane, job)?;
        if node.is_none() {
            tx.signal(Signal::Work).await?;
        }
        let insert = tx.sql(
            "INSERT INTO jobs (kind, lane, host, body, created_at, wanted_at, due_at, node_id)
             SELECT $1, $2, $3, $4, $5, $6, $6,
               CASE WHEN EXISTS (SELECT 1 FROM jobs WHERE lane = $2) THEN NULL ELSE $7 END
             WHERE $8 IS NULL OR (SELECT COUNT(*) FROM jobs WHERE lane = $2) < $8
             RETURNING id, node_id IS NOT NULL AS is_claimed",
        );
        let inserted = insert
            .bind(J::KIND)
            .bind(&lane)
            .bind(&host)
            .bind(&body)
            .bind(now)
            .bind(due_at)
            .bind(node)
            .bind(limit)
            .defer_all()
            .await?;
        if let Some(node_id) = node {
            let claim = ClaimedJob {
                id: 0,
                ticket: 0,
                node_id,
                kind: J::KIND.to_owned(),
                lane,
                host,
                body,
                failures: 0,
                crashes: 0,
                steps_done: 0,
            };
            self.start_if_claimed(tx, inserted.clone(), claim);
        }
        Ok(Offer(inserted))
    }

    /// `claim` lacks its id, which the insert returns.
    fn start_if_claimed(&self, tx: &mut Tx, inserted: Deferred, claim: ClaimedJob) {
        let queue = self.clone();
        tx.after_commit(move || {
            if let Ok(Some(Inserted { id, is_claimed })) = inserted.optional()
                && is_claimed
            {
                queue.start(ClaimedJob { id, ..claim });
            }
        });
    }

    /// Whether `lane` has no job, waiting or running.
    pub async fn is_empty(&self, lane: &str) -> Result<bool> {
        self.0.store.read(IS_EMPTY).bind(lane).one().await
    }

    /// Like [`is_empty`](Self::is_empty), but shares a round trip with the next statement of `tx`.
    /// Call the returned function after that has run.
    pub async fn is_empty_later(
        &self,
        tx: &mut Tx,
        lane: &str,
    ) -> Result<impl FnOnce() -> Result<bool> + use<>> {
        let answer = tx.sql(IS_EMPTY).bind(lane).defer_all().await?;
        Ok(move || answer.one())
    }

    /// If a job of `lane` is running on any node, waits until it may have ended. Returns whether
    /// one was.
    pub async fn wait_while_running(&self, lane: &str) -> Result<bool> {
        let mut ended = self.0.ended.subscribe();
        let sql = "SELECT EXISTS (SELECT 1 FROM jobs WHERE lane = $1 AND node_id IS NOT NULL)";
        let is_running = self.0.store.read(sql).bind(lane).one().await?;
        if is_running {
            let ended_here = async { while ended.recv().await.is_ok_and(|ended| ended != lane) {} };
            let _ = tokio::time::timeout(POLL_INTERVAL, ended_here).await;
        }
        Ok(is_running)
    }

    /// Lets any node take a host's jobs of one kind.
    pub async fn free_from_host<J: Job>(&self, tx: &mut Tx, host: &str) -> Result<()> {
        let update = tx.sql("UPDATE jobs SET host = $3 WHERE host = $1 AND kind = $2");
        update.bind(host).bind(J::KIND).bind(ANY_NODE).run().await?;
        tx.signal(Signal::Work).await
    }

    /// Drops the jobs of a host that no longer exists.
    pub async fn forget_host(&self, tx: &mut Tx, host: &str) -> Result<()> {
        tx.sql("DELETE FROM jobs WHERE host = $1")
            .bind(host)
            .run()
            .await?;
        Ok(())
    }

    /// Lets this node take a host's jobs, until the guard is dropped. A *host* is something that
    /// only some nodes have, such as a bot's connection.
    pub fn serve(&self, host: String) -> HostGuard {
        self.0.hosts.lock().insert(host.clone());
        self.0.wake_claimer.notify_one();
        HostGuard {
            queue: self.clone(),
            host,
        }
    }

    /// This process's id as a node. It changes if the others took the node for dead.
    pub fn node(&self) -> watch::Receiver<Option<NodeId>> {
        self.0.node.subscribe()
    }

    /// This node's id, if it may run the host's jobs.
    fn node_for(&self, host: &str) -> Option<NodeId> {
        let node = *self.0.node.borrow();
        node.filter(|_| self.0.hosts.lock().contains(host))
    }

    /// Seals a job together with the trace that caused it.
    fn seal(&self, lane: &str, job: &impl Serialize) -> Result<Sealed> {
        let body = (job, telemetry::traceparent());
        self.0.store.vault().seal(&format!("job:{lane}"), &body)
    }

    /// Returns the job, and the `traceparent` that it was sealed with.
    fn open<J: Job>(&self, lane: &str, body: &Sealed) -> Result<(J, Option<String>)> {
        self.0.store.vault().open(&format!("job:{lane}"), body)
    }

    fn start_after(&self, tx: &mut Tx, claim: ClaimedJob) {
        let queue = self.clone();
        tx.after_commit(move || queue.start(claim));
    }

    fn start(&self, claim: ClaimedJob) {
        let cancel = CancellationToken::new();
        self.0.running.lock().insert(claim.key(), cancel.clone());
        // If the runner is gone, the node is leaving, and that frees its claims.
        let _ = self.0.claimed.send((claim, cancel));
    }
}

/// While this lives, the node takes the jobs of one host.
pub struct HostGuard {
    queue: Queue,
    host: String,
}

impl Drop for HostGuard {
    fn drop(&mut self) {
        self.queue.0.hosts.lock().remove(&self.host);
    }
}
