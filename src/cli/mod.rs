//! The command line, which is the operator's. Each noun has a file, whose commands take only the
//! parts they use and return a [`Report`].
//!
//! A command parses its flags, calls [`crate::admin`] for any change of settings, and words the
//! outcome. A doc comment on a `clap` item is the text of `--help`.

pub mod ask;
pub mod audit;
mod audit_export;
pub mod bot;
mod bot_join;
pub mod brand;
pub mod budget;
#[cfg(feature = "social")]
pub mod channel;
pub mod chat;
pub mod doctor;
pub mod file;
pub mod firewall;
mod flags;
pub mod group;
pub mod guardrail;
pub mod knowledge;
pub mod link;
pub mod logging;
pub mod login;
pub mod maintenance;
pub mod mcp;

#[cfg(feature = "media")]
pub mod media;
pub mod member;
mod member_import;
pub mod memory;
pub mod org;
pub mod policy;
pub mod prompt;
pub mod provider;
mod report;
pub mod room;
pub mod routine;
pub mod settings_file;
pub mod spend;
pub mod token;
pub mod tool;
#[cfg(feature = "social")]
pub mod watch;

use std::path::PathBuf;

pub use flags::{OrgFlag, SetFlags};
pub use report::{Report, explain};

/// An AI teammate in your team's chat that cannot act without a YES.
#[derive(clap::Parser)]
#[command(name = "assent", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// The settings file [default: assent.toml, if there is one]
    #[arg(
        long,
        global = true,
        value_name = "FILE",
        help_heading = "Global options"
    )]
    pub config: Option<PathBuf>,
    /// Answer in JSON
    #[arg(long, global = true, help_heading = "Global options")]
    pub json: bool,
}

pub fn completions(shell: clap_complete::Shell) -> Report {
    let mut script = Vec::new();
    clap_complete::generate(
        shell,
        &mut <Cli as clap::CommandFactory>::command(),
        "assent",
        &mut script,
    );
    let script = String::from_utf8_lossy(&script);
    Report::new(serde_json::json!({ "script": script }), script)
}

#[derive(clap::Subcommand)]
pub enum Command {
    /// Talk to the bot in the terminal, or send it one message; sets itself up on first use
    Chat(chat::Options),
    /// Run the gateway
    Serve,
    /// Ask a room for a YES, and wait: exits 0 on YES, 1 on NO, and 2 on anything else
    Ask(ask::Ask),
    /// Tell a room something
    Notify(ask::Notify),
    /// The teams that use this gateway
    #[command(subcommand)]
    Org(org::Command),
    /// An org's people and their roles
    #[command(subcommand)]
    Member(member::Command),
    /// Groups of members, which a policy names as @NAME
    #[command(subcommand)]
    Group(group::Command),
    /// Make a connect code, which links a chat account to a member
    Code(link::CodeCommand),
    /// Make a link that signs someone in to the web console
    Login(login::Command),
    /// The chat accounts that are linked to members
    #[command(subcommand)]
    Link(link::Command),
    /// The groups that an org has named, with their tools and instructions
    #[command(subcommand)]
    Room(room::Command),
    /// What programs present to act for a member, over MCP, A2A and the API
    #[command(subcommand)]
    Token(token::Command),
    /// The gateway's accounts on chat platforms
    #[command(subcommand)]
    Bot(bot::Command),
    /// An org's model providers, and which of them answers
    Provider(provider::Command),
    /// An org's own scripts and endpoints, as tools and chat commands
    #[command(subcommand)]
    Tool(tool::Command),
    /// An org's own MCP servers, and their tools
    #[command(subcommand)]
    Mcp(mcp::Command),
    /// Where an org's posts are published
    #[cfg(feature = "social")]
    #[command(subcommand)]
    Channel(channel::Command),
    /// Public profiles whose followers an org keeps an eye on
    #[cfg(feature = "social")]
    #[command(subcommand)]
    Watch(watch::Command),
    /// An org's library of pictures and other files
    #[command(subcommand)]
    File(file::Command),
    /// An org's providers of pictures, video, speech and stock
    #[cfg(feature = "media")]
    Media(media::Command),
    /// The voices that an org writes in
    Brand(brand::Command),
    /// The documents that an org's agent can look things up in
    Knowledge(knowledge::Command),
    /// What the agent was asked to remember
    #[command(subcommand)]
    Memory(memory::Command),
    #[command(hide = true)]
    ReadDocument(knowledge::ReadDocument),
    /// Which tools an org may call at all
    #[command(subcommand)]
    Firewall(firewall::Command),
    /// Who may call a tool, and who else must approve it
    #[command(subcommand)]
    Policy(policy::Command),
    /// Work that starts by itself: on a schedule, from a webhook, or from a message
    #[command(subcommand)]
    Routine(routine::Command),
    /// Caps on what an org spends on models
    Budget(budget::Command),
    /// What an org has spent on models
    Spend(spend::Command),
    /// Patterns to look for in what goes to a model, and in what comes back
    Guardrail(guardrail::Command),
    /// Saved prompts, and the templates that brief the agent
    Prompt(prompt::Command),
    /// Print an org's settings as TOML, with no secret, to keep in git
    Export(settings_file::Export),
    /// Make an org match a file of settings, all or nothing
    Apply(settings_file::Apply),
    /// The record of who asked, who decided, and what ran
    #[command(subcommand)]
    Audit(audit::Command),
    /// Check the store, Redis, and each bot, provider, program and MCP server
    Doctor,
    /// Copy the embedded store, also while it is being served
    Backup(maintenance::Backup),
    /// Void what may have happened since a backup that was restored by other means; run it before
    /// any node starts
    Restored,
    /// Move the embedded store into Postgres
    MigrateTo(maintenance::MigrateTo),
    /// The secret key, which seals what is stored
    #[command(subcommand)]
    Key(maintenance::Key),
    /// Print the script that makes a shell complete these commands
    Completions {
        #[arg(ignore_case = true)]
        shell: clap_complete::Shell,
    },
}
