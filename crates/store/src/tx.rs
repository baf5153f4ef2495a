//! Transactions, on either database.

use assent_base::error::Result;
use jiff::Timestamp;
use sqlx::SqlSafeStr;

use super::{
    Db, Query, Reader, Store, postgres,
    query::{PostgresTarget, SqliteTarget},
    sqlite,
};

/// A transaction. Dropping it rolls it back. After one of its statements fails, it can only be
/// dropped.
pub struct Tx {
    store: Store,
    backend: BackendTx,
    after_commit: Vec<Box<dyn FnOnce() + Send>>,
}

/// The driver's side of a [`Tx`].
pub(super) enum BackendTx {
    Sqlite(sqlite::WriterTx),
    Postgres(postgres::PooledConnection),
}

impl BackendTx {
    pub(super) async fn begin(db: &Db, urgent: bool) -> Result<Self> {
        Ok(match db {
            Db::Sqlite(sqlite) => Self::Sqlite(sqlite.begin().await?),
            Db::Postgres(postgres) => Self::Postgres(Box::pin(postgres.begin(urgent)).await?),
        })
    }

    pub(super) fn sql(&mut self, sql: impl SqlSafeStr) -> Query<'_> {
        match self {
            Self::Sqlite(tx) => Query::on_sqlite(SqliteTarget::Tx(tx), sql),
            Self::Postgres(connection) => Query::on_postgres(PostgresTarget::Tx(connection), sql),
        }
    }

    pub(super) async fn commit(self) -> Result<()> {
        match self {
            Self::Sqlite(tx) => tx.commit().await,
            Self::Postgres(connection) => Ok(Box::pin(connection.commit()).await?),
        }
    }
}

impl Tx {
    pub(super) async fn begin(store: &Store, urgent: bool) -> Result<Self> {
        let backend = BackendTx::begin(&store.0.db, urgent).await?;
        Ok(Self {
            store: store.clone(),
            backend,
            after_commit: Vec::new(),
        })
    }

    pub fn now(&self) -> Timestamp {
        self.store.clock().now()
    }

    /// Waits until no other transaction holds the lock `name`, and holds it until this one ends. On
    /// SQLite, holding the writer does that already.
    pub async fn lock(&mut self, name: &str) -> Result<()> {
        if self.store.is_shared() {
            self.sql("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))")
                .bind(name)
                .run()
                .await?;
        }
        Ok(())
    }

    /// Calls `then` once the transaction has committed, and never if it is rolled back.
    pub fn after_commit(&mut self, then: impl FnOnce() + Send + 'static) {
        self.after_commit.push(Box::new(then));
    }

    pub async fn commit(self) -> Result<()> {
        self.backend.commit().await?;
        self.after_commit.into_iter().for_each(|then| then());
        Ok(())
    }

    /// Commits, and returns only once the commit is on the disk.
    pub async fn commit_durably(self) -> Result<()> {
        let store = self.store.clone();
        self.commit().await?;
        store.flush().await
    }
}

impl Reader for Tx {
    fn sql(&mut self, sql: impl SqlSafeStr) -> Query<'_> {
        self.backend.sql(sql)
    }

    fn store(&self) -> &Store {
        &self.store
    }
}
