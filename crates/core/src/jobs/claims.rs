//! Taking jobs that nobody holds, and letting go of those that this node no longer does.

use std::collections::HashSet;

use assent_base::error::Result;
use assent_store::{Reader, Sealed, Tx, record};
use jiff::Timestamp;
use sqlx::AssertSqlSafe;

use super::{LOOK_AGAIN, NodeId, Queue};

const BATCH: usize = 256;
const RETURNING_CLAIM: &str =
    "RETURNING id, ticket, node_id, kind, lane, host, body, failures, crashes, steps_done";
const READY: &str = "node_id IS NULL AND due_at <= $1 AND NOT EXISTS (SELECT 1 FROM jobs ahead \
                     WHERE ahead.lane = job.lane AND ahead.id < job.id)";

/// A job's id and ticket.
pub type ClaimKey = (i64, i64);

record! {
    pub struct Claim {
        pub id: i64,
        pub ticket: i64,
        pub node_id: NodeId,
        pub kind: String,
        pub lane: String,
        pub host: String,
        pub body: Sealed,
        pub failures: u32,
        pub crashes: u32,
        pub steps_done: u32,
    }
}

impl Claim {
    pub fn key(&self) -> ClaimKey {
        (self.id, self.ticket)
    }
}

impl Queue {
    /// Claims every job that is ready and within this node's reach. Returns when the next one falls
    /// due.
    pub(super) async fn claim_ready(&self) -> Result<Option<Timestamp>> {
        let store = &self.0.store;
        let now = store.clock().now();
        let hosts = store
            .read(AssertSqlSafe(format!(
                "SELECT DISTINCT host FROM jobs job WHERE {READY}"
            )))
            .bind(now);
        for host in hosts.all::<String>().await? {
            let Some(node) = self.node_for(&host) else {
                continue;
            };
            let mut tx = store.begin().await?;
            let sql = format!(
                "UPDATE jobs SET node_id = $3, ticket = ticket + 1 WHERE node_id IS NULL AND id \
                 IN (SELECT id FROM jobs job WHERE {READY} AND host = $2 ORDER BY due_at LIMIT \
                 {BATCH} {}) {RETURNING_CLAIM}",
                store.skip_locked()
            );
            let claims: Vec<Claim> = tx
                .sql(AssertSqlSafe(sql))
                .bind(now)
                .bind(&host)
                .bind(node)
                .all()
                .await?;
            if claims.len() == BATCH {
                self.0.look_again.notify_one();
            }
            claims
                .into_iter()
                .for_each(|claim| self.start_after(&mut tx, claim));
            tx.commit().await?;
        }
        store
            .read("SELECT MIN(due_at) FROM jobs WHERE node_id IS NULL AND due_at > $1")
            .bind(now)
            .one()
            .await
    }

    /// Claims the job that has just come to the head of a lane.
    pub(super) async fn claim_head(
        &self,
        tx: &mut Tx,
        id: i64,
        node: NodeId,
        host: &str,
    ) -> Result<bool> {
        let sql = format!(
            "UPDATE jobs SET node_id = $3, ticket = ticket + 1 WHERE id = $2 AND host = $4 AND \
             node_id IS NULL AND due_at <= $1 {RETURNING_CLAIM}"
        );
        let now = tx.now();
        let claim = tx
            .sql(AssertSqlSafe(sql))
            .bind(now)
            .bind(id)
            .bind(node)
            .bind(host)
            .optional()
            .await?;
        Ok(claim.map(|claim| self.start_after(tx, claim)).is_some())
    }

    /// Cancels what this node runs but no longer holds. Returns what it holds but does not run,
    /// which happens when the database goes away between a claim's commit and the word of it.
    pub(super) async fn reconcile(&self, node: NodeId) -> Result<HashSet<ClaimKey>> {
        let running_before: Vec<ClaimKey> = self.0.running.lock().keys().copied().collect();
        let held = self
            .0
            .store
            .read("SELECT id, ticket FROM jobs WHERE node_id = $1")
            .bind(node);
        let mut held: HashSet<ClaimKey> = held.all().await?.into_iter().collect();
        let running = self.0.running.lock();
        let lost = running_before.iter().filter(|key| !held.contains(key));
        lost.filter_map(|key| running.get(key))
            .for_each(|cancel| cancel.cancel());
        held.retain(|key| !running.contains_key(key));
        Ok(held)
    }

    pub(super) async fn release(&self, (id, ticket): ClaimKey) -> Result<()> {
        let mut tx = self.0.store.begin().await?;
        let sql =
            "UPDATE jobs SET node_id = NULL, ticket = ticket + 1 WHERE id = $1 AND ticket = $2";
        tx.sql(sql).bind(id).bind(ticket).run().await?;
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
            let _ = tokio::time::timeout(LOOK_AGAIN, ended.recv()).await;
        }
    }
}
