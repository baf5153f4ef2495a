//! Commands that list and call tools with no model between.

use std::sync::Arc;

use assent_base::{error::Result, json, json::ParseError, text::clip};
use assent_core::say;
use assent_gate::{Call, Preview, Tool, pack::CommandResponse};
use serde_json::{Value, json};

use super::{context::BuiltInContext, results::MAX_RESULT_CHARS};

const MAX_LISTED: usize = 100;

/// Describes the tool of that name, or lists those whose names hold that word.
pub async fn list(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let word = context.rest.to_lowercase();
    let mut tools = context.turn.services.gate.offered(context.caller).await?;
    if let Some(tool) = tools
        .iter()
        .find(|it| it.name().eq_ignore_ascii_case(&word))
    {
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

fn describe(context: &BuiltInContext<'_>, tool: &Tool) -> String {
    let heading = if tool.is_write() {
        say::commands::tool_that_asks(tool.name())
    } else {
        say::commands::tool_that_runs(tool.name())
    };
    let preview = Preview::new(context.text(heading))
        .field(
            context.text(say::commands::label_about()),
            &tool.spec.description,
        )
        .field(
            context.text(say::commands::label_arguments()),
            &tool.spec.schema,
        );
    clip(&preview.in_full(), MAX_RESULT_CHARS)
}

fn names(context: &BuiltInContext<'_>, tools: &[Arc<Tool>]) -> String {
    let shown = tools.iter().take(MAX_LISTED);
    let mut names: Vec<_> = shown.map(|tool| tool.name().to_owned()).collect();
    if tools.len() > MAX_LISTED {
        names.push(context.text(say::commands::and_more(tools.len() - MAX_LISTED)));
    }
    names.join(", ")
}

/// Calls the tool of that name, in any letter case.
pub async fn run(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let typed = context.rest;
    let name_ends = typed.find(|c: char| c.is_whitespace() || c == '{');
    let (name, arguments) = typed.split_at(name_ends.unwrap_or(typed.len()));
    if name.is_empty() {
        return Err(context.wrong_usage());
    }
    let tools = context.turn.services.gate.offered(context.caller).await?;
    let names = || tools.iter().map(|tool| tool.name());
    let exact = names().find(|known| *known == name);
    let known = exact.or_else(|| names().find(|known| known.eq_ignore_ascii_case(name)));
    let args = parse_arguments(arguments).map_err(|error| {
        context.refuse(match error {
            ParseError::TooDeep => say::commands::arguments_too_deep(&error),
            ParseError::Inexact(number) => say::commands::number_too_long(&number),
            ParseError::Invalid(_) => say::commands::arguments_not_json(&error),
        })
    })?;
    let tool = known.unwrap_or(name).to_owned();
    Ok(CommandResponse::Call(vec![Call { tool, args }]))
}

fn parse_arguments(typed: &str) -> Result<Value, ParseError> {
    let typed = typed
        .trim()
        .trim_matches('`')
        .trim_start_matches("json")
        .trim();
    if typed.is_empty() {
        return Ok(json!({}));
    }
    json::parse(typed.as_bytes()).or_else(|error| {
        // Phones curl quotation marks as they are typed. The prompt shows what was understood.
        let straightened = typed.replace(['“', '”', '„'], "\"");
        json::parse(straightened.as_bytes()).map_err(|_| error)
    })
}
