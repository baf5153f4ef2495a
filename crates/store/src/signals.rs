//! How processes tell each other to look at the database: `NOTIFY` on Postgres, a polled counter on
//! SQLite. A signal carries nothing, and one too many is harmless.

use std::time::Duration;

use assent_base::error::Result;
use sqlx::Executor;
use strum::{EnumCount, IntoEnumIterator};
use tokio::sync::watch;

use super::{
    Db, Reader, Store, Tx,
    postgres::{Postgres, with_timeout},
};
use crate::record;

const CHANNEL: &str = "assent";
const POLL_EVERY: Duration = Duration::from_millis(500);
/// A connection that hangs looks like one with nothing to report, so a silent one is pinged.
const PING_AFTER_SILENCE: Duration = Duration::from_secs(5);

/// What another process should look at again.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    strum::EnumCount,
    strum::EnumIter,
    strum::EnumString,
    strum::IntoStaticStr,
)]
#[strum(serialize_all = "snake_case")]
pub enum Signal {
    /// Something that processes cache has changed: a bot, a provider, a server, a rule.
    Settings,
    /// The job queue has changed in a way that another process must act on.
    Work,
    /// An action has ended, which a caller outside chat may be waiting for.
    Ended,
    /// Someone has said `stop now` to a running action.
    Stop,
    /// A message waits for the node that holds a client's event stream from this gateway's MCP
    /// server.
    Mcp,
}

#[derive(Default)]
pub(super) struct Signals([watch::Sender<u64>; Signal::COUNT]);

record! {
    #[derive(PartialEq)]
    struct SignalCount {
        name: String,
        count: i64,
    }
}

impl Tx {
    /// Raises a signal in every process, this one included, once the transaction commits.
    pub async fn signal(&mut self, signal: Signal) -> Result<()> {
        let name: &str = signal.into();
        if self.store().is_shared() {
            self.sql("SELECT pg_notify($1, $2)")
                .bind(CHANNEL)
                .bind(name)
                .run()
                .await?;
        } else {
            self.sql(
                "INSERT INTO signals (name, count)
                 VALUES ($1, 1)
                 ON CONFLICT (name)
                 DO UPDATE SET count = count + 1",
            )
            .bind(name)
            .defer()
            .await?;
        }
        let store = self.store().clone();
        self.after_commit(move || store.raise(signal));
        Ok(())
    }
}

impl Store {
    /// Watches a number that grows whenever the signal is raised.
    pub fn watch(&self, signal: Signal) -> watch::Receiver<u64> {
        self.0.signals.0[signal as usize].subscribe()
    }

    pub(super) fn times_raised(&self, signal: Signal) -> u64 {
        *self.0.signals.0[signal as usize].borrow()
    }

    fn raise(&self, signal: Signal) {
        self.0.signals.0[signal as usize].send_modify(|count| *count += 1);
    }

    /// Ignores a signal that only a newer version knows.
    fn raise_named(&self, name: &str) {
        if let Ok(signal) = name.parse() {
            self.raise(signal);
        }
    }

    /// Relays other processes' signals to this one, for ever.
    pub async fn relay_signals(&self) {
        loop {
            let stopped = match &self.0.db {
                Db::Postgres(postgres) => self.listen(postgres).await,
                Db::Sqlite(_) => self.poll().await,
            };
            if let Err(error) = stopped {
                tracing::warn!(%error, "not hearing from other processes");
            }
            self.clock().sleep(Duration::from_secs(1)).await;
        }
    }

    async fn listen(&self, postgres: &Postgres) -> Result<()> {
        let mut listener = postgres.listener().await?;
        with_timeout(listener.listen(CHANNEL)).await?;
        // Signals that were raised while nobody listened are lost, so assume that all were.
        Signal::iter().for_each(|signal| self.raise(signal));
        loop {
            let Ok(heard) = tokio::time::timeout(PING_AFTER_SILENCE, listener.try_recv()).await
            else {
                with_timeout(listener.execute("SELECT 1")).await?;
                continue;
            };
            let Some(notice) = heard? else { return Ok(()) };
            self.raise_named(notice.payload());
        }
    }

    async fn poll(&self) -> Result<()> {
        let mut known = Vec::new();
        loop {
            let counts: Vec<SignalCount> =
                self.read("SELECT name, count FROM signals").all().await?;
            for changed in counts.iter().filter(|count| !known.contains(*count)) {
                self.raise_named(&changed.name);
            }
            known = counts;
            self.clock().sleep(POLL_EVERY).await;
        }
    }
}
