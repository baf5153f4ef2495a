//! Connections to Postgres, on which nothing waits without a limit.
//!
//! sqlx's pool pings a connection as it is taken and again as it is given back, and the second ping
//! has no time limit, so connections that hang would use the pool up for good. Here a connection is
//! reused only if its last statement succeeded. One that failed, timed out or was abandoned
//! mid-statement is closed, which also rolls it back.

use std::{io, sync::Arc, time::Duration};

use assent_base::error::{Error, Result};
use parking_lot::Mutex;
use secrecy::{ExposeSecret, SecretString};
use sqlx::{
    ConnectOptions, Connection, Execute, Executor, PgConnection,
    postgres::{PgConnectOptions, PgListener, PgPoolOptions, PgQueryResult, PgRow},
};
use tokio::{
    sync::{OwnedSemaphorePermit, Semaphore},
    time::{Instant, timeout},
};

use super::{Migrations, migrations};

const CONNECTIONS: usize = 16;
/// The longest wait for a free connection, for a new one, and for a statement's answer. It is real
/// time, whatever the store's clock.
const TIMEOUT: Duration = Duration::from_secs(10);
/// The server's own limits. A node that is paused or cut off in a transaction loses its locks
/// before its lease expires, so the node that takes over does not wait for them.
const SESSION_LIMITS: &str =
    "SET statement_timeout = '10s'; SET idle_in_transaction_session_timeout = '8s'";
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
    idle: Mutex<Vec<(PgConnection, Instant)>>,
}

/// A connection taken from the pool. Dropping it rolls back any open transaction, and returns it.
pub struct PooledConnection {
    pool: Arc<Pool>,
    /// Taken out for the length of a statement, and put back only if that succeeds.
    connection: Option<PgConnection>,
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

    /// An `urgent` transaction does not wait for a free connection.
    pub async fn begin(&self, urgent: bool) -> sqlx::Result<PooledConnection> {
        let mut pooled = self.acquire(urgent).await?;
        pooled.in_transaction = true;
        pooled.execute("BEGIN").await?;
        Ok(pooled)
    }

    pub async fn execute<'q>(
        &self,
        query: impl Execute<'q, sqlx::Postgres> + 'q,
    ) -> sqlx::Result<PgQueryResult> {
        self.acquire(false).await?.execute(query).await
    }

    pub async fn fetch_all<'q>(
        &self,
        query: impl Execute<'q, sqlx::Postgres> + 'q,
    ) -> sqlx::Result<Vec<PgRow>> {
        self.acquire(false).await?.fetch_all(query).await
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

    async fn acquire(&self, urgent: bool) -> sqlx::Result<PooledConnection> {
        let slot = if urgent {
            None
        } else {
            let slots = self.0.slots.clone();
            with_timeout(async { Ok(slots.acquire_owned().await.ok()) }).await?
        };
        let idle = self.0.idle.lock().pop();
        let connection = match idle {
            Some((connection, since)) if since.elapsed() < PING_AFTER_IDLE => connection,
            stale => {
                Box::pin(self.ping_or_connect(stale.map(|(connection, _)| connection))).await?
            }
        };
        Ok(PooledConnection {
            pool: self.0.clone(),
            connection: Some(connection),
            in_transaction: false,
            slot,
        })
    }

    async fn ping_or_connect(&self, stale: Option<PgConnection>) -> sqlx::Result<PgConnection> {
        if let Some(mut connection) = stale {
            if let Ok(Ok(())) = timeout(PING_TIMEOUT, connection.ping()).await {
                return Ok(connection);
            }
            self.0.idle.lock().clear();
        }
        let mut connection = with_timeout(self.0.options.connect()).await?;
        with_timeout(connection.execute(SESSION_LIMITS)).await?;
        with_timeout(connection.execute(FLUSH_COMMITS)).await?;
        Ok(connection)
    }
}

impl PooledConnection {
    pub async fn execute<'q>(
        &mut self,
        query: impl Execute<'q, sqlx::Postgres> + 'q,
    ) -> sqlx::Result<PgQueryResult> {
        let mut connection = self.take()?;
        let outcome = with_timeout(connection.execute(query)).await;
        self.put_back(connection, outcome)
    }

    pub async fn fetch_all<'q>(
        &mut self,
        query: impl Execute<'q, sqlx::Postgres> + 'q,
    ) -> sqlx::Result<Vec<PgRow>> {
        let mut connection = self.take()?;
        let outcome = with_timeout(connection.fetch_all(query)).await;
        self.put_back(connection, outcome)
    }

    pub async fn commit(mut self) -> sqlx::Result<()> {
        self.in_transaction = false;
        self.execute("COMMIT").await?;
        Ok(())
    }

    fn take(&mut self) -> sqlx::Result<PgConnection> {
        self.connection
            .take()
            .ok_or_else(|| io::Error::other("an earlier statement ended this transaction").into())
    }

    fn put_back<T>(
        &mut self,
        connection: PgConnection,
        outcome: sqlx::Result<T>,
    ) -> sqlx::Result<T> {
        match &outcome {
            Ok(_) => self.connection = Some(connection),
            // After a restart or a failover the idle connections are no better.
            Err(_) => self.pool.idle.lock().clear(),
        }
        outcome
    }
}

impl Drop for PooledConnection {
    fn drop(&mut self) {
        let Some(mut connection) = self.connection.take() else {
            return;
        };
        if !self.in_transaction {
            return self.pool.idle.lock().push((connection, Instant::now()));
        }
        let pool = self.pool.clone();
        let slot = self.slot.take();
        tokio::spawn(async move {
            if with_timeout(connection.execute("ROLLBACK")).await.is_ok() {
                pool.idle.lock().push((connection, Instant::now()));
            }
            drop(slot);
        });
    }
}
