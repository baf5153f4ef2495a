//! An org's MCP servers: adding and removing one, and saying which of its tools run unasked.
//!
//! A server that runs as a command on the gateway's machine is the operator's. An admin can neither
//! replace it, remove it, nor let its tools run unasked.

use assent_base::error::{Error, Result};
use assent_commands::tool_sets;
use assent_core::{
    audit::Actor,
    say,
    tenancy::{Member, OrgId},
};
use assent_gate::{Preview, ToolError, rule_check};
use assent_mcp::{
    Catalog, ListedTool, ServerAddress, ToolChoices, ToolRules, ToolStatus, login,
    login::Login,
    probe, servers,
    servers::{NewServer, Server, ToolDecision},
};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::json;
use url::Url;

use super::{
    context::Admin,
    error::AdminResult,
    held::{self, HeldId},
    second_person::{self, ApplyContext, Outcome, Review, SettingsChange},
};
use crate::removal::Removals;

/// A server that is reached over HTTP, and has not been asked for its tools yet.
pub struct ServerRequest<'a> {
    pub name: &'a str,
    pub url: Url,
    /// Sent with every request.
    pub headers: Vec<(String, String)>,
    pub rules: ToolRules,
}

/// A server to add, with the tools that it listed.
#[derive(Serialize, Deserialize)]
pub struct Proposal {
    pub name: String,
    pub address: ServerAddress,
    pub catalog: Catalog,
    pub rules: ToolRules,
    /// The parts of its address that are struck from results, whatever they are named there.
    #[serde(default)]
    pub secrets: Vec<String>,
}

/// The result of adding a server.
pub struct WithWarnings<T> {
    pub result: T,
    /// One for each choice of tools that fits none of those that the server lists.
    pub warnings: Vec<String>,
}

/// Asks a server for its tools, and adds it in place of any of the same name, whose
/// [choices it keeps](Proposal::keep_choices).
pub async fn add(
    admin: &Admin<'_>,
    request: ServerRequest<'_>,
) -> AdminResult<WithWarnings<Outcome<Server>>> {
    admin.authorize()?;
    let name = servers::clean_name(request.name)?;
    if let Some(replaced) = existing(admin, &name).await? {
        require_may_change(admin, &replaced)?;
    }
    let address = ServerAddress::Http {
        url: request.url,
        headers: request.headers,
        given_by: admin.given_by(),
    };
    let catalog = list_tools(admin, &address).await?;
    submit(admin, name, (address, catalog), request.rules).await
}

/// The server that another of this name would replace.
pub async fn existing(admin: &Admin<'_>, name: &str) -> AdminResult<Option<Server>> {
    let mut store = admin.store;
    Ok(find(&mut store, admin.org.id, &servers::clean_name(name)?).await?)
}

pub(super) async fn list_tools(admin: &Admin<'_>, address: &ServerAddress) -> AdminResult<Catalog> {
    let listed = probe(address, admin.store.clock()).await;
    Ok(listed.map_err(|cause| {
        ToolError::failed(format!("cannot list the tools at {address}: {cause}"))
    })?)
}

/// Accepts every tool in the catalog. The caller has checked that `admin` may name this address,
/// and may replace this server.
pub(super) async fn submit(
    admin: &Admin<'_>,
    name: String,
    (address, catalog): (ServerAddress, Catalog),
    rules: ToolRules,
) -> AdminResult<WithWarnings<Outcome<Server>>> {
    let store = admin.store;
    let warnings = rules.warnings(&catalog.tools)?;
    let mut proposal = Proposal {
        name,
        address,
        catalog,
        rules,
        secrets: Vec::new(),
    };
    proposal.keep_choices(admin).await?;
    let mut tx = store.begin().await?;
    let proposal = held::save(&mut tx, admin.org.id, &proposal).await?;
    let result = second_person::submit_in(admin, &mut tx, AddServer { proposal }).await?;
    tx.commit().await?;
    Ok(WithWarnings { result, warnings })
}

/// Adds a server of any kind, with its OAuth login if it has one, and lets the tools named in
/// `read_only` run unasked. Only the operator may.
pub async fn add_as_operator(
    admin: &Admin<'_>,
    proposal: Proposal,
    read_only: &[String],
    login: Option<&Login>,
) -> AdminResult<WithWarnings<Server>> {
    let mut tx = admin.store.begin().await?;
    let added = add_as_operator_in(admin, &mut tx, proposal, read_only, login).await?;
    tx.commit().await?;
    Ok(added)
}

pub async fn add_as_operator_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    proposal: Proposal,
    read_only: &[String],
    login: Option<&Login>,
) -> AdminResult<WithWarnings<Server>> {
    let by = admin.authorize_operator()?;
    let org = admin.org.id;
    let mut warnings = proposal.rules.warnings(&proposal.catalog.tools)?;
    let server = proposal.add(tx, org, by).await?;
    let name = &server.name;
    let offered: Vec<_> = server
        .offered()
        .map(|(tool, _)| tool.name.as_str())
        .collect();
    let mut marked = Vec::new();
    for typed in read_only {
        if server.tool(typed).is_ok() {
            marked.push(typed.clone());
            continue;
        }
        // A mark is trust in a tool as it was seen, so none is kept for a tool that may come later.
        if let Some(problem) = rule_check::of_pattern(typed.trim(), &offered) {
            problem.into_warning()?;
        }
        warnings.push(format!(
            "{name} offers no tool named {typed}, so that was not marked read-only"
        ));
    }
    let result = servers::rule(tx, org, by, name, ToolDecision::ReadOnly, &marked).await?;
    if let Some(login) = login {
        login::save(tx, by, &result, login).await?;
    }
    Ok(WithWarnings { result, warnings })
}

/// Replaces what was chosen about a server's tools. Only the operator may.
pub async fn choose_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    server: &str,
    choices: &ToolChoices,
) -> AdminResult<Server> {
    let by = admin.authorize_operator()?;
    Ok(servers::choose(tx, admin.org.id, by, server, choices).await?)
}

/// Replaces a server's OAuth login. Only the operator may.
pub async fn save_login(admin: &Admin<'_>, server: &Server, login: &Login) -> AdminResult<()> {
    let by = admin.authorize_operator()?;
    let mut tx = admin.store.begin().await?;
    login::save(&mut tx, by, server, login).await?;
    Ok(tx.commit().await?)
}

/// Rules on one tool, if it still has the `fingerprint` that the person was shown.
pub async fn rule_on_tool(
    admin: &Admin<'_>,
    server: &Server,
    tool: &str,
    fingerprint: &str,
    ruling: ToolDecision,
) -> AdminResult<Outcome> {
    let change = RuleOnTool {
        server: server.name.clone(),
        tool: tool.to_owned(),
        fingerprint: fingerprint.to_owned(),
        ruling,
        by_operator: admin.is_operator(),
    };
    second_person::submit(admin, change).await
}

/// Rules on several tools, as the server last listed them. Only the operator may.
pub async fn rule_as_operator(
    admin: &Admin<'_>,
    server: &str,
    tools: &[String],
    ruling: ToolDecision,
) -> AdminResult<Server> {
    let by = admin.authorize_operator()?;
    let mut tx = admin.store.begin().await?;
    let server = servers::rule(&mut tx, admin.org.id, by, server, ruling, tools).await?;
    tx.commit().await?;
    Ok(server)
}

/// Returns a line for each piece of work that waited on the server's tools, and has now ended.
pub async fn remove(
    admin: &Admin<'_>,
    removals: &Removals,
    server: &Server,
) -> AdminResult<Vec<String>> {
    let by = admin.authorize()?;
    require_may_change(admin, server)?;
    Ok(removals.server(by, server).await?)
}

fn require_may_change(admin: &Admin<'_>, server: &Server) -> AdminResult<()> {
    if !admin.is_operator() {
        server
            .require_open_to_admins(admin.store)
            .map_err(ToolError::forbidden)?;
    }
    Ok(())
}

async fn find(db: &mut impl Reader, org: OrgId, name: &str) -> Result<Option<Server>> {
    let all = servers::all(db, org).await?;
    Ok(all.into_iter().find(|server| server.name == name))
}

impl Proposal {
    /// Takes over from the server of the same name which tools are offered, unless its own rules
    /// say, and at the same address also which run unasked. Returns whether there is such a server.
    pub async fn keep_choices(&mut self, admin: &Admin<'_>) -> AdminResult<bool> {
        let Some(earlier) = existing(admin, &self.name).await? else {
            return Ok(false);
        };
        earlier.pass_on_choices(admin.store, (&self.address, &self.catalog), &mut self.rules)?;
        Ok(true)
    }

    async fn add(self, tx: &mut Tx, org: OrgId, by: Actor<'_>) -> Result<Server> {
        let new = NewServer {
            name: &self.name,
            address: &self.address,
            catalog: self.catalog,
            rules: self.rules,
        };
        let server = servers::add(tx, org, by, new).await?;
        refuse_name_of_import(tx, org, &server.name).await?;
        if !self.secrets.is_empty() {
            servers::mark_secrets(tx, &server, self.secrets).await?;
        }
        Ok(server)
    }
}

/// A server and an import both name their tools `<name>__<tool>`.
async fn refuse_name_of_import(db: &mut impl Reader, org: OrgId, name: &str) -> Result<()> {
    let found = tool_sets::find(db, org, name).await?;
    if found.is_some_and(|set| set.is_import) {
        return Err(Error::invalid(format!(
            "{name} is the name of an imported API, whose tools start with {name}__ too; choose \
             another"
        )));
    }
    Ok(())
}

#[derive(Serialize, Deserialize)]
pub(super) struct AddServer {
    proposal: HeldId,
}

#[async_trait]
impl SettingsChange for AddServer {
    const NAME: &'static str = "add_server";
    type Made = Server;

    async fn review(&self, db: &mut impl Reader, by: &Member) -> Result<Review> {
        let mut proposal: Proposal = held::load(db, by.org.id, self.proposal).await?;
        refuse_name_of_import(db, by.org.id, &proposal.name).await?;
        let replaced = find(db, by.org.id, &proposal.name).await?;
        for tool in &proposal.catalog.tools {
            proposal.rules.accept(tool);
        }
        let names_of = |status: ToolStatus| {
            let names: Vec<_> = proposal
                .catalog
                .tools
                .iter()
                .filter(|tool| proposal.rules.status(tool) == Some(status))
                .map(|tool| tool.name.as_str())
                .collect();
            names.join(", ")
        };
        let headline = if replaced.is_some() {
            say::admin_changes::replace_server(&proposal.name)
        } else {
            say::admin_changes::add_server(&proposal.name)
        };
        let preview = Preview::new(headline)
            .field(say::admin_changes::label_address(), &proposal.address)
            .field(
                say::admin_changes::label_unasked_tools(),
                names_of(ToolStatus::Unasked),
            )
            .field(
                say::admin_changes::label_asking_tools(),
                names_of(ToolStatus::Asks),
            );
        Ok(Review {
            preview,
            version: json!(replaced.map(|server| server.id)),
            loosens: true,
        })
    }

    async fn apply(&self, tx: &mut Tx, context: ApplyContext<'_>) -> Result<Server> {
        let org = context.org.id;
        let proposal: Proposal = held::take(tx, org, self.proposal).await?;
        proposal.add(tx, org, context.by).await
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct RuleOnTool {
    server: String,
    tool: String,
    fingerprint: String,
    ruling: ToolDecision,
    /// The requester was also signed in as the operator.
    by_operator: bool,
}

#[async_trait]
impl SettingsChange for RuleOnTool {
    const NAME: &'static str = "rule_on_tool";
    type Made = ();

    async fn review(&self, db: &mut impl Reader, by: &Member) -> Result<Review> {
        let server = servers::named(db, by.org.id, &self.server).await?;
        let (tool, before) = self.find_as_shown(&server)?;
        let runs_unasked = server.status_after(tool, self.ruling) == Some(ToolStatus::Unasked);
        if runs_unasked && !self.by_operator {
            server.require_open_to_admins(db.store())?;
        }
        let name = tool.full_name(&server.name);
        let headline = if runs_unasked {
            say::admin_changes::let_tool_run_unasked(&name)
        } else {
            say::admin_changes::accept_tool(&name)
        };
        let preview = Preview::new(headline)
            .field(say::admin_changes::label_about(), &tool.description)
            .field(say::admin_changes::label_arguments(), &tool.schema);
        Ok(Review {
            preview,
            version: json!(server.id),
            loosens: !before.is_accepted() || (runs_unasked && before != ToolStatus::Unasked),
        })
    }

    async fn apply(&self, tx: &mut Tx, context: ApplyContext<'_>) -> Result<()> {
        let org = context.org.id;
        let tools = std::slice::from_ref(&self.tool);
        let server = servers::rule(tx, org, context.by, &self.server, self.ruling, tools).await?;
        let (tool, status) = self.find_as_shown(&server)?;
        // Accepting a tool that calls itself read-only lets it run unasked too.
        if status == ToolStatus::Unasked
            && let Actor::Member(member) = context.by
        {
            let name = tool.full_name(&server.name);
            let news = say::admin_changes::tool_runs_unasked(member, &name);
            context.outbox.tell_admins(tx, org, &news).await?;
        }
        Ok(())
    }
}

impl RuleOnTool {
    fn find_as_shown<'a>(&self, server: &'a Server) -> Result<(&'a ListedTool, ToolStatus)> {
        server
            .offered()
            .find(|(tool, _)| tool.name == self.tool && tool.fingerprint == self.fingerprint)
            .ok_or_else(|| Error::invalid(say::admin_changes::tool_has_changed()))
    }
}
