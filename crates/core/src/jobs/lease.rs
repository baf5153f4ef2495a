//! What a worker can do with the job that it holds: save progress, finish, hand over or postpone.

use assent_base::error::{Error, Result};
use assent_store::{Query, Reader, Signal, Tx, record};
use jiff::Timestamp;
use sqlx::{AssertSqlSafe, SqlSafeStr};

use super::{ClaimedJob, Job, Queue, claims::CLAIM_COLUMNS};

/// The right to work on one job. Each method fails with [`Error::LeaseLost`] once the job is no
/// longer this node's, and the transaction it was given then commits nothing.
pub struct Lease {
    pub(super) queue: Queue,
    pub(super) claim: ClaimedJob,
    /// The job was finished, postponed or handed over.
    pub(super) ended: bool,
}

record! {
    /// The job behind one that has ended. Both fields are `None` if there is none.
    struct NextInLane {
        id: Option<i64>,
        /// It is due, and has the same host.
        is_ready_here: Option<bool>,
    }
}

impl Lease {
    pub fn lane(&self) -> &str {
        &self.claim.lane
    }

    /// Makes `tx` depend on the lease, for work that commits before the job ends.
    pub async fn fence(&self, tx: &mut Tx) -> Result<()> {
        let sql = "UPDATE jobs SET ticket = ticket WHERE id = $1 AND ticket = $2";
        update_if_held(self.statement(tx, sql)).await
    }

    /// Runs a call to an outside service only while this node is sure of its lease, since no ticket
    /// can undo such a call. See [`Queue::while_alive`].
    pub async fn while_held<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.queue.while_alive(self.claim.node_id, work).await
    }

    /// Records progress: if the job runs again, it starts from `job`.
    pub async fn save<J: Job>(&self, tx: &mut Tx, job: &J) -> Result<()> {
        let body = self.queue.seal(self.lane(), job)?;
        let sql = "UPDATE jobs SET body = $3, steps_done = 0 WHERE id = $1 AND ticket = $2";
        update_if_held(self.statement(tx, sql).bind(body)).await
    }

    /// Records progress as one number, for a job that is too large to [save](Self::save) after
    /// every step.
    pub async fn save_steps_done(&self, tx: &mut Tx, steps: usize) -> Result<()> {
        let sql = "UPDATE jobs SET steps_done = $3 WHERE id = $1 AND ticket = $2";
        update_if_held(self.statement(tx, sql).bind(steps as i64)).await
    }

    /// What an earlier run [recorded](Self::save_steps_done) after it last saved the job, if it
    /// did.
    pub fn steps_done(&self) -> Option<usize> {
        Some(self.claim.steps_done as usize).filter(|steps| *steps > 0)
    }

    /// Commits `tx` and the end of the job together, and starts the next in its lane.
    pub async fn finish(&mut self, mut tx: Tx) -> Result<()> {
        let ClaimedJob { lane, host, .. } = &self.claim;
        tx.defer_lock(lane).await?;
        let sql = "DELETE
                   FROM jobs
                   WHERE id = $1 AND ticket = $2
                   RETURNING
                     (SELECT MIN(behind.id) FROM jobs behind
                      WHERE behind.lane = $3 AND behind.id > $1) AS id,
                     (SELECT behind.host = $4 AND behind.due_at <= $5 FROM jobs behind
                      WHERE behind.lane = $3 AND behind.id > $1
                      ORDER BY behind.id LIMIT 1) AS is_ready_here";
        let now = tx.now();
        let delete = self.statement(&mut tx, sql).bind(lane).bind(host).bind(now);
        let next: NextInLane = delete.optional().await?.ok_or(Error::LeaseLost)?;
        if let Some(id) = next.id {
            let node = self.queue.node_for(host);
            match node.filter(|_| next.is_ready_here == Some(true)) {
                Some(node) => self.queue.claim_head(&mut tx, id, node).await?,
                None => tx.signal(Signal::Work).await?,
            }
        }
        self.end(tx).await
    }

    /// Commits `tx`, and starts `next` in this job's place, ahead of the rest of its lane.
    pub async fn hand_over<J: Job>(&mut self, mut tx: Tx, next: &J) -> Result<()> {
        let body = self.queue.seal(self.lane(), next)?;
        tx.defer_lock(self.lane()).await?;
        let sql = AssertSqlSafe(format!(
            "UPDATE jobs
             SET kind = $3, body = $4, failures = 0, crashes = 0, steps_done = 0,
               ticket = ticket + 1
             WHERE id = $1 AND ticket = $2
             RETURNING {CLAIM_COLUMNS}"
        ));
        let update = self.statement(&mut tx, sql).bind(J::KIND).bind(body);
        let claim = update.optional().await?.ok_or(Error::LeaseLost)?;
        self.queue.start_after(&mut tx, claim);
        self.end(tx).await
    }

    /// Commits `tx`, and lets go of the job until `due_at`. Its lane waits for it.
    pub async fn postpone(&mut self, mut tx: Tx, due_at: Timestamp) -> Result<()> {
        let sql = "UPDATE jobs
                   SET node_id = NULL, due_at = $3, failures = $4, crashes = 0,
                     ticket = ticket + 1
                   WHERE id = $1 AND ticket = $2";
        let update = self
            .statement(&mut tx, sql)
            .bind(due_at)
            .bind(self.claim.failures);
        update_if_held(update).await?;
        self.end(tx).await?;
        self.queue.0.wake_claimer.notify_one();
        Ok(())
    }

    /// Starts a statement whose `$1` and `$2` are this job's id and ticket.
    fn statement<'t>(&self, tx: &'t mut Tx, sql: impl SqlSafeStr) -> Query<'t> {
        tx.sql(sql).bind(self.claim.id).bind(self.claim.ticket)
    }

    async fn end(&mut self, tx: Tx) -> Result<()> {
        // From here on the job must not be cancelled for being gone from the table.
        let running = &self.queue.0.running;
        let key = self.claim.key();
        let cancel = running.lock().remove(&key);
        if let Err(error) = tx.commit().await {
            // The job is still running, and must not be freed as if it were not.
            if let Some(cancel) = cancel {
                running.lock().insert(key, cancel);
            }
            return Err(error);
        }
        self.ended = true;
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.queue.0.running.lock().remove(&self.claim.key());
        let lane = std::mem::take(&mut self.claim.lane);
        let _ = self.queue.0.ended.send(lane);
    }
}

async fn update_if_held(update: Query<'_>) -> Result<()> {
    match update.run().await? {
        1 => Ok(()),
        _ => Err(Error::LeaseLost),
    }
}
