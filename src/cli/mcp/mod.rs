//! `assent mcp`: an org's own MCP servers.

mod add;
mod config_file;
mod import;
mod login;
mod show;
mod variables;

use add::{Add, LogIn};
use anyhow::Result;
use assent_mcp::{servers, servers::ToolDecision};
use assent_store::Store;
use futures::future::try_join_all;
use import::Import;
use serde_json::json;
use show::tools_of;

use super::{OrgFlag, Report};
use crate::{admin, removal, removal::Removals};

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a server, and show which of its tools run unasked and which ask
    Add(Box<Add>),
    /// Add the servers in an editor's settings, or in JSON from a README
    Import(Import),
    /// Log in to a server that demands OAuth; with --url, add it too
    Login(Box<LogIn>),
    /// Check each server, or show one server's tools
    List {
        name: Option<String>,
        #[command(flatten)]
        org: OrgFlag,
    },
    /// Say whether a tool is read-only, whatever its server claims
    Mark {
        name: String,
        tool: String,
        #[arg(value_enum, ignore_case = true)]
        mark: Mark,
        #[command(flatten)]
        org: OrgFlag,
    },
    /// Accept tools that are new or have changed, as `list` last showed them
    Accept {
        name: String,
        /// All of them, if none is named
        tools: Vec<String>,
        #[command(flatten)]
        org: OrgFlag,
    },
    /// Remove a server and its tools
    Remove {
        name: String,
        #[command(flatten)]
        org: OrgFlag,
    },
}

#[derive(Clone, Copy, clap::ValueEnum)]
pub enum Mark {
    /// It runs unasked
    ReadOnly,
    /// It waits for a YES
    Write,
}

impl Command {
    pub async fn run(self, mut store: &Store, removals: &Removals) -> Result<Report> {
        match self {
            Self::Add(add) => add.run(store).await,
            Self::Import(import) => import.run(store).await,
            Self::Login(login) => login.run(store).await,
            Self::List { name: None, org } => list(store, &org).await,
            Self::List {
                name: Some(name),
                org,
            } => {
                let org = org.resolve(store).await?;
                let server = servers::named(&mut store, org.id, &name).await?;
                let (server, state) = show::check(store, server).await?;
                Ok(tools_of(&server, &format!("{} is {state}.", server.name)))
            }
            Self::Mark {
                name,
                tool,
                mark,
                org,
            } => {
                let admin = org.admin(store).await?;
                let ruling = match mark {
                    Mark::ReadOnly => ToolDecision::ReadOnly,
                    Mark::Write => ToolDecision::Write,
                };
                let server =
                    admin::servers::rule_as_operator(&admin, &name, &[tool], ruling).await?;
                Ok(tools_of(&server, "Marked."))
            }
            Self::Accept { name, tools, org } => accept(store, &org, &name, tools).await,
            Self::Remove { name, org } => {
                let admin = org.admin(store).await?;
                let server = servers::named(&mut store, admin.org().id, &name).await?;
                let ended = admin::servers::remove(&admin, removals, &server).await?;
                let gone = format!("{} and its tools from {}", server.name, admin.org().name);
                let json = json!({ "removed": server.name, "ended": ended });
                Ok(Report::new(json, removal::report(gone, &ended)))
            }
        }
    }
}

async fn list(mut store: &Store, org: &OrgFlag) -> Result<Report> {
    let org = org.resolve(store).await?;
    let all = servers::all(&mut store, org.id).await?;
    let rows = all.into_iter().map(|server| show::overview(store, server));
    let columns = ["name", "address", "unasked", "ask", "to_accept", "state"];
    let empty = "No MCP servers. Add one with `assent mcp add NAME --url URL`.";
    Ok(Report::table(try_join_all(rows).await?, &columns, empty))
}

async fn accept(
    mut store: &Store,
    org: &OrgFlag,
    name: &str,
    mut tools: Vec<String>,
) -> Result<Report> {
    let admin = org.admin(store).await?;
    if tools.is_empty() {
        let server = servers::named(&mut store, admin.org().id, name).await?;
        for (tool, status) in server.offered() {
            if !status.is_accepted() {
                tools.push(tool.name.clone());
            }
        }
    }
    let headline = if tools.is_empty() {
        "Nothing was waiting to be accepted."
    } else {
        "Accepted."
    };
    let server =
        admin::servers::rule_as_operator(&admin, name, &tools, ToolDecision::Accept).await?;
    Ok(tools_of(&server, headline))
}
