use assent_base::error::{Error, Result};
use assent_store::{Reader, Signal, Tx};
use jiff::Timestamp;

use super::{Claim, Job, Queue};

/// The right to work on one job. Each method fails with [`Error::LeaseLost`] once the job is no
/// longer this node's, and the transaction it was given then commits nothing.
pub struct Lease {
    pub(super) queue: Queue,
    pub(super) claim: Claim,
    /// The job was finished, postponed or handed over.
    pub(super) ended: bool,
}

impl Lease {
    pub fn lane(&self) -> &str {
        &self.claim.lane
    }

    /// Makes `tx` depend on the lease, for work that commits before the job ends.
    pub async fn fence(&self, tx: &mut Tx) -> Result<()> {
        let sql = "UPDATE jobs SET ticket = ticket WHERE id = $1 AND ticket = $2";
        held(
            tx.sql(sql)
                .bind(self.claim.id)
                .bind(self.claim.ticket)
                .run()
                .await?,
        )
    }

    /// For a call to the outside, which no ticket can undo. See [`Queue::while_alive`].
    pub async fn while_held<T>(&self, work: impl Future<Output = T>) -> Result<T> {
        self.queue.while_alive(self.claim.node_id, work).await
    }

    /// Records progress: if the job runs again, it starts from `job`.
    pub async fn save<J: Job>(&self, tx: &mut Tx, job: &J) -> Result<()> {
        let update =
            tx.sql("UPDATE jobs SET body = $3, steps_done = 0 WHERE id = $1 AND ticket = $2");
        held(
            update
                .bind(self.claim.id)
                .bind(self.claim.ticket)
                .bind(self.queue.seal(self.lane(), job)?)
                .run()
                .await?,
        )
    }

    /// Records progress as one number, for a job that is too large to [save](Self::save) after
    /// every step.
    pub async fn save_steps_done(&self, tx: &mut Tx, steps: usize) -> Result<()> {
        let update = tx.sql("UPDATE jobs SET steps_done = $3 WHERE id = $1 AND ticket = $2");
        held(
            update
                .bind(self.claim.id)
                .bind(self.claim.ticket)
                .bind(steps as i64)
                .run()
                .await?,
        )
    }

    /// What an earlier run [recorded](Self::save_steps_done) after it last saved the job, if it
    /// did.
    pub fn steps_done(&self) -> Option<usize> {
        Some(self.claim.steps_done as usize).filter(|steps| *steps > 0)
    }

    /// Commits `tx` and the end of the job together, and starts the next in its lane.
    pub async fn finish(&mut self, mut tx: Tx) -> Result<()> {
        let Claim {
            id,
            ticket,
            lane,
            host,
            ..
        } = &self.claim;
        tx.lock(lane).await?;
        let sql = "DELETE FROM jobs WHERE id = $1 AND ticket = $2 RETURNING (SELECT \
                   MIN(behind.id) FROM jobs behind WHERE behind.lane = $3 AND behind.id > $1)";
        let next: Option<Option<i64>> = tx
            .sql(sql)
            .bind(id)
            .bind(ticket)
            .bind(lane)
            .optional()
            .await?;
        if let Some(next) = next.ok_or(Error::LeaseLost)? {
            let claimed = match self.queue.node_for(host) {
                Some(node) => self.queue.claim_head(&mut tx, next, node, host).await?,
                None => false,
            };
            if !claimed {
                tx.signal(Signal::Work).await?;
            }
        }
        self.end(tx).await
    }

    /// Commits `tx`, and starts `next` in this job's place, ahead of the rest of its lane.
    pub async fn hand_over<J: Job>(&mut self, mut tx: Tx, next: &J) -> Result<()> {
        let Claim {
            id,
            ticket,
            node_id,
            lane,
            host,
            ..
        } = &self.claim;
        let body = self.queue.seal(lane, next)?;
        tx.lock(lane).await?;
        let sql = "UPDATE jobs SET kind = $3, body = $4, failures = 0, crashes = 0, steps_done = \
                   0, ticket = ticket + 1 WHERE id = $1 AND ticket = $2";
        held(
            tx.sql(sql)
                .bind(id)
                .bind(ticket)
                .bind(J::KIND)
                .bind(&body)
                .run()
                .await?,
        )?;
        let node_id = *node_id;
        let kind = J::KIND.to_owned();
        let lane = lane.clone();
        let host = host.clone();
        self.queue.start_after(
            &mut tx,
            Claim {
                id: *id,
                ticket: ticket + 1,
                node_id,
                kind,
                lane,
                host,
                body,
                failures: 0,
                crashes: 0,
                steps_done: 0,
            },
        );
        self.end(tx).await
    }

    /// Commits `tx`, and lets go of the job until `due_at`. Its lane waits for it.
    pub async fn postpone(&mut self, mut tx: Tx, due_at: Timestamp) -> Result<()> {
        let Claim {
            id,
            ticket,
            failures,
            ..
        } = self.claim;
        let sql = "UPDATE jobs SET node_id = NULL, due_at = $3, failures = $4, crashes = 0, \
                   ticket = ticket + 1 WHERE id = $1 AND ticket = $2";
        held(
            tx.sql(sql)
                .bind(id)
                .bind(ticket)
                .bind(due_at)
                .bind(failures)
                .run()
                .await?,
        )?;
        self.end(tx).await?;
        self.queue.0.look_again.notify_one();
        Ok(())
    }

    async fn end(&mut self, tx: Tx) -> Result<()> {
        // From here on the job must not be cancelled for being gone from the table.
        let running = &self.queue.0.running;
        let key = self.claim.key();
        let cancel = running.lock().remove(&key);
        // If the commit fails the job goes on, and must not be taken for a stray.
        tx.commit()
            .await
            .inspect_err(|_| running.lock().extend(cancel.map(|cancel| (key, cancel))))?;
        self.ended = true;
        Ok(())
    }
}

impl Drop for Lease {
    fn drop(&mut self) {
        self.queue.0.running.lock().remove(&self.claim.key());
        let _ = self
            .queue
            .0
            .ended
            .send(std::mem::take(&mut self.claim.lane));
    }
}

fn held(rows_changed: u64) -> Result<()> {
    if rows_changed == 1 {
        Ok(())
    } else {
        Err(Error::LeaseLost)
    }
}
