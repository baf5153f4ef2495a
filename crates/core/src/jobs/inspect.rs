//! Reading, replacing and removing queued jobs without running them.
//!
//! A job whose body cannot be read is left out. The runner gives it up when its turn comes.

use assent_base::error::Result;
use assent_store::{Reader, Sealed, Signal, Tx, record};
use jiff::Timestamp;

use super::{Job, Queue};

/// A job that is waiting or running, as [`Queue::list`] found it.
pub struct Queued<J> {
    pub position: Position,
    pub job: J,
}

/// A job's place in its lane. A lower one runs first.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct Position(i64);

record! {
    struct StoredJob {
        id: i64,
        lane: String,
        body: Sealed,
    }
}

impl Queue {
    /// The jobs of `lane` that are a `J`, oldest first. The lane stays as it is until `tx` ends.
    pub async fn list<J: Job>(&self, tx: &mut Tx, lane: &str) -> Result<Vec<Queued<J>>> {
        tx.defer_lock(lane).await?;
        let sql = "SELECT id, lane, body FROM jobs WHERE lane = $1 AND kind = $2 ORDER BY id";
        let rows: Vec<StoredJob> = tx.sql(sql).bind(lane).bind(J::KIND).all().await?;
        let mut queued = Vec::new();
        for row in rows {
            if let Some(job) = self.read(&row) {
                queued.push(Queued {
                    position: Position(row.id),
                    job,
                });
            }
        }
        Ok(queued)
    }

    /// The newest job of `lane` that is a `J`. Unless the caller has locked the lane, it may be
    /// gone by the time it is returned.
    pub async fn last<J: Job>(
        &self,
        db: &mut impl Reader,
        lane: &str,
    ) -> Result<Option<Queued<J>>> {
        let sql = "SELECT id, lane, body
                   FROM jobs
                   WHERE lane = $1 AND kind = $2
                   ORDER BY id DESC LIMIT 1";
        let row: Option<StoredJob> = db.sql(sql).bind(lane).bind(J::KIND).optional().await?;
        Ok(row.and_then(|row| {
            Some(Queued {
                position: Position(row.id),
                job: self.read(&row)?,
            })
        }))
    }

    /// Puts `job` in place of a [listed](Self::list) one. Wherever that is running, it is cancelled
    /// and can commit nothing more.
    pub async fn preempt<J: Job>(
        &self,
        tx: &mut Tx,
        lane: &str,
        position: Position,
        job: &J,
    ) -> Result<()> {
        let now = tx.now();
        self.replace(tx, lane, position, job, now).await
    }

    /// Like [`Self::preempt`], for a job that is not to start before `due_at`.
    pub async fn replace<J: Job>(
        &self,
        tx: &mut Tx,
        lane: &str,
        Position(id): Position,
        job: &J,
        due_at: Timestamp,
    ) -> Result<()> {
        let sql = "UPDATE jobs
                   SET kind = $2, body = $3, due_at = $4, failures = 0, crashes = 0,
                     node_id = NULL, ticket = ticket + 1
                   WHERE lane = $1 AND id = $5";
        let body = self.seal(lane, job)?;
        tx.sql(sql)
            .bind(lane)
            .bind(J::KIND)
            .bind(body)
            .bind(due_at)
            .bind(id)
            .run()
            .await?;
        tx.signal(Signal::Work).await
    }

    /// Deletes a [listed](Self::list) job that waits behind the head of its lane.
    pub async fn remove(&self, tx: &mut Tx, Position(id): Position) -> Result<()> {
        let delete = tx.sql("DELETE FROM jobs WHERE id = $1");
        delete.bind(id).run().await?;
        Ok(())
    }

    /// The first `limit` jobs of `lane` that are a `J`. It takes no lock.
    pub async fn peek<J: Job>(&self, lane: &str, limit: u32) -> Result<Vec<J>> {
        let sql = "SELECT id, lane, body
                   FROM jobs
                   WHERE lane = $1 AND kind = $2
                   ORDER BY id LIMIT $3";
        let select = self.0.store.read(sql).bind(lane).bind(J::KIND).bind(limit);
        let rows: Vec<StoredJob> = select.all_readable().await?;
        Ok(rows.iter().filter_map(|row| self.read(row)).collect())
    }

    /// Deletes every `J`, or those of one host, and returns them oldest first. A job that is
    /// running can commit nothing more.
    pub async fn take_all<J: Job>(&self, tx: &mut Tx, host: Option<&str>) -> Result<Vec<J>> {
        let sql = "DELETE
                   FROM jobs
                   WHERE kind = $1 AND host = COALESCE($2, host)
                   RETURNING id, lane, body";
        let delete = tx.sql(sql).bind(J::KIND).bind(host);
        let mut rows: Vec<StoredJob> = delete.all_readable().await?;
        rows.sort_by_key(|row| row.id);
        Ok(rows.iter().filter_map(|row| self.read(row)).collect())
    }

    fn read<J: Job>(&self, row: &StoredJob) -> Option<J> {
        let (job, _traceparent) = self.open(&row.lane, &row.body).ok()?;
        Some(job)
    }
}
