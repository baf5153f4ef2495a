//! The database: SQLite or Postgres, behind one code path.
//!
//! - SQL is written once, in the dialect that both share, with `$1` placeholders. Times are
//!   microseconds.
//! - A read goes through [`Store::sql`](Reader::sql) and sees what is committed. A write goes
//!   through a [`Tx`].
//! - On SQLite a process has one writer, and transactions that queue for it commit together. So
//!   never hold a `Tx` across a network call, and never open a second one while holding the first.
//! - A commit survives `kill -9`. After [`Tx::commit_durably`] or [`Store::flush`] it also survives
//!   a power cut, so one of them comes before anything is acknowledged.

mod backup;
mod cache;
mod id;
mod keys;
mod limiter;
mod migrations;
mod postgres;
mod query;
mod readers;
mod redis;
mod relocate;
mod row;
mod script;
mod signals;
mod sqlite;
mod tx;
mod value;
mod vault;

use std::{path::Path, sync::Arc};

use assent_base::{
    clock::Clock,
    config::Config,
    error::{Error, Result},
};
pub use cache::SettingsCache;
pub use id::{RandomId, random_token};
use jiff::Timestamp;
pub use keys::{KEY_FILE, Rotated, flush_folder};
pub use limiter::Limiter;
pub use migrations::Migrations;
pub use query::{Deferred, Query, Reader, Reads};
pub use redis::Redis;
pub use row::{Record, Row};
pub use signals::Signal;
use sqlx::AssertSqlSafe;
pub use tx::Tx;
pub use value::{FromSql, Json, ToSql};
pub use vault::{Sealed, Vault};

const PRUNED_AT_ONCE: u64 = 1000;

#[derive(Clone)]
pub struct Store(Arc<Inner>);

struct Inner {
    db: Db,
    migrations: Migrations,
    vault: Vault,
    clock: Clock,
    redis: Option<Redis>,
    signals: signals::Signals,
}

enum Db {
    Sqlite(Box<sqlite::Sqlite>),
    Postgres(postgres::Postgres),
}

impl Store {
    /// Connects, migrates, and unwraps the data key.
    pub async fn open(config: &Config, migrations: Migrations, clock: Clock) -> Result<Self> {
        create_private_folder(&config.data_dir)?;
        let db = match &config.database_url {
            Some(url) => Db::Postgres(postgres::Postgres::open(url, migrations).await?),
            None => Db::Sqlite(Box::new(
                sqlite::Sqlite::open(&config.data_dir, migrations).await?,
            )),
        };
        let vault = Vault::new(&keys::unlock(&db, config).await?)?;
        let redis = config.redis_url.as_ref().map(Redis::connect).transpose()?;
        Ok(Self(Arc::new(Inner {
            db,
            migrations,
            vault,
            clock,
            redis,
            signals: signals::Signals::default(),
        })))
    }

    pub async fn begin(&self) -> Result<Tx> {
        Tx::begin(self, false).await
    }

    /// For the heartbeat, which must not wait behind the work that it keeps alive.
    pub async fn begin_urgently(&self) -> Result<Tx> {
        Tx::begin(self, true).await
    }

    /// Returns once all that this process has committed is on the disk. On Postgres every commit
    /// already is.
    pub async fn flush(&self) -> Result<()> {
        match &self.0.db {
            Db::Sqlite(sqlite) => sqlite.flush().await,
            Db::Postgres(_) => Ok(()),
        }
    }

    /// How often [`flush`](Self::flush) has had to wait for the disk.
    pub async fn flush_count(&self) -> u64 {
        match &self.0.db {
            Db::Sqlite(sqlite) => sqlite.flush_count().await,
            Db::Postgres(_) => 0,
        }
    }

    /// Deletes the rows that meet `condition`, in which `$1` is `before`, in batches that hold up
    /// no other writer.
    pub async fn prune(
        &self,
        table: &'static str,
        condition: &'static str,
        before: Timestamp,
    ) -> Result<()> {
        let row = if self.is_shared() { "ctid" } else { "rowid" };
        let skip_locked = self.skip_locked();
        let batch = format!(
            "SELECT {row} FROM {table} WHERE {condition} LIMIT {PRUNED_AT_ONCE} {skip_locked}"
        );
        let delete = format!("DELETE FROM {table} WHERE {row} IN ({batch})");
        loop {
            let mut tx = self.begin().await?;
            let deleted = tx.sql(AssertSqlSafe(&*delete)).bind(before).run().await?;
            tx.commit().await?;
            if deleted < PRUNED_AT_ONCE {
                return Ok(());
            }
        }
    }

    pub fn clock(&self) -> &Clock {
        &self.0.clock
    }

    pub fn vault(&self) -> &Vault {
        &self.0.vault
    }

    pub fn redis(&self) -> Option<&Redis> {
        self.0.redis.as_ref()
    }

    /// Whether other machines may be using this store.
    pub fn is_shared(&self) -> bool {
        matches!(self.0.db, Db::Postgres(_))
    }

    /// Ends a `SELECT` that picks rows to claim, so that nodes pass each other by. SQLite's one
    /// writer needs none.
    pub fn skip_locked(&self) -> &'static str {
        if self.is_shared() {
            "FOR UPDATE SKIP LOCKED"
        } else {
            ""
        }
    }
}

fn create_private_folder(path: &Path) -> Result<()> {
    let mut builder = std::fs::DirBuilder::new();
    #[cfg(unix)]
    std::os::unix::fs::DirBuilderExt::mode(&mut builder, 0o700);
    let created = builder.recursive(true).create(path);
    created.map_err(|cause| {
        Error::invalid(format!(
            "cannot create the data folder {}: {cause}",
            path.display()
        ))
    })
}
