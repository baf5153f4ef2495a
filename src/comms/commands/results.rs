//! Shows what came of a read that a command made, and tells the agent's later turns of it.

use assent_agent::history;
use assent_base::{
    error::Result,
    text::{clip, one_line},
};
use assent_core::{delivery::Outgoing, jobs::Lease, say};
use assent_gate::{Call, Caller, Extent, ShownRead, ToolError};
use serde_json::Value;

use crate::comms::{attachments, failures::TurnFailure, turn::ChatTurn};

const MAX_CAUSE_CHARS: usize = 600;
const MAX_NOTED_ARGUMENT_CHARS: usize = 300;

/// Shows a read's result, and ends the turn.
pub async fn show(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    call: &Call,
    result: Value,
    lease: &mut Lease,
) -> Result<()> {
    let gate = &turn.services.gate;
    let shown = gate
        .show_read(caller, &call.tool, result, turn.locale())
        .await;
    end_turn(turn, caller, call, shown, lease).await
}

/// Shows why a read failed, with what it had printed, and ends the turn.
pub async fn show_failure(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    call: &Call,
    failure: ToolError,
    lease: &mut Lease,
) -> Result<()> {
    turn.services.failures.report(TurnFailure::Refused);
    let cause = one_line(&clip(&turn.language.show(&failure), MAX_CAUSE_CHARS));
    let mut text = turn.text(say::runs::read_failed(&call.tool, &cause));
    let printed = failure.output.map(|printed| *printed);
    text.extend(
        turn.language
            .scope(|| printed.as_ref().map(|it| it.excerpt(Extent::ANSWER))),
    );
    let shown = ShownRead {
        text,
        printed,
        files: Vec::new(),
    };
    end_turn(turn, caller, call, shown, lease).await
}

async fn end_turn(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    call: &Call,
    shown: ShownRead,
    lease: &mut Lease,
) -> Result<()> {
    let arguments = clip(&call.args.to_string(), MAX_NOTED_ARGUMENT_CHARS);
    let name = &caller.member.name;
    let note = format!("{name} ran {} with {arguments}.\n{}", call.tool, shown.text);
    let mut tx = turn.services.store.begin().await?;
    turn.lock_orgs(&mut tx, None).await?;
    let calls = std::slice::from_ref(call);
    let thread = history::Thread::without_follow_up(turn.conversation);
    history::note_result(&mut tx, caller, thread, calls, &note).await?;
    let Some(printed) = &shown.printed else {
        attachments::send(turn, &mut tx, caller, &shown.files).await?;
        let notice = Outgoing::Notice(shown.text);
        return turn.end(tx, Some(notice), None, lease).await;
    };
    // The last message goes through the turn's end, which asks again about whatever still waits.
    let mut messages = vec![Outgoing::Notice(shown.text)];
    messages.extend(assent_gate::attachments(caller, printed));
    let last = messages.pop();
    for message in messages {
        turn.send(&mut tx, message).await?;
    }
    turn.end(tx, last, None, lease).await
}
