//! The tables that `assent mcp` prints.

use anyhow::Result;
use assent_base::text::clip;
use assent_mcp::{ListedTool, ToolStatus, probe_stored, servers, servers::Server};
use assent_store::Store;
use serde_json::{Value, json};

use crate::cli::Report;

const DESCRIPTION_CHARS: usize = 60;

/// The server with the tools that it lists now, and its state in words.
pub async fn check(mut store: &Store, server: Server) -> Result<(Server, String)> {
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

pub async fn overview(store: &Store, server: Server) -> Result<Value> {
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

pub fn tools_of(server: &Server, headline: &str) -> Report {
    let name = &server.name;
    let mut offered: Vec<_> = server.offered().collect();
    offered.sort_by_key(|(_, status)| *status != ToolStatus::Unasked);
    let rows = offered
        .iter()
        .map(|(tool, status)| tool_row(server, tool, *status));
    let table = Report::table(
        rows.collect(),
        &["tool", "gate", "about"],
        "It offers no tools.",
    );
    let next = if offered.iter().all(|(_, status)| status.is_accepted()) {
        format!("To overrule the server: assent mcp mark {name} TOOL read-only|write")
    } else {
        format!("Read them in full with --json, then: assent mcp accept {name} [TOOL]")
    };
    Report::new(
        json!({ "name": name, "tools": table.json }),
        format!("{headline}\n\n{}\n\n{next}", table.text),
    )
}

fn tool_row(server: &Server, tool: &ListedTool, status: ToolStatus) -> Value {
    let gate = match tool.why_unusable() {
        Some(fault) => format!("not offered: {fault}"),
        None => status.to_string(),
    };
    let first_line = tool.description.trim().lines().next().unwrap_or_default();
    json!({
        "tool": tool.full_name(&server.name),
        "gate": gate,
        "asks": status != ToolStatus::Unasked,
        "accepted": status.is_accepted(),
        "about": clip(first_line, DESCRIPTION_CHARS),
        "description": tool.description,
        "schema": tool.schema,
    })
}
