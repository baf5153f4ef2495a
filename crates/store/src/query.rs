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
    postgres::{Link, Postgres},
    readers::Readers,
    script::{Check, Outcome, Script},
    sqlite::Turn,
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
    /// A `SELECT`, outside any transaction.
    pub fn read(&self, sql: impl SqlSafeStr) -> Query<'_> {
        self.0.db.read(sql)
    }

    pub fn reads(&self) -> Reads<'_> {
        Reads {
            store: self,
            script: Script::default(),
        }
    }
}

/// Reads outside any transaction, of which all but the last may be [deferred](Query::defer_all).
pub struct Reads<'a> {
    store: &'a Store,
    script: Script,
}

impl Reader for Reads<'_> {
    fn sql(&mut self, sql: impl SqlSafeStr) -> Query<'_> {
        match &self.store.0.db {
            Db::Sqlite(sqlite) => {
                Query::on_sqlite(Lite::Reads(&sqlite.readers, &mut self.script), sql)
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
            Self::Sqlite(sqlite) => Query::on_sqlite(Lite::Read(&sqlite.readers), sql),
            Self::Postgres(postgres) => Query::on_postgres(Pg::Read(postgres), sql),
        }
    }
}

#[must_use]
pub struct Query<'a> {
    target: Target<'a>,
    sql: SqlStr,
}

enum Target<'a> {
    Sqlite(Lite<'a>, Result<SqliteArguments, BoxDynError>),
    Postgres(Pg<'a>, Result<PgArguments, BoxDynError>),
}

pub(super) enum Lite<'a> {
    Read(&'a Readers),
    Reads(&'a Readers, &'a mut Script),
    Tx(&'a mut Turn),
}

pub(super) enum Pg<'a> {
    Read(&'a Postgres),
    Tx(&'a mut Link),
}

impl Lite<'_> {
    fn script(&mut self) -> Option<&mut Script> {
        match self {
            Self::Read(_) => None,
            Self::Reads(_, script) => Some(script),
            Self::Tx(turn) => Some(&mut *turn.script),
        }
    }

    async fn run(
        mut self,
        sql: SqlStr,
        arguments: Result<SqliteArguments, BoxDynError>,
    ) -> Result<Outcome> {
        let mut alone = Script::default();
        self.script().unwrap_or(&mut alone).push(
            sql.as_str(),
            arguments.map_err(sqlx::Error::Encode)?,
            None,
        );
        match self {
            Self::Read(readers) => readers.run(alone).await,
            Self::Reads(readers, script) => readers.run(std::mem::take(script)).await,
            Self::Tx(turn) => turn.send().await,
        }
    }
}

impl<'a> Query<'a> {
    pub(super) fn on_sqlite(mut target: Lite<'a>, sql: impl SqlSafeStr) -> Self {
        let arguments = target
            .script()
            .map(|script| script.arguments())
            .unwrap_or_default();
        Self {
            target: Target::Sqlite(target, Ok(arguments)),
            sql: sql.into_sql_str(),
        }
    }

    pub(super) fn on_postgres(target: Pg<'a>, sql: impl SqlSafeStr) -> Self {
        Self {
            target: Target::Postgres(target, Ok(PgArguments::default())),
            sql: sql.into_sql_str(),
        }
    }

    /// Gives the next placeholder its value.
    pub fn bind(self, value: impl ToSql) -> Self {
        let raw = value.to_sql();
        let target = match self.target {
            Target::Sqlite(on, so_far) => {
                Target::Sqlite(on, so_far.and_then(|mut all| all.add(raw).map(|()| all)))
            }
            Target::Postgres(on, so_far) => {
                Target::Postgres(on, so_far.and_then(|mut all| all.add(raw).map(|()| all)))
            }
        };
        Self { target, ..self }
    }

    /// Returns how many rows it changed.
    pub async fn run(self) -> Result<u64> {
        let (on, query) = match self.target {
            Target::Sqlite(on, arguments) => return Ok(on.run(self.sql, arguments).await?.changed),
            Target::Postgres(on, arguments) => (
                on,
                query_with(self.sql, arguments.map_err(sqlx::Error::Encode)?),
            ),
        };
        // Boxed, so that the futures of all who query stay small.
        let done = match on {
            Pg::Read(postgres) => Box::pin(postgres.execute(query)).await?,
            Pg::Tx(link) => Box::pin(link.execute(query)).await?,
        };
        Ok(done.rows_affected())
    }

    async fn rows(self) -> Result<Vec<Row>> {
        let (on, query) = match self.target {
            Target::Sqlite(on, arguments) => {
                return Ok(rows_of(on.run(self.sql, arguments).await?));
            }
            Target::Postgres(on, arguments) => (
                on,
                query_with(self.sql, arguments.map_err(sqlx::Error::Encode)?),
            ),
        };
        let rows = match on {
            Pg::Read(postgres) => Box::pin(postgres.fetch_all(query)).await?,
            Pg::Tx(link) => Box::pin(link.fetch_all(query)).await?,
        };
        Ok(rows.into_iter().map(Row::Postgres).collect())
    }

    pub async fn all<R: Record>(self) -> Result<Vec<R>> {
        self.rows().await?.iter().map(R::read).collect()
    }

    /// For a sweep, which one damaged row must not stop: a row that cannot be read is logged and
    /// left out.
    pub async fn all_readable<R: Record>(self) -> Result<Vec<R>> {
        let rows = self.rows().await?;
        let log = |error: &Error| tracing::error!(%error, kind = std::any::type_name::<R>(), "skipped a damaged row");
        Ok(rows
            .iter()
            .filter_map(|row| R::read(row).inspect_err(log).ok())
            .collect())
    }

    /// For a statement that returns one row at most.
    pub async fn optional<R: Record>(self) -> Result<Option<R>> {
        self.rows().await?.first().map(R::read).transpose()
    }

    pub async fn one<R: Record>(self) -> Result<R> {
        self.optional()
            .await?
            .ok_or(Error::Database(sqlx::Error::RowNotFound))
    }

    /// Runs it no later than the next statement or the commit, which fails if this does. That saves
    /// SQLite a trip.
    pub async fn defer(self) -> Result<()> {
        self.defer_checking(|_| Ok(())).await
    }

    /// The same, and it fails too if `check` does, given how many rows it changed.
    pub async fn defer_checking(
        mut self,
        check: impl FnOnce(u64) -> Result<()> + Send + 'static,
    ) -> Result<()> {
        if self.can_wait() {
            return self.hold_back(Box::new(|outcome| check(outcome.changed)));
        }
        check(self.run().await?)
    }

    /// The same, for rows that are not needed until then.
    pub async fn defer_all(mut self) -> Result<Deferred> {
        if !self.can_wait() {
            return Ok(Deferred(Arc::new(Mutex::new(Some(self.rows().await?)))));
        }
        let rows = Arc::default();
        let deferred = Deferred(Arc::clone(&rows));
        self.hold_back(Box::new(move |outcome| {
            *rows.lock() = Some(rows_of(outcome));
            Ok(())
        }))?;
        Ok(deferred)
    }

    fn can_wait(&mut self) -> bool {
        let Target::Sqlite(on, _) = &mut self.target else {
            return false;
        };
        on.script().is_some_and(|script| script.has_room())
    }

    fn hold_back(self, check: Check) -> Result<()> {
        if let Target::Sqlite(mut on, arguments) = self.target
            && let Some(script) = on.script()
        {
            script.push(
                self.sql.as_str(),
                arguments.map_err(sqlx::Error::Encode)?,
                Some(check),
            );
        }
        Ok(())
    }
}

fn rows_of(outcome: Outcome) -> Vec<Row> {
    outcome.rows.into_iter().map(Row::Sqlite).collect()
}

/// The rows of a statement that may not have run yet.
#[must_use]
pub struct Deferred(Arc<Mutex<Option<Vec<Row>>>>);

impl Deferred {
    pub fn all<R: Record>(self) -> Result<Vec<R>> {
        let rows = self
            .0
            .lock()
            .take()
            .ok_or_else(|| Error::unreadable("a deferred statement has not run"))?;
        rows.iter().map(R::read).collect()
    }
}
