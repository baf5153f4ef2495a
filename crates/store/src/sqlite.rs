//! SQLite's one writer, which commits in groups.
//!
//! The first transaction to take the writer opens a real one, and queues a task to commit it. The
//! lock is fair, so every transaction already waiting joins in before that task's turn, each inside
//! its own savepoint. A lone write commits at once, and a crowd shares one commit.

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
use sqlx::{
    ConnectOptions, SqliteConnection,
    sqlite::{SqliteConnectOptions, SqliteJournalMode, SqliteSynchronous},
};
use tokio::sync::{Mutex, OwnedMutexGuard, oneshot};

use super::{
    Migrations, migrations,
    readers::Readers,
    relocate,
    script::{Outcome, Script},
};

pub const FILE_NAME: &str = "assent.db";

const BUSY_TIMEOUT: Duration = Duration::from_secs(10);

pub struct Sqlite {
    pub readers: Readers,
    writer: Arc<Mutex<Writer>>,
    log_path: PathBuf,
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

#[derive(Default)]
struct Group {
    waiting: Vec<oneshot::Sender<Result<(), String>>>,
    /// The latest member asked to commit. If not, its savepoint must be rolled back.
    keep_latest: bool,
    /// SQLite gave up the whole transaction, as it may when the disk is full.
    broken: Option<String>,
}

/// A turn at the writer. Dropping it rolls back what it wrote.
pub struct Turn {
    /// Taken out for the length of a trip, and put back only if that succeeds.
    writer: Option<OwnedMutexGuard<Writer>>,
    has_savepoint: bool,
    /// What goes with the next trip.
    pub script: Box<Script>,
}

impl Sqlite {
    pub async fn open(folder: &Path, migrations: Migrations) -> Result<Self> {
        relocate::refuse_if_moved(folder)?;
        // Unlike Postgres, SQLite does not keep two processes from migrating at once.
        let migrating = File::create(folder.join("migrate.lock"))?;
        let _migrating = tokio::task::spawn_blocking(|| migrating.lock().map(|()| migrating))
            .await
            .map_err(Error::unreadable)??;

        let options = SqliteConnectOptions::new()
            .filename(folder.join(FILE_NAME))
            .busy_timeout(BUSY_TIMEOUT);
        let options = options
            .statement_cache_capacity(256)
            .disable_statement_logging()
            .pragma("temp_store", "memory");
        let writing = options
            .clone()
            .create_if_missing(true)
            .journal_mode(SqliteJournalMode::Wal);
        let mut connection = writing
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
            log_path: folder.join(format!("{FILE_NAME}-wal")),
            commits,
            flushed: Mutex::default(),
        })
    }

    pub async fn begin(&self) -> Result<Turn> {
        let writer = self.writer.clone().lock_owned().await;
        match &writer.group {
            Some(Group {
                broken: Some(cause),
                ..
            }) => Err(group_failed(cause.clone())),
            _ => Ok(Turn {
                writer: Some(writer),
                has_savepoint: false,
                script: Box::default(),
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
            let path = self.log_path.clone();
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

impl Turn {
    /// Runs the script so far.
    pub async fn send(&mut self) -> Result<Outcome> {
        let mut writer = self.writer.take().ok_or_else(already_failed)?;
        let script = std::mem::take(&mut *self.script);
        let (writer, outcome) = match std::mem::replace(&mut self.has_savepoint, true) {
            true => script
                .run(&mut writer.connection, &[], || {})
                .await
                .map(|outcome| (writer, outcome))?,
            // A task of its own, because a caller that is dropped mid-statement would leave the
            // savepoint in doubt.
            false => tokio::spawn(join_group(writer, script))
                .await
                .map_err(Error::unreadable)??,
        };
        self.writer = Some(writer);
        Ok(outcome)
    }

    pub async fn commit(mut self) -> Result<()> {
        if !self.has_savepoint || !self.script.is_empty() {
            self.send().await?;
        }
        let mut writer = self.writer.ok_or_else(already_failed)?;
        let (tell, told) = oneshot::channel();
        if let Some(group) = &mut writer.group {
            group.keep_latest = true;
            group.waiting.push(tell);
        }
        drop(writer);
        told.await.map_err(Error::unreadable)?.map_err(group_failed)
    }
}

/// Makes a savepoint, and then runs `script`. If there can be no savepoint, the whole group fails.
async fn join_group(
    mut writer: OwnedMutexGuard<Writer>,
    script: Script,
) -> Result<(OwnedMutexGuard<Writer>, Outcome)> {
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
    let ran = script
        .run(&mut writer.connection, opening, || has_joined = true)
        .await;
    let group = writer.group.get_or_insert_default();
    group.keep_latest = false;
    group.broken = ran
        .as_ref()
        .err()
        .filter(|_| !has_joined)
        .map(ToString::to_string);
    ran.map(|outcome| (writer, outcome))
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

fn group_failed(cause: String) -> Error {
    Error::Database(sqlx::Error::Io(std::io::Error::other(cause)))
}

fn already_failed() -> sqlx::Error {
    std::io::Error::other("an earlier statement of this transaction failed").into()
}
