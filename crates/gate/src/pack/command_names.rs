//! How typed names are compared, and the names that an org's own commands cannot take.

use std::sync::Arc;

use crate::Tool;

/// Every chat command that assent has in any build, so that data moves between builds.
const BUILT_IN: &[&str] = &[
    "approve",
    "campaigns",
    "channels",
    "connect",
    "delete",
    "digest",
    "disconnect",
    "done",
    "draft",
    "drafts",
    "edit",
    "every",
    "file",
    "forget",
    "freeze",
    "help",
    "history",
    "inbox",
    "invite",
    "join",
    "language",
    "login",
    "members",
    "memory",
    "move",
    "new",
    "org",
    "pasted",
    "pending",
    "post",
    "posts",
    "prompt",
    "reject",
    "remember",
    "remind",
    "remove",
    "reply",
    "role",
    "room",
    "routines",
    "run",
    "spend",
    "start",
    "stats",
    "timezone",
    "tools",
    "undo",
    "unfreeze",
    "unlink",
    "whoami",
];

/// Whether a name is that of a built-in chat command, in any letter case.
pub fn is_built_in_command(name: &str) -> bool {
    BUILT_IN.contains(&command_key(name).as_str())
}

/// The form in which commands' names are compared. `-` and `_` are alike, since Telegram takes only
/// the second for part of a command.
pub fn command_key(name: &str) -> String {
    name.trim().to_lowercase().replace('-', "_")
}

/// The tool of exactly this name, or else one that differs only in letter case, `-` and `_`.
pub fn find_tool<'a>(
    mut tools: impl Iterator<Item = &'a Arc<Tool>> + Clone,
    name: &str,
) -> Option<&'a Arc<Tool>> {
    let key = command_key(name);
    let exact = tools.clone().find(|tool| tool.name() == name);
    exact.or_else(|| tools.find(|tool| command_key(tool.name()) == key))
}
