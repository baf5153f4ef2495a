//! Commands that list and call tools with no model between.

use std::sync::Arc;

use assent_base::{
    error::{Error, Result},
    text::clip,
};
use assent_core::{say, spell};
use assent_gate::{
    Call, Caller, Preview, Tool, ToolSource,
    pack::{CommandResponse, find_tool},
    rule_check::closest,
    usage,
};

use super::context::{BuiltInContext, refusal_text};
use crate::comms::{failures::TurnFailure, turn::ChatTurn};

const MAX_NAME_CHARS: usize = 100;
const MAX_ABOUT_CHARS: usize = 1000;
const MAX_LISTED: usize = 100;

/// A message that names no built-in command, and yet is meant as a command.
pub enum TeamCommand {
    Call { tool: Arc<Tool>, arguments: String },
    Misspelt { typed: String, meant: String },
}

/// Describes the tool of that name, or lists those whose names hold that word.
pub async fn list(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let word = context.rest.to_lowercase();
    let mut tools = context.turn.services.gate.offered(context.caller).await?;
    if let Some(tool) = find_tool(tools.iter(), context.rest) {
        return Ok(CommandResponse::Say(describe(context, tool)));
    }
    tools.retain(|tool| tool.name().to_lowercase().contains(&word));
    if tools.is_empty() {
        return Err(context.refuse(say::commands::no_such_tool()));
    }
    let (writes, reads): (Vec<_>, Vec<_>) = tools.into_iter().partition(|tool| tool.is_write());
    let mut paragraphs = Vec::new();
    if !reads.is_empty() {
        paragraphs.push(context.text(say::commands::tools_that_run(&names(context, &reads))));
    }
    if !writes.is_empty() {
        paragraphs.push(context.text(say::commands::tools_that_ask(&names(context, &writes))));
    }
    paragraphs.push(context.text(say::commands::how_to_use_tools()));
    Ok(CommandResponse::Say(paragraphs.join("\n\n")))
}

/// What a tool does, how it is written, and a line for each of its arguments.
pub fn describe(context: &BuiltInContext<'_>, tool: &Tool) -> String {
    let heading = if tool.is_write() {
        say::commands::tool_that_asks(tool.name())
    } else {
        say::commands::tool_that_runs(tool.name())
    };
    let mut preview = Preview::new(context.text(heading));
    let about = clip(tool.spec.description.trim(), MAX_ABOUT_CHARS);
    if !about.is_empty() && about != tool.name() {
        preview = preview.field(context.text(say::commands::label_about()), about);
    }
    format!(
        "{}\n{}",
        context.write(|| preview.in_full()),
        usage::describe(tool, context.locale)
    )
}

fn names(context: &BuiltInContext<'_>, tools: &[Arc<Tool>]) -> String {
    let shown = tools.iter().take(MAX_LISTED);
    let mut names: Vec<_> = shown.map(|tool| tool.name().to_owned()).collect();
    if tools.len() > MAX_LISTED {
        names.push(context.text(say::commands::and_more(tools.len() - MAX_LISTED)));
    }
    context.locale.language.show(spell::list(&names))
}

/// Calls the tool of that name, in any letter case.
pub async fn run(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let typed = context.rest;
    let name_ends = typed.find(|c: char| c.is_whitespace() || c == '{');
    let (name, arguments) = typed.split_at(name_ends.unwrap_or(typed.len()));
    if name.is_empty() {
        return Err(context.wrong_usage());
    }
    let services = context.turn.services;
    let tools = services.inventory.tools(context.caller.org()).await?;
    if let Some(tool) = find_tool(tools.iter(), name) {
        return call(context.turn, context.caller, tool, arguments).await;
    }
    let offered = services.gate.offered(context.caller).await?;
    let name = clip(name, MAX_NAME_CHARS);
    let meant = closest(&name.to_lowercase(), offered.iter().map(|tool| tool.name()));
    Err(context.refuse(match meant {
        Some(meant) => say::usage::did_you_mean_tool(&name, meant),
        None => say::gate_rules::no_such_tool(&name),
    }))
}

/// The call that the typed arguments make, or else what is wrong with them and how they are
/// written.
pub async fn call(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    tool: &Tool,
    typed: &str,
) -> Result<CommandResponse> {
    let mistake = match usage::read_arguments(tool, typed) {
        Ok(args) => {
            let tool = tool.name().to_owned();
            return Ok(CommandResponse::Call(vec![Call { tool, args }]));
        }
        Err(mistake) => turn.text(mistake),
    };
    // Its choices are only for those who may use it here.
    let offered = turn.services.gate.require_offered(caller, tool).await;
    offered.map_err(Error::invalid)?;
    turn.services.failures.report(TurnFailure::Refused);
    let usage = usage::describe(tool, turn.locale());
    Ok(CommandResponse::Say(format!(
        "{}\n{usage}",
        refusal_text(turn, &mistake)
    )))
}
