//! The table of the gateway's own commands.

use assent_base::error::Result;
use assent_core::say;
use assent_gate::pack::{CommandResponse, WhoMayUse};
use futures::future::BoxFuture;

use super::{
    account, admin, ai, approvals,
    context::{BuiltInContext, CommandInfo},
    files, help, invite, people, room, tools,
};

pub type BuiltInHandler =
    for<'a> fn(&'a BuiltInContext<'a>) -> BoxFuture<'a, Result<CommandResponse>>;

/// A command of the gateway's own. Unlike a pack's, it may use the whole turn.
pub struct BuiltInCommand {
    pub info: CommandInfo,
    pub run: BuiltInHandler,
}

/// Declares a command: its name, how what follows is written, its line in the help, who may use
/// it, and its handler.
macro_rules! command {
    ($name:literal, $usage:literal, $about:path, $who:ident, $handler:path) => {
        BuiltInCommand {
            info: CommandInfo {
                name: $name,
                usage: $usage,
                about: $about,
                who: WhoMayUse::$who,
            },
            run: |context| Box::pin($handler(context)),
        }
    };
}

/// It is listed first, ahead of the packs' commands.
pub static HELP: BuiltInCommand = command!(
    "help",
    "[NAME]",
    say::commands::about_help,
    Anyone,
    help::help
);

/// A connect code is redeemed before any command is looked for, so `connect` is here only to be
/// listed.
pub static OTHERS: &[BuiltInCommand] = &[
    command!(
        "pending",
        "",
        say::commands::about_pending,
        Anyone,
        approvals::pending
    ),
    command!(
        "undo",
        "",
        say::commands::about_undo,
        Anyone,
        approvals::undo
    ),
    command!(
        "history",
        "",
        say::commands::about_history,
        Anyone,
        approvals::history
    ),
    command!(
        "tools",
        "[WORD]",
        say::commands::about_tools,
        Anyone,
        tools::list
    ),
    command!(
        "run",
        "TOOL [key=value …]",
        say::commands::about_run,
        Anyone,
        tools::run
    ),
    command!(
        "file",
        "[NAME]",
        say::commands::about_file,
        Anyone,
        files::file
    ),
    command!(
        "prompt",
        "[NAME [MORE]]",
        say::commands::about_prompt,
        Anyone,
        ai::prompt
    ),
    command!("spend", "", say::commands::about_spend, Anyone, ai::spend),
    command!("new", "", say::commands::about_new, Anyone, account::new),
    command!(
        "whoami",
        "",
        say::commands::about_whoami,
        Anyone,
        account::whoami
    ),
    command!(
        "login",
        "",
        say::commands::about_login,
        AnyoneInPrivate,
        account::login
    ),
    command!(
        "timezone",
        "[ZONE]",
        say::commands::about_timezone,
        Anyone,
        account::timezone
    ),
    command!(
        "org",
        "[NAME | pin | unpin]",
        say::commands::about_org,
        Anyone,
        account::org
    ),
    command!("room", "[NAME]", say::rooms::about_room, Anyone, room::room),
    command!(
        "connect",
        "CODE",
        say::commands::about_connect,
        Anyone,
        help::help
    ),
    command!("join", "", say::people::about_join, Anyone, people::join),
    command!(
        "disconnect",
        "",
        say::commands::about_disconnect,
        Anyone,
        account::disconnect
    ),
    command!(
        "invite",
        "@PERSON… [ROLE] | NAME [ROLE]",
        say::commands::about_invite,
        Admins,
        invite::invite
    ),
    command!(
        "role",
        "NAME ROLE",
        say::people::about_role,
        Admins,
        people::role
    ),
    command!(
        "remove",
        "NAME",
        say::people::about_remove,
        Admins,
        people::remove
    ),
    command!(
        "members",
        "",
        say::commands::about_members,
        AdminsInPrivate,
        admin::members
    ),
    command!(
        "unlink",
        "NAME",
        say::commands::about_unlink,
        AdminsInPrivate,
        admin::unlink
    ),
    command!(
        "freeze",
        "",
        say::commands::about_freeze,
        Admins,
        admin::freeze
    ),
    command!(
        "unfreeze",
        "",
        say::commands::about_unfreeze,
        Admins,
        admin::unfreeze
    ),
];
