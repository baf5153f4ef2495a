//! What the gateway's own commands work with.

use std::ops::Deref;

use assent_adapter::Mention;
use assent_base::text::{clip, one_line};
use assent_core::{catalogue::Phrase, say};
use assent_gate::pack::{CommandContext, WhoMayUse};

use crate::comms::turn::ChatTurn;

const MAX_REFUSAL_CHARS: usize = 1500;

/// How a command is listed, and who may use it.
#[derive(Clone, Copy)]
pub struct CommandInfo {
    pub name: &'static str,
    pub usage: &'static str,
    pub about: fn() -> Phrase,
    pub who: WhoMayUse,
    pub works_in_shared_rooms: bool,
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

/// A reason may quote outside text. So it never opens the message, where it could pass for a
/// receipt.
pub fn refusal_text(turn: &ChatTurn<'_>, reason: impl ToString) -> String {
    let mut reason = one_line(&clip(&turn.language.show(reason), MAX_REFUSAL_CHARS));
    if !reason.ends_with(['.', '?', '…', '。', '？']) {
        reason.push_str(&turn.text(say::commands::full_stop()));
    }
    turn.text(say::commands::refused(&reason))
}
