//! One durable job queue, under the inbox, the outbox and all background work.
//!
//! - A job is enqueued in the caller's transaction, so it exists exactly when its cause does. Its
//!   body is sealed, and its row is deleted when it is done.
//! - Jobs in one *lane* run one at a time, oldest first, on any number of nodes. Lanes run side by
//!   side.
//! - A job runs at least once. It is claimed by a node, whose lease a heartbeat renews; when that
//!   lapses, the job is claimed again under a new ticket. Every write through a [`Lease`] checks
//!   the ticket, so a node that was paused and wakes up commits nothing.
//! - A job that fails [`MAX_FAILURES`] times, or is on [`MAX_CRASHES`] nodes as they die, is given
//!   up, and its lane goes on.

mod backlog;
mod claims;
mod lease;
mod node;
mod runner;
mod stored;
#[cfg(test)]
mod tests;

use std::{
    collections::{HashMap, HashSet},
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use assent_base::{error::Result, telemetry};
use assent_store::{Query, RandomId, Reader, Sealed, Signal, Store, Tx};
pub use backlog::{Backlog, backlog};
use claims::{Claim, ClaimKey};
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
/// How soon to look again at a job that may be another node's, whose end this one does not hear of.
const LOOK_AGAIN: Duration = Duration::from_millis(50);

/// A job's stored form is its JSON, so a later version must still read it.
pub trait Job: Serialize + DeserializeOwned + Send + Sync + 'static {
    const KIND: &'static str;
    /// Started even while the node is stopping, because it completes something that has begun.
    const WHILE_STOPPING: bool = false;
}

/// Where and when a job runs. The default is now, on any node, in a lane of its own.
#[derive(Clone, Debug, Default)]
pub struct Placement {
    pub lane: Option<String>,
    /// Only a node that [serves](Queue::serve) this host may run it.
    pub host: Option<String>,
    pub not_before: Option<Timestamp>,
}

pub struct Queued<J> {
    pub position: Position,
    pub job: J,
}

/// A job's place in its lane. A lower one runs first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(i64);

#[derive(Clone)]
pub struct Queue(Arc<Shared>);

struct Shared {
    store: Store,
    /// `None` in a process that only enqueues.
    node: watch::Sender<Option<NodeId>>,
    renewal: watch::Sender<Option<node::Renewal>>,
    can_write: AtomicBool,
    hosts: Mutex<HashSet<String>>,
    running: Mutex<HashMap<ClaimKey, CancellationToken>>,
    claimed: mpsc::UnboundedSender<(Claim, CancellationToken)>,
    look_again: Notify,
    /// The lane of each job that ends on this node.
    ended: broadcast::Sender<String>,
}

impl Queue {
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
            look_again: Notify::new(),
            ended: broadcast::Sender::new(64),
        }));
        (queue.clone(), Runner::new(queue, claims))
    }

    pub async fn enqueue<J: Job>(&self, tx: &mut Tx, route: Placement, job: &J) -> Result<()> {
        let (insert, claim) = self.insert(tx, route, job).await?;
        let inserted = insert.defer_all().await?;
        let queue = self.clone();
        tx.after_commit(move || {
            if let (Ok(&[(id, true)]), Some(claim)) = (inserted.all().as_deref(), claim) {
                queue.start(Claim { id, ..claim });
            }
        });
        Ok(())
    }

    /// Enqueues a job unless its lane already holds `limit`. Returns whether it did.
    pub async fn offer<J: Job>(
        &self,
        tx: &mut Tx,
        route: Placement,
        job: &J,
        limit: u32,
    ) -> Result<bool> {
        let (insert, claim) = self.insert(tx, route, job).await?;
        let (id, claimed) = insert.one().await?;
        if let (true, Some(claim)) = (claimed, claim) {
            self.start_after(tx, Claim { id, ..claim });
            return Ok(true);
        }
        // Asked afterwards, and only of a job that has to wait, so that an ordinary turn pays
        // nothing for it.
        let sql = "DELETE FROM jobs WHERE id = $1 AND (SELECT COUNT(*) FROM jobs queued WHERE \
                   queued.lane = jobs.lane) > $2";
        Ok(tx.sql(sql).bind(id).bind(limit).run().await? == 0)
    }

    /// The statement that inserts a job, and returns its id and whether it also claimed it. It does
    /// so if the job is due, at the head of its lane and within this node's reach. The claim
    /// lacks only that id.
    async fn insert<'t, J: Job>(
        &self,
        tx: &'t mut Tx,
        route: Placement,
        job: &J,
    ) -> Result<(Query<'t>, Option<Claim>)> {
        let now = tx.now();
        let lane = route
            .lane
            .unwrap_or_else(|| RandomId::generate().to_string());
        let host = route.host.unwrap_or_default();
        let due_at = route.not_before.unwrap_or(now);
        let node = self.node_for(&host).filter(|_| due_at <= now);
        let body = self.seal(&lane, job)?;

        // The lock makes a lane's jobs commit in the order of their ids.
        tx.lock(&lane).await?;
        if node.is_none() {
            tx.signal(Signal::Work).await?;
        }
        let insert = tx.sql(
            "INSERT INTO jobs (kind, lane, host, body, created_at, wanted_at, due_at, node_id) \
             VALUES ($1, $2, $3, $4, $5, $6, $6, CASE WHEN EXISTS (SELECT 1 FROM jobs WHERE lane \
             = $2) THEN NULL ELSE $7 END) RETURNING id, node_id IS NOT NULL",
        );
        let insert = insert
            .bind(J::KIND)
            .bind(&lane)
            .bind(&host)
            .bind(&body)
            .bind(now)
            .bind(due_at)
            .bind(node);
        let kind = J::KIND.to_owned();
        let claim = |node_id| Claim {
            id: 0,
            ticket: 0,
            node_id,
            kind,
            lane,
            host,
            body,
            failures: 0,
            crashes: 0,
            steps_done: 0,
        };
        Ok((insert, node.map(claim)))
    }

    /// The jobs of `lane` that are a `J`, oldest first. The lane stays as it is until `tx` ends.
    pub async fn list<J: Job>(&self, tx: &mut Tx, lane: &str) -> Result<Vec<Queued<J>>> {
        tx.lock(lane).await?;
        let select = tx.sql("SELECT id, body FROM jobs WHERE lane = $1 AND kind = $2 ORDER BY id");
        let rows: Vec<(i64, Sealed)> = select.bind(lane).bind(J::KIND).all().await?;
        // One that cannot be read is set aside when its turn comes.
        let read = |(id, body)| {
            Some(Queued {
                position: Position(id),
                job: self.open(lane, &body).ok()?.0,
            })
        };
        Ok(rows.into_iter().filter_map(read).collect())
    }

    /// Puts `job` in place of a [listed](Self::list) one. Wherever that is running, it is cancelled
    /// and can commit nothing more.
    pub async fn preempt<J: Job>(
        &self,
        tx: &mut Tx,
        lane: &str,
        Position(id): Position,
        job: &J,
    ) -> Result<()> {
        let sql = "UPDATE jobs SET kind = $2, body = $3, due_at = $4, failures = 0, crashes = 0, \
                   node_id = NULL, ticket = ticket + 1 WHERE lane = $1 AND id = $5";
        let body = self.seal(lane, job)?;
        let now = tx.now();
        tx.sql(sql)
            .bind(lane)
            .bind(J::KIND)
            .bind(body)
            .bind(now)
            .bind(id)
            .run()
            .await?;
        tx.signal(Signal::Work).await
    }

    pub async fn is_empty(&self, lane: &str) -> Result<bool> {
        self.0
            .store
            .read("SELECT NOT EXISTS (SELECT 1 FROM jobs WHERE lane = $1)")
            .bind(lane)
            .one()
            .await
    }

    /// If a job of `lane` is running on any node, waits until it may have ended. Returns whether
    /// one was.
    pub async fn wait_while_running(&self, lane: &str) -> Result<bool> {
        let mut ended = self.0.ended.subscribe();
        let sql = "SELECT EXISTS (SELECT 1 FROM jobs WHERE lane = $1 AND node_id IS NOT NULL)";
        let is_running = self.0.store.read(sql).bind(lane).one().await?;
        if is_running {
            let ended_here = async { while ended.recv().await.is_ok_and(|ended| ended != lane) {} };
            let _ = tokio::time::timeout(LOOK_AGAIN, ended_here).await;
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
            .await
            .map(drop)
    }

    /// Lets this node take a host's jobs, until the guard is dropped.
    pub fn serve(&self, host: String) -> Serving {
        self.0.hosts.lock().insert(host.clone());
        self.0.look_again.notify_one();
        Serving {
            queue: self.clone(),
            host,
        }
    }

    /// This process's id as a node. It changes if the others took the node for dead.
    pub fn node(&self) -> watch::Receiver<Option<NodeId>> {
        self.0.node.subscribe()
    }

    fn node_for(&self, host: &str) -> Option<NodeId> {
        self.0
            .node
            .borrow()
            .filter(|_| self.0.hosts.lock().contains(host))
    }

    /// A job is stored with the trace that caused it.
    fn seal(&self, lane: &str, job: &impl Serialize) -> Result<Sealed> {
        self.0
            .store
            .vault()
            .seal(&format!("job:{lane}"), &(job, telemetry::traceparent()))
    }

    fn open<J: Job>(&self, lane: &str, body: &Sealed) -> Result<(J, Option<String>)> {
        self.0.store.vault().open(&format!("job:{lane}"), body)
    }

    fn start_after(&self, tx: &mut Tx, claim: Claim) {
        let queue = self.clone();
        tx.after_commit(move || queue.start(claim));
    }

    fn start(&self, claim: Claim) {
        let cancel = CancellationToken::new();
        self.0.running.lock().insert(claim.key(), cancel.clone());
        // With the runner gone the node is leaving, which frees its claims.
        let _ = self.0.claimed.send((claim, cancel));
    }
}

pub struct Serving {
    queue: Queue,
    host: String,
}

impl Drop for Serving {
    fn drop(&mut self) {
        self.queue.0.hosts.lock().remove(&self.host);
    }
}
