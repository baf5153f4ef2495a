//! The two databases behind one face: each takes statements, and returns their results.

use assent_base::error::{Error, Result};

use super::{
    batch::{Batch, StatementResult},
    postgres::{PooledConnection, Postgres},
    sqlite::{Sqlite, WriterTx},
};

pub enum Db {
    Sqlite(Box<Sqlite>),
    Postgres(Postgres),
}

impl Db {
    /// Sends a batch of reads, outside any transaction.
    pub async fn send(&self, batch: &mut Batch) -> Result<StatementResult> {
        let (statements, receivers) = batch.take();
        let results = match self {
            Self::Sqlite(sqlite) => sqlite.readers.run(statements).await?,
            Self::Postgres(postgres) => Box::pin(postgres.read(statements)).await?,
        };
        receivers.deliver(results)
    }
}

/// The driver's side of a transaction.
pub struct BackendTx {
    /// Taken out while a batch runs, and put back only if that succeeds.
    connection: Option<Connection>,
    /// The deferred statements, which go with the next one that is run.
    pub batch: Batch,
}

enum Connection {
    Sqlite(WriterTx),
    Postgres(Box<PooledConnection>),
}

impl BackendTx {
    pub async fn begin(db: &Db, urgent: bool) -> Result<Self> {
        let connection = match db {
            Db::Sqlite(sqlite) => Connection::Sqlite(sqlite.begin().await?),
            Db::Postgres(postgres) => {
                Connection::Postgres(Box::new(Box::pin(postgres.acquire(urgent)).await?))
            }
        };
        Ok(Self {
            connection: Some(connection),
            batch: Batch::default(),
        })
    }

    /// Sends the batch, and returns the result of its statement that was not deferred.
    pub async fn send(&mut self) -> Result<StatementResult> {
        let mut connection = self.connection.take().ok_or_else(already_failed)?;
        let (statements, receivers) = self.batch.take();
        let results = match &mut connection {
            Connection::Sqlite(tx) => tx.run(statements).await?,
            Connection::Postgres(tx) => Box::pin(tx.run(statements)).await?,
        };
        let result = receivers.deliver(results)?;
        self.connection = Some(connection);
        Ok(result)
    }

    pub async fn commit(mut self) -> Result<()> {
        if self.batch.has_check() {
            self.send().await?;
        }
        let (last, receivers) = self.batch.take();
        let results = match self.connection.ok_or_else(already_failed)? {
            Connection::Sqlite(tx) => tx.commit(last).await?,
            Connection::Postgres(tx) => Box::pin(tx.commit(last)).await?,
        };
        receivers.deliver(results).map(drop)
    }
}

fn already_failed() -> Error {
    let cause = std::io::Error::other("an earlier statement of this transaction failed");
    Error::Database(cause.into())
}
