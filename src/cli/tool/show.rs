//! What `assent tool` prints of tools. None of it holds a secret.

use anyhow::Result;
use assent_base::{
    clock::spell_duration,
    text::{clip, count, one_line, visible},
};
use assent_commands::{Definition, Target, tool_sets, tool_sets::ToolSet};
use assent_core::tenancy::Org;
use assent_store::Store;
use serde_json::{Value, json};

use crate::cli::Report;

const ABOUT_CHARS: usize = 60;
const LABEL_WIDTH: usize = 11;

pub async fn list(mut store: &Store, org: &Org) -> Result<Report> {
    let sets = tool_sets::open_all(&mut store, org.id).await?;
    Ok(Report::table(
        sets.iter().map(set_row).collect(),
        &["name", "gate", "target", "about"],
        "No tools of your own. Add one with `assent tool add NAME -- PROGRAM`.",
    ))
}

pub async fn show(mut store: &Store, org: &Org, name: &str) -> Result<Report> {
    match tool_sets::find(&mut store, org.id, name).await? {
        Some(stored) if stored.is_import => Ok(import(&stored.open(&mut store, org.id).await?)),
        _ => {
            let found = tool_sets::definition(&mut store, org.id, name).await?;
            Ok(definition(store, &found))
        }
    }
}

fn set_row(set: &ToolSet) -> Value {
    let (gate, about) = match (&set.imported_from, &set.definitions[..]) {
        (None, [only]) => (gate(only).to_owned(), short_about(only)),
        (source, _) => (
            format!(
                "{}, {}",
                count(set.reads(), "read"),
                count(set.writes(), "write")
            ),
            source.as_ref().map(|it| format!("Imported from {it}")),
        ),
    };
    json!({
        "name": set.name,
        "gate": gate,
        "target": set.target(),
        "about": about,
        "reads": set.reads(),
        "writes": set.writes(),
    })
}

/// A row for each of its tools.
pub fn import(set: &ToolSet) -> Report {
    let row = |definition: &Definition| {
        json!({
            "tool": definition.name,
            "gate": gate(definition),
            "read_only": definition.is_read_only,
            "about": short_about(definition),
        })
    };
    let rows = set.definitions.iter().map(row).collect();
    let table = Report::table(rows, &["tool", "gate", "about"], "");
    let mut json = set_row(set);
    json["tools"] = table.json;
    Report::new(json, table.text)
}

pub fn definition(store: &Store, definition: &Definition) -> Report {
    let arguments = &definition.arguments;
    let call = definition.target.outline();
    let preview = definition.preview.as_ref().map(Target::outline);
    let place = place(store, definition);
    let spelt: Vec<_> = arguments.iter().map(|it| it.to_string()).collect();
    let spelt = spelt.iter().zip(arguments).map(|(spelt, argument)| {
        let may_be_absent = !argument.is_required && argument.schema.get("default").is_none();
        format!("{spelt}{}", if may_be_absent { " (optional)" } else { "" })
    });
    let text = labelled(&[
        ("About", definition.about.clone()),
        ("Gate", Some(gate(definition).to_owned())),
        (
            "Arguments",
            spelt.reduce(|all, next| format!("{all}\n{next}")),
        ),
        ("Call", Some(call.clone())),
        ("Preview", preview.clone()),
        ("Time-out", definition.timeout.map(spell_duration)),
        ("Runs", place),
    ]);
    let program = definition.programs().next();
    let json = json!({
        "name": definition.name,
        "about": definition.about,
        "read_only": definition.is_read_only,
        "schema": definition.schema(),
        "call": call,
        "preview": preview,
        "timeout_seconds": definition.timeout.map(|it| it.as_secs()),
        "folder": program.map(|it| it.folder.to_string_lossy()),
        "added_on": program.map(|it| &it.added_on),
    });
    Report::new(json, text)
}

/// Where its programs run, if it has any.
pub fn place(store: &Store, definition: &Definition) -> Option<String> {
    let program = definition.programs().next()?;
    let folder = program.folder.display();
    let node = &program.added_on;
    Some(if store.is_shared() {
        format!(
            "in {folder}, on whichever node takes the call.\nIt was found on {node}. Every node \
             needs that folder and the program"
        )
    } else {
        format!("in {folder}, on {node}")
    })
}

/// Each value that is there, beside its label. A terminal would obey control characters.
pub fn labelled(rows: &[(&str, Option<String>)]) -> String {
    let mut lines = Vec::new();
    for (label, value) in rows {
        let Some(value) = value else { continue };
        let mut label = format!("{label}:");
        for line in visible(value).lines() {
            lines.push(format!("{label:LABEL_WIDTH$}{line}").trim_end().to_owned());
            label.clear();
        }
    }
    lines.join("\n")
}

fn gate(definition: &Definition) -> &'static str {
    if definition.is_read_only {
        "runs unasked"
    } else {
        "asks for a YES"
    }
}

fn short_about(definition: &Definition) -> Option<String> {
    let about = definition.about.as_deref()?;
    Some(one_line(&clip(about, ABOUT_CHARS)))
}
