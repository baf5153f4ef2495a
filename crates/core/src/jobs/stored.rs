//! Looking at queued jobs without running them. A job that cannot be read is left out.

use assent_base::error::Result;
use assent_store::{Reader, Sealed, Tx};

use super::{Job, Queue};

impl Queue {
    /// The first `limit` jobs of a lane that are of one kind.
    pub async fn peek<J: Job>(&self, lane: &str, limit: u32) -> Result<Vec<J>> {
        let select = self
            .0
            .store
            .read("SELECT body FROM jobs WHERE lane = $1 AND kind = $2 ORDER BY id LIMIT $3");
        let bodies: Vec<Sealed> = select
            .bind(lane)
            .bind(J::KIND)
            .bind(limit)
            .all_readable()
            .await?;
        Ok(bodies
            .iter()
            .filter_map(|body| Some(self.open(lane, body).ok()?.0))
            .collect())
    }

    /// Deletes the jobs of one kind, of one host or of all, and returns them oldest first. One that
    /// is running can commit nothing more.
    pub async fn take_all<J: Job>(&self, tx: &mut Tx, host: Option<&str>) -> Result<Vec<J>> {
        let delete = tx.sql(
            "DELETE FROM jobs WHERE kind = $1 AND host = COALESCE($2, host) RETURNING id, lane, \
             body",
        );
        let mut rows: Vec<(i64, String, Sealed)> =
            delete.bind(J::KIND).bind(host).all_readable().await?;
        rows.sort_by_key(|(id, ..)| *id);
        Ok(rows
            .iter()
            .filter_map(|(_, lane, body)| Some(self.open(lane, body).ok()?.0))
            .collect())
    }
}
