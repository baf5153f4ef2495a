//! Starts, restarts and stops this node's bots as the stored ones change.
//!
//! A bot that takes webhooks runs on every node. One that holds a connection runs on the node that
//! took it, and moves when that node's lease lapses. One bot's failure never touches another.

use std::{collections::HashMap, path::PathBuf, sync::Arc, time::Duration};

use assent_adapter::{
    BotSetup, Error as AdapterError, ErrorKind, Health, Host, Inbound, MenuCommand, Platform,
    RoomId, Transport,
};
use assent_base::{
    clock::backoff,
    error::{Error, Result},
};
use assent_store::{Signal, Store};
use async_trait::async_trait;
use jiff::Timestamp;
use tokio::{sync::watch, task::JoinHandle};
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::{
    RunningBot, RunningBots,
    bots::{self, Bot},
};
use crate::{
    jobs::{HEARTBEAT, NodeId, Queue},
    tenancy::{BotId, identity, links},
};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// Long enough that a bot which keeps failing stays under Discord's 1,000 sign-ins a day.
const LONGEST_PAUSE: Duration = Duration::from_secs(100);
/// A connection that lasted this long was a good one, and the pauses start again from the shortest.
const STEADY: Duration = Duration::from_mins(1);

/// Where events go, from every bot.
#[async_trait]
pub trait Intake: Send + Sync {
    async fn receive(&self, from: &RunningBot, event: Inbound) -> Result<()>;
}

pub struct BotSupervisor {
    pub store: Store,
    pub queue: Queue,
    pub running_bots: RunningBots,
    pub intake: Arc<dyn Intake>,
    /// Bots of any other platform are left to other processes.
    pub platforms: Vec<Arc<dyn Platform>>,
    pub commands: Vec<MenuCommand>,
    pub data_dir: PathBuf,
    pub public_url: Option<Url>,
}

/// What a bot's task was started for. When any of it changes, the task starts again.
type Basis = (Timestamp, NodeId);

impl BotSupervisor {
    /// Runs for ever. `ready` turns true once the bots that take webhooks can take them.
    pub async fn run(self, ready: watch::Sender<bool>) {
        let this = Arc::new(self);
        let mut settings = this.store.watch(Signal::Settings);
        let mut node = this.queue.node();
        let mut tasks = HashMap::new();
        loop {
            match this.reconcile(&mut tasks).await {
                Ok(()) => drop(ready.send_replace(true)),
                Err(error) => {
                    tracing::warn!(%error, "could not read the bots");
                    this.store.clock().sleep(HEARTBEAT).await;
                    continue;
                }
            }
            tokio::select! {
                _ = settings.changed() => {}
                _ = node.changed() => {}
            }
        }
    }

    async fn reconcile(
        self: &Arc<Self>,
        tasks: &mut HashMap<BotId, (Basis, AbortOnDropHandle<()>)>,
    ) -> Result<()> {
        let Some(node) = *self.queue.node().borrow() else {
            return Ok(());
        };
        let stored = bots::all(&mut &self.store).await?;
        let current = |id: &BotId, basis: &Basis| {
            stored
                .iter()
                .any(|bot| bot.id == *id && (bot.updated_at, node) == *basis)
        };
        for (_, (_, task)) in tasks
            .extract_if(|id, (basis, _)| !current(id, basis))
            .collect::<Vec<_>>()
        {
            // Awaited, so that the old bot has let go of its files and its listing before the new
            // one starts.
            task.abort();
            let _ = task.await;
        }
        for bot in stored {
            let platform = self
                .platforms
                .iter()
                .find(|platform| platform.name() == bot.platform);
            if let (Some(platform), false) = (platform, tasks.contains_key(&bot.id)) {
                let id = bot.id;
                let basis = (bot.updated_at, node);
                tasks.insert(
                    id,
                    (
                        basis,
                        AbortOnDropHandle::new(self.start(platform.clone(), bot, node).await),
                    ),
                );
            }
        }
        Ok(())
    }

    async fn start(
        self: &Arc<Self>,
        platform: Arc<dyn Platform>,
        bot: Bot,
        node: NodeId,
    ) -> JoinHandle<()> {
        let life = Life {
            supervisor: self.clone(),
            platform,
            bot,
            node,
            health: watch::Sender::new(Health::Connecting),
        };
        let (started, has_started) = tokio::sync::oneshot::channel();
        let task = tokio::spawn(async move { life.live(started).await });
        // Dropped when there is nothing to wait for, which counts the same.
        let _ = has_started.await;
        task
    }
}

/// One bot on this node, from its start until its settings change.
struct Life {
    supervisor: Arc<BotSupervisor>,
    platform: Arc<dyn Platform>,
    bot: Bot,
    node: NodeId,
    health: watch::Sender<Health>,
}

type Started = tokio::sync::oneshot::Sender<()>;

impl Life {
    async fn live(&self, started: Started) {
        let mut health = self.health.subscribe();
        let until_refused = async {
            tokio::select! {
                () = self.run(started) => {}
                _ = health.wait_for(|health| matches!(health, Health::BadCredentials(_))) => {}
            }
        };
        tokio::join!(until_refused, self.publish_health());
    }

    async fn run(&self, started: Started) {
        let BotSupervisor {
            store,
            queue,
            running_bots,
            ..
        } = &*self.supervisor;
        let transport = self
            .bot
            .settings(store)
            .ok()
            .and_then(|settings| self.platform.transport(&settings).ok());
        let connects = transport == Some(Transport::Connection);
        let started = (!connects).then_some(started);
        while connects && !self.take().await {
            store.clock().sleep(HEARTBEAT).await;
        }

        let mut started = started;
        let mut failures = 0;
        let running = loop {
            match self.open().await {
                Ok(running) => break Arc::new(running),
                Err(error) => {
                    started.take();
                    self.pause_after(error, &mut failures).await;
                }
            }
        };
        let _enlisted = running_bots.enlist(running.clone());
        let _serving = queue.serve(self.bot.id.to_string());
        drop(started);

        while let Err(error) = running.adapter.register().await {
            self.pause_after(error, &mut failures).await;
        }
        if !connects {
            self.health.send_replace(Health::Connected);
            return std::future::pending().await;
        }
        loop {
            let steady_at = store.clock().after(STEADY);
            // Another node may have the bot as soon as this one's lease lapses.
            let Ok(ended) = queue.while_alive(self.node, running.adapter.listen()).await else {
                return;
            };
            if store.clock().now() >= steady_at {
                failures = 0;
            }
            if let Err(error) = ended {
                self.pause_after(error, &mut failures).await;
            }
        }
    }

    async fn take(&self) -> bool {
        bots::take(&self.supervisor.store, self.bot.id, self.node)
            .await
            .unwrap_or(false)
    }

    async fn open(&self) -> Result<RunningBot, AdapterError> {
        let Self {
            supervisor,
            platform,
            bot,
            health,
            ..
        } = self;
        let settings = bot
            .settings(&supervisor.store)
            .map_err(|cause| AdapterError::new(ErrorKind::BadSettings, cause))?;
        let pace = bots::pace(&settings)?;
        let host = BotHost {
            supervisor: supervisor.clone(),
            bot: bot.id,
            health: health.clone(),
        };
        let webhook_url = supervisor
            .public_url
            .as_ref()
            .and_then(|url| url.join(&format!("hooks/{}", bot.name)).ok());
        let setup = BotSetup {
            settings,
            profile: bot.profile.0.clone(),
            host: Arc::new(host),
            folder: bots::folder(&supervisor.data_dir, bot.id),
            webhook_url,
            commands: supervisor.commands.clone(),
        };
        let adapter = platform.open(setup).await?;
        let capabilities = adapter.capabilities();
        bots::store_command_prefix(&supervisor.store, bot, capabilities.command_prefix)
            .await
            .map_err(not_stored)?;
        let sends_per_second = pace.unwrap_or(capabilities.sends_per_second);
        Ok(RunningBot {
            bot: bot.clone(),
            platform: platform.clone(),
            adapter,
            started_at: supervisor.store.clock().now(),
            sends_per_second,
            health: health.clone(),
        })
    }

    async fn pause_after(&self, error: AdapterError, failures: &mut u32) {
        *failures += 1;
        let pause = backoff(*failures, FIRST_PAUSE, LONGEST_PAUSE);
        let (health, pause) = match error.kind {
            ErrorKind::BadSettings | ErrorKind::MissingSetting(_) => {
                (Health::BadCredentials(error.cause), Duration::MAX)
            }
            ErrorKind::TryLater(Some(asked)) => {
                (Health::Reconnecting(error.cause), asked.max(pause))
            }
            // The platform is well, and its events are waiting for our own store to be.
            ErrorKind::NotStored => (Health::Reconnecting(error.cause), HEARTBEAT),
            _ => (Health::Reconnecting(error.cause), pause),
        };
        self.health.send_replace(health);
        self.supervisor.store.clock().sleep(pause).await;
    }

    /// Keeps the stored health current, for `assent bot list`, while this node is the one that
    /// answers for the bot.
    async fn publish_health(&self) {
        let store = &self.supervisor.store;
        let mut watching = self.health.subscribe();
        let mut published = None;
        loop {
            let health = watching.borrow_and_update().clone();
            // Any node may be the one that meets trouble, and then it also tells of the end of it.
            let is_trouble = [Some(&health), published.as_ref()]
                .into_iter()
                .any(|health| {
                    matches!(
                        health,
                        Some(Health::BadCredentials(_) | Health::QuotaSpent(_))
                    )
                });
            if published.as_ref() != Some(&health) {
                if !(self.take().await || is_trouble)
                    || bots::set_health(store, self.bot.id, &health).await.is_err()
                {
                    store.clock().timeout(HEARTBEAT, watching.changed()).await;
                    continue;
                }
                match health {
                    Health::Connecting | Health::Connected => {
                        tracing::info!(bot = self.bot.name, "{health}")
                    }
                    _ => tracing::warn!(bot = self.bot.name, "{health}"),
                }
                published = Some(health);
            }
            let _ = watching.changed().await;
        }
    }
}

struct BotHost {
    supervisor: Arc<BotSupervisor>,
    bot: BotId,
    health: watch::Sender<Health>,
}

fn not_stored(error: Error) -> AdapterError {
    AdapterError::new(ErrorKind::NotStored, error)
}

#[async_trait]
impl Host for BotHost {
    async fn receive(&self, event: Inbound) -> assent_adapter::Result<()> {
        let running = self
            .supervisor
            .running_bots
            .get(self.bot)
            .ok_or_else(|| Error::invalid("the bot is not running"));
        self.supervisor
            .intake
            .receive(&*running.map_err(not_stored)?, event)
            .await
            .map_err(not_stored)
    }

    async fn recall(&self, key: &str) -> assent_adapter::Result<Option<String>> {
        bots::recall(&self.supervisor.store, self.bot, key)
            .await
            .map_err(not_stored)
    }

    async fn remember(&self, key: &str, value: &str) -> assent_adapter::Result<()> {
        bots::remember(&self.supervisor.store, self.bot, key, value)
            .await
            .map_err(not_stored)
    }

    async fn remember_secret(&self, key: &str, value: &str) -> assent_adapter::Result<()> {
        self.remember(key, value).await?;
        let mut tx = self.supervisor.store.begin().await.map_err(not_stored)?;
        tx.signal(Signal::Settings).await.map_err(not_stored)?;
        tx.commit().await.map_err(not_stored)
    }

    async fn room_moved(&self, from: RoomId, to: RoomId) -> assent_adapter::Result<()> {
        let mut tx = self.supervisor.store.begin().await.map_err(not_stored)?;
        links::move_pin(&mut tx, self.bot, &from, &to)
            .await
            .map_err(not_stored)?;
        identity::move_room(&mut tx, self.bot, &from, &to)
            .await
            .map_err(not_stored)?;
        tx.commit().await.map_err(not_stored)
    }

    fn connected(&self) {
        self.health.send_if_modified(|health| {
            std::mem::replace(health, Health::Connected) != Health::Connected
        });
    }
}
