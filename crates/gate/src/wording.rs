//! The words of prompts and receipts. Code writes them all, and outside text enters only through
//! [`Preview`](super::Preview) and its helpers.

use assent_adapter::Verdict;
use assent_base::text::{clip, last_words, one_line};
use assent_core::delivery::Card;
use jiff::Timestamp;

use super::{
    Action, Mode, State, Step,
    action::{Ask, Progress},
    block,
};

pub const QUESTION: &str = "Reply YES to confirm or NO to cancel.";
pub const ASK_AGAIN: &str = "Nothing ran. Ask again if you still want it.";
pub const NOT_YOURS: &str = "That request is not yours to answer.";
pub const CONFIRMED_ALREADY: &str = "You have already confirmed that.";
const MAX_NOTE_CHARS: usize = 600;
const MAX_CLIENT_CHARS: usize = 80;

/// The prompt. `notes` stand between the steps and the question. With no `ask`, it is for a
/// requester outside chat.
pub fn prompt(action: &Action, ask: Option<&Ask>, notes: &[String]) -> Card {
    let mut notes: Vec<_> = notes.iter().cloned().chain(lasting(action)).collect();
    if action.steps.len() > 1 && ask.is_some_and(|ask| action.is_requester(ask)) {
        notes.push(format!(
            "To run only some steps, name them: yes 1,{}",
            action.steps.len()
        ));
    }
    card(action, ask, &paragraphs([&notes.join("\n"), QUESTION]))
}

pub fn lasting(action: &Action) -> Option<String> {
    let lasting: Vec<_> = action
        .chosen()
        .filter(|(_, step)| !step.prepared.undoable)
        .map(|(n, _)| n.to_string())
        .collect();
    match (&action.steps[..], &lasting[..]) {
        (_, []) => None,
        ([_], _) => Some("This can't be undone.".to_owned()),
        (_, [step]) => Some(format!("Step {step} can't be undone.")),
        (_, steps) => Some(format!("Steps {} can't be undone.", steps.join(", "))),
    }
}

/// The short form of the prompt.
pub fn reminder(action: &Action, ask: &Ask, lead: &str) -> Card {
    let text = paragraphs([lead, &body(action, Some(ask), Step::summary), QUESTION]);
    Card {
        full: text.clone(),
        short: text,
    }
}

/// The prompt as it reads once it is decided. It never starts as a receipt does, so that there is
/// only one of those.
pub fn decided(action: &Action, ask: &Ask) -> Card {
    card(action, Some(ask), &verdict(action))
}

pub fn decided_reminder(action: &Action, ask: &Ask) -> Card {
    let text = paragraphs([&body(action, Some(ask), Step::summary), &verdict(action)]);
    Card {
        full: text.clone(),
        short: text,
    }
}

fn card(action: &Action, ask: Option<&Ask>, ending: &str) -> Card {
    let with = |show: fn(&Step) -> String| paragraphs([&body(action, ask, show), ending]);
    Card {
        full: with(|step| step.prepared.preview.in_full()),
        short: with(Step::summary),
    }
}

pub fn place(action: &Action) -> String {
    match &action.origin {
        Mode::Comms(conversation) if conversation.direct => {
            format!("in a direct chat on {}", action.via)
        }
        Mode::Comms(_) => format!("in a group on {}", action.via),
        Mode::Mcp(grant) => format!(
            "through the client “{}”",
            one_line(&clip(&grant.client, MAX_CLIENT_CHARS))
        ),
        Mode::ConnectCode => format!("with a connect code on {}", action.via),
        Mode::User(_) | Mode::Headless => "in the console or through the API".to_owned(),
    }
}

fn body(action: &Action, ask: Option<&Ask>, show: fn(&Step) -> String) -> String {
    let id = action.id;
    let place = place(action);
    let introduction = match ask.filter(|ask| !action.is_expected(ask)) {
        None => String::new(),
        Some(ask) if action.is_requester(ask) => {
            format!("This was asked for in your name, {place} (request {id}).")
        }
        Some(_) => {
            format!(
                "{} asked for this {place}, and it needs your approval (request {id}).",
                action.requester_name()
            )
        }
    };
    let steps = match &action.steps[..] {
        [step] => show(step),
        _ => action
            .chosen()
            .map(|(n, step)| format!("{n}. {}", show(step)))
            .collect::<Vec<_>>()
            .join("\n\n"),
    };
    format!("{}{}", org_tag(ask), paragraphs([&introduction, &steps]))
}

fn paragraphs<const N: usize>(parts: [&str; N]) -> String {
    parts
        .into_iter()
        .filter(|part| !part.is_empty())
        .collect::<Vec<_>>()
        .join("\n\n")
}

fn org_tag(ask: Option<&Ask>) -> String {
    ask.and_then(|ask| ask.org_name.as_ref())
        .map_or_else(String::new, |name| format!("[{name}] "))
}

/// How it ended and who decided, in a line.
pub fn verdict(action: &Action) -> String {
    let said = |verdict| {
        let deciders = action
            .decisions
            .iter()
            .filter(|decision| decision.verdict == verdict);
        deciders
            .map(|decision| &*decision.person.name)
            .collect::<Vec<_>>()
            .join(" and ")
    };
    let yes = said(Verdict::Yes);
    let no = said(Verdict::No);
    match action.state {
        State::Parked => "⏳ Waiting for a YES.".to_owned(),
        State::Seconding => format!("⏳ Confirmed by {yes}. Waiting for approval."),
        State::Running => format!("⏳ Confirmed by {yes}. It is running."),
        State::Succeeded => format!("✅ Confirmed by {yes}. It ran."),
        State::Failed => format!("⚠️ Confirmed by {yes}. It failed."),
        State::Unknown if yes.is_empty() => "⚠️ It is void. Whether it ran is unknown.".to_owned(),
        State::Unknown => format!("⚠️ Confirmed by {yes}. Its outcome is unknown."),
        State::Stale => format!("🚫 Confirmed by {yes}, but its target had changed. Nothing ran."),
        State::Cancelled if action.has_started() => {
            format!("🚫 Confirmed by {yes}. It was stopped part-way.")
        }
        State::Cancelled if no.is_empty() => "🚫 Withdrawn. Nothing ran.".to_owned(),
        State::Cancelled => format!("🚫 Declined by {no}. Nothing ran."),
        State::Expired => "⌛ It expired. Nothing ran.".to_owned(),
        State::Superseded => "🚫 Replaced by a newer request. Nothing ran.".to_owned(),
    }
}

/// The receipt. `why` is code's own explanation, where the steps' outcomes are not all there is to
/// say.
pub fn receipt(action: &Action, ask: Option<&Ask>, why: &str) -> String {
    let word = match action.state {
        State::Succeeded => "Done",
        State::Failed => "Failed",
        State::Unknown => "Unknown",
        State::Expired => "Expired",
        _ => "Cancelled",
    };
    let what = match &action.steps[..] {
        [step] => format!("{}{}", step.summary(), note(step)),
        _ if !action.has_started() => action.summary(),
        steps => {
            let ran = steps.iter().filter_map(Step::done).count();
            let lines = (1..).zip(steps).map(|(n, step)| {
                format!("\n{n}. {}: {}{}", outcome(step), step.summary(), note(step))
            });
            let is_in_doubt = steps
                .iter()
                .any(|step| matches!(step.progress, Progress::Unknown(_)));
            let doubt = if is_in_doubt { " for sure" } else { "" };
            format!(
                "{ran} of {} steps ran{doubt}.{}",
                steps.len(),
                lines.collect::<String>()
            )
        }
    };
    [format!("{word}: {}{what}", org_tag(ask)), why.to_owned()]
        .join("\n")
        .trim_end()
        .to_owned()
}

fn outcome(step: &Step) -> &'static str {
    match step.progress {
        Progress::Succeeded(_) => "done",
        Progress::Failed(_) => "failed",
        Progress::Running | Progress::Unknown(_) => "unknown",
        Progress::LeftOut => "left out",
        Progress::NotRun => "not run",
    }
}

fn note(step: &Step) -> String {
    let outside = |text: &str| block(&clip(text.trim(), MAX_NOTE_CHARS));
    match &step.progress {
        Progress::Succeeded(done) if !done.note.trim().is_empty() => {
            format!("\n→{}", outside(&done.note))
        }
        // A program says what went wrong last.
        Progress::Failed(cause) => format!(
            "\nCause:{}",
            block(&last_words(cause.trim(), MAX_NOTE_CHARS))
        ),
        Progress::Unknown(cause) => format!(
            "\nCause:{}\nIt may or may not have happened, and will not be tried again. Check its \
             target before you ask anew.",
            outside(cause)
        ),
        _ => String::new(),
    }
}

pub fn declined(name: &str, reason: Option<&str>) -> String {
    reason.map_or_else(
        || format!("{name} said no."),
        |reason| format!("{name} said no: {}", one_line(reason)),
    )
}

pub fn ran_before(step: Option<usize>, ran_at: Timestamp, now: Timestamp) -> String {
    let ago = match ran_at.duration_until(now).as_mins() {
        ..=0 => "less than a minute".to_owned(),
        1 => "a minute".to_owned(),
        minutes => format!("{minutes} minutes"),
    };
    let call = step.map_or_else(
        || "The same call".to_owned(),
        |step| format!("The same call as step {step}"),
    );
    format!("⚠️ {call} already ran {ago} ago.")
}

pub fn which_one(actions: &[&Action]) -> String {
    let entry = |action: &&Action| {
        format!(
            "\n\n{} (asked by {})\n{}",
            action.id,
            action.requester_name(),
            action.summary()
        )
    };
    let entries = actions.iter().map(entry).collect::<String>();
    let example = actions.first().map(|action| action.id.to_string());
    let how = format!(
        "Answer with its id, like: yes {}",
        example.unwrap_or_default()
    );
    format!("Several requests are waiting for you. Which do you mean?{entries}\n\n{how}")
}

/// For an answer to an action that is over, or past its time.
pub fn too_late(action: &Action, ask: Option<&Ask>) -> String {
    if action.state == State::Expired || action.state.is_waiting() {
        return receipt(
            &Action {
                state: State::Expired,
                ..action.clone()
            },
            ask,
            ASK_AGAIN,
        );
    }
    format!(
        "That request is no longer waiting: {}\n{}",
        action.summary(),
        verdict(action)
    )
}
