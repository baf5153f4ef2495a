//! The servers that an org added, as they are stored.

use std::collections::HashSet;

use assent_base::error::{Error, Result};
use assent_core::{
    audit,
    audit::Actor,
    tenancy::{OrgId, orgs},
};
use assent_store::{Json, Reader, Sealed, Signal, Store, Tx, id, record};
use serde_json::json;

use super::{ListedTool, ServerAddress, ToolRules, ToolStatus};

const MAX_SERVERS: usize = 64;
/// Leaves most of a tool's name to the tool.
const MAX_NAME: usize = 24;

id! {
    /// A server that is added again gets a new one.
    ServerId
}

record! {
    pub struct Server {
        pub id: ServerId,
        pub org_id: OrgId,
        pub name: String,
        address: Sealed,
        catalog: Json<Vec<ListedTool>>,
        rules: Json<ToolRules>,
        /// It changes with each new [login](super::login).
        pub login_id: Option<String>,
    }
}

/// How many of a server's tools stand where. Those to accept are among those that ask.
pub struct ToolCounts {
    pub unasked: usize,
    pub ask: usize,
    pub to_accept: usize,
}

impl Server {
    pub fn counts(&self) -> ToolCounts {
        let count = |wanted: fn(ToolStatus) -> bool| {
            self.offered()
                .filter(|(_, standing)| wanted(*standing))
                .count()
        };
        ToolCounts {
            unasked: count(|standing| standing == ToolStatus::Unasked),
            ask: count(|standing| standing != ToolStatus::Unasked),
            to_accept: count(|standing| !standing.is_accepted()),
        }
    }

    pub fn address(&self, store: &Store) -> Result<ServerAddress> {
        store.vault().open(&binding(self.id), &self.address)
    }

    /// Its tools, less those that were left out.
    pub fn offered(&self) -> impl Iterator<Item = (&ListedTool, ToolStatus)> {
        self.catalog
            .0
            .iter()
            .filter_map(|tool| Some((tool, self.rules.0.status(tool)?)))
    }

    /// Where a tool would stand once it is so ruled on.
    pub fn status_after(&self, tool: &ListedTool, ruling: ToolDecision) -> Option<ToolStatus> {
        let mut rules = self.rules.0.clone();
        ruling.apply(&mut rules, tool);
        rules.status(tool)
    }

    /// Fails for one that runs as a command, which only the operator could put back.
    pub fn require_open_to_admins(&self, store: &Store) -> Result<()> {
        match self.address(store)? {
            ServerAddress::Http { .. } => Ok(()),
            ServerAddress::Command { .. } => Err(Error::invalid(format!(
                "{} runs on the gateway's machine, so only the operator can do that",
                self.name
            ))),
        }
    }

    /// An offered tool, by its own name or its full one.
    pub fn tool(&self, typed: &str) -> Result<ListedTool> {
        let server = &self.name;
        let typed = typed.trim();
        let find = |same: fn(&str, &str) -> bool| {
            self.offered()
                .find(|(tool, _)| same(&tool.name, typed) || same(&tool.full_name(server), typed))
        };
        let found = find(|one, other| one == other).or_else(|| find(str::eq_ignore_ascii_case));
        found.map(|(tool, _)| tool.clone()).ok_or_else(|| {
            let names: Vec<_> = self.offered().map(|(tool, _)| tool.name.as_str()).collect();
            Error::not_found(format!(
                "{server} offers no tool named {typed}; it offers {names:?}"
            ))
        })
    }
}

pub fn clean_name(typed: &str) -> Result<String> {
    let name = typed.trim().to_lowercase();
    let fits = name.len() <= MAX_NAME
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.split('_').all(|part| {
            !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        });
    let rule = || {
        format!(
            "a server's name starts with a letter, and is up to {MAX_NAME} of a-z, 0-9, - and \
             single _"
        )
    };
    fits.then_some(name).ok_or_else(|| Error::invalid(rule()))
}

pub struct NewServer<'a> {
    pub name: &'a str,
    pub address: &'a ServerAddress,
    /// What it lists now, all of which is accepted.
    pub catalog: Vec<ListedTool>,
    pub rules: ToolRules,
}

/// Adds a server, in place of any of the same name.
pub async fn add(tx: &mut Tx, org: OrgId, actor: Actor<'_>, new: NewServer<'_>) -> Result<Server> {
    let NewServer {
        name,
        address,
        catalog,
        mut rules,
    } = new;
    let id = ServerId::generate();
    let name = clean_name(name)?;
    catalog.iter().for_each(|tool| rules.accept(tool));
    let sealed = tx.store().vault().seal(&binding(id), address)?;
    let mut server = Server {
        id,
        org_id: org,
        name,
        address: sealed,
        catalog: Json(catalog),
        rules: Json(rules),
        login_id: None,
    };
    if server.offered().next().is_none() && !server.rules.0.awaits_a_tool(&server.catalog.0) {
        let names: Vec<_> = server.catalog.0.iter().map(|tool| &tool.name).collect();
        return Err(Error::invalid(format!(
            "that would add no tool; the server lists {names:?}"
        )));
    }

    orgs::lock(tx, org).await?;
    let (earlier, others): (Vec<_>, Vec<_>) = all(tx, org)
        .await?
        .into_iter()
        .partition(|other| other.name == server.name);
    earlier
        .iter()
        .for_each(|earlier| server.rules.0.inherit_caution(&earlier.rules.0));
    if others.len() >= MAX_SERVERS {
        return Err(Error::invalid(format!(
            "an org has at most {MAX_SERVERS} MCP servers"
        )));
    }
    let upsert = tx.sql(
        "INSERT INTO mcp_servers (id, org_id, name, address, catalog, rules) VALUES ($1, $2, $3, \
         $4, $5, $6) ON CONFLICT (org_id, name) DO UPDATE SET id = $1, address = $4, catalog = \
         $5, rules = $6, login = NULL, login_id = NULL",
    );
    let upsert = upsert
        .bind(id)
        .bind(org)
        .bind(&server.name)
        .bind(&server.address);
    upsert
        .bind(&server.catalog)
        .bind(&server.rules)
        .run()
        .await?;
    let unasked = server
        .offered()
        .filter(|(_, standing)| *standing == ToolStatus::Unasked);
    let unasked: Vec<_> = unasked.map(|(tool, _)| &tool.name).collect();
    let detail =
        json!({ "server": server.name, "address": address.to_string(), "unasked": unasked });
    audit::record(tx, org, actor, "mcp.added", detail).await?;
    tx.signal(Signal::Settings).await?;
    Ok(server)
}

pub async fn all(db: &mut impl Reader, org: OrgId) -> Result<Vec<Server>> {
    db.sql("SELECT * FROM mcp_servers WHERE org_id = $1 ORDER BY name")
        .bind(org)
        .all()
        .await
}

pub async fn named(db: &mut impl Reader, org: OrgId, name: &str) -> Result<Server> {
    let select = db.sql("SELECT * FROM mcp_servers WHERE org_id = $1 AND name = $2");
    let found = select
        .bind(org)
        .bind(name.trim().to_lowercase())
        .optional()
        .await?;
    found.ok_or_else(|| {
        Error::not_found(format!(
            "there is no MCP server named {name}; `assent mcp list` shows them"
        ))
    })
}

pub async fn remove(tx: &mut Tx, org: OrgId, actor: Actor<'_>, name: &str) -> Result<Server> {
    orgs::lock(tx, org).await?;
    let server = named(tx, org, name).await?;
    tx.sql("DELETE FROM mcp_servers WHERE org_id = $1 AND id = $2")
        .bind(org)
        .bind(server.id)
        .run()
        .await?;
    audit::record(
        tx,
        org,
        actor,
        "mcp.removed",
        json!({ "server": server.name }),
    )
    .await?;
    tx.signal(Signal::Settings).await?;
    Ok(server)
}

#[derive(Clone, Copy, Debug, serde::Serialize, serde::Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum ToolDecision {
    /// The tool as it is now listed is known and wanted.
    Accept,
    ReadOnly,
    Write,
}

impl ToolDecision {
    fn apply(self, rules: &mut ToolRules, tool: &ListedTool) {
        match self {
            Self::Accept => rules.accept(tool),
            Self::ReadOnly => rules.mark(tool, true),
            Self::Write => rules.mark(tool, false),
        }
    }
}

pub async fn rule(
    tx: &mut Tx,
    org: OrgId,
    actor: Actor<'_>,
    name: &str,
    ruling: ToolDecision,
    tools: &[String],
) -> Result<Server> {
    orgs::lock(tx, org).await?;
    let mut server = named(tx, org, name).await?;
    for typed in tools {
        let tool = server.tool(typed)?;
        ruling.apply(&mut server.rules.0, &tool);
        let detail = json!({ "tool": tool.full_name(&server.name), "ruling": ruling, "fingerprint": tool.fingerprint });
        audit::record(tx, org, actor, "mcp.ruled", detail).await?;
    }
    let update = tx.sql("UPDATE mcp_servers SET rules = $3 WHERE org_id = $1 AND id = $2");
    update
        .bind(org)
        .bind(server.id)
        .bind(&server.rules)
        .run()
        .await?;
    tx.signal(Signal::Settings).await?;
    Ok(server)
}

/// Keeps what a server lists now, if that differs from what is kept.
pub async fn update_listing(
    store: &Store,
    org: OrgId,
    id: ServerId,
    catalog: &[ListedTool],
) -> Result<()> {
    let select = store
        .read("SELECT name, catalog FROM mcp_servers WHERE org_id = $1 AND id = $2")
        .bind(org)
        .bind(id);
    let Some((name, Json(kept))) = select.optional::<(String, Json<Vec<ListedTool>>)>().await?
    else {
        return Ok(());
    };
    let only_in = |one: &[ListedTool], other: &[ListedTool]| -> Vec<String> {
        let others: HashSet<_> = other.iter().map(|tool| &tool.fingerprint).collect();
        let missing = one
            .iter()
            .filter(|tool| !others.contains(&tool.fingerprint));
        missing.map(|tool| tool.name.clone()).collect()
    };
    let before = only_in(&kept, catalog);
    let after = only_in(catalog, &kept);
    if before.is_empty() && after.is_empty() {
        return Ok(());
    }
    tracing::info!(%org, server = name, "an MCP server changed its tools; `assent mcp list` shows what to accept");
    let mut tx = store.begin().await?;
    let detail = json!({ "server": name, "before": before, "after": after });
    audit::record(&mut tx, org, Actor::Gateway, "mcp.changed", detail).await?;
    let update = tx.sql("UPDATE mcp_servers SET catalog = $3 WHERE org_id = $1 AND id = $2");
    update.bind(org).bind(id).bind(Json(catalog)).run().await?;
    tx.signal(Signal::Settings).await?;
    tx.commit().await
}

fn binding(id: ServerId) -> String {
    format!("mcp:{id}")
}
