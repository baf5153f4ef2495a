//! The table of the gateway's own commands.

use assent_base::error::Result;
use assent_core::say;
use assent_gate::pack::{CommandResponse, WhoMayUse};
use futures::future::BoxFuture;

use super::{
    account, admin, ai, approvals,
    context::{BuiltInContext, CommandInfo},
    files, help, invite, language, people, room, tools,
};

pub type BuiltInHandler =
    for<'a> fn(&'a BuiltInContext<'a>) -> BoxFuture<'a, Result<CommandResponse>>;

/// A command of the gateway's own. Unlike a pack's, it may use the whole turn.
pub struct BuiltInCommand {
    pub info: CommandInfo,
    pub run: BuiltInHandler,
}

impl BuiltInCommand {
    /// Without this, it is refused in a room that is shared with another organisation. Leave it off
    /// a command that shows the org's data with no tool between, such as its files or its spend.
    const fn also_in_shared_rooms(mut self) -> Self {
        self.info.works_in_shared_rooms = true;
        self
    }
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
                works_in_shared_rooms: false,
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
)
.also_in_shared_rooms();

/// A connect code is redeemed before any command is looked for, so `connect` is here only to be
/// listed.
pub static OTHERS: &[BuiltInCommand] = &[
    command!(
        "pending",
        "",
        say::commands::about_pending,
        Anyone,
        approvals::pending
    )
    .also_in_shared_rooms(),
    command!(
        "undo",
        "",
        say::commands::about_undo,
        Anyone,
        approvals::undo
    )
    .also_in_shared_rooms(),
    command!(
        "history",
        "",
        say::commands::about_history,
        Anyone,
        approvals::history
    )
    .also_in_shared_rooms(),
    command!(
        "tools",
        "[WORD]",
        say::commands::about_tools,
        Anyone,
        tools::list
    )
    .also_in_shared_rooms(),
    command!(
        "run",
        "TOOL [key=value …]",
        say::commands::about_run,
        Anyone,
        tools::run
    )
    .also_in_shared_rooms(),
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
    command!("new", "", say::commands::about_new, Anyone, account::new).also_in_shared_rooms(),
    command!(
        "whoami",
        "",
        say::commands::about_whoami,
        Anyone,
        account::whoami
    )
    .also_in_shared_rooms(),
    command!(
        "login",
        "",
        say::commands::about_login,
        AnyoneInPrivate,
        account::login
    )
    .also_in_shared_rooms(),
    command!(
        "timezone",
        "[ZONE]",
        say::commands::about_timezone,
        Anyone,
        account::timezone
    )
    .also_in_shared_rooms(),
    command!(
        "language",
        "[LANGUAGE]",
        say::commands::about_language,
        Anyone,
        language::language
    )
    .also_in_shared_rooms(),
    command!(
        "org",
        "[NAME | pin | unpin]",
        say::commands::about_org,
        Anyone,
        account::org
    )
    .also_in_shared_rooms(),
    command!("room", "[NAME]", say::rooms::about_room, Anyone, room::room).also_in_shared_rooms(),
    command!(
        "connect",
        "CODE",
        say::commands::about_connect,
        Anyone,
        help::help
    )
    .also_in_shared_rooms(),
    command!("join", "", say::people::about_join, Anyone, people::join).also_in_shared_rooms(),
    command!(
        "disconnect",
        "",
        say::commands::about_disconnect,
        Anyone,
        account::disconnect
    )
    .also_in_shared_rooms(),
    command!(
        "invite",
        "@PERSON… [ROLE] | NAME [ROLE]",
        say::commands::about_invite,
        Admins,
        invite::invite
    )
    .also_in_shared_rooms(),
    command!(
        "role",
        "NAME ROLE",
        say::people::about_role,
        Admins,
        people::role
    )
    .also_in_shared_rooms(),
    command!(
        "remove",
        "NAME",
        say::people::about_remove,
        Admins,
        people::remove
    )
    .also_in_shared_rooms(),
    command!(
        "members",
        "",
        say::commands::about_members,
        AdminsInPrivate,
        admin::members
    )
    .also_in_shared_rooms(),
    command!(
        "unlink",
        "NAME",
        say::commands::about_unlink,
        AdminsInPrivate,
        admin::unlink
    )
    .also_in_shared_rooms(),
    command!(
        "freeze",
        "",
        say::commands::about_freeze,
        Admins,
        admin::freeze
    )
    .also_in_shared_rooms(),
    command!(
        "unfreeze",
        "",
        say::commands::about_unfreeze,
        Admins,
        admin::unfreeze
    )
    .also_in_shared_rooms(),
];
