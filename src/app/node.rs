//! A running node: its bots, its jobs, its routes and its regular work.

use std::sync::Arc;

use assent_adapter::Platform;
use assent_agent::Agent;
use assent_base::{
    clock::Clock,
    config::Config,
    error::{Error, Result},
};
use assent_core::{
    chores,
    delivery::{BotSupervisor, OutboxSender, StatusSender},
    jobs::{HEARTBEAT, Queue, Runner},
};
use assent_gate::{
    Gate, Tool,
    pack::{Inventory, Pack},
};
use assent_store::{Limiter, Store};
use axum::Router;
use futures::{FutureExt, StreamExt, stream::FuturesUnordered};
use tokio::{net::TcpListener, sync::watch, task::JoinHandle};
use tokio_util::sync::CancellationToken;

use super::{
    credentials::Credentials,
    guardrail::OutputGuardrail,
    packs::{self, Foundation, Packs},
    routes::Routes,
};
use crate::{
    admin,
    comms::{self, Comms, TurnFailures},
    features, http, retention,
};

/// What differs between `serve`, `chat` and a test.
pub struct NodeOptions {
    /// See [`Queue::join`].
    pub instance: String,
    /// The node runs the bots of these platforms, and leaves the rest to other processes.
    pub platforms: Vec<Arc<dyn Platform>>,
    pub listener: Option<TcpListener>,
    /// These are offered beside the packs' tools.
    pub more_tools: Vec<Tool>,
}

/// A node that is running.
pub struct Node {
    pub queue: Queue,
    pub gate: Gate,
    pub agent: Arc<Agent>,
    pub failures: TurnFailures,
    stop: CancellationToken,
    running: JoinHandle<Result<()>>,
}

impl Node {
    /// Returns once the node has joined the others and its bots are starting.
    pub async fn start(config: &Config, store: &Store, options: NodeOptions) -> Result<Self> {
        let (queue, mut runner) = Queue::new(store);
        let base = Foundation::new(config, store, &queue);
        let packs = Packs::new(&base)?;
        let inventory = Inventory::new(store, packs.all.clone())?.with_tools(options.more_tools);
        let inventory = Arc::new(inventory);
        let gate = Gate::new(store, &queue, &base.outbox, inventory.clone(), config.gate)
            .with_write_filter(OutputGuardrail(base.ai.clone()))
            .with_files(&base.files)
            .with_secrets(Credentials::new(store, config))
            .with_settings_tools(admin::tools(store, &base.outbox)?);
        let agent = Arc::new(Agent::new(store, &base.ai, &gate, &inventory, config));
        let comms = comms(&base, &packs, &inventory, &gate, &agent)?;
        let failures = comms.failures();
        let mut all_packs = packs.all.clone();
        all_packs.extend(packs::using_the_agent(&base, &gate, &agent));
        register_jobs(&mut runner, &base, &gate, &comms, &all_packs);

        let (ready, mut is_ready) = watch::channel(false);
        let routes = Routes {
            base: &base,
            packs: &packs,
            inventory: &inventory,
            gate: &gate,
            agent: &agent,
            platforms: &options.platforms,
            is_ready: is_ready.clone(),
        };
        let routes = routes.build()?;

        // These come before the node joins, so that it starts no job that it should not.
        features::require_for_queued_work(store).await?;
        features::require_for_actions(store, &gate, &inventory).await?;
        let restore = base.restore(gate.clone(), packs.all);
        restore.run_if_backup().await?;
        queue.join(&options.instance).await?;

        let stop = CancellationToken::new();
        let background = Background {
            bots: bot_supervisor(&base, comms, options.platforms),
            base,
            gate: gate.clone(),
            packs: all_packs,
            listener: options.listener,
            routes,
            ready,
            stop: stop.clone(),
        };
        let running = tokio::spawn(run(runner, options.instance, background));
        let _ = is_ready.wait_for(|is_ready| *is_ready).await;
        Ok(Self {
            queue,
            gate,
            agent,
            failures,
            stop,
            running,
        })
    }

    /// Lets running work end, gives back the rest, and leaves.
    pub async fn stop(self) -> Result<()> {
        self.stop.cancel();
        self.running.await.map_err(Error::unreadable)?
    }

    /// Ends the node as a crash would, with nothing finished and nothing given back.
    pub async fn kill(self) {
        self.running.abort();
        let _ = self.running.await;
    }
}

fn comms(
    base: &Foundation,
    packs: &Packs,
    inventory: &Arc<Inventory>,
    gate: &Gate,
    agent: &Arc<Agent>,
) -> Result<Comms> {
    Ok(Comms::new(comms::Services {
        store: base.store.clone(),
        queue: base.queue.clone(),
        outbox: base.outbox.clone(),
        running_bots: base.running_bots.clone(),
        files: base.files.clone(),
        gate: gate.clone(),
        inventory: inventory.clone(),
        agent: agent.clone(),
        removals: base.removals(gate.clone(), packs.all.clone()),
        limits: base.config.limits,
        limiter: Limiter::new(&base.store),
        failures: TurnFailures::default(),
        base_url: base.config.base_url()?,
    }))
}

fn register_jobs(
    runner: &mut Runner,
    base: &Foundation,
    gate: &Gate,
    comms: &Comms,
    packs: &[Arc<dyn Pack>],
) {
    runner.register(OutboxSender {
        store: base.store.clone(),
        running_bots: base.running_bots.clone(),
        files: base.files.clone(),
        outbox: base.outbox.clone(),
    });
    runner.register(StatusSender {
        store: base.store.clone(),
        running_bots: base.running_bots.clone(),
        outbox: base.outbox.clone(),
    });
    gate.register(runner);
    comms.register(runner);
    for pack in packs {
        pack.register_jobs(runner);
    }
    features::postpone_jobs_of_lacking(runner);
}

fn bot_supervisor(
    base: &Foundation,
    comms: Comms,
    platforms: Vec<Arc<dyn Platform>>,
) -> BotSupervisor {
    BotSupervisor {
        store: base.store.clone(),
        queue: base.queue.clone(),
        running_bots: base.running_bots.clone(),
        commands: comms.menu(),
        intake: Arc::new(comms),
        platforms,
        data_dir: base.config.data_dir.clone(),
        public_url: base.config.public_url.clone(),
    }
}

/// The bots and the routes outlast the runner, which needs them to send its last receipts.
async fn run(runner: Runner, instance: String, background: Background) -> Result<()> {
    let stop = background.stop.clone();
    tokio::select! {
        stopped = runner.run(&instance, stop) => stopped,
        () = background.run() => Ok(()),
    }
}

/// All that a node does beside its jobs.
struct Background {
    base: Foundation,
    gate: Gate,
    packs: Vec<Arc<dyn Pack>>,
    bots: BotSupervisor,
    listener: Option<TcpListener>,
    routes: Router,
    ready: watch::Sender<bool>,
    stop: CancellationToken,
}

impl Background {
    async fn run(self) {
        let Foundation { config, store, .. } = &self.base;
        let clock = store.clock();
        let serving = async {
            if let Some(listener) = self.listener {
                // Peers keep real time, whatever the store's clock.
                http::server::serve(listener, self.routes, Clock::system()).await;
            }
        };
        let pruning = async {
            clock.sleep(retention::FIRST_AFTER).await;
            let prune = || retention::prune(store, config, &self.packs);
            chores::every(clock, retention::EVERY, prune).await;
        };
        let leaving = async {
            self.stop.cancelled().await;
            self.ready.send_replace(false);
        };
        // Unlike a `join!`, this set polls none of them when the runner is woken for a job.
        let mut tasks = FuturesUnordered::from_iter([
            store.relay_signals().boxed(),
            self.bots.run(self.ready.clone()).boxed(),
            serving.boxed(),
            chores::every(clock, HEARTBEAT, || self.gate.expire_and_remind()).boxed(),
            pruning.boxed(),
            leaving.boxed(),
        ]);
        tasks.extend(self.packs.iter().map(|pack| pack.run_in_background()));
        tasks.collect().await
    }
}
