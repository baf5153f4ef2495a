//! The commands that a room's limits rule out. A command that calls a tool meets them at the gate
//! anyway, but some read or write the org's data themselves.

use std::sync::Arc;

use assent_base::error::Result;
use assent_core::{catalogue::Phrase, say, tenancy::rooms::GroupSettings};
use assent_gate::{Caller, Tool};

use super::context::CommandInfo;
use crate::comms::services::Services;

/// Why a command cannot be used where the caller is, if it cannot.
pub async fn refusal(
    services: &Services,
    caller: &Caller,
    command: &CommandInfo,
) -> Result<Option<Phrase>> {
    let group = services.gate.group_settings(caller).await?;
    let Some(group) = group.filter(|group| group.limits_tools()) else {
        return Ok(None);
    };
    if is_kept_from_outsiders(&group, command) {
        return Ok(Some(say::rooms::not_in_shared_room(command.name)));
    }
    let offered = services.gate.offered(caller).await?;
    let lacks_tools = services.inventory.lacks_tools(command.name, &offered);
    Ok(lacks_tools.then(|| say::rooms::command_not_in_this_room(command.name)))
}

/// Whether a command is worth listing to someone who is offered these tools.
pub fn is_of_use(
    services: &Services,
    group: Option<&GroupSettings>,
    offered: &[Arc<Tool>],
    command: &CommandInfo,
) -> bool {
    !group.is_some_and(|group| is_kept_from_outsiders(group, command))
        && !services.inventory.lacks_tools(command.name, offered)
}

fn is_kept_from_outsiders(group: &GroupSettings, command: &CommandInfo) -> bool {
    group.is_shared && !command.works_in_shared_rooms
}
