//! Which of an MCP server's tools are offered, and which of those run unasked.

use std::collections::BTreeSet;

use assent_gate::rule_check;
use assent_mcp::{ListedTool, ToolChoices, servers::Server};

use super::context::Named;
use crate::settings_file::{
    fault::{At, Result},
    format::{Length, ServerEntry},
};

pub fn with_choices(entry: &ServerEntry, choices: &ToolChoices) -> ServerEntry {
    ServerEntry {
        only: choices.only.clone(),
        except: choices.except.clone(),
        read_only: choices.read_only.iter().cloned().collect(),
        writes: choices.writes.iter().cloned().collect(),
        timeout: choices.timeout.map(Length),
        ..entry.clone()
    }
}

/// The entry's choices, with tools named as their server spells them. `listed` is `None` if those
/// are not known.
pub fn choices_of(
    server: &str,
    named: &Named<'_, ServerEntry>,
    listed: Option<&[ListedTool]>,
    stored: Option<&Server>,
    warnings: &mut Vec<String>,
) -> Result<ToolChoices> {
    let Named { key, entry, .. } = named;
    let earlier_writes = stored.map(|it| it.choices().writes).unwrap_or_default();
    let mut read = |list: &str, names: &[String], keeps_unlisted: bool| {
        let mut found = BTreeSet::new();
        for (position, typed) in names.iter().enumerate() {
            let typed = typed.trim();
            let Some(listed) = listed else {
                found.insert(typed.to_owned());
                continue;
            };
            if let Some(tool) = find(server, listed, typed) {
                found.insert(tool.name.clone());
                continue;
            }
            let known: Vec<_> = listed.iter().map(|tool| tool.name.as_str()).collect();
            let problem = rule_check::of_pattern(typed, &known);
            if let Some(problem) = problem.filter(|_| !earlier_writes.contains(typed)) {
                problem.into_warning().at(&key.join(list).item(position))?;
            }
            warnings.push(format!("{server} lists no tool named {typed}"));
            // A read-only mark is trust in a tool as it was seen, so none is kept for a later one.
            found.extend(keeps_unlisted.then(|| typed.to_owned()));
        }
        Result::Ok(found)
    };
    let read_only = read("read_only", &entry.read_only, false)?;
    let writes = read("writes", &entry.writes, true)?;
    if let Some(both) = read_only.intersection(&writes).next() {
        return Err(key
            .join("writes")
            .fault(format!("{both} is in read_only too")));
    }
    Ok(ToolChoices {
        only: entry.only.clone(),
        except: entry.except.clone(),
        read_only,
        writes,
        timeout: entry.timeout.map(|length| length.0),
    })
}

fn find<'a>(server: &str, listed: &'a [ListedTool], typed: &str) -> Option<&'a ListedTool> {
    let is_alike = |tool: &&ListedTool| {
        tool.name.eq_ignore_ascii_case(typed) || tool.full_name(server).eq_ignore_ascii_case(typed)
    };
    let exact = listed.iter().find(|tool| tool.name == typed);
    exact.or_else(|| listed.iter().find(is_alike))
}
