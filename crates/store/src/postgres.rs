//! Connections to Postgres, on which nothing waits without a limit.
//!
//! sqlx's pool pings a connection as it is taken and again as it is given back, and the second ping
//! has no time limit, so links that hang would use the pool up for good. Here a connection is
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
/// For a free connection, for a new one, and for a statement's answer. It is real time, whatever
/// the store's clock.
const PATIENCE: Duration = Duration::from_secs(10);
/// The server's side of it. A node that is paused or cut off mid-transaction loses its locks before
/// its lease.
const SESSION_LIMITS: &str =
    "SET statement_timeout = '10s'; SET idle_in_transaction_session_timeout = '8s'";
/// Where the server is set to answer before a commit is on its disk, this session still waits for
/// that.
const FLUSH_COMMITS: &str = "SELECT set_config('synchronous_commit', 'on', false) WHERE \
                             current_setting('synchronous_commit') = 'off'";
/// A connection that has been idle for longer is pinged before use.
const TRUSTED_FOR: Duration = Duration::from_secs(1);
const PING_PATIENCE: Duration = Duration::from_secs(2);

#[derive(Clone)]
pub struct Postgres(Arc<Pool>);

struct Pool {
    options: PgConnectOptions,
    slots: Arc<Semaphore>,
    idle: Mutex<Vec<(PgConnection, Instant)>>,
}

/// One connection, on loan.
pub struct Link {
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
    let mut connection = patiently(options.connect()).await.map_err(unreachable)?;
    migrations
        .for_postgres()
        .run_direct(None, &mut connection, false)
        .await
        .map_err(migrations::explain)?;
    Ok((options, connection))
}

pub async fn patiently<T>(work: impl Future<Output = sqlx::Result<T>>) -> sqlx::Result<T> {
    let silence =
        |_| Err(io::Error::new(io::ErrorKind::TimedOut, "Postgres did not answer in time").into());
    timeout(PATIENCE, work).await.unwrap_or_else(silence)
}

impl Postgres {
    pub async fn open(url: &SecretString, migrations: Migrations) -> Result<Self> {
        let (options, connection) = connect(url, migrations).await?;
        patiently(connection.close()).await?;
        Ok(Self(Arc::new(Pool {
            options,
            slots: Arc::new(Semaphore::new(CONNECTIONS)),
            idle: Mutex::default(),
        })))
    }

    /// An `urgent` transaction does not wait for a free connection.
    pub async fn begin(&self, urgent: bool) -> sqlx::Result<Link> {
        let mut link = self.link(urgent).await?;
        link.in_transaction = true;
        link.execute("BEGIN").await?;
        Ok(link)
    }

    pub async fn execute<'q>(
        &self,
        query: impl Execute<'q, sqlx::Postgres> + 'q,
    ) -> sqlx::Result<PgQueryResult> {
        self.link(false).await?.execute(query).await
    }

    pub async fn fetch_all<'q>(
        &self,
        query: impl Execute<'q, sqlx::Postgres> + 'q,
    ) -> sqlx::Result<Vec<PgRow>> {
        self.link(false).await?.fetch_all(query).await
    }

    /// A connection of its own, for `LISTEN`.
    pub async fn listener(&self) -> sqlx::Result<PgListener> {
        let pool = PgPoolOptions::new()
            .max_connections(1)
            .acquire_timeout(PATIENCE);
        let mut listener =
            PgListener::connect_with(&pool.connect_lazy_with(self.0.options.clone())).await?;
        listener.eager_reconnect(false);
        Ok(listener)
    }

    async fn link(&self, urgent: bool) -> sqlx::Result<Link> {
        let slot = match urgent {
            true => None,
            false => {
                patiently(async { Ok(self.0.slots.clone().acquire_owned().await.ok()) }).await?
            }
        };
        let idle = self.0.idle.lock().pop();
        let connection = match idle {
            Some((connection, since)) if since.elapsed() < TRUSTED_FOR => connection,
            doubtful => Box::pin(self.revive(doubtful.map(|(connection, _)| connection))).await?,
        };
        Ok(Link {
            pool: self.0.clone(),
            connection: Some(connection),
            in_transaction: false,
            slot,
        })
    }

    async fn revive(&self, doubtful: Option<PgConnection>) -> sqlx::Result<PgConnection> {
        if let Some(mut connection) = doubtful {
            if let Ok(Ok(())) = timeout(PING_PATIENCE, connection.ping()).await {
                return Ok(connection);
            }
            self.0.idle.lock().clear();
        }
        let mut connection = patiently(self.0.options.connect()).await?;
        patiently(connection.execute(SESSION_LIMITS)).await?;
        patiently(connection.execute(FLUSH_COMMITS)).await?;
        Ok(connection)
    }
}

impl Link {
    pub async fn execute<'q>(
        &mut self,
        query: impl Execute<'q, sqlx::Postgres> + 'q,
    ) -> sqlx::Result<PgQueryResult> {
        let mut connection = self.take()?;
        let outcome = patiently(connection.execute(query)).await;
        self.settle(connection, outcome)
    }

    pub async fn fetch_all<'q>(
        &mut self,
        query: impl Execute<'q, sqlx::Postgres> + 'q,
    ) -> sqlx::Result<Vec<PgRow>> {
        let mut connection = self.take()?;
        let outcome = patiently(connection.fetch_all(query)).await;
        self.settle(connection, outcome)
    }

    pub async fn commit(mut self) -> sqlx::Result<()> {
        self.in_transaction = false;
        self.execute("COMMIT").await.map(drop)
    }

    fn take(&mut self) -> sqlx::Result<PgConnection> {
        self.connection
            .take()
            .ok_or_else(|| io::Error::other("an earlier statement ended this transaction").into())
    }

    fn settle<T>(&mut self, connection: PgConnection, outcome: sqlx::Result<T>) -> sqlx::Result<T> {
        match &outcome {
            Ok(_) => self.connection = Some(connection),
            // After a restart or a failover the idle connections are no better.
            Err(_) => self.pool.idle.lock().clear(),
        }
        outcome
    }
}

impl Drop for Link {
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
            if patiently(connection.execute("ROLLBACK")).await.is_ok() {
                pool.idle.lock().push((connection, Instant::now()));
            }
            drop(slot);
        });
    }
}
