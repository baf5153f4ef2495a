//! A team's own tools as commands: `!deploy billing v42`.
//!
//! Which names are commands depends on the speaker's org. To a stranger or another org, such a
//! message is like any other that starts with `!`.

use assent_adapter::Message;
use assent_base::error::Result;
use assent_core::{
    delivery::{Conversation, RunningBot},
    tenancy::{identity, join_rules},
};
use assent_gate::{Caller, Mode, ToolSource, pack::find_tool, rule_check::closest};

use super::{
    commands::{Commands, TeamCommand},
    services::Services,
    written,
};

/// Reads a message as one of the caller's org's commands, or a near miss of one that they may
/// use. Only what is said to the bot may also be a near miss of a built-in command.
pub async fn in_message(
    services: &Services,
    commands: &Commands,
    caller: &Caller,
    message: &Message,
    is_to_the_bot: bool,
) -> Result<Option<TeamCommand>> {
    let Some((typed, arguments)) = name_and_arguments(commands, message, is_to_the_bot) else {
        return Ok(None);
    };
    let tools = services.inventory.tools(caller.org()).await?;
    let team_tools = || tools.iter().filter(|tool| tool.is_command);
    if let Some(tool) = find_tool(team_tools(), &typed) {
        let tool = tool.clone();
        return Ok(Some(TeamCommand::Call { tool, arguments }));
    }
    // A built-in command's name in code marks is talk about it, and no misspelling.
    if commands.find(&typed.to_lowercase()).is_some() {
        return Ok(None);
    }
    let mut offered = Vec::new();
    if team_tools().next().is_some() {
        offered = services.gate.offered(caller).await?;
    }
    let offered = offered.iter().filter(|tool| tool.is_command);
    let mut names: Vec<_> = offered.map(|tool| tool.name()).collect();
    if is_to_the_bot {
        names.extend(commands.listed().iter().map(|command| command.name));
    }
    let meant = closest(&typed.to_lowercase(), names).map(str::to_owned);
    Ok(meant.map(|meant| TeamCommand::Misspelt { typed, meant }))
}

/// Whether a message in a group, which does not address the bot, is a command of its sender's org.
/// Only one that is shaped like a command costs a look-up.
pub async fn names_team_command(
    services: &Services,
    commands: &Commands,
    bot: &RunningBot,
    conversation: &Conversation,
    message: &Message,
) -> Result<bool> {
    let Some((typed, _)) = name_and_arguments(commands, message, false) else {
        return Ok(false);
    };
    let account = &conversation.account;
    let mut identity =
        identity::identify(&mut &services.store, account, conversation.group()).await?;
    identity
        .members
        .retain(|member| bot.bot.serves(member.org.id));
    let Some(member) = identity.speaker() else {
        // It may be the first message of someone whose workspace may join.
        let Some(rule) = join_rules::of_bot(&mut &services.store, account.bot).await? else {
            return Ok(false);
        };
        let tools = services.inventory.tools(rule.org_id).await?;
        return Ok(find_tool(tools.iter().filter(|tool| tool.is_command), &typed).is_some());
    };
    let caller = Caller {
        member: member.clone(),
        mode: Mode::Comms(conversation.clone()),
    };
    let found = in_message(services, commands, &caller, message, false).await?;
    Ok(found.is_some())
}

/// Words that may not be the sender's own give no command.
fn name_and_arguments(
    commands: &Commands,
    message: &Message,
    is_to_the_bot: bool,
) -> Option<(String, String)> {
    if message.secondhand || commands.is_known(&message.text) {
        return None;
    }
    written::possible_command(&message.text, is_to_the_bot)
}
