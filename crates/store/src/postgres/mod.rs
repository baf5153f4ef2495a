//! Connections to Postgres, on which nothing waits without a limit.
//!
//! sqlx's pool pings a connection as it is taken and again as it is given back, and the second ping
//! has no time limit, so connections that hang would use the pool up for good. Here a connection is
//! reused only if its last statement succeeded. One that failed, timed out or was abandoned
//! mid-statement is closed, which also rolls it back.

mod script;

use std::{io, sync::Arc, time::Duration};

use assent_base::error::{Error, Result};
use parking_lot::Mutex;
use script::Prepared;
use secrecy::{ExposeSecret, SecretString};
use sqlx::{
    ConnectOptions, Connection, Executor, PgConnection, SqlStr,
    postgres::{PgConnectOptions, PgListener, PgPoolOptions},
};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, timeout},
};

use super::{
    Migrations,
    batch::{Statement, StatementResult},
    migrations,
};

const CONNECTIONS: usize = 16;
/// The longest wait for a free connection, for a new one, and for a statement's answer. It is real
/// time, whatever the store's clock.
const TIMEOUT: Duration = Duration::from_secs(10);
/// The server's own limits. A node that is paused or cut off in a transaction loses its locks
/// before its lease expires, so the node that takes over does not wait for them.
const SESSION_LIMITS: &str =
    "SET statement_timeout = '10s'; SET idle_in_transaction_session_timeout = '8s'";
/// A script's rows come as text, and sqlx reads bytes only in this form.
const BYTES_IN_HEX: &str = "SET bytea_output = 'hex'";
/// A connection that has prepared more statements than this is closed, which frees them.
const MAX_PREPARED: usize = 500;
/// Where the server is set to answer before a commit is on its disk, this session still waits for
/// that.
const FLUSH_COMMITS: &str = "SELECT set_config('synchronous_commit', 'on', false)
                             WHERE current_setting('synchronous_commit') = 'off'";
/// A connection that has been idle for longer is pinged before use.
const PING_AFTER_IDLE: Duration = Duration::from_secs(1);
const PING_TIMEOUT: Duration = Duration::from_secs(2);

/// A pool of connections.
#[derive(Clone)]
pub struct Postgres(Arc<Pool>);

struct Pool {
    options: PgConnectOptions,
    slots: Arc<Semaphore>,
    idle: Mutex<Vec<(Session, Instant)>>,
}

struct Session {
    connection: PgConnection,
    prepared: Prepared,
}

/// A connection taken from the pool. Dropping it rolls back any open transaction, and returns it.
pub struct PooledConnection {
    pool: Arc<Pool>,
    /// Taken out for the length of a statement, and put back only if that succeeds.
    session: Option<Session>,
    in_transaction: bool,
    slot: Option<OwnedSemaphorePermit>,
}

/// Connects and migrates. The connection has no time limit.
pub async fn connect(
    url: &SecretString,
    migrations: Migrations,
) -> Result<(PgConnectOptions, PgConnection)> {
    let url = url.expose_secret();
    if !url.starts_with("postgres://") && !url.starts_with("postgresql://") {
        return Err(Error::invalid(
            "a database URL must start with postgres://; SQLite needs none",
        ));
    }
    let unreachable =
        |cause: sqlx::Error| Error::invalid(format!("cannot connect to Postgres: {cause}"));
    let options = url
        .parse::<PgConnectOptions>()
        .map_err(unreachable)?
        .disable_statement_logging();
    let mut connection = with_timeout(options.connect()).await.map_err(unreachable)?;
    migrations
        .for_postgres()
        .run_direct(None, &mut connection, false)
        .await
        .map_err(migrations::explain)?;
    Ok((options, connection))
}

/// Fails if `work` takes longer than [`TIMEOUT`].
pub async fn with_timeout<T>(work: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
    let timed_out =
        |_| Err(io::Error::new(io::ErrorKind::TimedOut, "Postgres did not answer in time").into());
    timeout(TIMEOUT, work).await.unwrap_or_else(timed_out)
}

impl Postgres {
    pub async fn open(url: &SecretString, migrations: Migrations) -> Result<Self> {
        let (options, connection) = connect(url, migrations).await?;
        with_timeout(connection.close()).await?;
        Ok(Self(Arc::new(Pool {
            options,
            slots: Arc::new(Semaphore::new(CONNECTIONS)),
            idle: Mutex::default(),
        })))
    }

    /// Runs statements outside any transaction.
    pub async fn read(&self, statements: Vec<Statement>) -> sqlx::Result<Vec<StatementResult>> {
        self.acquire(false).await?.send(statements).await
    }

    /// Opens a connection outside the pool, for `LISTEN`.
    pub async fn listener(&self) -> sqlx::Result<PgListener> {
        let pool = PgPoolOptions::new()
            .max_connections(1)
            .acquire_timeout(TIMEOUT);
        let mut listener =
            PgListener::connect_with(&pool.connect_lazy_with(self.0.options.clone())).await?;
        listener.eager_reconnect(false);
        Ok(listener)
    }

    /// An `urgent` caller does not wait for a free connection.
    pub async fn acquire(&self, urgent: bool) -> sqlx::Result<PooledConnection> {
        let slot = if urgent {
            None
        } else {
            let slots = self.0.slots.clone();
            with_timeout(async { Ok(slots.acquire_owned().await.ok()) }).await?
        };
        let idle = self.0.idle.lock().pop();
        let session = match idle {
            Some((session, since)) if since.elapsed() < PING_AFTER_IDLE => session,
            stale => Box::pin(self.ping_or_connect(stale.map(|(session, _)| session))).await?,
        };
        Ok(PooledConnection {
            pool: self.0.clone(),
            session: Some(session),
            in_transaction: false,
            slot,
        })
    }

    async fn ping_or_connect(&self, stale: Option<Session>) -> sqlx::Result<Session> {
        if let Some(mut session) = stale {
            if let Ok(Ok(())) = timeout(PING_TIMEOUT, session.connection.ping()).await {
                return Ok(session);
            }
            self.0.idle.lock().clear();
        }
        let mut connection = with_timeout(self.0.options.connect()).await?;
        for setting in [SESSION_LIMITS, BYTES_IN_HEX, FLUSH_COMMITS] {
            with_timeout(connection.execute(setting)).await?;
        }
        Ok(Session {
            connection,
            prepared: Prepared::default(),
        })
    }
}

impl Pool {
    fn put_back(&self, session: Session) {
        if session.prepared.count() <= MAX_PREPARED {
            self.idle.lock().push((session, Instant::now()));
        }
    }
}

impl PooledConnection {
    /// Runs statements in this connection's transaction, which the first of them begin.
    pub async fn run(
        &mut self,
        mut statements: Vec<Statement>,
    ) -> sqlx::Result<Vec<StatementResult>> {
        if self.in_transaction {
            return self.send(statements).await;
        }
        self.in_transaction = true;
        statements.insert(0, command("BEGIN"));
        let results = self.send(statements).await?;
        Ok(results.into_iter().skip(1).collect())
    }

    /// Runs the transaction's `last` statements, and commits it. Returns their results.
    pub async fn commit(mut self, mut last: Vec<Statement>) -> sqlx::Result<Vec<StatementResult>> {
        last.push(command("COMMIT"));
        let mut results = self.run(last).await?;
        self.in_transaction = false;
        results.pop();
        Ok(results)
    }

    async fn send(&mut self, statements: Vec<Statement>) -> sqlx::Result<Vec<StatementResult>> {
        let ended = || io::Error::other("an earlier statement ended this transaction");
        let mut session = self.session.take().ok_or_else(ended)?;
        let running = script::run(&mut session.connection, &mut session.prepared, statements);
        let outcome = with_timeout(running).await;
        match &outcome {
            Ok(_) => self.session = Some(session),
            // After a restart or a failover the idle connections are no better.
            Err(_) => self.pool.idle.lock().clear(),
        }
        outcome
    }
}

fn command(sql: &'static str) -> Statement {
    Statement {
        sql: SqlStr::from_static(sql),
        values: Vec::new(),
    }
}

impl Drop for PooledConnection {
    fn drop(&mut self) {
        let Some(mut session) = self.session.take() else {
            return;
        };
        if !self.in_transaction {
            return self.pool.put_back(session);
        }
        let pool = self.pool.clone();
        let slot = self.slot.take();
        tokio::spawn(async move {
            let rolled_back = with_timeout(session.connection.execute("ROLLBACK")).await;
            if rolled_back.is_ok() {
                pool.put_back(session);
            }
            drop(slot);
        });
    }
}
