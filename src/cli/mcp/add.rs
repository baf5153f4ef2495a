//! `assent mcp add` and `assent mcp login`, either of which may add a server.

use std::time::Duration;

use anyhow::{Context, Result, bail};
use assent_base::egress::GivenBy;
use assent_commands::TypedValue;
use assent_mcp::{
    Catalog, McpFailure, ServerAddress, ToolRules, login::Login, probe, servers, servers::Server,
};
use assent_store::Store;
use url::Url;

use super::{login, show::tools_of};
use crate::{
    admin::{self, Admin, servers::Proposal},
    cli::{OrgFlag, Report, flags::named_values},
};

#[derive(clap::Args)]
#[command(group = clap::ArgGroup::new("address").required(true))]
pub struct Add {
    /// Its tools are named NAME__TOOL. A server of the same name is replaced, and keeps its choices
    /// of tools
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
    tools: ToolFlags,
    /// A command that serves MCP over stdio, and its arguments
    #[arg(last = true, group = "address")]
    command: Vec<String>,
}

#[derive(clap::Args)]
struct ToolFlags {
    /// Offer only the tools that match
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    only: Vec<String>,
    /// Leave out the tools that match
    #[arg(long, value_name = "GLOB", value_delimiter = ',')]
    except: Vec<String>,
    /// Let a tool run unasked although the server does not mark it read-only
    #[arg(long, value_name = "TOOL", value_delimiter = ',')]
    read_only: Vec<String>,
    /// How long one call may take, up to 24h [default: 1h for a write, 2m for a read]
    #[arg(long, value_name = "TIME", value_parser = assent_gate::parse_timeout)]
    timeout: Option<Duration>,
}

#[derive(clap::Args)]
#[command(
    group = clap::ArgGroup::new("choosing")
        .multiple(true)
        .args(["only", "except", "read_only", "timeout"])
        .requires("url")
)]
pub struct LogIn {
    name: String,
    #[command(flatten)]
    org: OrgFlag,
    /// The address of a server that is not added yet
    #[arg(long)]
    url: Option<Url>,
    #[command(flatten)]
    tools: ToolFlags,
    #[command(flatten)]
    flags: login::Flags,
}

impl Add {
    pub async fn run(self, store: &Store) -> Result<Report> {
        let org = self.org.resolve(store).await?;
        let name = servers::clean_name(&self.name)?;
        let (address, secrets) = self.address()?;
        let catalog = match probe(&address, store.clock()).await {
            Err(McpFailure::Unauthorized) if self.header.is_empty() => bail!(
                "the MCP server at {address} wants credentials. If it has OAuth, run this again \
                 with `login` in place of `add`. Otherwise give its key with --header"
            ),
            listed => listed
                .with_context(|| format!("cannot list the tools of the MCP server at {address}"))?,
        };
        let admin = Admin::operator(store, &org);
        let has_replaced = admin::servers::existing(&admin, &name).await?.is_some();
        let proposal = Proposal {
            secrets,
            ..self.tools.propose(&name, address, catalog)
        };
        let (server, warning) = self.tools.add(&admin, proposal, None).await?;
        let headline = if has_replaced {
            format!(
                "Replaced {name} in {}. It keeps the choices of tools that you did not give again.",
                org.name
            )
        } else {
            format!("Added {name} to {}.", org.name)
        };
        let mut report = tools_of(&server, &headline).warning(warning);
        report.json["replaced"] = has_replaced.into();
        Ok(report)
    }

    /// Also returns the values that were read from files, which are taken for secrets.
    fn address(&self) -> Result<(ServerAddress, Vec<String>)> {
        if let Some(url) = self.url.clone() {
            let headers = named_values(&self.header, &[':', '='], "--header takes 'NAME: VALUE'")?;
            let address = ServerAddress::Http {
                url,
                headers: pairs(&headers),
                given_by: GivenBy::Operator,
            };
            return Ok((address, from_files(&headers)));
        }
        let (program, args) = self
            .command
            .split_first()
            .context("give --url URL, or -- COMMAND ARGS")?;
        let env = named_values(&self.env, &['='], "--env takes KEY=VALUE")?;
        let address = ServerAddress::Command {
            program: program.clone(),
            args: args.to_vec(),
            env: pairs(&env),
            folder: std::env::current_dir()?,
        };
        Ok((address, from_files(&env)))
    }
}

impl LogIn {
    pub async fn run(self, mut store: &Store) -> Result<Report> {
        let admin = self.org.admin(store).await?;
        let org = admin.org();
        let name = servers::clean_name(&self.name)?;
        let mut warning = None;
        if let Some(url) = self.url {
            let address = ServerAddress::Http {
                url,
                headers: Vec::new(),
                given_by: GivenBy::Operator,
            };
            let (login, catalog) = self.flags.log_in(&address, store.clock()).await?;
            let proposal = self.tools.propose(&name, address, catalog);
            (_, warning) = self.tools.add(&admin, proposal, Some(&login)).await?;
        } else {
            let server = servers::named(&mut store, org.id, &name)
                .await
                .context("give a new server's --url")?;
            let address = server.address(store)?;
            let (login, catalog) = self.flags.log_in(&address, store.clock()).await?;
            admin::servers::save_login(&admin, &server, &login).await?;
            servers::update_listing(store, org.id, server.id, &catalog).await?;
        }
        let server = servers::named(&mut store, org.id, &name).await?;
        let headline = format!("{} is logged in to {name}.", org.name);
        Ok(tools_of(&server, &headline).warning(warning))
    }
}

impl ToolFlags {
    fn propose(&self, name: &str, address: ServerAddress, catalog: Catalog) -> Proposal {
        let mut rules = ToolRules::new(self.only.clone(), self.except.clone());
        rules.timeout = self.timeout;
        Proposal {
            name: name.to_owned(),
            address,
            catalog,
            rules,
            secrets: Vec::new(),
        }
    }

    /// Returns the server, and a warning of the choices that fit none of its tools.
    async fn add(
        &self,
        admin: &Admin<'_>,
        mut proposal: Proposal,
        login: Option<&Login>,
    ) -> Result<(Server, Option<String>)> {
        proposal.keep_choices(admin).await?;
        let added =
            admin::servers::add_as_operator(admin, proposal, &self.read_only, login).await?;
        let warning = (!added.warnings.is_empty()).then(|| added.warnings.join("; "));
        Ok((added.result, warning))
    }
}

fn pairs(values: &[TypedValue]) -> Vec<(String, String)> {
    let pair = |typed: &TypedValue| (typed.name.clone(), typed.value.clone());
    values.iter().map(pair).collect()
}

fn from_files(values: &[TypedValue]) -> Vec<String> {
    let read = values.iter().filter(|typed| typed.is_from_file);
    read.map(|typed| typed.value.clone()).collect()
}
