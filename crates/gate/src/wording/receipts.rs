//! The text of a receipt, which tells how an action ended.

use assent_base::text::{clip, last_words};
use assent_core::{catalogue::Phrase, say};

use super::{
    running::{SLOW_AFTER, spell_time},
    summary::org_tag,
};
use crate::{
    action::{Action, Ask, Progress, State, Step},
    output::Extent,
    preview::block,
};

const MAX_NOTE_CHARS: usize = 600;

impl Action {
    /// The words of its receipt, once it has ended.
    pub fn receipt(&self) -> Option<String> {
        self.state().has_ended().then(|| receipt(self, None))
    }
}

/// The receipt of an action that has ended. With no `ask`, it is for a reader outside chat.
pub fn receipt(action: &Action, ask: Option<&Ask>) -> String {
    receipt_as(action.state(), action, ask, &action.why)
}

/// The reply to an answer that came after its action was decided, or after its time was up.
pub fn too_late(action: &Action, ask: Option<&Ask>) -> String {
    if action.state() == State::Expired || action.state().is_waiting() {
        let why = say::gate_receipts::ask_again().to_string();
        receipt_as(State::Expired, action, ask, &why)
    } else {
        say::gate_answers::no_longer_waiting(&action.summary(), &action.status_line()).into()
    }
}

fn receipt_as(state: State, action: &Action, ask: Option<&Ask>, why: &str) -> String {
    let what = &format!("{}{}", org_tag(ask), steps_and_outcomes(action));
    let outcome = match state {
        State::Succeeded => say::gate_receipts::done(what),
        State::Failed => say::gate_receipts::failed(what),
        State::Unknown => say::gate_receipts::unknown(what),
        State::Expired => say::gate_receipts::expired(what),
        _ => say::gate_receipts::cancelled(what),
    };
    format!("{outcome}\n{why}").trim_end().to_owned()
}

fn steps_and_outcomes(action: &Action) -> String {
    let steps = &action.steps[..];
    if let [only] = steps {
        return step_with_report(only);
    }
    if !action.has_started() {
        return action.summary();
    }
    let ran = steps.iter().filter_map(Step::done).count();
    let is_in_doubt = |step: &Step| matches!(step.progress, Progress::Unknown(_));
    let heading = if steps.iter().any(is_in_doubt) {
        say::gate_receipts::steps_ran_for_sure(ran, steps.len())
    } else {
        say::gate_receipts::steps_ran(ran, steps.len())
    };
    let mut lines = vec![heading.to_string()];
    for (number, step) in (1..).zip(steps) {
        let what = step_with_report(step);
        lines.push(say::gate_receipts::step_line(number, outcome(step), &what).into());
    }
    lines.join("\n")
}

fn outcome(step: &Step) -> Phrase {
    match step.progress {
        Progress::Succeeded(_) => say::gate_receipts::step_done(),
        Progress::Failed(_) => say::gate_receipts::step_failed(),
        Progress::Running | Progress::Unknown(_) => say::gate_receipts::step_unknown(),
        Progress::LeftOut => say::gate_receipts::step_left_out(),
        Progress::NotRun => say::gate_receipts::step_not_run(),
    }
}

/// The step's summary, and under it the tool's note or the cause of its failure, and its output.
fn step_with_report(step: &Step) -> String {
    let run = &step.run;
    let mut text = step.summary();
    if run.took >= SLOW_AFTER {
        text = say::runs::took(&text, spell_time(run.took)).into();
    }
    if let Some(report) = report(step) {
        text = format!("{text}\n{report}");
    }
    text.extend(run.printed.as_ref().map(|it| it.excerpt(Extent::RECEIPT)));
    text
}

fn report(step: &Step) -> Option<String> {
    let start_of = |text: &str| block(&clip(text.trim(), MAX_NOTE_CHARS));
    Some(match &step.progress {
        Progress::Unknown(cause) => say::gate_receipts::unknown_cause(&start_of(cause)).into(),
        _ if step.run.repeats_result => return None,
        Progress::Succeeded(done) if !done.note.trim().is_empty() => {
            format!("→{}", start_of(&done.note))
        }
        Progress::Failed(cause) => {
            // A program says what went wrong at the end of its output.
            let end = block(&last_words(cause.trim(), MAX_NOTE_CHARS));
            say::gate_receipts::failure_cause(&end).into()
        }
        _ => return None,
    })
}
