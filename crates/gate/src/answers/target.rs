//! Which action a YES or NO is for. An answer is bare if it names none: by an id, a button or a
//! quote. The target of a bare answer is never guessed.

use std::time::Duration;

use assent_base::error::Result;
use jiff::Timestamp;

use super::{
    chat_answer::{AnswerForm, ChatAnswer},
    sent_prompts::SentPrompts,
};
use crate::{
    action::{Action, ActionId, Ask},
    ledger::waiting::Waiting,
};

/// If a prompt that nobody asked for arrives this soon after the model spoke, the person's next YES
/// may be meant for the model.
const JUST_SPOKEN: Duration = Duration::from_mins(2);

pub enum Target<'a> {
    /// The answer names it: by its id, its button, or a reply to its prompt.
    Named(&'a Action, &'a Ask),
    /// It is the only action that a bare answer can mean.
    Only(&'a Action, &'a Ask),
    /// It is the only open action, but the answer may have been to something else.
    Doubtful(&'a Action),
    /// A bare answer could mean any of these.
    Several(Vec<&'a Action>),
    /// The answer names an action that does not wait here.
    Elsewhere(ActionId),
    None,
}

pub async fn find<'a>(
    sent: &SentPrompts,
    answer: &ChatAnswer<'_>,
    waiting: &'a Waiting,
) -> Result<Target<'a>> {
    if let Some(id) = answer.reply.action {
        return Ok(match waiting.asks().find(|(action, _)| action.id == id) {
            Some((action, ask)) => Target::Named(action, ask),
            None => Target::Elsewhere(id),
        });
    }
    let message = match answer.form {
        AnswerForm::Pressed(Some(message))
        | AnswerForm::Quoting(message)
        | AnswerForm::InThreadUnder(message) => message,
        AnswerForm::Typed => return Ok(of_bare_answer(answer, waiting)),
        AnswerForm::Pressed(None) => return Ok(Target::None),
    };
    if let Some((action, ask)) = sent.action_of(waiting, message).await? {
        return Ok(Target::Named(action, ask));
    }
    // An answer to some other message, an old prompt perhaps, is not an answer to the one that
    // waits.
    let was_pressed = matches!(answer.form, AnswerForm::Pressed(_));
    Ok(match waiting.own() {
        Some(own) if !was_pressed => Target::Doubtful(own),
        _ => Target::None,
    })
}

/// A thread's questions, sorted by whether they still wait for its person.
#[derive(Default)]
struct Questions<'a> {
    open: Vec<(&'a Action, &'a Ask)>,
    /// The person said YES at this time, and the action waits for others.
    answered: Vec<(&'a Action, &'a Ask, Timestamp)>,
    /// The action expired, or someone else decided it.
    over: Vec<(&'a Action, &'a Ask)>,
}

impl<'a> Questions<'a> {
    fn of(waiting: &'a Waiting) -> Self {
        let mut questions = Self::default();
        for (action, ask) in waiting.asks() {
            if !waiting.is_open(action) {
                questions.over.push((action, ask));
            } else if let Some(decision) = action.decision_of(ask.person.id) {
                questions.answered.push((action, ask, decision.at));
            } else {
                questions.open.push((action, ask));
            }
        }
        questions
    }
}

fn of_bare_answer<'a>(answer: &ChatAnswer<'_>, waiting: &'a Waiting) -> Target<'a> {
    let model_spoke_since = |time| {
        answer
            .model_spoke_at
            .is_some_and(|spoke_at| spoke_at > time)
    };
    let Questions {
        open,
        answered,
        over,
    } = Questions::of(waiting);
    match open[..] {
        // The answer is only told what became of its action.
        [] => match (over.last(), &answered[..]) {
            (Some(&(action, ask)), _) => Target::Only(action, ask),
            (None, &[(action, ask, at)]) if !model_spoke_since(at) => Target::Only(action, ask),
            (None, _) => Target::None,
        },
        [(action, ask)] => {
            let renewed_at = ask.renewed.map(|(_, at)| at);
            let may_answer_the_model = !action.is_expected(ask)
                && model_spoke_since(renewed_at.unwrap_or(ask.asked_at - JUST_SPOKEN));
            let last_asked_at = renewed_at.unwrap_or(ask.asked_at);
            let may_repeat_another = answered.iter().any(|(_, _, at)| *at > last_asked_at);
            let waited_beside_another = over
                .iter()
                .any(|(other, _)| other.closed_at.unwrap_or(other.expires_at) > ask.asked_at);
            if may_answer_the_model || may_repeat_another || waited_beside_another {
                Target::Doubtful(action)
            } else {
                Target::Only(action, ask)
            }
        }
        _ => Target::Several(open.iter().map(|(action, _)| *action).collect()),
    }
}
