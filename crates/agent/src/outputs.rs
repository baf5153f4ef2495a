//! What calls printed, as the agent meets it: logs that outlast their turn, and pictures.
//!
//! A log is known by its name, in a result or a receipt. So whoever is not shown that part of the
//! history does not learn of the log, and the gate decides again when one is read.

use std::{iter::once, time::Duration};

use assent_ai::{Capacity, Picture, ToolCall, estimate_tokens};
use assent_core::files::log_names;
use assent_gate::{Call, Called, Mode, Printed, ToolResult};

use crate::{
    attachments::can_be_shown,
    oversized::{ReadMore, page_of},
    record::{REMEMBERED_TOKENS, TurnRecord},
    role_tools::ToolsByRole,
    services::Services,
    turn::Turn,
    turn_state::TurnState,
};

/// How many of the latest logs a model is reminded of.
const MAX_LISTED: usize = 10;
pub const PICTURES_NOTE: &str =
    "\nThe pictures that tools return are shown to you with this turn's first message.";

/// What a model is told of the logs that this turn's input and earlier turns name, if they do.
pub fn reminder(state: &TurnState) -> Option<String> {
    let mut names = Vec::new();
    let turns = once(&state.record).chain(&state.history);
    for name in turns.flat_map(texts_of).flat_map(log_names) {
        if names.len() < MAX_LISTED && !names.contains(&name) {
            names.push(name);
        }
    }
    let names = names.join(", ");
    (!names.is_empty()).then(|| format!("\nreadMore reads these logs, newest first: {names}."))
}

fn texts_of(turn: &TurnRecord) -> impl Iterator<Item = &str> {
    let results = turn.rounds.iter().rev().flat_map(|round| &round.results);
    results.chain([&turn.ask]).map(String::as_str)
}

pub fn printed_by(outcome: &ToolResult<Called>) -> Option<Printed> {
    match outcome {
        Ok(Called::Read(result)) => Printed::of(result),
        Ok(Called::Write(_)) => None,
        Err(error) => error.output.as_deref().cloned(),
    }
}

/// Stores a result that later turns would not remember whole. Returns the line that names its log.
pub async fn keep_for_later(
    services: &Services,
    turn: &Turn<'_>,
    tool: &str,
    result: &str,
    tokens_shown: usize,
) -> Option<String> {
    let has_later_turns = !matches!(turn.caller.mode, Mode::Headless);
    if !has_later_turns || estimate_tokens(result) <= REMEMBERED_TOKENS.min(tokens_shown) {
        return None;
    }
    let keeping = services.gate.keep_result(turn.caller, tool, result.into());
    Some(format!("\n[kept as {}]", Box::pin(keeping).await.log?))
}

/// Answers a call of `readMore` that names a log.
pub async fn read_log(
    services: &Services,
    turn: &Turn<'_>,
    call: &ToolCall,
    tokens: usize,
) -> ToolResult<Called> {
    let request = ReadMore::of(call)?;
    let name = request.log.clone().unwrap_or_default();
    let text = services.gate.read_log(turn.caller, &name).await?;
    Ok(Called::Read(page_of(&text, &name, request, tokens)?.into()))
}

/// The call that printed the log which `readMore` has read, if it read one. A log's name tells its
/// tool, but not its arguments.
pub fn source_of_log(read_more: &ToolCall) -> Option<Call> {
    let name = ReadMore::of(read_more).ok()?.log?;
    let (tool, _id) = name.trim().rsplit_once('-')?;
    Some(Call {
        tool: tool.to_owned(),
        args: serde_json::Value::Null,
    })
}

/// Adds an output's pictures to those that the model is shown, as far as it has room for them.
pub async fn show_pictures(
    services: &Services,
    turn: &Turn<'_>,
    printed: &Printed,
    capacity: Capacity,
    shown: &mut Vec<Picture>,
) {
    for (file, bytes) in services.gate.pictures(turn.caller, printed).await {
        if can_be_shown(&file, capacity, shown.len()) {
            shown.push(Picture::new(&file.media_type, &bytes));
        }
    }
}

/// How long these calls may take beyond the turn's deadline: an admin has given one of them a
/// time-out of its own.
pub fn extra_time(tools: &ToolsByRole, calls: &[ToolCall]) -> Duration {
    let called = calls.iter().filter_map(|call| tools.flat.find(&call.name));
    let reads = called.filter(|tool| !tool.is_write);
    let timeouts = reads.filter_map(|tool| tool.timeout);
    timeouts.max().unwrap_or_default()
}
