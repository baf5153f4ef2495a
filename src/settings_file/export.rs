//! Reads an org's settings, as they are at one moment.

use std::collections::BTreeMap;

use assent_ai::{AiSettings, prompts::PromptKind};
use assent_base::error::Error;
use assent_commands::tool_sets;
use assent_core::tenancy::{OrgId, orgs};
use assent_gate::{pack::Inventory, policy};
use assent_mcp::servers;
use assent_routines::{Work, storage};
use assent_store::{Reader, Store, Tx};
use serde_json::Value;

use super::{
    fault::Result,
    format::{RoutineEntry, Settings},
    sections::{
        Roster, ToolList, budgets, firewall, guardrails, imports, org, people, policies, prompts,
        rooms, routine_entry, server_plan, tools,
    },
    write::{document, to_json},
};

const SECRETS_NOTE: &str = "\
# [secret] keeps the secret that is stored. To set one, write [secret env:NAME] or [secret @FILE].\n";

/// An org's settings, with no secret in them.
pub struct Exported {
    pub toml: String,
    pub json: Value,
}

pub async fn export(
    store: &Store,
    inventory: &Inventory,
    org: OrgId,
) -> assent_base::error::Result<Exported> {
    // It writes nothing. The lock keeps changes out until every section is read.
    let mut tx = store.begin().await?;
    orgs::lock(&mut tx, org).await?;
    let settings = read(&mut tx, inventory, org).await;
    let json = to_json(&settings.map_err(|fault| Error::invalid(fault.words))?);
    let mut toml = document(&json);
    if toml.contains("[secret]") {
        toml.insert_str(0, SECRETS_NOTE);
    }
    Ok(Exported { toml, json })
}

pub async fn read(tx: &mut Tx, inventory: &Inventory, id: OrgId) -> Result<Settings> {
    let mut settings = org::export(&orgs::get(tx, id).await?);
    let roster = Roster::read(tx, id).await?;
    settings.members = people::export_members(&roster);
    settings.groups = people::export_groups(&roster);
    settings.rooms = rooms::export(tx, &roster).await?;
    for set in tool_sets::open_all(tx, id).await? {
        if let Some(tool) = tools::only_tool(&set) {
            let entry = tools::entry_of(tool).entry;
            settings.tools.insert(set.name, entry);
        } else if let Some(import) = imports::entry_of(&set) {
            settings.imports.insert(set.name, import.entry);
        }
    }
    for server in servers::all(tx, id).await? {
        let entry = server_plan::entry_of(tx.store(), &server)?.entry;
        settings.servers.insert(server.name, entry);
    }
    settings.policies = policies::export(policy::list(tx, id).await?, &roster);
    settings.firewall = firewall::export(assent_gate::firewall::list(tx, id).await?);
    let ai = AiSettings::load(tx, id).await?;
    settings.budget = budgets::entry_of(ai.cap);
    settings.provider_budgets = budgets::export_providers(&ai);
    settings.guardrails = guardrails::export(&ai);
    settings.prompts = prompts::export(tx, id, PromptKind::Saved).await?;
    settings.templates = prompts::export(tx, id, PromptKind::Template).await?;
    settings.routines = routines(tx, inventory, id, &roster).await?;
    Ok(settings)
}

async fn routines(
    tx: &mut Tx,
    inventory: &Inventory,
    org: OrgId,
    roster: &Roster,
) -> Result<BTreeMap<String, RoutineEntry>> {
    let all = storage::all(tx, org).await?;
    // Only a call needs the tools, whose schemas take time to compile.
    let has_call = all
        .iter()
        .any(|it| matches!(it.definition.work, Work::Run(_)));
    let tools = ToolList::read(tx, inventory, org, |_| has_call, |_| has_call).await?;
    let mut entries = BTreeMap::new();
    for routine in all {
        if let Some(entry) = routine_entry::stored_entry(&routine, roster, &tools, tx.now()) {
            entries.insert(routine.name, entry);
        }
    }
    Ok(entries)
}
