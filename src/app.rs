//! The wiring of a running node. Each part is handed only what it uses.

use std::{panic::AssertUnwindSafe, sync::Arc, time::Duration};

use assent_adapter::Platform;
use assent_agent::{Agent, Digests};
use assent_ai::Ai;
use assent_base::{
    clock::Clock,
    config::Config,
    error::{Error, Result},
};
use assent_core::{
    delivery::{BotSupervisor, Outbox, OutboxSender, RunningBots},
    files::Files,
    jobs::{HEARTBEAT, Queue},
};
use assent_gate::{Gate, Tool};
use assent_knowledge::Knowledge;
use assent_mcp::{Inventory, Remote};
use assent_media::Media;
use assent_social::{Social, content, content::Content};
use assent_store::Store;
use axum::{Router, middleware};
use futures::{FutureExt, StreamExt, stream::FuturesUnordered};
use tokio::{net::TcpListener, sync::watch, task::JoinHandle};
use tokio_util::sync::CancellationToken;

use crate::{
    admin,
    comms::{Comms, commands},
    credentials::Credentials,
    http,
    removal::Removals,
    restore::Restore,
    retention,
    screen::OutputGuardrail,
};

/// The chat platforms that this build has.
pub fn platforms() -> Vec<Arc<dyn Platform>> {
    vec![
        #[cfg(feature = "telegram")]
        Arc::new(assent_telegram::Telegram),
        #[cfg(feature = "slack")]
        Arc::new(assent_slack::Slack),
        #[cfg(feature = "discord")]
        Arc::new(assent_discord::Discord),
        #[cfg(feature = "matrix")]
        Arc::new(assent_matrix::Matrix),
        #[cfg(feature = "line")]
        Arc::new(assent_line::Line),
    ]
}

/// The tools, for a process that only looks at them.
pub fn toolbox(config: &Config, store: &Store, queue: &Queue) -> Result<Arc<Inventory>> {
    let ai = Ai::new(store, &Outbox::new(queue), config.budget);
    let media = media(config, store, queue)?;
    inventory(
        store,
        &social(config, store, queue)?,
        &media,
        writing_tools(config, store, queue, &ai, &media)?,
    )
}

/// The social side, for a process that runs no bots.
pub fn social(config: &Config, store: &Store, queue: &Queue) -> Result<Social> {
    Ok(Social::new(
        store,
        queue,
        &RunningBots::new(store),
        &Files::new(store, config),
        config.base_url()?,
    ))
}

/// The gate, for a process that only ends actions, and so needs no tools.
pub fn gate(config: &Config, store: &Store, queue: &Queue) -> Gate {
    let no_tools = Arc::new(Inventory::new(Vec::new(), Remote::new(store)));
    Gate::new(store, queue, &Outbox::new(queue), no_tools, config.gate)
}

/// Removing things, for a process that is no node.
pub fn removals(config: &Config, store: &Store, queue: &Queue) -> Result<Removals> {
    Ok(Removals {
        store: store.clone(),
        queue: queue.clone(),
        gate: gate(config, store, queue),
        social: social(config, store, queue)?,
        files: Files::new(store, config),
        data_dir: config.data_dir.clone(),
    })
}

/// The media side, for a process that follows no jobs.
pub fn media(config: &Config, store: &Store, queue: &Queue) -> Result<Media> {
    Media::new(store, queue, &Files::new(store, config), config)
}

/// The knowledge index, for a process that is no node.
pub fn knowledge(config: &Config, store: &Store, queue: &Queue) -> Knowledge {
    Knowledge::new(
        store,
        queue,
        &Ai::new(store, &Outbox::new(queue), config.budget),
        config,
    )
}

fn writing_tools(
    config: &Config,
    store: &Store,
    queue: &Queue,
    ai: &Ai,
    media: &Media,
) -> Result<Vec<Tool>> {
    let knowledge = Knowledge::new(store, queue, ai, config);
    let mut tools = content::tools(
        &Content::new(store, queue, ai, &knowledge, media),
        config.pipeline,
    )?;
    tools.extend(assent_knowledge::tools(
        &knowledge,
        &Files::new(store, config),
    )?);
    Ok(tools)
}

fn inventory(
    store: &Store,
    social: &Social,
    media: &Media,
    more_tools: Vec<Tool>,
) -> Result<Arc<Inventory>> {
    let built_in = assent_social::tools(social)?
        .into_iter()
        .chain(assent_media::tools(media)?)
        .chain(more_tools)
        .collect();
    Ok(Arc::new(
        Inventory::new(built_in, Remote::new(store)).backed_by(media),
    ))
}

/// What differs between `serve`, `chat` and a test.
pub struct Role {
    /// See [`Queue::join`].
    pub seat: String,
    /// It runs the bots of these platforms, and leaves the rest to other processes.
    pub platforms: Vec<Arc<dyn Platform>>,
    pub listener: Option<TcpListener>,
    /// Offered beside the built-in ones.
    pub more_tools: Vec<Tool>,
}

pub struct Node {
    pub queue: Queue,
    pub gate: Gate,
    stop: CancellationToken,
    running: JoinHandle<Result<()>>,
}

impl Node {
    /// Returns once the node has joined and its bots are starting.
    pub async fn start(config: &Config, store: &Store, role: Role) -> Result<Self> {
        let Role {
            seat,
            platforms,
            listener,
            more_tools,
        } = role;
        let (queue, mut runner) = Queue::new(store);
        let outbox = Outbox::new(&queue);
        let running_bots = RunningBots::new(store);
        let files = Files::new(store, config);
        let ai = Ai::new(store, &outbox, config.budget);
        let social = Social::new(store, &queue, &running_bots, &files, config.base_url()?);
        let media = Media::new(store, &queue, &files, config)?;
        let knowledge = Knowledge::new(store, &queue, &ai, config);
        let more_tools = writing_tools(config, store, &queue, &ai, &media)?
            .into_iter()
            .chain(more_tools)
            .collect();
        let inventory = inventory(store, &social, &media, more_tools)?;
        let gate = Gate::new(store, &queue, &outbox, inventory.clone(), config.gate)
            .with_write_filter(OutputGuardrail(ai.clone()))
            .with_secrets(Credentials::new(store, config))
            .with_settings_tools(admin::tools(store, &outbox)?);
        let agent = || Agent::new(store.clone(), ai.clone(), gate.clone(), config.agent);
        let digests = Digests::new(agent(), &queue);
        let comms = Comms::new(store, &queue, &running_bots, &media, &gate, agent(), config)?;

        runner.register(OutboxSender {
            store: store.clone(),
            running_bots: running_bots.clone(),
            files: files.clone(),
            outbox,
        });
        gate.register(&mut runner);
        comms.register(&mut runner);
        social.register(&mut runner);
        media.register(&mut runner);
        knowledge.register(&mut runner);
        runner.register(digests.clone());

        let removals = Removals {
            gate: gate.clone(),
            social: social.clone(),
            ..removals(config, store, &queue)?
        };
        let sessions = http::session::Sessions::new(store, &config.base_url()?);
        let door = http::api::ApiAuth::new(&sessions, config.limits);
        let api = http::api::Api {
            auth: door.clone(),
            store: store.clone(),
            ai: ai.clone(),
            gate: gate.clone(),
            outbox: Outbox::new(&queue),
            toolbox: inventory.clone(),
            removals: removals.clone(),
        };
        let copilot = http::copilot::Copilot {
            door,
            store: store.clone(),
            agent: Arc::new(agent()),
            gate: gate.clone(),
            files: files.clone(),
            crowd: comms.crowd(),
            turns_per_minute: config.limits.turns_per_minute,
        };
        let (started, mut has_started) = watch::channel(false);
        let guard = http::oauth::AgentAuth::new(store, config)?;
        let console = http::console::Console {
            config: config.clone(),
            store: store.clone(),
            sessions: sessions.clone(),
            queue: queue.clone(),
            gate: gate.clone(),
            inventory: inventory.clone(),
            ai: ai.clone(),
            social: social.clone(),
            files: files.clone(),
            media: media.clone(),
            knowledge: knowledge.clone(),
            platforms: platforms.clone(),
            removals,
        };
        let routes = Router::new()
            .merge(http::console::routes(console))
            .merge(http::page::assets())
            .merge(http::sign_in::routes(&sessions))
            .merge(http::health::routes(store, &queue, has_started.clone()))
            .merge(http::metrics::routes(store))
            .merge(http::api::routes(api))
            .merge(http::copilot::routes(copilot, &sessions, &ai))
            .merge(http::files::routes(&files))
            .merge(http::media::routes(&media))
            .merge(http::oauth::routes(&guard))
            .merge(http::mcp::routes(&guard, &gate, &inventory))
            .merge(http::a2a::routes(
                &guard,
                &gate,
                agent(),
                comms.crowd(),
                config,
            ))
            .merge(http::feed::routes(&social))
            .layer(middleware::from_fn_with_state(
                store.clone(),
                http::durable::flush_first,
            ))
            // The intake flushes the events that it stores, and chatter needs no flush.
            .merge(http::hooks::routes(&running_bots));
        let supervisor = BotSupervisor {
            store: store.clone(),
            queue: queue.clone(),
            running_bots,
            intake: Arc::new(comms),
            platforms,
            commands: commands::menu(),
            data_dir: config.data_dir.clone(),
            public_url: config.public_url.clone(),
        };

        // Before the node joins, so that it starts none of the backup's jobs.
        let restore = Restore {
            store,
            queue: &queue,
            gate: &gate,
            social: &social,
            platforms: &self::platforms(),
        };
        restore.run_if_backup().await?;
        queue.join(&seat).await?;
        let stop = CancellationToken::new();
        let running = tokio::spawn({
            let store = store.clone();
            let gate = gate.clone();
            let stop = stop.clone();
            let digests = config.digest.enabled.then_some(digests);
            let config = config.clone();
            async move {
                // The bots and the routes outlast the runner, which needs them to send its last
                // receipts. Unlike a `join!`, this set polls none of them when the
                // runner is woken for a job.
                let around = FuturesUnordered::from_iter([
                    store.relay_signals().boxed(),
                    supervisor.run(started.clone()).boxed(),
                    serve(listener, routes).boxed(),
                    every(&store, HEARTBEAT, || gate.expire_and_remind()).boxed(),
                    every(&store, HEARTBEAT, || inventory.tend()).boxed(),
                    knowledge.keep_current().boxed(),
                    async {
                        if let Some(digests) = &digests {
                            every(&store, Duration::from_mins(1), || digests.tend()).await;
                        }
                    }
                    .boxed(),
                    async {
                        store.clock().sleep(retention::FIRST_AFTER).await;
                        every(&store, retention::EVERY, || {
                            retention::prune(&store, &config)
                        })
                        .await;
                    }
                    .boxed(),
                    async {
                        stop.cancelled().await;
                        started.send_replace(false);
                    }
                    .boxed(),
                ]);
                tokio::select! {
                    stopped = runner.run(&seat, stop.clone()) => stopped,
                    () = around.collect() => Ok(()),
                }
            }
        });
        let _ = has_started.wait_for(|started| *started).await;
        Ok(Self {
            queue,
            gate,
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

async fn serve(listener: Option<TcpListener>, routes: Router) {
    let Some(listener) = listener else { return };
    // Peers keep real time, whatever the store's clock.
    http::server::serve(listener, routes, Clock::system()).await;
}

async fn every<F: Future<Output = Result<()>>>(
    store: &Store,
    pause: Duration,
    chore: impl Fn() -> F,
) {
    loop {
        match AssertUnwindSafe(chore()).catch_unwind().await {
            Ok(Ok(())) => {}
            Ok(Err(error)) => tracing::warn!(%error, "a regular chore failed"),
            Err(_) => tracing::error!("a regular chore panicked"),
        }
        store.clock().sleep(pause).await;
    }
}
