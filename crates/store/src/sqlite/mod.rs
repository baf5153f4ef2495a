//! SQLite's one writer, which commits transactions in groups.
//!
//! - **Order.** Transactions get the writer one at a time, in the order in which they asked for it.
//! - **Groups.** The first one opens a real SQLite transaction, and queues a task to commit it. The
//!   lock is fair, so all that are already waiting run before that task. A lone write commits at
//!   once, and many at once share one commit.
//! - **Isolation.** Each runs in a savepoint of its own. One that fails or is dropped is rolled
//!   back alone. If the shared commit fails, every transaction in the group gets the error. Nothing
//!   is retried here.
//! - **Restarts.** A commit that has returned survives the death of the process. It survives a
//!   power cut once [`Sqlite::flush`] has returned.

mod readers;
mod script;

use std::{
    fs::File,
    path::{Path, PathBuf},
    sync::{
        Arc,
        atomic::{AtomicU64, Ordering},
    },
    time::Duration,
};

use assent_base::error::{Error, Result};
use readers::Readers;
use sqlx::{
    ConnectOptions, SqliteConnection,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous},
};
use tokio::sync::{Mutex, OwnedMutexGuard, oneshot};

use super::{
    Migrations,
    batch::{Statement, StatementResult},
    migrations,
};

pub const FILE_NAME: &str = "assent.db";

/// Left in the data folder by a move to Postgres. The old and the new store must never both be
/// served, because each would run the work that is due.
pub const MOVED_FILE: &str = "moved-to-postgres";

const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

/// One process's connections to the database file.
pub struct Sqlite {
    pub readers: Readers,
    writer: Arc<Mutex<Writer>>,
    wal_path: PathBuf,
    /// How many groups have committed.
    commits: Arc<AtomicU64>,
    flushed: Mutex<Flushed>,
}

#[derive(Default)]
struct Flushed {
    /// How many groups are known to be on the disk.
    commits: u64,
    times: u64,
}

struct Writer {
    connection: SqliteConnection,
    commits: Arc<AtomicU64>,
    group: Option<Group>,
}

/// The transactions that share the open SQLite transaction.
#[derive(Default)]
struct Group {
    /// Each member that asked to commit waits here for the outcome.
    waiting: Vec<oneshot::Sender<Result<(), String>>>,
    /// The latest member asked to commit. If not, its savepoint must be rolled back.
    keep_latest: bool,
    /// SQLite gave up the whole transaction, as it may when the disk is full.
    broken: Option<String>,
}

/// A transaction that holds the writer. Dropping it rolls back what it wrote.
pub struct WriterTx {
    /// Taken out while a batch runs, and put back only if that succeeds.
    writer: Option<OwnedMutexGuard<Writer>>,
    has_savepoint: bool,
}

impl Sqlite {
    pub async fn open(folder: &Path, migrations: Migrations) -> Result<Self> {
        refuse_if_moved(folder)?;
        // Unlike Postgres, SQLite does not keep two processes from migrating at once.
        let migrating = File::create(folder.join("migrate.lock"))?;
        let _migrating = tokio::task::spawn_blocking(|| migrating.lock().map(|()| migrating))
            .await
            .map_err(Error::unreadable)??;

        let options = SqliteConnectOptions::new()
            .filename(folder.join(FILE_NAME))
            .busy_timeout(BUSY_TIMEOUT)
            .statement_cache_capacity(256)
            .disable_statement_logging()
            .pragma("temp_store", "memory");
        let mut connection = options
            .clone()
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal)
            .synchronous(SqliteSynchronous::Normal)
            .connect()
            .await?;
        migrations
            .for_sqlite()
            .run_direct(None, &mut connection, false)
            .await
            .map_err(migrations::explain)?;

        let commits = Arc::<AtomicU64>::default();
        Ok(Self {
            readers: Readers::new(options),
            writer: Arc::new(Mutex::new(Writer {
                connection,
                commits: commits.clone(),
                group: None,
            })),
            wal_path: folder.join(format!("{FILE_NAME}-wal")),
            commits,
            flushed: Mutex::default(),
        })
    }

    pub async fn begin(&self) -> Result<WriterTx> {
        let writer = self.writer.clone().lock_owned().await;
        match &writer.group {
            Some(Group {
                broken: Some(cause),
                ..
            }) => Err(group_failed(cause.clone())),
            _ => Ok(WriterTx {
                writer: Some(writer),
                has_savepoint: false,
            }),
        }
    }

    /// Flushes every commit so far to the disk. `synchronous=NORMAL` leaves that to the next
    /// checkpoint, and the setting cannot change inside a group's transaction. SQLite holds no
    /// lock on this file, so closing it is safe.
    ///
    /// The members of a group share one flush, and so do all the groups that commit while another
    /// flush is under way.
    pub async fn flush(&self) -> Result<()> {
        let needed = self.commits.load(Ordering::SeqCst);
        let mut flushed = self.flushed.lock().await;
        if flushed.commits < needed {
            let commits = self.commits.load(Ordering::SeqCst);
            let path = self.wal_path.clone();
            let flush = tokio::task::spawn_blocking(move || {
                File::options().write(true).open(path)?.sync_data()
            });
            flush.await.map_err(Error::unreadable)??;
            *flushed = Flushed {
                commits,
                times: flushed.times + 1,
            };
        }
        Ok(())
    }

    pub async fn flush_count(&self) -> u64 {
        self.flushed.lock().await.times
    }
}

impl WriterTx {
    /// Runs statements, and returns the result of each.
    pub async fn run(&mut self, statements: Vec<Statement>) -> Result<Vec<StatementResult>> {
        let mut writer = self.writer.take().ok_or_else(already_failed)?;
        let results = if self.has_savepoint {
            script::run(&mut writer.connection, &[], statements, || {}).await?
        } else {
            self.has_savepoint = true;
            // This runs as a task of its own. Otherwise, if the caller were dropped mid-statement,
            // nobody would know whether the savepoint exists.
            let joining = tokio::spawn(join_group(writer, statements));
            let results;
            (writer, results) = joining.await.map_err(Error::unreadable)??;
            results
        };
        self.writer = Some(writer);
        Ok(results)
    }

    /// Runs the transaction's `last` statements, and commits it. Returns their results.
    pub async fn commit(mut self, last: Vec<Statement>) -> Result<Vec<StatementResult>> {
        let mut results = Vec::new();
        if !self.has_savepoint || !last.is_empty() {
            results = self.run(last).await?;
        }
        let mut writer = self.writer.ok_or_else(already_failed)?;
        let (sender, committed) = oneshot::channel();
        if let Some(group) = &mut writer.group {
            group.keep_latest = true;
            group.waiting.push(sender);
        }
        drop(writer);
        let outcome = committed.await.map_err(Error::unreadable)?;
        outcome.map(|()| results).map_err(group_failed)
    }
}

/// Makes a savepoint, and then runs `statements`. If there can be none, the whole group fails.
async fn join_group(
    mut writer: OwnedMutexGuard<Writer>,
    statements: Vec<Statement>,
) -> Result<(OwnedMutexGuard<Writer>, Vec<StatementResult>)> {
    let opening: &[&str] = match &writer.group {
        None => {
            tokio::spawn(commit_group(OwnedMutexGuard::mutex(&writer).clone()));
            &["BEGIN IMMEDIATE", "SAVEPOINT member"]
        }
        Some(Group {
            keep_latest: true, ..
        }) => &["RELEASE member", "SAVEPOINT member"],
        Some(_) => &["ROLLBACK TO member"],
    };
    let mut has_joined = false;
    let joined = || has_joined = true;
    let ran = script::run(&mut writer.connection, opening, statements, joined).await;
    let group = writer.group.get_or_insert_default();
    group.keep_latest = false;
    group.broken = match &ran {
        Err(error) if !has_joined => Some(error.to_string()),
        _ => None,
    };
    ran.map(|results| (writer, results))
}

async fn commit_group(writer: Arc<Mutex<Writer>>) {
    let mut writer = writer.lock().await;
    let Some(group) = writer.group.take() else {
        return;
    };
    let statement = if group.keep_latest {
        "COMMIT"
    } else {
        "ROLLBACK TO member; COMMIT"
    };
    let outcome = match group.broken {
        Some(cause) => Err(cause),
        None => sqlx::query(statement)
            .execute(&mut writer.connection)
            .await
            .map(drop)
            .map_err(|error| error.to_string()),
    };
    if outcome.is_ok() {
        writer.commits.fetch_add(1, Ordering::SeqCst);
    } else {
        // This fails in turn where SQLite has already rolled back.
        let _ = sqlx::query("ROLLBACK")
            .execute(&mut writer.connection)
            .await;
    }
    for member in group.waiting {
        let _ = member.send(outcome.clone());
    }
}

fn refuse_if_moved(folder: &Path) -> Result<()> {
    let marker = folder.join(MOVED_FILE);
    if !marker.exists() {
        return Ok(());
    }
    Err(Error::invalid(format!(
        "this store has moved to Postgres: set ASSENT_DATABASE_URL. (To go back to the old copy, \
         delete {}.)",
        marker.display()
    )))
}

fn group_failed(cause: String) -> Error {
    Error::Database(sqlx::Error::Io(std::io::Error::other(cause)))
}

fn already_failed() -> sqlx::Error {
    std::io::Error::other("an earlier statement of this transaction failed").into()
}
