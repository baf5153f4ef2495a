//! Claiming jobs that no node holds, and cancelling those that this node has lost.

use std::collections::HashSet;

use assent_base::error::Result;
use assent_store::{Reader, Sealed, Tx, record};
use jiff::Timestamp;
use sqlx::AssertSqlSafe;

use super::{NodeId, POLL_INTERVAL, Queue};

const BATCH: usize = 256;
/// The condition for a `job` that is unclaimed, due at `$1`, and first in its lane.
const READY: &str = "node_id IS NULL AND due_at <= $1 AND NOT EXISTS (
    SELECT 1 FROM jobs ahead WHERE ahead.lane = job.lane AND ahead.id < job.id)";
/// The columns of a [`ClaimedJob`]. With `*`, a migration that adds a column would fail the
/// prepared statements of the nodes that are still running.
pub(super) const CLAIM_COLUMNS: &str =
    "id, ticket, node_id, kind, lane, host, body, failures, crashes, steps_done";

record! {
    /// Tells one claim from every other, including an earlier claim on the same job.
    #[derive(Clone, Copy, PartialEq, Eq, Hash)]
    pub struct ClaimKey {
        id: i64,
        ticket: i64,
    }
}

record! {
    /// A job's row, as it was when this node claimed it.
    pub struct ClaimedJob {
        pub id: i64,
        pub ticket: i64,
        pub node_id: NodeId,
        pub kind: String,
        pub lane: String,
        pub host: String,
        pub body: Sealed,
        pub failures: u32,
        /// How many nodes have died while holding it.
        pub crashes: u32,
        pub steps_done: u32,
    }
}

impl ClaimedJob {
    pub fn key(&self) -> ClaimKey {
        ClaimKey {
            id: self.id,
            ticket: self.ticket,
        }
    }
}

impl Queue {
    /// Claims every ready job that this node may run. Returns when the next one falls due.
    pub(super) async fn claim_ready(&self) -> Result<Option<Timestamp>> {
        let store = &self.0.store;
        let now = store.clock().now();
        let sql = format!("SELECT DISTINCT host FROM jobs job WHERE {READY}");
        let hosts: Vec<String> = store.read(AssertSqlSafe(sql)).bind(now).all().await?;
        for host in hosts {
            let Some(node) = self.node_for(&host) else {
                continue;
            };
            let mut tx = store.begin().await?;
            let sql = format!(
                "UPDATE jobs
                 SET node_id = $3, ticket = ticket + 1
                 WHERE node_id IS NULL
                   AND id IN (SELECT id FROM jobs job
                              WHERE {READY} AND host = $2
                              ORDER BY due_at LIMIT {BATCH} {})
                 RETURNING {CLAIM_COLUMNS}",
                store.skip_locked()
            );
            let claims: Vec<ClaimedJob> = tx
                .sql(AssertSqlSafe(sql))
                .bind(now)
                .bind(&host)
                .bind(node)
                .all()
                .await?;
            if claims.len() == BATCH {
                self.0.wake_claimer.notify_one();
            }
            for claim in claims {
                self.start_after(&mut tx, claim);
            }
            tx.commit().await?;
        }
        store
            .read("SELECT MIN(due_at) FROM jobs WHERE node_id IS NULL AND due_at > $1")
            .bind(now)
            .one()
            .await
    }

    /// Claims the job that has just become first in its lane, and starts it once `tx` has
    /// committed.
    pub(super) async fn claim_head(&self, tx: &mut Tx, id: i64, node: NodeId) -> Result<()> {
        let sql = AssertSqlSafe(format!(
            "UPDATE jobs
             SET node_id = $2, ticket = ticket + 1
             WHERE id = $1 AND node_id IS NULL
             RETURNING {CLAIM_COLUMNS}"
        ));
        let claimed = tx.sql(sql).bind(id).bind(node).defer_all().await?;
        let queue = self.clone();
        tx.after_commit(move || match claimed.optional() {
            Ok(Some(claim)) => queue.start(claim),
            Ok(None) | Err(_) => queue.0.wake_claimer.notify_one(),
        });
        Ok(())
    }

    /// Cancels the jobs that this node runs but no longer holds. Returns those that it holds but
    /// does not run, as happens when a claim commits and the database's answer is lost.
    pub(super) async fn reconcile(&self, node: NodeId) -> Result<HashSet<ClaimKey>> {
        let running_before: Vec<ClaimKey> = self.0.running.lock().keys().copied().collect();
        let sql = "SELECT id, ticket FROM jobs WHERE node_id = $1";
        let held = self.0.store.read(sql).bind(node);
        let mut held: HashSet<ClaimKey> = held.all().await?.into_iter().collect();
        let running = self.0.running.lock();
        for key in &running_before {
            if !held.contains(key)
                && let Some(cancel) = running.get(key)
            {
                cancel.cancel();
            }
        }
        held.retain(|key| !running.contains_key(key));
        Ok(held)
    }

    pub(super) async fn release(&self, key: ClaimKey) -> Result<()> {
        let mut tx = self.0.store.begin().await?;
        let sql =
            "UPDATE jobs SET node_id = NULL, ticket = ticket + 1 WHERE id = $1 AND ticket = $2";
        tx.sql(sql).bind(key.id).bind(key.ticket).run().await?;
        tx.commit().await
    }

    /// Runs what is ready, and returns once this node has nothing left to do. Jobs that are due
    /// later stay.
    pub async fn drain(&self) -> Result<()> {
        let store = &self.0.store;
        loop {
            let mut ended = self.0.ended.subscribe();
            self.claim_ready().await?;
            let sql = format!("SELECT DISTINCT host FROM jobs job WHERE node_id = $2 OR ({READY})");
            let node = *self.0.node.borrow();
            let hosts: Vec<String> = store
                .read(AssertSqlSafe(sql))
                .bind(store.clock().now())
                .bind(node)
                .all()
                .await?;
            if hosts.iter().all(|host| self.node_for(host).is_none()) {
                return Ok(());
            }
            let _ = tokio::time::timeout(POLL_INTERVAL, ended.recv()).await;
        }
    }
}
