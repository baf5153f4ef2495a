//! What the gateway's own commands work with.

use std::ops::Deref;

use assent_adapter::Mention;
use assent_core::catalogue::Phrase;
use assent_gate::pack::{CommandContext, WhoMayUse};

use crate::comms::turn::ChatTurn;

/// How a command is listed, and who may use it.
#[derive(Clone, Copy)]
pub struct CommandInfo {
    pub name: &'static str,
    pub usage: &'static str,
    pub about: fn() -> Phrase,
    pub who: WhoMayUse,
}

/// All that a pack's command is given, and the turn itself too.
pub struct BuiltInContext<'a> {
    pub common: &'a CommandContext<'a>,
    pub turn: &'a ChatTurn<'a>,
    /// The people whom the command's message mentions.
    pub mentions: &'a [Mention],
    pub all_commands: &'a [CommandInfo],
}

impl<'a> Deref for BuiltInContext<'a> {
    type Target = CommandContext<'a>;

    fn deref(&self) -> &Self::Target {
        self.common
    }
}
