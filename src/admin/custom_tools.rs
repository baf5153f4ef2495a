//! An org's own scripts and endpoints: adding, importing and removing them.
//!
//! A tool that runs a program on the gateway's machine is the operator's. An admin can neither add,
//! replace nor remove one.

use std::collections::HashMap;

use assent_agent::{READ_MORE, SEARCH_TOOLS};
use assent_base::error::{Error, Result};
use assent_commands::{
    Definition, Draft, say,
    tool_sets::{self, StoredSet, ToolSet},
};
use assent_core::{
    say::admin_changes,
    tenancy::{Member, OrgId},
};
use assent_gate::{
    Owner, Preview, ToolError,
    pack::{Inventory, is_built_in_command},
};
use assent_mcp::servers;
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    context::Admin,
    error::AdminResult,
    held::{self, HeldId},
    second_person::{self, ApplyContext, Outcome, Review, SettingsChange},
    servers::WithWarnings,
};
use crate::removal::Removals;

const CHAT_COMMAND: &str = "a built-in chat command";

/// The names that an org's own tool cannot have, each with what has it.
pub struct ReservedNames(HashMap<String, &'static str>);

/// A tool or an import that is now stored.
pub struct Added {
    pub set: ToolSet,
    /// There was one of that name before.
    pub has_replaced: bool,
}

impl ReservedNames {
    pub fn new<'a>(inventory: &Inventory, chat_commands: impl Iterator<Item = &'a str>) -> Self {
        let mut names = HashMap::new();
        let mut reserve = |name: &str, holder| names.insert(name.to_lowercase(), holder);
        let built_in = inventory.built_in().iter().map(|tool| tool.name());
        for name in built_in.chain([READ_MORE, SEARCH_TOOLS]) {
            reserve(name, "a built-in tool");
        }
        let specialists = inventory.specialists().into_iter().map(|it| it.owner);
        for owner in specialists.chain([Owner::SUPERVISOR]) {
            reserve(owner.0, "one of the agent's specialists");
        }
        for name in chat_commands {
            reserve(name, CHAT_COMMAND);
        }
        Self(names)
    }

    fn refuse(&self, name: &str) -> Result<()> {
        // Another build may have a command that this one lacks.
        let of_any_build = is_built_in_command(name).then_some(&CHAT_COMMAND);
        match self.0.get(&name.to_lowercase()).or(of_any_build) {
            Some(holder) => Err(Error::invalid(format!(
                "{name} is the name of {holder}; choose another"
            ))),
            None => Ok(()),
        }
    }
}

/// Adds a tool, in place of any of the same name.
pub async fn add(
    admin: &Admin<'_>,
    reserved: &ReservedNames,
    draft: &Draft,
) -> AdminResult<WithWarnings<Outcome<Added>>> {
    let (definition, warnings) = check(admin, reserved, draft)?;
    let mut tx = admin.store.begin().await?;
    let details = held::save(&mut tx, admin.org.id, &ToolSet::of_one(definition)).await?;
    let result = second_person::submit_in(admin, &mut tx, AddTool { details }).await?;
    tx.commit().await?;
    Ok(WithWarnings { result, warnings })
}

/// Refuses what [`add`] would, and stores nothing. Returns the tool, and its warnings.
pub fn check(
    admin: &Admin<'_>,
    reserved: &ReservedNames,
    draft: &Draft,
) -> AdminResult<(Definition, Vec<String>)> {
    admin.authorize()?;
    if draft.runs_a_program() {
        admin.authorize_operator()?;
    }
    let (definition, warnings) = draft.check(admin.given_by())?;
    reserved.refuse(&definition.name)?;
    Ok((definition, warnings))
}

/// Adds an API's operations, in place of any set of the same name. Only the operator may.
pub async fn import(admin: &Admin<'_>, set: ToolSet) -> AdminResult<Added> {
    let mut tx = admin.store.begin().await?;
    let has_replaced = store_in(admin, &mut tx, &set).await?;
    tx.commit().await?;
    Ok(Added { set, has_replaced })
}

/// Stores an import, or a tool that has passed [`check`]. Only the operator may. Returns whether
/// it replaced one.
pub async fn store_in(admin: &Admin<'_>, tx: &mut Tx, set: &ToolSet) -> AdminResult<bool> {
    let by = admin.authorize_operator()?;
    let org = admin.org.id;
    let name = &set.name;
    let has_replaced = tool_sets::add(tx, org, by, set).await?;
    if set.imported_from.is_none() {
        return Ok(has_replaced);
    }
    let servers = servers::all(tx, org).await?;
    if servers.iter().any(|server| server.name == *name) {
        return Err(Error::invalid(format!(
            "{name} is the name of an MCP server, whose tools start with {name}__ too; choose \
             another"
        ))
        .into());
    }
    Ok(has_replaced)
}

/// Removes a tool or a whole import, and returns a line for each piece of work that this ended.
pub async fn remove(
    admin: &Admin<'_>,
    removals: &Removals,
    name: &str,
) -> AdminResult<Vec<String>> {
    let by = admin.authorize()?;
    let org = admin.org.id;
    let mut store = admin.store;
    if let Some((import, _)) = name.split_once("__") {
        let import = tool_sets::named(&mut store, org, import).await?.name_key;
        return Err(Error::invalid(format!(
            "an import is removed whole, by its name {import}. To leave one operation out, import \
             it again without that one (on the command line: --except)"
        ))
        .into());
    }
    let stored = tool_sets::named(&mut store, org, name).await?;
    let tools = match stored.open(&mut store, org).await {
        Ok(set) if admin.acting_member().is_some() && set.runs_a_program() => {
            return Err(ToolError::forbidden(say::operators_tool(&set.name)).into());
        }
        Ok(set) => set.tool_names(),
        // A damaged row has no tools, and the operator must be able to clear it away.
        Err(Error::Unreadable(_)) if admin.acting_member().is_none() => Vec::new(),
        Err(error) => return Err(error.into()),
    };
    Ok(removals.tool_set(by, org, &stored, tools).await?)
}

/// The set that a member's new tool would replace. Fails if that is the operator's.
async fn replaceable(db: &mut impl Reader, org: OrgId, name: &str) -> Result<Option<StoredSet>> {
    let found = tool_sets::find(db, org, name).await?;
    if let Some(stored) = &found
        && stored.open(db, org).await?.runs_a_program()
    {
        return Err(Error::invalid(say::operators_tool(name)));
    }
    Ok(found)
}

#[derive(Serialize, Deserialize)]
pub(super) struct AddTool {
    details: HeldId,
}

#[async_trait]
impl SettingsChange for AddTool {
    const NAME: &'static str = "add_tool";
    type Made = Added;

    async fn review(&self, db: &mut impl Reader, by: &Member) -> Result<Review> {
        let set: ToolSet = held::load(db, by.org.id, self.details).await?;
        let replaced = replaceable(db, by.org.id, &set.name).await?;
        let mut preview = Preview::new(match &replaced {
            None => say::add_tool(&set.name),
            Some(stored) if stored.is_import => say::replace_import(&set.name),
            Some(_) => say::replace_tool(&set.name),
        });
        for definition in &set.definitions {
            let runs = if definition.is_read_only {
                say::runs_unasked()
            } else {
                say::runs_after_yes()
            };
            preview = preview
                .field(say::label_runs(), runs)
                .field(say::label_request(), definition.target.outline());
            if let Some(about) = &definition.about {
                preview = preview.field(admin_changes::label_about(), about);
            }
            let arguments: Vec<_> = definition
                .arguments
                .iter()
                .map(|it| it.to_string())
                .collect();
            preview = preview.field(admin_changes::label_arguments(), arguments.join("\n"));
            if let Some(dry_run) = &definition.preview {
                preview = preview.field(say::label_preview(), dry_run.outline());
            }
        }
        Ok(Review {
            preview,
            version: json!(replaced.map(|stored| stored.id)),
            loosens: true,
        })
    }

    async fn apply(&self, tx: &mut Tx, context: ApplyContext<'_>) -> Result<Added> {
        let org = context.org.id;
        let set = held::take(tx, org, self.details).await?;
        let has_replaced = tool_sets::add(tx, org, context.by, &set).await?;
        Ok(Added { set, has_replaced })
    }
}
