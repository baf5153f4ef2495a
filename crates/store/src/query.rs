//! One statement, run on whichever database is behind the store.

use std::sync::Arc;

use assent_base::error::{Error, Result};
use parking_lot::Mutex;
use sqlx::{
    Arguments, SqlSafeStr, SqlStr, error::BoxDynError, postgres::PgArguments, query_with,
    sqlite::SqliteArguments,
};

use super::{
    Db, Record, Row, Store, ToSql,
    batch::{Batch, Check, StatementResult},
    postgres::{PooledConnection, Postgres},
    readers::Readers,
    sqlite::WriterTx,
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

    /// Starts a series of reads that SQLite can answer in one round trip.
    pub fn reads(&self) -> Reads<'_> {
        Reads {
            store: self,
            batch: Batch::default(),
        }
    }
}

/// Reads outside any transaction, of which all but the last may be [deferred](Query::defer_all).
pub struct Reads<'a> {
    store: &'a Store,
    batch: Batch,
}

impl Reader for Reads<'_> {
    fn sql(&mut self, sql: impl SqlSafeStr) -> Query<'_> {
        match &self.store.0.db {
            Db::Sqlite(sqlite) => {
                Query::on_sqlite(SqliteTarget::Reads(&sqlite.readers, &mut self.batch), sql)
            }
            Db::Postgres(_) => self.store.read(sql),
        }
    }

    fn store(&self) -> &Store {
        self.store
    }
}

impl Db {
    pub(super) fn read(&self, sql: impl SqlSafeStr) -> Query<'_> {
        match self {
            Self::Sqlite(sqlite) => Query::on_sqlite(SqliteTarget::Read(&sqlite.readers), sql),
            Self::Postgres(postgres) => Query::on_postgres(PostgresTarget::Read(postgres), sql),
        }
    }
}

/// A statement that is being built. [Bind](Self::bind) its values in order, and then run or defer
/// it.
#[must_use]
pub struct Query<'a> {
    bound: Bound<'a>,
    sql: SqlStr,
}

/// Where a statement will run, and the values bound so far, or the first failure to encode one.
enum Bound<'a> {
    Sqlite(SqliteTarget<'a>, Result<SqliteArguments, BoxDynError>),
    Postgres(PostgresTarget<'a>, Result<PgArguments, BoxDynError>),
}

pub(super) enum SqliteTarget<'a> {
    Read(&'a Readers),
    Reads(&'a Readers, &'a mut Batch),
    Tx(&'a mut WriterTx),
}

pub(super) enum PostgresTarget<'a> {
    Read(&'a Postgres),
    Tx(&'a mut PooledConnection),
}

impl SqliteTarget<'_> {
    fn batch(&mut self) -> Option<&mut Batch> {
        match self {
            Self::Read(_) => None,
            Self::Reads(_, batch) => Some(batch),
            Self::Tx(tx) => Some(&mut *tx.batch),
        }
    }

    async fn run(
        mut self,
        sql: SqlStr,
        arguments: Result<SqliteArguments, BoxDynError>,
    ) -> Result<StatementResult> {
        let arguments = arguments.map_err(sqlx::Error::Encode)?;
        let mut alone = Batch::default();
        let batch = self.batch().unwrap_or(&mut alone);
        batch.push(sql.as_str(), arguments, None);
        match self {
            Self::Read(readers) => readers.run(alone).await,
            Self::Reads(readers, batch) => readers.run(std::mem::take(batch)).await,
            Self::Tx(tx) => tx.send().await,
        }
    }
}

impl<'a> Query<'a> {
    pub(super) fn on_sqlite(mut target: SqliteTarget<'a>, sql: impl SqlSafeStr) -> Self {
        let arguments = target
            .batch()
            .map(|batch| batch.arguments())
            .unwrap_or_default();
        Self {
            bound: Bound::Sqlite(target, Ok(arguments)),
            sql: sql.into_sql_str(),
        }
    }

    pub(super) fn on_postgres(target: PostgresTarget<'a>, sql: impl SqlSafeStr) -> Self {
        Self {
            bound: Bound::Postgres(target, Ok(PgArguments::default())),
            sql: sql.into_sql_str(),
        }
    }

    /// Gives the next placeholder its value.
    pub fn bind(self, value: impl ToSql) -> Self {
        let raw = value.to_sql();
        let bound = match self.bound {
            Bound::Sqlite(on, arguments) => {
                let arguments = arguments.and_then(|mut all| all.add(raw).map(|()| all));
                Bound::Sqlite(on, arguments)
            }
            Bound::Postgres(on, arguments) => {
                let arguments = arguments.and_then(|mut all| all.add(raw).map(|()| all));
                Bound::Postgres(on, arguments)
            }
        };
        Self { bound, ..self }
    }

    /// Runs the statement, and returns how many rows it changed.
    pub async fn run(self) -> Result<u64> {
        match self.bound {
            Bound::Sqlite(on, arguments) => Ok(on.run(self.sql, arguments).await?.changed),
            Bound::Postgres(on, arguments) => {
                let query = query_with(self.sql, arguments.map_err(sqlx::Error::Encode)?);
                // Boxed, so that callers' futures stay small.
                let done = match on {
                    PostgresTarget::Read(postgres) => Box::pin(postgres.execute(query)).await?,
                    PostgresTarget::Tx(connection) => Box::pin(connection.execute(query)).await?,
                };
                Ok(done.rows_affected())
            }
        }
    }

    async fn rows(self) -> Result<Vec<Row>> {
        match self.bound {
            Bound::Sqlite(on, arguments) => Ok(rows_of(on.run(self.sql, arguments).await?)),
            Bound::Postgres(on, arguments) => {
                let query = query_with(self.sql, arguments.map_err(sqlx::Error::Encode)?);
                let rows = match on {
                    PostgresTarget::Read(postgres) => Box::pin(postgres.fetch_all(query)).await?,
                    PostgresTarget::Tx(connection) => Box::pin(connection.fetch_all(query)).await?,
                };
                Ok(rows.into_iter().map(Row::Postgres).collect())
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
    /// saves SQLite a round trip.
    pub async fn defer(self) -> Result<()> {
        self.defer_checking(|_| Ok(())).await
    }

    /// Like [`defer`](Self::defer), and also fails if `check` does. `check` gets the number of
    /// changed rows.
    pub async fn defer_checking(
        mut self,
        check: impl FnOnce(u64) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        if self.can_defer() {
            return self.add_to_batch(Box::new(|outcome| check(outcome.changed)));
        }
        check(self.run().await?)
    }

    /// Like [`defer`](Self::defer), for a statement whose rows are not needed until it has run.
    pub async fn defer_all(mut self) -> Result<Deferred> {
        if !self.can_defer() {
            return Ok(Deferred(Arc::new(Mutex::new(Some(self.rows().await?)))));
        }
        let rows = Arc::default();
        let deferred = Deferred(Arc::clone(&rows));
        self.add_to_batch(Box::new(move |outcome| {
            *rows.lock() = Some(rows_of(outcome));
            Ok(())
        }))?;
        Ok(deferred)
    }

    fn can_defer(&mut self) -> bool {
        let Bound::Sqlite(on, _) = &mut self.bound else {
            return false;
        };
        on.batch().is_some_and(|batch| batch.has_room())
    }

    fn add_to_batch(self, check: Check) -> Result<()> {
        if let Bound::Sqlite(mut on, arguments) = self.bound
            && let Some(batch) = on.batch()
        {
            batch.push(
                self.sql.as_str(),
                arguments.map_err(sqlx::Error::Encode)?,
                Some(check),
            );
        }
        Ok(())
    }
}

fn rows_of(outcome: StatementResult) -> Vec<Row> {
    outcome.rows.into_iter().map(Row::Sqlite).collect()
}

/// The rows of a statement that may not have run yet.
#[must_use]
pub struct Deferred(Arc<Mutex<Option<Vec<Row>>>>);

impl Deferred {
    /// Fails unless a later statement or the commit has run.
    pub fn all<R: Record>(self) -> Result<Vec<R>> {
        let rows = self
            .0
            .lock()
            .take()
            .ok_or_else(|| Error::unreadable("a deferred statement has not run"))?;
        rows.iter().map(R::read).collect()
    }
}
