//! How processes tell each other to look at the database: `NOTIFY` on Postgres, a polled counter on
//! SQLite. A signal says at most whose settings changed, and one too many is harmless.

use std::{collections::HashMap, fmt::Display, time::Duration};

use assent_base::error::Result;
use parking_lot::Mutex;
use sqlx::Executor;
use strum::{EnumCount, IntoEnumIterator};
use tokio::sync::watch;

use super::{
    Db, Reader, Store, Tx,
    postgres::{Postgres, with_timeout},
};
use crate::record;

/// The [owner](super::SettingsKey) of the secrets that are struck out of tools' results. They are
/// of every org, so [`Tx::signal_credentials_of`] signals this too.
pub const CREDENTIALS: &str = "credentials";

/// Starts the name of a signal that is for one owner's settings.
const SETTINGS_OF: &str = "settings:";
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
    /// Something that processes cache has changed. Raised as it is, this empties every cache. For
    /// one org's settings there is [`Tx::signal_settings_of`].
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
pub(super) struct Signals {
    counts: [watch::Sender<u64>; Signal::COUNT],
    settings: Mutex<SettingsChanges>,
}

/// What the count of [`Signal::Settings`] was after the latest change.
#[derive(Default)]
struct SettingsChanges {
    to_all: u64,
    by_owner: HashMap<String, u64>,
}

record! {
    struct RaisedSignal {
        name: String,
        count: i64,
    }
}

impl Tx {
    /// Raises a signal in every process, this one included, once the transaction commits.
    pub async fn signal(&mut self, signal: Signal) -> Result<()> {
        self.signal_named(<&str>::from(signal).to_owned()).await
    }

    /// Raises [`Signal::Settings`] for the cached values that have this
    /// [owner](super::SettingsKey), such as an org. Every other stays cached.
    pub async fn signal_settings_of(&mut self, owner: impl Display) -> Result<()> {
        let name = format!("{SETTINGS_OF}{owner}");
        self.signal_named(name).await
    }

    /// Like [`signal_settings_of`](Self::signal_settings_of), for a change that may have stored or
    /// replaced a credential.
    pub async fn signal_credentials_of(&mut self, owner: impl Display) -> Result<()> {
        self.signal_settings_of(owner).await?;
        self.signal_settings_of(CREDENTIALS).await
    }

    async fn signal_named(&mut self, name: String) -> Result<()> {
        let store = self.store().clone();
        let statement = if store.is_shared() {
            self.sql("SELECT pg_notify($1, $2)").bind(CHANNEL)
        } else {
            // All names share one count, so that a process reads only those that are new to it.
            self.sql(
                "INSERT INTO signals (name, count)
                 VALUES ($1, (SELECT COALESCE(MAX(count), 0) + 1 FROM signals))
                 ON CONFLICT (name)
                 DO UPDATE SET count = excluded.count",
            )
        };
        statement.bind(&name).defer().await?;
        self.after_commit(move || store.raise_named(&name));
        Ok(())
    }
}

impl Store {
    /// Watches a number that grows whenever the signal is raised.
    pub fn watch(&self, signal: Signal) -> watch::Receiver<u64> {
        self.0.signals.counts[signal as usize].subscribe()
    }

    pub(super) fn times_raised(&self, signal: Signal) -> u64 {
        *self.0.signals.counts[signal as usize].borrow()
    }

    /// Whether an owner's settings may have changed since [`Signal::Settings`] was at `count`.
    pub fn settings_changed_since(&self, owner: &str, count: u64) -> bool {
        let changes = self.0.signals.settings.lock();
        let own = changes.by_owner.get(owner);
        changes.to_all > count || own.is_some_and(|changed_at| *changed_at > count)
    }

    fn raise(&self, signal: Signal, owner: Option<&str>) {
        let signals = &self.0.signals;
        // Held while the count grows, so that nobody sees the count and misses the change.
        let mut changes = signals.settings.lock();
        signals.counts[signal as usize].send_modify(|count| *count += 1);
        if signal != Signal::Settings {
            return;
        }
        let count = self.times_raised(signal);
        if let Some(owner) = owner {
            changes.by_owner.insert(owner.to_owned(), count);
        } else {
            changes.to_all = count;
        }
    }

    /// Ignores a signal that only a newer version knows.
    fn raise_named(&self, name: &str) {
        if let Some(owner) = name.strip_prefix(SETTINGS_OF) {
            self.raise(Signal::Settings, Some(owner));
        } else if let Ok(signal) = name.parse() {
            self.raise(signal, None);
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
        Signal::iter().for_each(|signal| self.raise(signal, None));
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
        let mut heard_up_to = 0_i64;
        loop {
            let select = self.read("SELECT name, count FROM signals WHERE count > $1");
            for raised in select.bind(heard_up_to).all::<RaisedSignal>().await? {
                self.raise_named(&raised.name);
                heard_up_to = raised.count.max(heard_up_to);
            }
            self.clock().sleep(POLL_EVERY).await;
        }
    }
}
