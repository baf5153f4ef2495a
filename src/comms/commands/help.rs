//! `/help`: what this person can do here, or how one command is written.

use std::sync::Arc;

use assent_base::{error::Result, text::clip};
use assent_core::{say, spell, tenancy::Role};
use assent_gate::{
    Tool,
    pack::{CommandResponse, find_tool},
    rule_check::closest,
    usage,
};

use super::{
    context::{BuiltInContext, CommandInfo},
    room_limits, tools,
};

const MAX_TEAM_COMMANDS: usize = 15;
const MAX_NAME_CHARS: usize = 64;

pub async fn help(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let offered = context.turn.services.gate.offered(context.caller).await?;
    let name = context.rest.trim_start_matches(['/', '!']);
    let text = match name.split_whitespace().next() {
        Some(name) if context.name == "help" => explain(context, &offered, name)?,
        _ => overview(context, &offered).await?,
    };
    Ok(CommandResponse::Say(text))
}

async fn overview(context: &BuiltInContext<'_>, offered: &[Arc<Tool>]) -> Result<String> {
    let writes = offered.iter().filter(|tool| tool.is_write()).count();
    let tools_here = match offered.len() {
        0 => say::usage::no_tools_here(),
        all => say::usage::tools_here(all - writes, writes),
    };
    let mut paragraphs = [
        team_commands(context, offered),
        vec![
            context.text(say::commands::help_introduction()),
            context.text(tools_here),
        ],
        built_in_commands(context, offered).await?,
    ]
    .map(|lines| lines.join("\n"))
    .to_vec();
    paragraphs.retain(|paragraph| !paragraph.is_empty());
    Ok(paragraphs.join("\n\n"))
}

fn team_commands(context: &BuiltInContext<'_>, offered: &[Arc<Tool>]) -> Vec<String> {
    let commands: Vec<_> = offered.iter().filter(|tool| tool.is_command).collect();
    if commands.is_empty() {
        return Vec::new();
    }
    let mut lines = vec![context.text(say::usage::team_commands())];
    for tool in commands.iter().take(MAX_TEAM_COMMANDS) {
        let written = format!(
            "{}{}",
            context.locale.command_prefix,
            usage::usage_line(tool)
        );
        lines.push(match usage::first_sentence(&tool.spec.description) {
            Some(about) if about != tool.name() => format!("{written}: {about}"),
            _ => written,
        });
    }
    if commands.len() > MAX_TEAM_COMMANDS {
        lines.push(context.text(say::usage::more_commands(
            commands.len() - MAX_TEAM_COMMANDS,
        )));
    }
    lines
}

async fn built_in_commands(
    context: &BuiltInContext<'_>,
    offered: &[Arc<Tool>],
) -> Result<Vec<String>> {
    let services = context.turn.services;
    let group = services.gate.group_settings(context.caller).await?;
    let is_admin = context.member().role == Role::Admin;
    let mut lines = Vec::new();
    let mut private = Vec::new();
    for command in context.all_commands {
        let is_theirs = is_admin || !command.who.is_admins_only();
        if !is_theirs || !room_limits::is_of_use(services, group.as_deref(), offered, command) {
            continue;
        }
        if command.who.is_private_only() && !context.turn.conversation.direct {
            private.push(format!("{}{}", context.locale.command_prefix, command.name));
        } else {
            lines.push(line_for(context, command));
        }
    }
    if !private.is_empty() {
        lines.push(context.text(say::usage::in_direct_chat_only(spell::list(&private))));
    }
    Ok(lines)
}

fn line_for(context: &BuiltInContext<'_>, command: &CommandInfo) -> String {
    let prefix = context.locale.command_prefix;
    let usage = context.locale.language.show(spell::usage(command.usage));
    let written = format!("{prefix}{} {usage}", command.name);
    format!(
        "{}: {}",
        written.trim_end(),
        context.text((command.about)())
    )
}

fn explain(context: &BuiltInContext<'_>, offered: &[Arc<Tool>], name: &str) -> Result<String> {
    let commands = context.all_commands;
    if let Some(command) = commands
        .iter()
        .find(|it| it.name.eq_ignore_ascii_case(name))
    {
        let mut lines = vec![line_for(context, command)];
        if command.who.is_admins_only() {
            lines.push(context.text(say::usage::for_admins()));
        }
        if command.who.is_private_only() {
            lines.push(context.text(say::usage::for_direct_chats()));
        }
        return Ok(lines.join("\n"));
    }
    if let Some(tool) = find_tool(offered.iter(), name) {
        return Ok(tools::describe(context, tool));
    }
    let name = clip(name, MAX_NAME_CHARS);
    let of_tools = offered.iter().map(|tool| tool.name());
    let names = of_tools.chain(commands.iter().map(|command| command.name));
    Err(context.refuse(match closest(&name.to_lowercase(), names) {
        Some(meant) => say::usage::did_you_mean_help(&name, meant),
        None => say::usage::no_help_for(&name),
    }))
}
