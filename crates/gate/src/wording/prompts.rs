//! The text of a prompt: in full, in its short form, and as it reads once it is decided.

use assent_base::language::{Language, Localized};
use assent_core::{delivery::Card, say};
use jiff::Timestamp;

use super::summary::{org_tag, place, undo_warning};
use crate::{
    action::{Action, Ask, ReminderKind, Step},
    preview::quote,
};

/// Who reads a prompt, which decides what it must say of who asks.
#[derive(Clone, Copy)]
pub(super) enum Reader<'a> {
    /// A requester who is not in chat.
    OutsideChat,
    Asked(&'a Ask),
    Room,
}

impl<'a> Reader<'a> {
    /// A card that began as the requester's own prompt goes on reading like that.
    pub(super) fn of_card(action: &'a Action) -> Self {
        let own = action.requesters_ask();
        let in_group = own.filter(|ask| !ask.conversation.direct);
        in_group.map_or(Self::Room, Self::Asked)
    }

    fn ask(self) -> Option<&'a Ask> {
        match self {
            Self::Asked(ask) => Some(ask),
            Self::OutsideChat | Self::Room => None,
        }
    }
}

/// The prompt. `notes` stand between the steps and the question. With no `ask`, it is for a
/// requester outside chat.
pub fn prompt(action: &Action, ask: Option<&Ask>, notes: &[Localized]) -> Card {
    let language = ask.map(|ask| ask.language).unwrap_or_default();
    language.scope(|| {
        let mut notes: Vec<_> = notes.iter().map(Localized::to_string).collect();
        notes.extend(undo_warning(action));
        if action.steps.len() > 1 && ask.is_some_and(|ask| action.is_requester(ask)) {
            notes.push(say::gate::choose_steps(action.steps.len()).into());
        }
        let question = say::gate::question().to_string();
        let reader = ask.map_or(Reader::OutsideChat, Reader::Asked);
        card(action, reader, &paragraphs(&[&notes.join("\n"), &question]))
    })
}

/// The short form of the prompt: its main values, and the same question.
pub fn reminder(action: &Action, ask: &Ask, kind: ReminderKind) -> Card {
    let lead = match kind {
        ReminderKind::AfterReply => say::gate::still_waiting(),
        ReminderKind::AnswerInDoubt => say::gate::to_be_sure(),
        ReminderKind::AnswerTooEarly => say::gate::came_too_early(),
        ReminderKind::Unanswered => say::gate::reminder(),
    };
    ask.language.scope(|| {
        let body = short_body(action, ask);
        let question = say::gate::question().to_string();
        short_card(paragraphs(&[&lead.to_string(), &body, &question]))
    })
}

/// The prompt as it reads once it is decided. It never starts as a receipt does, so that an action
/// has only one of those.
pub fn decided(action: &Action, ask: &Ask) -> Card {
    ask.language
        .scope(|| card(action, Reader::Asked(ask), &action.status_line()))
}

/// The short form as it reads once it is decided.
pub fn decided_reminder(action: &Action, ask: &Ask) -> Card {
    ask.language.scope(|| {
        let body = short_body(action, ask);
        short_card(paragraphs(&[&body, &action.status_line()]))
    })
}

/// The note that the same call ran a short while ago. `step` is its number, in a plan of several.
pub fn already_ran(step: Option<usize>, ran_at: Timestamp, now: Timestamp) -> Localized {
    let ago = say::gate::minutes(ran_at.duration_until(now).as_mins().max(0));
    match step {
        Some(step) => say::gate::step_already_ran(step, ago).into(),
        None => say::gate::already_ran(ago).into(),
    }
}

/// Asks which of several waiting actions a bare answer was meant for.
pub fn which_one(actions: &[&Action]) -> String {
    let choice = |action: &&Action| {
        say::gate_answers::choice(&action.id, action.requester_name(), &action.summary())
            .to_string()
    };
    let choices: Vec<_> = actions.iter().map(choice).collect();
    let example = actions.first().map(|action| action.id.to_string());
    say::gate_answers::which_one(&choices.join("\n\n"), &example.unwrap_or_default()).into()
}

pub(super) fn card(action: &Action, reader: Reader<'_>, closing: &str) -> Card {
    let mut introduction = introduction(action, reader);
    if let Some(words) = action.words().filter(|_| !introduction.is_empty()) {
        introduction = format!("{introduction}\n{}", quote(words));
    }
    let text = |show: fn(&Step) -> String| {
        // A question's one step would only repeat its words.
        let steps = (!action.is_question()).then(|| steps(action, show));
        let text = paragraphs(&[&introduction, &steps.unwrap_or_default(), closing]);
        format!("{}{text}", org_tag(reader.ask()))
    };
    Card {
        full: text(|step| step.prepared.preview.in_full()),
        short: text(Step::summary),
        language: Language::current(),
    }
}

fn short_card(text: String) -> Card {
    Card {
        full: text.clone(),
        short: text,
        language: Language::current(),
    }
}

fn short_body(action: &Action, ask: &Ask) -> String {
    let introduction = introduction(action, Reader::Asked(ask));
    let text = paragraphs(&[&introduction, &steps(action, Step::summary)]);
    format!("{}{text}", org_tag(Some(ask)))
}

/// A line on who asks, or nothing where the reader knows.
fn introduction(action: &Action, reader: Reader<'_>) -> String {
    let requester = action.requester_name();
    let id = &action.id;
    let line = match (reader, &action.proposed) {
        (_, Some(question)) if action.is_question() => say::gate_cards::asks(&question.by, id),
        (_, Some(proposed)) => say::gate_cards::proposes(&proposed.by, id),
        (Reader::OutsideChat, None) => return String::new(),
        (Reader::Room, None) => say::gate_cards::asks(requester, id),
        (Reader::Asked(ask), None) if action.is_expected(ask) => {
            if ask.conversation.direct {
                return String::new();
            }
            say::gate_cards::asks(requester, id)
        }
        (Reader::Asked(ask), None) if action.is_requester(ask) => {
            say::gate::asked_in_your_name(place(action), id)
        }
        (Reader::Asked(_), None) => say::gate::needs_your_approval(requester, place(action), id),
    };
    line.into()
}

/// The steps, each written by `show`.
fn steps(action: &Action, show: fn(&Step) -> String) -> String {
    if let [only] = &action.steps[..] {
        return show(only);
    }
    let numbered = |(number, step)| format!("{number}. {}", show(step));
    let steps: Vec<_> = action.numbered_steps().map(numbered).collect();
    steps.join("\n\n")
}

pub(super) fn paragraphs(parts: &[&str]) -> String {
    let mut parts = parts.to_vec();
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}
