//! Nodes: the processes that run jobs.
//!
//! Each has one lease, which covers all the jobs and bots that it holds, and which its heartbeat
//! renews. When a lease expires, another node deletes it and frees that node's jobs.

use std::{future::poll_fn, pin::pin, sync::atomic::Ordering, task::Poll, time::Duration};

use assent_base::error::{Error, Result};
use assent_store::{Reader, Signal, Store, Tx, id};
use jiff::Timestamp;

use super::Queue;

/// How often a node renews its lease.
pub const HEARTBEAT: Duration = Duration::from_secs(3);
const LEASE: Duration = Duration::from_secs(12);
/// How long after a renewal a node counts on its lease. The rest allows for clocks that differ.
const LEASE_TRUSTED_FOR: Duration = Duration::from_secs(10);
const RENEW_AGAIN_AFTER: Duration = Duration::from_secs(1);

id! {
    /// Identifies a running process. A restart gets a new one.
    NodeId
}

/// The latest renewal of this node's lease that was stored.
#[derive(Clone, Copy)]
pub(super) struct Renewal {
    node: NodeId,
    at: Timestamp,
}

/// Counts the nodes whose lease has not expired.
pub async fn live_nodes(store: &Store) -> Result<i64> {
    store
        .read("SELECT COUNT(*) FROM nodes WHERE expires_at > $1")
        .bind(store.clock().now())
        .one()
        .await
}

impl Queue {
    /// Makes this process a node.
    ///
    /// `instance_key` names something that only one process can have at a time, such as a port on a
    /// machine. An earlier node with the same key must be dead, so its jobs are freed at once,
    /// without waiting for its lease to expire.
    pub async fn join(&self, instance_key: &str) -> Result<()> {
        let mut tx = self.0.store.begin().await?;
        tx.sql("DELETE FROM nodes WHERE seat = $1")
            .bind(instance_key)
            .run()
            .await?;
        self.register_node(tx, instance_key).await
    }

    /// Whether the latest heartbeat, which is a write like any other, was stored.
    pub fn can_write(&self) -> bool {
        self.0.can_write.load(Ordering::Relaxed)
    }

    /// Polls `work` only while `node` is sure that it still has its lease. After a pause or an
    /// outage, `work` waits until the lease is renewed. If the node was declared dead meanwhile,
    /// `work` is dropped, and this fails with [`Error::LeaseLost`].
    pub async fn while_alive<T>(&self, node: NodeId, work: impl Future<Output = T>) -> Result<T> {
        let store = &self.0.store;
        let mut work = pin!(work);
        let mut renewals = self.0.renewal.subscribe();
        let is_ours =
            |renewal: &Option<Renewal>| renewal.is_some_and(|renewal| renewal.node == node);
        let is_fresh = |renewal: &Option<Renewal>| {
            renewal.is_some_and(|it| store.clock().now() < it.at + LEASE_TRUSTED_FOR)
        };
        loop {
            let settled = renewals.wait_for(|renewal| !is_ours(renewal) || is_fresh(renewal));
            if !settled.await.is_ok_and(|renewal| is_ours(&renewal)) {
                return Err(Error::LeaseLost);
            }
            let until_unsure = poll_fn(|context| {
                let renewal = *self.0.renewal.borrow();
                // On SQLite, work that stood still could be holding the one writer, which the
                // heartbeat needs.
                let may_go_on = !store.is_shared() || (is_ours(&renewal) && is_fresh(&renewal));
                if may_go_on {
                    work.as_mut().poll(context).map(Some)
                } else {
                    Poll::Ready(None)
                }
            });
            if let Some(done) = until_unsure.await {
                return Ok(done);
            }
        }
    }

    /// Renews this node's lease for ever, and takes over from nodes that do not renew theirs.
    pub(super) async fn keep_lease(&self, instance_key: &str) {
        let clock = self.0.store.clock();
        let mut take_over_from = Timestamp::MIN;
        loop {
            let Some(last) = *self.0.renewal.borrow() else {
                return std::future::pending().await;
            };
            clock.sleep_until(last.at + HEARTBEAT).await;
            let renewed = self.renew(last.node, instance_key).await;
            self.0.can_write.store(renewed.is_ok(), Ordering::Relaxed);
            if let Err(error) = renewed {
                tracing::warn!(%error, "could not renew this node's lease");
                clock.sleep(RENEW_AGAIN_AFTER).await;
                continue;
            }
            // What kept this node from the database may have kept the others too, so they get a
            // whole lease to return.
            let latest = *self.0.renewal.borrow();
            let at = latest.map_or(last.at, |renewal| renewal.at);
            if at > last.at + 2 * HEARTBEAT {
                take_over_from = at + LEASE;
            }
            // A paused node's locks can hold this up, and must not cost this node its own lease.
            if at >= take_over_from
                && let Some(Err(error)) = clock.timeout(HEARTBEAT, self.take_over()).await
            {
                tracing::warn!(%error, "could not look for dead nodes");
            }
        }
    }

    /// Gives back all that this node holds.
    pub(super) async fn leave(&self) -> Result<()> {
        let node = self.0.node.send_replace(None);
        let mut tx = self.0.store.begin().await?;
        tx.sql("DELETE FROM nodes WHERE id = $1")
            .bind(node)
            .run()
            .await?;
        tx.sql("UPDATE jobs SET node_id = NULL, ticket = ticket + 1 WHERE node_id = $1")
            .bind(node)
            .run()
            .await?;
        tx.signal(Signal::Work).await?;
        tx.commit().await
    }

    async fn register_node(&self, mut tx: Tx, instance_key: &str) -> Result<()> {
        let node = NodeId::generate();
        let at = tx.now();
        let insert = tx.sql("INSERT INTO nodes (id, seat, expires_at) VALUES ($1, $2, $3)");
        insert
            .bind(node)
            .bind(instance_key)
            .bind(at + LEASE)
            .run()
            .await?;
        free_jobs_of_dead_nodes(&mut tx).await?;
        tx.commit().await?;
        self.0.renewal.send_replace(Some(Renewal { node, at }));
        self.0.node.send_replace(Some(node));
        Ok(())
    }

    async fn renew(&self, node: NodeId, instance_key: &str) -> Result<()> {
        let mut tx = self.0.store.begin_urgently().await?;
        let at = tx.now();
        let update = tx.sql("UPDATE nodes SET expires_at = $2 WHERE id = $1");
        let renewed = update.bind(node).bind(at + LEASE).run().await?;
        if renewed == 0 {
            // Unlike `join`, this evicts no node with the same key. Two machines with one name
            // would otherwise evict each other for ever.
            tracing::warn!("this node was taken for dead, and joins again");
            return self.register_node(tx, instance_key).await;
        }
        tx.commit().await?;
        self.0.renewal.send_replace(Some(Renewal { node, at }));
        Ok(())
    }

    /// Frees the jobs of nodes whose lease has expired. A node that does not yet know that it was
    /// declared dead may still claim jobs, so this looks for those too.
    async fn take_over(&self) -> Result<()> {
        let store = &self.0.store;
        let now = self.0.store.clock().now();
        let sql = "SELECT EXISTS (SELECT 1 FROM nodes WHERE expires_at < $1)
                     OR EXISTS (SELECT 1 FROM jobs
                                WHERE node_id IS NOT NULL
                                  AND node_id NOT IN (SELECT id FROM nodes))";
        if !store.read(sql).bind(now).one::<bool>().await? {
            return Ok(());
        }
        let mut tx = store.begin().await?;
        let nodes = tx
            .sql("DELETE FROM nodes WHERE expires_at < $1")
            .bind(now)
            .run()
            .await?;
        free_jobs_of_dead_nodes(&mut tx).await?;
        tx.commit().await?;
        tracing::warn!(nodes, "took over from nodes whose lease lapsed");
        Ok(())
    }
}

/// Any of these jobs may be what killed the node. So from its third crash on, a job waits a second
/// longer each time, which lets nodes do other work. It also waits up to four seconds by its id, so
/// that jobs that crashed together do not run together again.
async fn free_jobs_of_dead_nodes(tx: &mut Tx) -> Result<()> {
    let sql = "UPDATE jobs
               SET node_id = NULL, ticket = ticket + 1, crashes = crashes + 1,
                 due_at = CASE WHEN crashes < 2 THEN due_at
                 ELSE $1 + (crashes - 1) * 1000000 + (id % 16) * 250000 END
               WHERE node_id IS NOT NULL AND node_id NOT IN (SELECT id FROM nodes)";
    let now = tx.now();
    tx.sql(sql).bind(now).run().await?;
    tx.signal(Signal::Work).await
}
