//! SQLite's read-only connections. Each is a thread, so every statement costs two thread switches,
//! and sqlx's pool would double that by pinging a connection as it is given back.

use assent_base::error::Result;
use parking_lot::Mutex;
use sqlx::{ConnectOptions, SqliteConnection, sqlite::SqliteConnectOptions};
use tokio::sync::Semaphore;

use super::script;
use crate::batch::{Statement, StatementResult};

const CONNECTIONS: usize = 3;

/// A pool of read-only connections.
pub struct Readers {
    options: SqliteConnectOptions,
    slots: Semaphore,
    idle: Mutex<Vec<SqliteConnection>>,
}

impl Readers {
    pub fn new(options: SqliteConnectOptions) -> Self {
        Self {
            options: options.read_only(true),
            slots: Semaphore::new(CONNECTIONS),
            idle: Mutex::default(),
        }
    }

    /// Runs statements on a free connection, which is closed if they fail or are abandoned.
    pub async fn run(&self, statements: Vec<Statement>) -> Result<Vec<StatementResult>> {
        let _slot = self.slots.acquire().await;
        let idle = self.idle.lock().pop();
        let mut connection = match idle {
            Some(connection) => connection,
            None => Box::pin(self.options.connect()).await?,
        };
        let results = script::run(&mut connection, &[], statements, || {}).await?;
        self.idle.lock().push(connection);
        Ok(results)
    }
}
