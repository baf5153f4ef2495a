//! The text of a prompt: in full, in its short form, and as it reads once it is decided.

use assent_core::{delivery::Card, say};
use jiff::Timestamp;

use super::summary::{org_tag, place, undo_warning};
use crate::action::{Action, Ask, ReminderKind, Step};

/// The prompt. `notes` stand between the steps and the question. With no `ask`, it is for a
/// requester outside chat.
pub fn prompt(action: &Action, ask: Option<&Ask>, notes: &[String]) -> Card {
    let mut notes = notes.to_vec();
    notes.extend(undo_warning(action));
    if action.steps.len() > 1 && ask.is_some_and(|ask| action.is_requester(ask)) {
        notes.push(say::gate::choose_steps(action.steps.len()).into());
    }
    let question = say::gate::question().to_string();
    card(action, ask, &paragraphs(&[&notes.join("\n"), &question]))
}

/// The short form of the prompt: its main values, and the same question.
pub fn reminder(action: &Action, ask: &Ask, kind: ReminderKind) -> Card {
    let lead = match kind {
        ReminderKind::AfterReply => say::gate::still_waiting(),
        ReminderKind::AnswerInDoubt => say::gate::to_be_sure(),
        ReminderKind::AnswerTooEarly => say::gate::came_too_early(),
        ReminderKind::Unanswered => say::gate::reminder(),
    };
    let body = body(action, Some(ask), Step::summary);
    let question = say::gate::question().to_string();
    short_card(paragraphs(&[&lead.to_string(), &body, &question]))
}

/// The prompt as it reads once it is decided. It never starts as a receipt does, so that an action
/// has only one of those.
pub fn decided(action: &Action, ask: &Ask) -> Card {
    card(action, Some(ask), &action.status_line())
}

/// The short form as it reads once it is decided.
pub fn decided_reminder(action: &Action, ask: &Ask) -> Card {
    let body = body(action, Some(ask), Step::summary);
    short_card(paragraphs(&[&body, &action.status_line()]))
}

/// The note that the same call ran a short while ago. `step` is its number, in a plan of several.
pub fn already_ran(step: Option<usize>, ran_at: Timestamp, now: Timestamp) -> String {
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

fn card(action: &Action, ask: Option<&Ask>, closing: &str) -> Card {
    let text = |show: fn(&Step) -> String| paragraphs(&[&body(action, ask, show), closing]);
    Card {
        full: text(|step| step.prepared.preview.in_full()),
        short: text(Step::summary),
    }
}

fn short_card(text: String) -> Card {
    Card {
        full: text.clone(),
        short: text,
    }
}

/// The steps, each written by `show`, under a line on who asks where the reader may not know.
fn body(action: &Action, ask: Option<&Ask>, show: fn(&Step) -> String) -> String {
    let introduction: String = match ask.filter(|ask| !action.is_expected(ask)) {
        None => String::new(),
        Some(ask) if action.is_requester(ask) => {
            say::gate::asked_in_your_name(place(action), &action.id).into()
        }
        Some(_) => {
            let requester = action.requester_name();
            say::gate::needs_your_approval(requester, place(action), &action.id).into()
        }
    };
    let steps = if let [only] = &action.steps[..] {
        show(only)
    } else {
        let numbered = |(number, step)| format!("{number}. {}", show(step));
        let steps: Vec<_> = action.numbered_steps().map(numbered).collect();
        steps.join("\n\n")
    };
    format!("{}{}", org_tag(ask), paragraphs(&[&introduction, &steps]))
}

fn paragraphs(parts: &[&str]) -> String {
    let mut parts = parts.to_vec();
    parts.retain(|part| !part.is_empty());
    parts.join("\n\n")
}
