//! The servers that an org added, as they are stored.

use std::{collections::HashSet, time::Duration};

use assent_base::error::{Error, Result};
use assent_core::{
    audit,
    audit::Actor,
    tenancy::{OrgId, orgs},
};
use assent_store::{Json, Reader, Sealed, Store, Tx, id, record};
use jiff::Timestamp;
use serde_json::json;

use super::{Catalog, ListedTool, ServerAddress, ToolChoices, ToolRules, ToolStatus};

const MAX_SERVERS: usize = 64;
/// Leaves most of a tool's name to the tool.
pub const MAX_NAME_CHARS: usize = 24;

id! {
    /// A server that is added again under the same name gets a new id.
    ServerId
}

record! {
    /// An MCP server that an org has added.
    pub struct Server {
        pub id: ServerId,
        pub org_id: OrgId,
        pub name: String,
        address: Sealed,
        /// The tools that it last listed.
        catalog: Json<Vec<ListedTool>>,
        /// Its advice to a model on using them.
        pub instructions: Option<String>,
        rules: Json<ToolRules>,
        /// It changes with each new [login](super::login).
        pub login_id: Option<String>,
        /// Since when it has failed to list its tools, if its last try failed.
        pub down_since: Option<Timestamp>,
    }
}

/// How many of a server's offered tools have each status.
pub struct ToolCounts {
    pub unasked: usize,
    pub ask: usize,
    /// Those that are new or changed. They are counted in `ask` too.
    pub to_accept: usize,
}

record! {
    struct StoredListing {
        name: String,
        catalog: Json<Vec<ListedTool>>,
        instructions: Option<String>,
        down_since: Option<Timestamp>,
    }
}

/// What is sealed. The gateway finds a stored credential by the name of its field.
#[derive(serde::Serialize, serde::Deserialize)]
struct StoredAddress {
    #[serde(flatten)]
    address: ServerAddress,
    #[serde(default)]
    marked: Vec<MarkedSecret>,
}

#[derive(serde::Serialize, serde::Deserialize)]
struct MarkedSecret {
    secret: String,
}

impl Server {
    pub fn counts(&self) -> ToolCounts {
        let count = |wanted: fn(ToolStatus) -> bool| {
            self.offered().filter(|(_, status)| wanted(*status)).count()
        };
        ToolCounts {
            unasked: count(|status| status == ToolStatus::Unasked),
            ask: count(|status| status != ToolStatus::Unasked),
            to_accept: count(|status| !status.is_accepted()),
        }
    }

    /// How long one call may take, if not the default.
    pub fn timeout(&self) -> Option<Duration> {
        self.rules.0.timeout
    }

    pub fn address(&self, store: &Store) -> Result<ServerAddress> {
        Ok(self.stored_address(store)?.address)
    }

    fn stored_address(&self, store: &Store) -> Result<StoredAddress> {
        store.vault().open(&seal_context(self.id), &self.address)
    }

    /// Adds what admins decided about its tools to the `rules` of a server that will replace it.
    /// Trust in a tool passes only to the same address.
    pub fn pass_on_choices(
        &self,
        store: &Store,
        (address, catalog): (&ServerAddress, &Catalog),
        rules: &mut ToolRules,
    ) -> Result<()> {
        rules.inherit_selection(&self.rules.0);
        if self.address(store)?.is_same_server(address) {
            rules.inherit_trust(&self.rules.0, &catalog.tools);
        }
        Ok(())
    }

    /// What [`mark_secrets`] was given.
    pub fn marked_secrets(&self, store: &Store) -> Result<Vec<String>> {
        let stored = self.stored_address(store)?;
        Ok(stored.marked.into_iter().map(|it| it.secret).collect())
    }

    /// Every tool that it last listed, offered or not.
    pub fn listed(&self) -> &[ListedTool] {
        &self.catalog.0
    }

    pub fn choices(&self) -> ToolChoices {
        self.rules.0.choices(self.listed())
    }

    /// Its tools with their status, without those that the rules leave out.
    pub fn offered(&self) -> impl Iterator<Item = (&ListedTool, ToolStatus)> {
        self.catalog
            .0
            .iter()
            .filter_map(|tool| Some((tool, self.rules.0.status(tool)?)))
    }

    /// The status that `tool` would have after `decision`.
    pub fn status_after(&self, tool: &ListedTool, decision: ToolDecision) -> Option<ToolStatus> {
        let mut rules = self.rules.0.clone();
        decision.apply(&mut rules, tool);
        rules.status(tool)
    }

    /// Fails if the server runs as a program, which only the operator could add again.
    pub fn require_open_to_admins(&self, store: &Store) -> Result<()> {
        match self.address(store)? {
            ServerAddress::Http { .. } => Ok(()),
            ServerAddress::Command { .. } => Err(Error::invalid(format!(
                "{} runs on the gateway's machine, so only the operator can do that",
                self.name
            ))),
        }
    }

    fn require_a_tool(&self) -> Result<()> {
        if self.offered().next().is_some() || self.rules.0.names_an_unlisted_tool(self.listed()) {
            return Ok(());
        }
        let names: Vec<_> = self.listed().iter().map(|tool| &tool.name).collect();
        Err(Error::invalid(format!(
            "that would add no tool; the server lists {names:?}"
        )))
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

/// Normalises a server's name, and fails if it could not start the name of a tool.
pub fn clean_name(typed: &str) -> Result<String> {
    let name = typed.trim().to_lowercase();
    let fits = name.len() <= MAX_NAME_CHARS
        && name.starts_with(|c: char| c.is_ascii_lowercase())
        && name.split('_').all(|part| {
            !part.is_empty() && part.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
        });
    let rule = || {
        format!(
            "a server's name starts with a letter, and is up to {MAX_NAME_CHARS} of a-z, 0-9, - \
             and single _"
        )
    };
    fits.then_some(name).ok_or_else(|| Error::invalid(rule()))
}

/// A server to add, which has just been probed.
pub struct NewServer<'a> {
    pub name: &'a str,
    pub address: &'a ServerAddress,
    /// The tools that it lists now, all of which are accepted.
    pub catalog: Catalog,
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
    for tool in &catalog.tools {
        rules.accept(tool);
    }
    let sealed = tx.store().vault().seal(&seal_context(id), address)?;
    let mut server = Server {
        id,
        org_id: org,
        name,
        address: sealed,
        catalog: Json(catalog.tools),
        instructions: catalog.instructions,
        rules: Json(rules),
        login_id: None,
        down_since: None,
    };
    server.require_a_tool()?;

    orgs::lock(tx, org).await?;
    let (earlier, others): (Vec<_>, Vec<_>) = all(tx, org)
        .await?
        .into_iter()
        .partition(|other| other.name == server.name);
    for replaced in &earlier {
        server.rules.0.inherit_write_marks(&replaced.rules.0);
        let before = replaced.stored_address(tx.store())?;
        if before.address.is_same_server(address) {
            let stored = StoredAddress {
                address: address.clone(),
                marked: before.marked,
            };
            server.address = tx.store().vault().seal(&seal_context(id), &stored)?;
        }
    }
    if others.len() >= MAX_SERVERS {
        return Err(Error::invalid(format!(
            "an org has at most {MAX_SERVERS} MCP servers"
        )));
    }
    upsert(tx, &server).await?;
    let unasked = server
        .offered()
        .filter(|(_, status)| *status == ToolStatus::Unasked);
    let unasked: Vec<_> = unasked.map(|(tool, _)| &tool.name).collect();
    let detail =
        json!({ "server": server.name, "address": address.to_string(), "unasked": unasked });
    audit::record(tx, org, actor, "mcp.added", detail).await?;
    tx.signal_credentials_of(org).await?;
    Ok(server)
}

/// Notes that these parts of a server's address are credentials, whatever they are named there.
pub async fn mark_secrets(tx: &mut Tx, server: &Server, secrets: Vec<String>) -> Result<()> {
    let marked = secrets.into_iter().map(|secret| MarkedSecret { secret });
    let stored = StoredAddress {
        address: server.address(tx.store())?,
        marked: marked.collect(),
    };
    let sealed = tx.store().vault().seal(&seal_context(server.id), &stored)?;
    let update = tx.sql("UPDATE mcp_servers SET address = $3 WHERE org_id = $1 AND id = $2");
    update
        .bind(server.org_id)
        .bind(server.id)
        .bind(sealed)
        .run()
        .await?;
    tx.signal_credentials_of(server.org_id).await
}

async fn upsert(tx: &mut Tx, server: &Server) -> Result<()> {
    let upsert = tx.sql(
        "INSERT INTO mcp_servers (id, org_id, name, address, catalog, rules, instructions)
         VALUES ($1, $2, $3, $4, $5, $6, $7)
         ON CONFLICT (org_id, name) DO UPDATE
         SET id = $1, address = $4, catalog = $5, rules = $6, instructions = $7,
             login = NULL, login_id = NULL, down_since = NULL",
    );
    upsert
        .bind(server.id)
        .bind(server.org_id)
        .bind(&server.name)
        .bind(&server.address)
        .bind(&server.catalog)
        .bind(&server.rules)
        .bind(&server.instructions)
        .run()
        .await?;
    Ok(())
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
    let detail = json!({ "server": server.name });
    audit::record(tx, org, actor, "mcp.removed", detail).await?;
    tx.signal_credentials_of(org).await?;
    Ok(server)
}

/// What an admin decides about one tool. Each decision also accepts the tool as it is now listed.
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

/// Applies an admin's decision to each of the named tools.
pub async fn rule(
    tx: &mut Tx,
    org: OrgId,
    actor: Actor<'_>,
    name: &str,
    decision: ToolDecision,
    tools: &[String],
) -> Result<Server> {
    orgs::lock(tx, org).await?;
    let mut server = named(tx, org, name).await?;
    for typed in tools {
        let tool = server.tool(typed)?;
        decision.apply(&mut server.rules.0, &tool);
        let detail = json!({
            "tool": tool.full_name(&server.name),
            "ruling": decision,
            "fingerprint": tool.fingerprint,
        });
        audit::record(tx, org, actor, "mcp.ruled", detail).await?;
    }
    save_rules(tx, &server).await?;
    Ok(server)
}

/// Replaces what was chosen about a server's tools. Its address and its login stay.
pub async fn choose(
    tx: &mut Tx,
    org: OrgId,
    actor: Actor<'_>,
    name: &str,
    choices: &ToolChoices,
) -> Result<Server> {
    orgs::lock(tx, org).await?;
    let mut server = named(tx, org, name).await?;
    server.rules.0.choose(choices, &server.catalog.0);
    server.require_a_tool()?;
    let detail = json!({ "server": server.name, "choices": choices });
    audit::record(tx, org, actor, "mcp.set", detail).await?;
    save_rules(tx, &server).await?;
    Ok(server)
}

async fn save_rules(tx: &mut Tx, server: &Server) -> Result<()> {
    let update = tx.sql("UPDATE mcp_servers SET rules = $3 WHERE org_id = $1 AND id = $2");
    update
        .bind(server.org_id)
        .bind(server.id)
        .bind(&server.rules)
        .run()
        .await?;
    tx.signal_settings_of(server.org_id).await
}

/// Notes whether a server failed to list its tools. An outage keeps the time at which it began.
pub(super) async fn set_down(store: &Store, org: OrgId, id: ServerId, is_down: bool) -> Result<()> {
    let mut tx = store.begin().await?;
    let since = is_down.then(|| tx.now());
    let update = tx.sql(
        "UPDATE mcp_servers SET down_since = $3
         WHERE org_id = $1 AND id = $2 AND (down_since IS NULL) = $4",
    );
    let update = update.bind(org).bind(id).bind(since).bind(is_down);
    update.run().await?;
    tx.commit().await
}

/// Stores the tools that a server lists now, if they differ from the stored ones, and audits the
/// change. The server then counts as up.
pub async fn update_listing(
    store: &Store,
    org: OrgId,
    id: ServerId,
    listed: &Catalog,
) -> Result<()> {
    let tools = &listed.tools;
    let select = store.read(
        "SELECT name, catalog, instructions, down_since FROM mcp_servers
         WHERE org_id = $1 AND id = $2",
    );
    let stored: Option<StoredListing> = select.bind(org).bind(id).optional().await?;
    let Some(StoredListing {
        name,
        catalog,
        instructions,
        down_since,
    }) = stored
    else {
        return Ok(());
    };
    if down_since.is_some() {
        set_down(store, org, id, false).await?;
    }
    let before = names_only_in(&catalog.0, tools);
    let after = names_only_in(tools, &catalog.0);
    let has_new_instructions = instructions != listed.instructions;
    if before.is_empty() && after.is_empty() && !has_new_instructions {
        return Ok(());
    }
    tracing::info!(
        %org,
        server = name,
        "an MCP server changed its tools; `assent mcp list` shows what to accept"
    );
    let mut tx = store.begin().await?;
    let mut detail = json!({ "server": name, "before": before, "after": after });
    if has_new_instructions {
        detail["instructions_changed"] = true.into();
    }
    audit::record(&mut tx, org, Actor::Gateway, "mcp.changed", detail).await?;
    let update = tx.sql(
        "UPDATE mcp_servers SET catalog = $3, instructions = $4 WHERE org_id = $1 AND id = $2",
    );
    update
        .bind(org)
        .bind(id)
        .bind(Json(tools))
        .bind(&listed.instructions)
        .run()
        .await?;
    tx.signal_settings_of(org).await?;
    tx.commit().await
}

/// The names of the tools in `one` that `other` lacks, or has in another form.
fn names_only_in(one: &[ListedTool], other: &[ListedTool]) -> Vec<String> {
    let known: HashSet<_> = other.iter().map(|tool| &tool.fingerprint).collect();
    let missing = one.iter().filter(|tool| !known.contains(&tool.fingerprint));
    missing.map(|tool| tool.name.clone()).collect()
}

fn seal_context(id: ServerId) -> String {
    format!("mcp:{id}")
}
