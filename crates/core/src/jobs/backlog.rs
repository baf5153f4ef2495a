//! How far behind the queue is, for metrics and `assent doctor`.

use assent_base::error::Result;
use assent_store::{Store, record};
use jiff::Timestamp;

record! {
    /// The jobs of one kind and host whose time has come.
    pub struct Backlog {
        pub kind: String,
        pub host: String,
        pub jobs: i64,
        /// When the oldest of them first fell due.
        pub since: Timestamp,
    }
}

/// Counts the jobs that are due, whether they are waiting or running.
pub async fn backlog(store: &Store) -> Result<Vec<Backlog>> {
    let sql = "SELECT kind, host, COUNT(*) AS jobs, MIN(wanted_at) AS since
               FROM jobs
               WHERE wanted_at <= $1
               GROUP BY kind, host";
    store.read(sql).bind(store.clock().now()).all().await
}
