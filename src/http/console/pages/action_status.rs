//! Where an action stands, as every page shows it. `assets/agents/card.js` has the same labels.

use assent_gate::{Action, State, WorkReport, WorkState};

use crate::http::{advice, console::parts::*};

/// An action that only queued its work is labelled by what became of that.
pub fn label(action: &Action, work: &WorkReport) -> Html {
    let (tone, words) = match action.state() {
        State::Parked => (Tone::Warn, "Needs a YES"),
        State::Seconding => (Tone::Warn, "Needs a second"),
        State::Running => (Tone::Info, "Running"),
        State::Succeeded => of_work(work.state()),
        State::Failed => (Tone::Bad, "Failed"),
        State::Unknown => (Tone::Bad, "Outcome unknown"),
        State::Cancelled | State::Stale if action.has_started() => (Tone::Warn, "Stopped part-way"),
        State::Cancelled => (Tone::Plain, "Cancelled"),
        State::Expired => (Tone::Plain, "Expired"),
        State::Superseded => (Tone::Plain, "Replaced"),
        State::Stale => (Tone::Plain, "Out of date"),
    };
    badge(tone, words)
}

fn of_work(state: Option<WorkState>) -> (Tone, &'static str) {
    match state {
        None | Some(WorkState::Succeeded | WorkState::Scheduled) => (Tone::Good, "Done"),
        Some(WorkState::Queued) => (Tone::Info, "Queued"),
        Some(WorkState::Manual) => (Tone::Warn, "To do by hand"),
        Some(WorkState::Failed) => (Tone::Bad, "Failed"),
        Some(WorkState::Unknown) => (Tone::Bad, "Outcome unknown"),
        Some(WorkState::Cancelled) => (Tone::Plain, "Called off"),
        Some(WorkState::Removed) => (Tone::Plain, "No longer on record"),
    }
}

/// The gate's sentence, less the sign that leads it in chat.
pub fn verdict(action: &Action) -> String {
    let line = action.status_line();
    line.trim_start_matches(|c: char| !c.is_alphanumeric())
        .to_owned()
}

/// The receipt and what came after it, for someone who may see the action's values. A receipt that
/// says "Done" is left out once that would mislead.
pub fn outcome(action: &Action, work: &WorkReport) -> Html {
    let misleads = action.state() == State::Succeeded && work.belies_done();
    let receipt = action.receipt().filter(|_| !misleads);
    let lines = work.lines().into_iter();
    html![
        receipt.map(|receipt| prose(soft(receipt))),
        Html::from_iter(lines.map(|line| prose(advice::for_page(&line)))),
    ]
}

/// Whether it may change before long, with nothing done on the page that shows it.
pub fn may_change(action: &Action, work: &WorkReport) -> bool {
    !action.state().has_ended() || work.is_under_way()
}
