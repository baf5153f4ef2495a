//! Which action a YES or NO is for. A bare one never guesses.

use std::time::Duration;

use assent_adapter::MessageId;
use assent_base::error::Result;
use assent_core::delivery::sent_prompts::PromptStatus;
use jiff::Timestamp;

use super::{Action, ActionId, AnswerForm, ChatAnswer, Gate, Waiting, action::Ask};

/// A prompt that nobody asked for, arriving this soon after the model spoke, may cross with an
/// answer to the model.
const JUST_SPOKEN: Duration = Duration::from_mins(2);

pub(super) enum Target<'a> {
    /// By its id, its button, or a reply to its prompt.
    Named(&'a Action, &'a Ask),
    /// The only one that a bare answer can mean.
    Only(&'a Action, &'a Ask),
    /// The only one that is open, but the answer may have been to something else.
    Doubtful(&'a Action),
    Several(Vec<&'a Action>),
    /// It names an action that does not wait here.
    Elsewhere(ActionId),
    None,
}

impl Gate {
    pub(super) async fn target<'a>(
        &self,
        heard: &ChatAnswer<'_>,
        waiting: &'a Waiting,
    ) -> Result<Target<'a>> {
        if let Some(id) = heard.reply.action {
            let named = waiting.asks().find(|(action, _)| action.id == id);
            return Ok(named.map_or(Target::Elsewhere(id), |(action, ask)| {
                Target::Named(action, ask)
            }));
        }
        let (message, pressed) = match heard.form {
            AnswerForm::Pressed(Some(message)) => (message, true),
            AnswerForm::Quoting(message) | AnswerForm::InThreadUnder(message) => (message, false),
            AnswerForm::Typed => return Ok(bare_target(heard, waiting)),
            AnswerForm::Pressed(None) => return Ok(Target::None),
        };
        Ok(match self.prompted_by(waiting, message).await? {
            Some((action, ask)) => Target::Named(action, ask),
            // An answer to some other message, an old prompt perhaps, is not an answer to the one
            // that waits.
            None => waiting
                .own()
                .filter(|_| !pressed)
                .map_or(Target::None, Target::Doubtful),
        })
    }

    /// Whether a message is the prompt, or a short form of it, of something that waits.
    pub async fn is_prompt(&self, waiting: &Waiting, message: &MessageId) -> Result<bool> {
        Ok(self.prompted_by(waiting, message).await?.is_some())
    }

    async fn prompted_by<'a>(
        &self,
        waiting: &'a Waiting,
        message: &MessageId,
    ) -> Result<Option<(&'a Action, &'a Ask)>> {
        for (action, ask) in waiting.asks() {
            for prompt in ask.reminders.iter().chain([&ask.prompt]) {
                if matches!(self.fate(ask, *prompt).await?, PromptStatus::Shown(shown) if shown.sent.id == *message)
                {
                    return Ok(Some((action, ask)));
                }
            }
        }
        Ok(None)
    }
}

fn bare_target<'a>(heard: &ChatAnswer<'_>, waiting: &'a Waiting) -> Target<'a> {
    let spoke_since =
        |time: Timestamp| heard.model_spoke_at.is_some_and(|spoke_at| spoke_at > time);
    let answered_at = |(action, ask): &(&Action, &Ask)| {
        action
            .decision_of(ask.person.id)
            .map(|decision| decision.at)
    };
    let (live, over): (Vec<_>, Vec<_>) = waiting
        .asks()
        .partition(|(action, _)| waiting.is_live(action));
    let (open, answered): (Vec<_>, Vec<_>) = live
        .into_iter()
        .partition(|asked| answered_at(asked).is_none());
    match (&open[..], &answered[..]) {
        ([], answered) => {
            let just_answered = |asked: &&_| {
                answered.len() == 1 && answered_at(asked).is_some_and(|at| !spoke_since(at))
            };
            let meant = over.last().or(answered.first().filter(just_answered));
            meant.map_or(Target::None, |(action, ask)| Target::Only(action, ask))
        }
        ([(action, ask)], answered) => {
            let renewed_at = ask.renewed.map(|(_, at)| at);
            let crossed_the_model = !action.is_expected(ask)
                && spoke_since(renewed_at.unwrap_or(ask.asked_at - JUST_SPOKEN));
            let may_repeat_another = answered
                .iter()
                .any(|other| answered_at(other) > renewed_at.or(Some(ask.asked_at)));
            let shared_the_screen = over
                .iter()
                .any(|(other, _)| other.closed_at.unwrap_or(other.expires_at) > ask.asked_at);
            if crossed_the_model || may_repeat_another || shared_the_screen {
                Target::Doubtful(action)
            } else {
                Target::Only(action, ask)
            }
        }
        (open, _) => Target::Several(open.iter().map(|(action, _)| *action).collect()),
    }
}
