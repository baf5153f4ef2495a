//! Shows what came of a read that a command made, and tells the agent's later turns of it.

use assent_agent::history;
use assent_base::{
    error::Result,
    text::{clip, one_line},
};
use assent_core::{
    catalogue::Locale,
    delivery::Outgoing,
    files::{attached, spell_size},
    jobs::Lease,
    say,
};
use assent_gate::{Call, Caller, Extent, Preview, Printed, ToolError};
use serde_json::{Value, json};

use crate::comms::{attachments, failures::TurnFailure, turn::ChatTurn};

pub const MAX_RESULT_CHARS: usize = 6000;
const MAX_CAUSE_CHARS: usize = 600;
const MAX_NOTED_ARGUMENT_CHARS: usize = 300;

/// What the chat is sent of one read.
struct Shown {
    text: String,
    /// Its log and its pictures follow the text.
    printed: Option<Printed>,
}

/// Shows a read's result, and ends the turn.
pub async fn show(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    call: &Call,
    result: Value,
    lease: &mut Lease,
) -> Result<()> {
    let gate = &turn.services.gate;
    let tool = &call.tool;
    let result = match result {
        Value::String(text) if text.trim().contains('\n') || !Extent::ANSWER.fits(&text) => {
            let printed = gate.keep_result(caller, tool, text).await;
            printed.add_to(Value::Null)
        }
        other => other,
    };
    let mut shown = Shown {
        text: show_result(tool, &result, turn.locale()),
        printed: Printed::of(&result),
    };
    if shown.printed.is_none() && shown.text.chars().nth(MAX_RESULT_CHARS).is_some() {
        let printed = gate.keep_result(caller, tool, format!("{result:#}")).await;
        if let Some(log) = &printed.log {
            let whereabouts = turn.text(say::runs::result_is_in_log(log));
            shown.text = format!("{}\n{whereabouts}", shown.text);
        }
        shown.printed = Some(printed);
    }
    end_turn(turn, caller, call, shown, &result, lease).await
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
    let cause = one_line(&clip(&failure.message, MAX_CAUSE_CHARS));
    let mut text = turn.text(say::runs::read_failed(&call.tool, &cause));
    let printed = failure.output.map(|printed| *printed);
    text.extend(printed.as_ref().map(|it| it.excerpt(Extent::ANSWER)));
    let shown = Shown { text, printed };
    end_turn(turn, caller, call, shown, &Value::Null, lease).await
}

async fn end_turn(
    turn: &ChatTurn<'_>,
    caller: &Caller,
    call: &Call,
    shown: Shown,
    result: &Value,
    lease: &mut Lease,
) -> Result<()> {
    let arguments = clip(&call.args.to_string(), MAX_NOTED_ARGUMENT_CHARS);
    let name = &caller.member.name;
    let note = format!("{name} ran {} with {arguments}.\n{}", call.tool, shown.text);
    let mut tx = turn.services.store.begin().await?;
    turn.lock_orgs(&mut tx, None).await?;
    let calls = std::slice::from_ref(call);
    history::note_result(&mut tx, caller, turn.conversation, calls, &note).await?;
    let Some(printed) = &shown.printed else {
        let files: Vec<_> = attached(result).collect();
        attachments::send(turn, &mut tx, caller, &files).await?;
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

/// A read's result as plain text. Of a large one only the start is shown, and of its output the
/// end.
pub fn show_result(tool: &str, result: &Value, locale: Locale) -> String {
    let Some(printed) = Printed::of(result) else {
        return show_fields(tool, result, locale);
    };
    // What it printed is what was asked for, and the rest only says that it went well.
    let heading = match printed.bytes {
        0 => show_fields(tool, &Printed::rest_of(result), locale),
        _ => say::commands::result_heading(tool).text(locale),
    };
    format!("{heading}{}", printed.excerpt(Extent::ANSWER))
}

fn show_fields(tool: &str, result: &Value, locale: Locale) -> String {
    let mut room = MAX_RESULT_CHARS;
    let start = start_of(result, &mut room);
    let fields = if start.is_object() {
        start
    } else {
        json!({ "result": start })
    };
    let heading = say::commands::result_heading(tool).text(locale);
    let text = Preview::new(heading).arguments(&fields).in_full();
    if room > 0 && text.chars().nth(MAX_RESULT_CHARS).is_none() {
        return text;
    }
    let size = spell_size(result.to_string().len() as u64);
    let note = say::commands::result_cut(&size).text(locale);
    format!("{}\n{note}", clip(&text, MAX_RESULT_CHARS))
}

/// Enough of `value` to fill `room` characters, so that the rest of a large result is never laid
/// out.
fn start_of(value: &Value, room: &mut usize) -> Value {
    *room = room.saturating_sub(1);
    match value {
        Value::String(text) => {
            let start = clip(text, *room);
            *room = room.saturating_sub(start.chars().count());
            start.into()
        }
        Value::Array(items) => items
            .iter()
            .map_while(|item| (*room > 0).then(|| start_of(item, room)))
            .collect(),
        Value::Object(entries) => entries
            .iter()
            .map_while(|(key, entry)| (*room > 0).then(|| (key, start_of(entry, room))))
            .collect(),
        other => other.clone(),
    }
}

#[test]
fn a_large_result_is_shown_from_its_start_with_its_size() {
    let show = |tool, result: &Value| show_result(tool, result, Locale::default());
    let shown = show(
        "logs",
        &json!({ "lines": vec![json!({ "at": 1, "text": "ok" }); 50_000] }),
    );
    assert!(
        shown.starts_with("From logs:\nlines 1 › at: 1\nlines 1 › text: ok\n"),
        "{shown}"
    );
    assert!(
        shown.contains("The rest is not shown") && shown.chars().count() < MAX_RESULT_CHARS + 100,
        "{shown}"
    );
    assert_eq!(show("logs", &json!("ok")), "From logs:\nresult: ok");
}
