//! An action in a line or two: what it does, where it was asked for, and where it stands.

use assent_adapter::Verdict;
use assent_base::text::{clip, one_line};
use assent_core::{catalogue::Phrase, say, spell};

use crate::{
    action::{Action, Ask, StandingNote, State, Step},
    caller::Mode,
};

const MAX_CLIENT_CHARS: usize = 80;

impl Action {
    /// What its chosen steps do, on one line.
    pub fn summary(&self) -> String {
        self.chosen_steps()
            .map(Step::summary)
            .reduce(|steps, next| say::gate::steps_then(&steps, &next).into())
            .unwrap_or_default()
    }

    /// Where it was asked for, in words: "in a group on slack".
    pub fn place(&self) -> String {
        place(self).into()
    }

    /// Where it stands and who decided, in a line.
    pub fn status_line(&self) -> String {
        let yes = &names_that_said(self, Verdict::Yes);
        let no = &names_that_said(self, Verdict::No);
        let line = match self.state() {
            State::Parked => say::gate::is_parked(),
            State::Seconding => say::gate::is_seconding(yes),
            State::Running => say::gate::is_running(yes),
            State::Succeeded if self.is_question() => say::gate_cards::question_answered(yes),
            State::Succeeded => say::gate::has_succeeded(yes),
            State::Failed => say::gate::has_failed(yes),
            State::Unknown if yes.is_empty() => say::gate::is_void(),
            State::Unknown => say::gate::is_unknown(yes),
            State::Stale => say::gate::is_stale(yes),
            State::Cancelled if self.has_started() => say::gate::was_stopped(yes),
            State::Cancelled if no.is_empty() => say::gate::was_withdrawn(),
            State::Cancelled => say::gate::was_declined(no),
            State::Expired => say::gate::has_expired(),
            State::Superseded => say::gate::was_superseded(),
        };
        line.into()
    }

    /// What its prompt says besides the steps, such as that it can't be undone.
    pub fn warning(&self) -> Option<String> {
        let mut notes = Vec::new();
        if self.state() == State::Parked {
            notes.extend(self.notes.iter().map(ToString::to_string));
        }
        notes.extend(undo_warning(self));
        Some(notes.join(" ")).filter(|words| !words.is_empty())
    }
}

pub fn place(action: &Action) -> Phrase {
    match &action.origin {
        _ if action.proposed.is_some() => say::gate_cards::as_proposal(),
        Mode::Comms(conversation) if conversation.direct => say::gate::in_direct_chat(&action.via),
        Mode::Comms(_) => say::gate::in_group(&action.via),
        Mode::Mcp(grant) => {
            let client = one_line(&clip(&grant.client, MAX_CLIENT_CHARS));
            say::gate::through_client(&client)
        }
        Mode::ConnectCode => say::gate::with_connect_code(&action.via),
        Mode::User(_) | Mode::Headless | Mode::Routine(_) => say::gate::in_console(),
    }
}

/// Names the chosen steps that cannot be undone, if there are any.
pub fn undo_warning(action: &Action) -> Option<String> {
    let numbers: Vec<_> = action
        .numbered_steps()
        .filter(|(_, step)| !step.prepared.undoable)
        .map(|(number, _)| number.to_string())
        .collect();
    if numbers.is_empty() {
        None
    } else if action.steps.len() == 1 {
        Some(say::gate::cannot_be_undone().into())
    } else {
        Some(say::gate::steps_cannot_be_undone(numbers.len(), &spell::list(&numbers)).into())
    }
}

/// What a receipt says of the standing YES that the action began, or that covered it.
pub fn standing_note(action: &Action) -> Option<Phrase> {
    let tool = &action.steps.first()?.tool;
    Some(match action.standing.as_ref()? {
        StandingNote::Granted { until } => say::gate_cards::standing_granted(until, tool),
        StandingNote::Used { until, .. } => say::gate_cards::standing_used(tool, until),
    })
}

/// The org's name in brackets, for a reader who is in several orgs.
pub fn org_tag(ask: Option<&Ask>) -> String {
    match ask.and_then(|ask| ask.org_name.as_ref()) {
        Some(name) => format!("[{name}] "),
        None => String::new(),
    }
}

pub fn names_that_said(action: &Action, verdict: Verdict) -> String {
    let decisions = action.decisions.iter();
    decisions
        .filter(|decision| decision.verdict == verdict)
        .map(|decision| decision.person.name.clone())
        .reduce(|names, name| say::gate::names_and(&names, &name).into())
        .unwrap_or_default()
}
