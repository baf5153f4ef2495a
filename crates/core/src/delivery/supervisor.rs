//! Starts, restarts and stops this node's bots as the stored ones change.
//!
//! - A bot that takes webhooks runs on every node. One that holds a connection runs on the node
//!   that claimed it, and moves when that node's lease expires.
//! - A bot that fails starts again after a pause that grows. One whose credentials are refused
//!   stays stopped until its settings change.
//! - One bot's failure never affects another.

use std::{collections::HashMap, path::PathBuf, sync::Arc, time::Duration};

use assent_adapter::{
    BotSetup, Error as AdapterError, ErrorKind, Health, MenuCommand, Platform, Transport,
};
use assent_base::{clock::backoff, error::Result};
use assent_store::{Signal, Store};
use jiff::Timestamp;
use tokio::sync::{oneshot, watch};
use tokio_util::task::AbortOnDropHandle;
use url::Url;

use super::{
    RunningBot, RunningBots,
    bots::{self, Bot},
    host::{BotHost, Intake, not_stored},
};
use crate::{
    jobs::{HEARTBEAT, NodeId, Queue},
    tenancy::{BotId, shared_rooms::SharingRecorder},
};

const FIRST_PAUSE: Duration = Duration::from_secs(1);
/// Long enough that a bot which keeps failing stays under Discord's 1,000 sign-ins a day.
const LONGEST_PAUSE: Duration = Duration::from_secs(100);
/// A connection that lasted this long was a good one, and the pauses start again from the shortest.
const STABLE_AFTER: Duration = Duration::from_mins(1);

/// Keeps one task running for each stored bot.
pub struct BotSupervisor {
    pub store: Store,
    pub queue: Queue,
    pub running_bots: RunningBots,
    pub intake: Arc<dyn Intake>,
    /// Bots of any other platform are left to other processes.
    pub platforms: Vec<Arc<dyn Platform>>,
    /// The chat commands, for the platforms' menus.
    pub commands: Vec<MenuCommand>,
    pub data_dir: PathBuf,
    pub public_url: Option<Url>,
}

/// A bot's task. It is started again when the bot's settings or this node's id change.
struct StartedTask {
    updated_at: Timestamp,
    node: NodeId,
    handle: AbortOnDropHandle<()>,
}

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

    /// Stops the tasks of bots that were removed or changed, and starts those that are missing.
    async fn reconcile(self: &Arc<Self>, tasks: &mut HashMap<BotId, StartedTask>) -> Result<()> {
        let Some(node) = *self.queue.node().borrow() else {
            return Ok(());
        };
        let stored = bots::all(&mut &self.store).await?;
        let is_current = |id: &BotId, task: &StartedTask| {
            let is_unchanged = |bot: &Bot| bot.id == *id && bot.updated_at == task.updated_at;
            task.node == node && stored.iter().any(is_unchanged)
        };
        let outdated: Vec<_> = tasks.extract_if(|id, task| !is_current(id, task)).collect();
        for (_, task) in outdated {
            // The old task must have let go of its files and its registration before the new one
            // starts.
            task.handle.abort();
            let _ = task.handle.await;
        }
        for bot in stored {
            let platform = self
                .platforms
                .iter()
                .find(|platform| platform.name() == bot.platform);
            if let Some(platform) = platform
                && !tasks.contains_key(&bot.id)
            {
                let id = bot.id;
                let task = self.start(platform.clone(), bot, node).await;
                tasks.insert(id, task);
            }
        }
        Ok(())
    }

    /// For a bot that takes webhooks, this returns once it can take them, or has failed to open.
    async fn start(
        self: &Arc<Self>,
        platform: Arc<dyn Platform>,
        bot: Bot,
        node: NodeId,
    ) -> StartedTask {
        let updated_at = bot.updated_at;
        let task = BotTask {
            supervisor: self.clone(),
            platform,
            bot,
            node,
            health: watch::Sender::new(Health::Connecting),
        };
        let (starting, started) = oneshot::channel();
        let handle = tokio::spawn(async move { task.run_and_report(starting).await });
        let _ = started.await;
        StartedTask {
            updated_at,
            node,
            handle: AbortOnDropHandle::new(handle),
        }
    }
}

/// One bot on this node, from its start until its settings change.
struct BotTask {
    supervisor: Arc<BotSupervisor>,
    platform: Arc<dyn Platform>,
    bot: Bot,
    node: NodeId,
    health: watch::Sender<Health>,
}

/// The supervisor waits until this is dropped.
type Starting = oneshot::Sender<()>;

impl BotTask {
    async fn run_and_report(&self, starting: Starting) {
        let mut health = self.health.subscribe();
        let until_refused = async {
            tokio::select! {
                () = self.run(starting) => {}
                _ = health.wait_for(|health| matches!(health, Health::BadCredentials(_))) => {}
            }
        };
        tokio::join!(until_refused, self.publish_health());
    }

    async fn run(&self, starting: Starting) {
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
        // Nothing waits for a bot that holds a connection, since another node may have it.
        let mut starting = (!connects).then_some(starting);
        while connects && !self.claim().await {
            store.clock().sleep(HEARTBEAT).await;
        }

        let mut failures = 0;
        let running = loop {
            match self.open().await {
                Ok(running) => break Arc::new(running),
                Err(error) => {
                    starting.take();
                    self.pause_after(error, &mut failures).await;
                }
            }
        };
        let _registration = running_bots.register(running.clone());
        let _serving = queue.serve(self.bot.id.to_string());
        drop(starting);

        while let Err(error) = running.adapter.register().await {
            self.pause_after(error, &mut failures).await;
        }
        if !connects {
            self.health.send_replace(Health::Connected);
            return std::future::pending().await;
        }
        self.keep_listening(&running, failures).await;
    }

    /// Holds the bot's connection, and reconnects until this node loses its lease.
    async fn keep_listening(&self, running: &RunningBot, mut failures: u32) {
        let BotSupervisor { store, queue, .. } = &*self.supervisor;
        loop {
            let stable_at = store.clock().after(STABLE_AFTER);
            // Another node may have the bot as soon as this one's lease expires.
            let Ok(ended) = queue.while_alive(self.node, running.adapter.listen()).await else {
                return;
            };
            if store.clock().now() >= stable_at {
                failures = 0;
            }
            if let Err(error) = ended {
                self.pause_after(error, &mut failures).await;
            }
        }
    }

    async fn claim(&self) -> bool {
        bots::claim(&self.supervisor.store, self.bot.id, self.node)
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
            store: supervisor.store.clone(),
            running_bots: supervisor.running_bots.clone(),
            intake: supervisor.intake.clone(),
            bot: bot.id,
            sharing: SharingRecorder::new(&supervisor.store, bot.id),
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

    /// Keeps the stored health current, for `assent bot list`.
    async fn publish_health(&self) {
        let clock = self.supervisor.store.clock();
        let mut watching = self.health.subscribe();
        let mut published = None;
        loop {
            let health = watching.borrow_and_update().clone();
            if published.as_ref() != Some(&health) {
                if !self.store_health(&health, published.as_ref()).await {
                    clock.timeout(HEARTBEAT, watching.changed()).await;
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

    /// Returns whether it was stored. Only the node that has claimed the bot stores its health, but
    /// any node may meet refused credentials or a spent quota, and reports their start and end.
    async fn store_health(&self, health: &Health, previous: Option<&Health>) -> bool {
        let is_trouble =
            |health: &Health| matches!(health, Health::BadCredentials(_) | Health::QuotaSpent(_));
        let may_store =
            self.claim().await || is_trouble(health) || previous.is_some_and(is_trouble);
        let store = &self.supervisor.store;
        may_store && bots::set_health(store, self.bot.id, health).await.is_ok()
    }
}
