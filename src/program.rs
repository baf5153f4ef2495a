//! One run of the binary: it reads the command line, and opens only what that command needs.
//!
//! It is in the library because the binary's crate would compile a second copy of every future that
//! it awaits.

use std::{collections::HashMap, io::Write, process::ExitCode, sync::Arc};

use anyhow::{Context, Result};
use assent_ai::Ai;
use assent_base::{clock::Clock, config::Config, telemetry::Exporter};
use assent_core::{delivery::Outbox, files::Files, jobs::Queue};
use assent_store::Store;
use clap::Parser;
use tokio::{net::TcpListener, runtime::Builder};

use crate::{
    app,
    app::{Node, NodeOptions},
    cli::{
        Cli, Command, Report, ask, chat, completions, doctor, logging, login, maintenance,
        settings_file,
    },
    migrations::MIGRATIONS,
    settings_file::Services,
};

/// Room for the most turns that a node runs by default, each with several connections.
const OPEN_FILES: u64 = 65_536;

pub fn main() -> ExitCode {
    assent_adapter::install_tls();
    let cli = Cli::parse();
    let json = cli.json;
    // For `ask`, 1 means that somebody said NO.
    let on_failure = match cli.command {
        Command::Ask(_) => ExitCode::from(ask::NO_ANSWER),
        _ => ExitCode::FAILURE,
    };
    match start(cli) {
        Ok(None) => ExitCode::SUCCESS,
        Ok(Some(report)) => {
            print(&report, json);
            ExitCode::from(report.exit_code)
        }
        Err(error) => {
            let _ = writeln!(std::io::stderr(), "assent: {}", crate::cli::explain(&error));
            on_failure
        }
    }
}

/// A reader that has gone, as `head` does, is no failure of the command.
fn print(report: &Report, json: bool) {
    let _ = if json {
        writeln!(std::io::stdout(), "{:#}", report.json)
    } else {
        writeln!(std::io::stdout(), "{}", report.text)
    };
}

fn start(cli: Cli) -> Result<Option<Report>> {
    // A shell runs this as it starts, so it must need no settings and make no data folder.
    if let Command::Completions { shell } = cli.command {
        return Ok(Some(completions(shell)));
    }
    // It needs no settings and no store.
    if let Command::ReadDocument(command) = &cli.command {
        return command.run().map(Some);
    }
    if matches!(&cli.command, Command::Export(export) if export.schema) {
        return Ok(Some(settings_file::schema()));
    }
    if let Some(report) = run_on_another_gateway(&cli.command)? {
        return Ok(Some(report));
    }
    let config = app::load_config(cli.config.as_deref(), variables())?;
    // SQLite's one writer bounds the work anyway, and passing tasks between threads would add a
    // fifth to its cost.
    let mut runtime = if config.database_url.is_some() {
        Builder::new_multi_thread()
    } else {
        Builder::new_current_thread()
    };
    runtime.enable_all().build()?.block_on(run(cli, config))
}

/// The environment, less what is not UTF-8.
fn variables() -> HashMap<String, String> {
    std::env::vars_os()
        .filter_map(|(name, value)| Some((name.into_string().ok()?, value.into_string().ok()?)))
        .collect()
}

/// Runs a command that names a gateway elsewhere, which needs no settings and no store here.
/// Returns `None` for any other.
fn run_on_another_gateway(command: &Command) -> Result<Option<Report>> {
    let (message, question) = match command {
        Command::Ask(question) => (&question.message, Some(question)),
        Command::Notify(message) => (message, None),
        _ => return Ok(None),
    };
    let Some(remote) = message.remote()? else {
        return Ok(None);
    };
    let runtime = Builder::new_current_thread().enable_all().build()?;
    let report = runtime.block_on(async {
        match question {
            Some(question) => remote.ask(question, stop_signal()?).await,
            None => remote.notify(message).await,
        }
    });
    report.map(Some)
}

async fn run(cli: Cli, config: Config) -> Result<Option<Report>> {
    let traces = Exporter::start(&config.telemetry)?;
    logging::init(
        matches!(cli.command, Command::Serve),
        cli.json,
        traces.as_ref(),
    );
    let store = match Store::open(&config, MIGRATIONS, Clock::system()).await {
        Err(error) if matches!(cli.command, Command::Doctor) => {
            return examine(&config, Err(error), cli.json).await;
        }
        opened => opened?,
    };
    // This process is no node, so what it enqueues is left to one that is.
    let (queue, _) = Queue::new(&store);
    let outbox = Outbox::new(&queue);
    let removals = || app::removals(&config, &store, &queue);

    let report = match cli.command {
        Command::Serve => return serve(&config, &store).await.map(|()| None),
        Command::Chat(options) => {
            return talk(&config, &store, &options, cli.json)
                .await
                .map(|()| None);
        }
        Command::Audit(command) => return command.run(&store, cli.json).await,
        Command::Doctor => return examine(&config, Ok(store), cli.json).await,
        Command::Completions { shell } => Ok(completions(shell)),
        Command::Ask(command) => {
            let gate = app::gate(&config, &store, &queue);
            command.run(&store, &gate, stop_signal()?).await
        }
        Command::Notify(command) => command.run(&store, &outbox).await,
        Command::Backup(command) => {
            command
                .run(&store, &Files::new(&store, &config), &config)
                .await
        }
        Command::Restored => maintenance::restored(app::restore(&config, &store, &queue)?).await,
        Command::MigrateTo(command) => command.run(&store, &config).await,
        Command::Key(command) => command.run(&store, &config).await,
        Command::Org(command) => command.run(&store, &removals()?).await,
        Command::Member(command) => command.run(&store, &removals()?).await,
        Command::Group(command) => command.run(&store, &removals()?).await,
        Command::Code(command) => command.run(&store, &app::platforms()).await,
        Command::Login(command) => command.run(&store, &config).await,
        Command::Link(command) => command.run(&store).await,
        Command::Room(command) => {
            let inventory = app::inventory(&config, &store, &queue)?;
            command.run(&store, &*inventory, &removals()?).await
        }
        Command::Token(command) => {
            let inventory = app::inventory(&config, &store, &queue)?;
            command.run(&store, &*inventory, &config).await
        }
        Command::Bot(command) => {
            command
                .run(&store, &removals()?, &app::platforms(), &config)
                .await
        }
        Command::Provider(command) => {
            let ai = Ai::new(&store, &outbox, config.budget);
            let inventory = app::inventory(&config, &store, &queue)?;
            command.run(&store, &ai, &inventory).await
        }
        Command::Routine(command) => {
            let inventory = app::inventory(&config, &store, &queue)?;
            command
                .run(&store, &config, &*inventory, &app::platforms())
                .await
        }
        Command::Export(command) => {
            let inventory = app::inventory(&config, &store, &queue)?;
            command.run(&store, &inventory).await
        }
        Command::Apply(command) => {
            let inventory = app::inventory(&config, &store, &queue)?;
            let services = Services {
                inventory: &inventory,
                removals: &removals()?,
                platforms: &app::platforms(),
                base_url: config.base_url()?,
                own: app::own_settings(&config, &store, cli.config.as_deref())?,
                variables: variables(),
            };
            command.run(&services).await
        }
        Command::Budget(command) => command.run(&store, config.budget).await,
        Command::Spend(command) => command.run(&store).await,
        Command::Guardrail(command) => command.run(&store).await,
        Command::Prompt(command) => {
            command
                .run(&store, &*app::inventory(&config, &store, &queue)?)
                .await
        }
        Command::Tool(command) => {
            let inventory = app::inventory(&config, &store, &queue)?;
            command.run(&store, &inventory, &removals()?).await
        }
        Command::Mcp(command) => command.run(&store, &removals()?).await,
        #[cfg(feature = "social")]
        Command::Channel(command) => {
            command
                .run(&store, &app::social(&config, &store, &queue)?, &removals()?)
                .await
        }
        #[cfg(feature = "social")]
        Command::Watch(command) => {
            command
                .run(&store, &app::social(&config, &store, &queue)?)
                .await
        }
        Command::File(command) => {
            command
                .run(&store, &Files::new(&store, &config), &removals()?)
                .await
        }
        #[cfg(feature = "media")]
        Command::Media(command) => {
            command
                .run(&store, &app::media(&config, &store, &queue)?)
                .await
        }
        Command::Brand(command) => command.run(&store).await,
        Command::Knowledge(command) => {
            command
                .run(&store, &app::knowledge(&config, &store, &queue))
                .await
        }
        Command::Memory(command) => command.run(&store).await,
        Command::ReadDocument(command) => command.run(),
        Command::Firewall(command) => {
            command
                .run(&store, &*app::inventory(&config, &store, &queue)?)
                .await
        }
        Command::Policy(command) => {
            command
                .run(&store, &*app::inventory(&config, &store, &queue)?)
                .await
        }
    };
    let report = report?;
    store.flush().await?;
    Ok(Some(report))
}

async fn examine(
    config: &Config,
    store: assent_base::error::Result<Store>,
    json: bool,
) -> Result<Option<Report>> {
    let inventory = |store: &Store| app::inventory(config, store, &Queue::new(store).0);
    let (report, failed) = doctor::examine(config, store, &app::platforms(), inventory).await?;
    print(&report, json);
    anyhow::ensure!(failed == 0, "{failed} of the checks failed");
    Ok(None)
}

async fn serve(config: &Config, store: &Store) -> Result<()> {
    let stop_asked = stop_signal()?;
    // A turn that waits on its model holds a connection, and most shells allow only 256 or 1,024
    // open files.
    if let Err(error) = rlimit::increase_nofile_limit(OPEN_FILES) {
        tracing::warn!(%error, "cannot raise the limit on open files");
    }
    let in_use = || {
        format!(
            "cannot listen on {} (is another `assent serve` or `assent chat` using it? \
             ASSENT_LISTEN changes it)",
            config.listen
        )
    };
    let listener = TcpListener::bind(config.listen)
        .await
        .with_context(in_use)?;
    let address = listener.local_addr()?;
    let config = &Config {
        listen: address,
        ..config.clone()
    };
    let node_options = NodeOptions {
        instance: instance_name(address),
        platforms: app::platforms(),
        listener: Some(listener),
        more_tools: Vec::new(),
    };
    let node = Node::start(config, store, node_options).await?;
    tracing::info!(%address, "serving");
    if let Some(welcome) = login::welcome(store, config).await? {
        let _ = writeln!(std::io::stdout(), "{welcome}");
    }
    stop_asked.await;
    let actions = node.gate.running_here();
    if actions > 0 {
        let asked_again = stop_signal()?;
        tracing::info!(
            actions,
            "serving until no action runs here; a second signal interrupts them"
        );
        tokio::select! {
            () = node.gate.finish_running_here() => {}
            () = asked_again => {}
        }
    }
    tracing::info!("stopping");
    Ok(node.stop().await?)
}

async fn talk(config: &Config, store: &Store, options: &chat::Options, json: bool) -> Result<()> {
    let stop_asked = stop_signal()?;
    let session = chat::Session::open(config, store, options, json).await?;
    // If the address is taken, `serve` has it, and serves the feed.
    let listener = TcpListener::bind(config.listen).await.ok();
    let platforms = vec![Arc::new(session.platform()) as _];
    let node_options = NodeOptions {
        instance: instance_name(config.data_dir.display()),
        platforms,
        listener,
        more_tools: Vec::new(),
    };
    let node = Node::start(config, store, node_options).await?;
    let gateway = chat::Gateway {
        store,
        queue: &node.queue,
        gate: &node.gate,
        failures: &node.failures,
    };
    let talked = session.talk(gateway, stop_asked).await;
    node.stop().await?;
    talked
}

/// Names something on this machine that only one process can hold.
fn instance_name(held: impl std::fmt::Display) -> String {
    format!("{} {held}", gethostname::gethostname().display())
}

/// Listens from now on, so that a signal during start-up is not lost.
#[cfg(unix)]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    use tokio::signal::unix::{SignalKind, signal};
    let mut terminate = signal(SignalKind::terminate())?;
    let mut interrupt = signal(SignalKind::interrupt())?;
    Ok(async move {
        tokio::select! {
            _ = terminate.recv() => {}
            _ = interrupt.recv() => {}
        }
    })
}

#[cfg(not(unix))]
fn stop_signal() -> Result<impl Future<Output = ()>> {
    Ok(async { drop(tokio::signal::ctrl_c().await) })
}
