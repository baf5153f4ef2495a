//! The database: SQLite or Postgres, behind one code path.
//!
//! - SQL is written once, in the dialect that both share, with `$1` placeholders. Times are stored
//!   as microseconds.
//! - A read goes through [`Store::read`] and sees what is committed. A write goes through a [`Tx`].
//! - A statement whose result is not needed yet is [deferred](Query::defer), and travels with the
//!   next.
//! - On SQLite a process has one writer, and transactions that queue for it commit together. So
//!   never hold a `Tx` across a network call, and never open a second one while holding the first.
//! - A commit survives `kill -9`. After [`Tx::commit_durably`] or [`Store::flush`] it also survives
//!   a power cut, so call one of them before acknowledging anything.
//! - Secrets and message bodies are encrypted by the [`Vault`] before they are stored.

mod backend;
mod backup;
mod batch;
mod cache;
mod id;
mod keys;
mod limiter;
mod migrations;
mod move_to_postgres;
mod postgres;
mod query;
mod redis;
mod row;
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
use backend::Db;
pub use cache::{SettingsCache, SettingsKey};
pub use id::{RandomId, random_token};
use jiff::Timestamp;
pub use keys::{KEY_FILE, Rotated, flush_folder};
pub use limiter::Limiter;
pub use migrations::Migrations;
pub use query::{Deferred, Query, Reader, Reads};
pub use redis::Redis;
pub use row::{Record, Row};
pub use signals::{CREDENTIALS, Signal};
use sqlx::AssertSqlSafe;
pub use tx::Tx;
pub use value::{FromSql, Json, ToSql};
pub use vault::{Sealed, Vault};

const PRUNE_BATCH_ROWS: u64 = 1000;

/// A handle to the database, with the vault, the clock and Redis. It is cheap to clone.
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

impl Store {
    /// Connects, migrates, and unwraps the data key.
    pub async fn open(config: &Config, migrations: Migrations, clock: Clock) -> Result<Self> {
        create_private_folder(&config.data_dir)?;
        let db = match &config.database_url {
            Some(url) => Db::Postgres(postgres::Postgres::open(url, migrations).await?),
            None => {
                let sqlite = sqlite::Sqlite::open(&config.data_dir, migrations).await?;
                Db::Sqlite(Box::new(sqlite))
            }
        };
        let data_key = keys::unlock(&db, config).await?;
        let vault = Vault::new(&data_key)?;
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

    /// Begins a transaction without waiting for a free Postgres connection. It is for the
    /// heartbeat, which must not wait behind the work that it keeps alive.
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
            "SELECT {row} FROM {table} WHERE {condition} LIMIT {PRUNE_BATCH_ROWS} {skip_locked}"
        );
        let delete = format!("DELETE FROM {table} WHERE {row} IN ({batch})");
        loop {
            let mut tx = self.begin().await?;
            let deleted = tx.sql(AssertSqlSafe(&*delete)).bind(before).run().await?;
            tx.commit().await?;
            if deleted < PRUNE_BATCH_ROWS {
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

    /// Redis, if the operator has set one.
    pub fn redis(&self) -> Option<&Redis> {
        self.0.redis.as_ref()
    }

    /// Whether other machines may be using this store, which is so on Postgres.
    pub fn is_shared(&self) -> bool {
        matches!(self.0.db, Db::Postgres(_))
    }

    /// The clause that ends a `SELECT` of rows to claim, so that nodes skip each other's rows. It
    /// is empty on SQLite, which has one writer.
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
