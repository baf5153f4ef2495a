//! `assent mcp`: an org's own MCP servers.

use anyhow::{Context, Result, bail};
use assent_base::{egress::GivenBy, text::clip};
use assent_core::{audit::Actor::Operator, tenancy::OrgId};
use assent_gate::{rule_check, rule_check::RuleProblem};
use assent_mcp::{
    ListedTool, McpFailure, ServerAddress, ToolRules, ToolStatus, login, probe, probe_stored,
    servers,
    servers::{NewServer, Server, ToolDecision},
};
use assent_store::{Store, Tx};
use futures::future::try_join_all;
use serde_json::{Value, json};
use url::Url;

use super::{OrgFlag, Report, flags::value_or_file, mcp_login};

const DESCRIPTION_CHARS: usize = 60;

#[derive(clap::Subcommand)]
pub enum Command {
    /// Add a server, and show which of its tools run unasked and which ask
    Add(Box<Add>),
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

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("address").required(true))]
pub struct Add {
    /// Its tools are named NAME__TOOL. A server of the same name is replaced
    name: String,
    #[command(flatten)]
    org: OrgFlag,
    /// Its Streamable HTTP endpoint
    #[arg(long, group = "address")]
    url: Option<Url>,
    /// Sent with every request; 'NAME: @FILE' reads the value from a file
    #[arg(long, value_name = "NAME: VALUE", conflicts_with = "command")]
    header: Vec<String>,
    /// For the command, which otherwise gets only PATH and HOME; KEY=@FILE reads the value from a
    /// file
    #[arg(long, value_name = "KEY=VALUE", conflicts_with = "url")]
    env: Vec<String>,
    #[command(flatten)]
    choice: Choice,
    /// A command that serves MCP over stdio, and its arguments
    #[arg(last = true, group = "address")]
    command: Vec<String>,
}

#[derive(clap::Args)]
struct Choice {
    /// Offer only the tools that match
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    only: Vec<String>,
    /// Leave out the tools that match
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    except: Vec<String>,
    /// Let a tool run unasked although the server does not mark it read-only
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    read_only: Vec<String>,
}

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("choosing").multiple(true).args(["only", "except", "read_only"]).requires("url"))]
pub struct LogIn {
    name: String,
    #[command(flatten)]
    org: OrgFlag,
    /// The Streamable HTTP endpoint of a server that is not added yet
    #[arg(long)]
    url: Option<Url>,
    #[command(flatten)]
    choice: Choice,
    #[command(flatten)]
    flags: mcp_login::Flags,
}

impl Command {
    pub async fn run(self, mut store: &Store) -> Result<Report> {
        match self {
            Self::Add(add) => add.run(store).await,
            Self::Login(login) => login.run(store).await,
            Self::List { name: None, org } => {
                let org = org.resolve(store).await?;
                let all = servers::all(&mut store, org.id).await?;
                let rows =
                    try_join_all(all.into_iter().map(|server| overview(store, server))).await?;
                let columns = ["name", "address", "unasked", "ask", "to_accept", "state"];
                Ok(Report::table(
                    rows,
                    &columns,
                    "No MCP servers. Add one with `assent mcp add NAME --url URL`.",
                ))
            }
            Self::List {
                name: Some(name),
                org,
            } => {
                let org = org.resolve(store).await?;
                let server = servers::named(&mut store, org.id, &name).await?;
                let (server, state) = check(store, server).await?;
                Ok(tools_of(&server, &format!("{} is {state}.", server.name)))
            }
            Self::Mark {
                name,
                tool,
                mark,
                org,
            } => {
                let org = org.resolve(store).await?;
                let ruling = match mark {
                    Mark::ReadOnly => ToolDecision::ReadOnly,
                    Mark::Write => ToolDecision::Write,
                };
                Ok(tools_of(
                    &rule(store, org.id, &name, ruling, &[tool]).await?,
                    "Marked.",
                ))
            }
            Self::Accept {
                name,
                mut tools,
                org,
            } => {
                let org = org.resolve(store).await?;
                if tools.is_empty() {
                    let server = servers::named(&mut store, org.id, &name).await?;
                    let waiting = server
                        .offered()
                        .filter(|(_, standing)| !standing.is_accepted());
                    tools.extend(waiting.map(|(tool, _)| tool.name.clone()));
                }
                let headline = if tools.is_empty() {
                    "Nothing was waiting to be accepted."
                } else {
                    "Accepted."
                };
                Ok(tools_of(
                    &rule(store, org.id, &name, ToolDecision::Accept, &tools).await?,
                    headline,
                ))
            }
            Self::Remove { name, org } => {
                let org = org.resolve(store).await?;
                let mut tx = store.begin().await?;
                let Server { name, .. } = servers::remove(&mut tx, org.id, Operator, &name).await?;
                tx.commit().await?;
                Ok(Report::new(
                    json!({ "removed": name }),
                    format!("Removed {name} and its tools from {}.", org.name),
                ))
            }
        }
    }
}

impl Add {
    async fn run(self, store: &Store) -> Result<Report> {
        let org = self.org.resolve(store).await?;
        let name = servers::clean_name(&self.name)?;
        let address = self.address()?;
        let catalog = match probe(&address, store.clock()).await {
            Err(McpFailure::Unauthorized) if self.header.is_empty() => bail!(
                "the MCP server at {address} wants credentials. If it has OAuth, run this again \
                 with `login` in place of `add`. Otherwise give its key with --header"
            ),
            listed => listed
                .with_context(|| format!("cannot list the tools of the MCP server at {address}"))?,
        };
        let mut tx = store.begin().await?;
        let (server, warning) = self
            .choice
            .add(&mut tx, org.id, &name, &address, catalog)
            .await?;
        tx.commit().await?;
        Ok(tools_of(&server, &format!("Added {name} to {}.", org.name)).warning(warning))
    }

    fn address(&self) -> Result<ServerAddress> {
        if let Some(url) = self.url.clone() {
            let headers = pairs(&self.header, &[':', '='], "--header takes 'NAME: VALUE'")?;
            return Ok(ServerAddress::Http {
                url,
                headers,
                given_by: GivenBy::Operator,
            });
        }
        let (program, args) = self
            .command
            .split_first()
            .context("give --url URL, or -- COMMAND ARGS")?;
        let env = pairs(&self.env, &['='], "--env takes KEY=VALUE")?;
        Ok(ServerAddress::Command {
            program: program.clone(),
            args: args.to_vec(),
            env,
            folder: std::env::current_dir()?,
        })
    }
}

impl LogIn {
    async fn run(self, mut store: &Store) -> Result<Report> {
        let org = self.org.resolve(store).await?;
        let name = servers::clean_name(&self.name)?;
        let (known, address) = match self.url {
            Some(url) => (
                None,
                ServerAddress::Http {
                    url,
                    headers: Vec::new(),
                    given_by: GivenBy::Operator,
                },
            ),
            None => {
                let server = servers::named(&mut store, org.id, &name)
                    .await
                    .context("give a new server's --url")?;
                let address = server.address(store)?;
                (Some(server), address)
            }
        };
        let (login, catalog) = self.flags.log_in(&address, store.clock()).await?;
        let mut tx = store.begin().await?;
        let (server, warning) = match known {
            Some(server) => (server, None),
            None => {
                self.choice
                    .add(&mut tx, org.id, &name, &address, catalog.clone())
                    .await?
            }
        };
        login::save(&mut tx, Operator, &server, &login).await?;
        tx.commit().await?;
        servers::update_listing(store, org.id, server.id, &catalog).await?;
        let server = servers::named(&mut store, org.id, &name).await?;
        Ok(tools_of(&server, &format!("{} is logged in to {name}.", org.name)).warning(warning))
    }
}

impl Choice {
    /// Returns the server, and a warning of the choices that fit none of its tools.
    async fn add(
        self,
        tx: &mut Tx,
        org: OrgId,
        name: &str,
        address: &ServerAddress,
        catalog: Vec<ListedTool>,
    ) -> Result<(Server, Option<String>)> {
        let rules = ToolRules::new(self.only, self.except);
        let mut warnings = rules.warnings(&catalog)?;
        let server = servers::add(
            tx,
            org,
            Operator,
            NewServer {
                name,
                address,
                catalog,
                rules,
            },
        )
        .await?;
        let offered: Vec<_> = server
            .offered()
            .map(|(tool, _)| tool.name.as_str())
            .collect();
        let (known, unknown): (Vec<_>, Vec<_>) = self
            .read_only
            .into_iter()
            .partition(|it| server.tool(it).is_ok());
        // A mark is trust in a tool as it was seen, so none is kept for a tool that is still to
        // come.
        for typed in unknown {
            rule_check::of_pattern(typed.trim(), &offered)
                .map(RuleProblem::into_warning)
                .transpose()?;
            warnings.push(format!(
                "{name} offers no tool named {typed}, so that was not marked read-only"
            ));
        }
        let server = servers::rule(tx, org, Operator, name, ToolDecision::ReadOnly, &known).await?;
        Ok((server, (!warnings.is_empty()).then(|| warnings.join("; "))))
    }
}

/// A faulty pair is not echoed: it may be a secret that lost its name.
fn pairs(
    typed: &[String],
    separators: &[char],
    usage: &'static str,
) -> Result<Vec<(String, String)>> {
    let read = |pair: &String| {
        let (key, value) = pair
            .split_once(separators)
            .filter(|(key, _)| !key.trim().is_empty())
            .context(usage)?;
        Ok((
            key.trim().to_owned(),
            value_or_file(key, value.trim())?.trim().to_owned(),
        ))
    };
    typed.iter().map(read).collect()
}

async fn rule(
    store: &Store,
    org: OrgId,
    name: &str,
    ruling: ToolDecision,
    tools: &[String],
) -> Result<Server> {
    let mut tx = store.begin().await?;
    let server = servers::rule(&mut tx, org, Operator, name, ruling, tools).await?;
    tx.commit().await?;
    Ok(server)
}

/// The server with the tools that it lists now, and its state in words.
async fn check(mut store: &Store, server: Server) -> Result<(Server, String)> {
    match probe_stored(store, &server).await {
        Ok(catalog) => {
            servers::update_listing(store, server.org_id, server.id, &catalog).await?;
            Ok((
                servers::named(&mut store, server.org_id, &server.name).await?,
                "up".to_owned(),
            ))
        }
        Err(fault) => Ok((server, format!("down: {fault}"))),
    }
}

async fn overview(store: &Store, server: Server) -> Result<Value> {
    let (server, state) = check(store, server).await?;
    let servers::ToolCounts {
        unasked,
        ask,
        to_accept,
    } = server.counts();
    Ok(json!({
        "name": server.name,
        "address": server.address(store)?.to_string(),
        "unasked": unasked,
        "ask": ask,
        "to_accept": to_accept,
        "state": state,
    }))
}

fn tools_of(server: &Server, headline: &str) -> Report {
    let name = &server.name;
    let mut offered: Vec<_> = server.offered().collect();
    offered.sort_by_key(|(_, standing)| *standing != ToolStatus::Unasked);
    let rows = offered.iter().map(|(tool, standing)| {
        json!({
            "tool": tool.full_name(name),
            "gate": tool.why_unusable().map_or_else(|| standing.to_string(), |fault| format!("not offered: {fault}")),
            "asks": *standing != ToolStatus::Unasked,
            "accepted": standing.is_accepted(),
            "about": clip(tool.description.trim().lines().next().unwrap_or_default(), DESCRIPTION_CHARS),
            "description": tool.description,
            "schema": tool.schema,
        })
    });
    let table = Report::table(
        rows.collect(),
        &["tool", "gate", "about"],
        "It offers no tools.",
    );
    let next = if offered.iter().all(|(_, standing)| standing.is_accepted()) {
        format!("To overrule the server: assent mcp mark {name} TOOL read-only|write")
    } else {
        format!("Read them in full with --json, then: assent mcp accept {name} [TOOL]")
    };
    Report::new(
        json!({ "name": name, "tools": table.json }),
        format!("{headline}\n\n{}\n\n{next}", table.text),
    )
}
