//! `/help`.

use assent_base::error::Result;
use assent_core::{say, tenancy::Role};
use assent_gate::pack::CommandResponse;

use super::context::BuiltInContext;

/// Lists the commands that this person may use.
pub async fn help(context: &BuiltInContext<'_>) -> Result<CommandResponse> {
    let prefix = context.locale.command_prefix;
    let is_admin = context.member().role == Role::Admin;
    let mut lines = vec![
        context.text(say::commands::help_introduction()),
        String::new(),
    ];
    for command in context.all_commands {
        if is_admin || !command.who.is_admins_only() {
            let written = format!("{prefix}{} {}", command.name, command.usage);
            let about = context.text((command.about)());
            lines.push(format!("{}: {about}", written.trim_end()));
        }
    }
    Ok(CommandResponse::Say(lines.join("\n")))
}
