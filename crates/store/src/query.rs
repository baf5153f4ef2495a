//! One statement, run on whichever database is behind the store.

use std::sync::Arc;

use assent_base::error::{Error, Result};
use parking_lot::Mutex;
use sqlx::SqlSafeStr;

use super::{
    Record, Row, Store, ToSql,
    backend::{BackendTx, Db},
    batch::{Batch, Receiver, Statement, StatementResult},
    value::Raw,
};

/// Where a query can run. A function that takes `&mut impl Reader` serves inside a transaction
/// (`&mut tx`) and outside one (`&mut &store`).
pub trait Reader: Send {
    fn sql(&mut self, sql: impl SqlSafeStr) -> Query<'_>;
    fn store(&self) -> &Store;
}

impl Reader for &Store {
    fn sql(&mut self, sql: impl SqlSafeStr) -> Query<'_> {
        self.read(sql)
    }

    fn store(&self) -> &Store {
        self
    }
}

impl Store {
    /// Starts a `SELECT` outside any transaction.
    pub fn read(&self, sql: impl SqlSafeStr) -> Query<'_> {
        self.0.db.read(sql)
    }

    /// Starts a series of reads that are answered in one round trip.
    pub fn reads(&self) -> Reads<'_> {
        Reads {
            store: self,
            batch: Batch::default(),
        }
    }
}

/// Reads outside any transaction, which may be [deferred](Query::defer_all).
pub struct Reads<'a> {
    store: &'a Store,
    batch: Batch,
}

impl Reads<'_> {
    /// Runs the reads that were deferred, if there are any.
    pub async fn send_deferred(&mut self) -> Result<()> {
        if !self.batch.is_empty() {
            self.store.0.db.send(&mut self.batch).await?;
        }
        Ok(())
    }
}

impl Reader for Reads<'_> {
    fn sql(&mut self, sql: impl SqlSafeStr) -> Query<'_> {
        Query::new(Target::Reads(&self.store.0.db, &mut self.batch), sql)
    }

    fn store(&self) -> &Store {
        self.store
    }
}

impl Db {
    pub(super) fn read(&self, sql: impl SqlSafeStr) -> Query<'_> {
        Query::new(Target::Read(self), sql)
    }
}

impl BackendTx {
    pub(super) fn sql(&mut self, sql: impl SqlSafeStr) -> Query<'_> {
        Query::new(Target::Tx(self), sql)
    }
}

/// A statement that is being built. [Bind](Self::bind) its values in order, and then run or defer
/// it.
#[must_use]
pub struct Query<'a> {
    target: Target<'a>,
    statement: Statement,
}

/// Where a statement will run.
enum Target<'a> {
    Read(&'a Db),
    Reads(&'a Db, &'a mut Batch),
    Tx(&'a mut BackendTx),
}

impl<'a> Query<'a> {
    fn new(target: Target<'a>, sql: impl SqlSafeStr) -> Self {
        let statement = Statement {
            sql: sql.into_sql_str(),
            values: Vec::new(),
        };
        Self { target, statement }
    }

    /// Gives the next placeholder its value.
    pub fn bind(mut self, value: impl ToSql) -> Self {
        self.statement.values.push(Raw::value(Some(value.to_sql())));
        self
    }

    /// Runs the statement, and returns how many rows it changed.
    pub async fn run(self) -> Result<u64> {
        Ok(self.submit(None).await?.changed)
    }

    async fn rows(self) -> Result<Vec<Row>> {
        Ok(self.submit(None).await?.rows)
    }

    /// Adds the statement to its batch. That is sent, unless the statement is deferred to a
    /// `receiver` and the batch can wait.
    async fn submit(self, receiver: Option<Receiver>) -> Result<StatementResult> {
        let may_wait = receiver.is_some();
        match self.target {
            Target::Read(db) => {
                let mut alone = Batch::default();
                alone.push(self.statement, receiver);
                db.send(&mut alone).await
            }
            Target::Reads(db, batch) => {
                batch.push(self.statement, receiver);
                if may_wait && !batch.is_full() {
                    return Ok(StatementResult::default());
                }
                db.send(batch).await
            }
            Target::Tx(tx) => {
                tx.batch.push(self.statement, receiver);
                if may_wait && !tx.batch.is_full() {
                    return Ok(StatementResult::default());
                }
                tx.send().await
            }
        }
    }

    /// Returns every row, and fails if any cannot be read.
    pub async fn all<R: Record>(self) -> Result<Vec<R>> {
        self.rows().await?.iter().map(R::read).collect()
    }

    /// Returns the rows that can be read, and logs the others. Use it where one damaged row must
    /// not stop the rest.
    pub async fn all_readable<R: Record>(self) -> Result<Vec<R>> {
        let mut records = Vec::new();
        for row in self.rows().await? {
            match R::read(&row) {
                Ok(record) => records.push(record),
                Err(error) => {
                    let kind = std::any::type_name::<R>();
                    tracing::error!(%error, kind, "skipped a damaged row");
                }
            }
        }
        Ok(records)
    }

    /// Returns the first row, if there is one.
    pub async fn optional<R: Record>(self) -> Result<Option<R>> {
        self.rows().await?.first().map(R::read).transpose()
    }

    /// Returns the first row, and fails if there is none.
    pub async fn one<R: Record>(self) -> Result<R> {
        self.optional()
            .await?
            .ok_or(Error::Database(sqlx::Error::RowNotFound))
    }

    /// Runs the statement no later than the next one or the commit, which fails if this does. That
    /// saves a round trip.
    pub async fn defer(self) -> Result<()> {
        self.submit(Some(Receiver::Ignore)).await.map(drop)
    }

    /// Like [`defer`](Self::defer), and also fails if `check` does. `check` gets the number of
    /// changed rows.
    pub async fn defer_checking(
        self,
        check: impl FnOnce(u64) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        let receiver = Receiver::Check(Box::new(|result| check(result.changed)));
        self.submit(Some(receiver)).await.map(drop)
    }

    /// Like [`defer`](Self::defer), for a statement whose rows are not needed until it has run.
    pub async fn defer_all(self) -> Result<Deferred> {
        let deferred = Deferred(Arc::default());
        let rows = deferred.0.clone();
        let receiver = Receiver::Keep(Box::new(move |result| *rows.lock() = Some(result.rows)));
        self.submit(Some(receiver)).await?;
        Ok(deferred)
    }
}

/// The rows of a statement that may not have run yet. Reading them fails unless a later statement
/// or the commit has run.
#[must_use]
#[derive(Clone)]
pub struct Deferred(Arc<Mutex<Option<Vec<Row>>>>);

impl Deferred {
    pub fn all<R: Record>(&self) -> Result<Vec<R>> {
        match &*self.0.lock() {
            Some(rows) => rows.iter().map(R::read).collect(),
            None => Err(Error::unreadable("a deferred statement has not run")),
        }
    }

    /// The first row, if there is one.
    pub fn optional<R: Record>(&self) -> Result<Option<R>> {
        Ok(self.all()?.into_iter().next())
    }

    /// The first row. Fails if there is none.
    pub fn one<R: Record>(&self) -> Result<R> {
        self.optional()?
            .ok_or(Error::Database(sqlx::Error::RowNotFound))
    }
}
