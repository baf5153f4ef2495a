//! Transactions, on either database.

use std::collections::HashSet;

use assent_base::error::Result;
use jiff::Timestamp;
use sqlx::SqlSafeStr;

use super::{Query, Reader, Store, backend::BackendTx};

/// A transaction. Dropping it rolls it back. After one of its statements fails, it can only be
/// dropped.
pub struct Tx {
    store: Store,
    backend: BackendTx,
    /// The names that it has locked, on Postgres.
    locks: HashSet<String>,
    after_commit: Vec<Box<dyn FnOnce() + Send>>,
}

impl Tx {
    pub(super) async fn begin(store: &Store, urgent: bool) -> Result<Self> {
        let backend = BackendTx::begin(&store.0.db, urgent).await?;
        Ok(Self {
            store: store.clone(),
            backend,
            locks: HashSet::new(),
            after_commit: Vec::new(),
        })
    }

    pub fn now(&self) -> Timestamp {
        self.store.clock().now()
    }

    /// Waits until no other transaction holds the lock `name`, and holds it until this one ends. On
    /// SQLite, holding the writer does that already.
    pub async fn lock(&mut self, name: &str) -> Result<()> {
        self.defer_lock(name).await?;
        if self.store.is_shared() {
            self.send_deferred().await?;
        }
        Ok(())
    }

    /// Like [`lock`](Self::lock), but [deferred](Query::defer). It guards this transaction's later
    /// statements, and nothing that is read or done beside them.
    pub async fn defer_lock(&mut self, name: &str) -> Result<()> {
        if !self.store.is_shared() || !self.locks.insert(name.to_owned()) {
            return Ok(());
        }
        let select = self.sql("SELECT pg_advisory_xact_lock(hashtextextended($1, 0))");
        select.bind(name).defer().await
    }

    /// Runs the statements that were deferred, if there are any.
    pub async fn send_deferred(&mut self) -> Result<()> {
        if !self.backend.batch.is_empty() {
            self.backend.send().await?;
        }
        Ok(())
    }

    /// Calls `then` once the transaction has committed, and never if it is rolled back.
    pub fn after_commit(&mut self, then: impl FnOnce() + Send + 'static) {
        self.after_commit.push(Box::new(then));
    }

    pub async fn commit(self) -> Result<()> {
        // Boxed, so that callers' futures stay small.
        Box::pin(self.backend.commit()).await?;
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
