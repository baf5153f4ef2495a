//! Where a YES or NO from chat is judged. Nothing here writes.
//!
//! A YES counts only if all of these hold. A NO needs only the first and the last.
//!
//! 1. Its action still waits.
//! 2. The whole prompt was shown, in this room, before the YES was written.
//! 3. In a group, a YES that does not say which prompt it means (a *bare* one) needs that nobody
//!    else has spoken there since.
//! 4. The action still holds its *slot*: the one place that a person has, in each conversation, for
//!    a request of their own.
//! 5. It comes from the person who was asked, and they may still give it. `eligibility.rs` checks
//!    this under the org's lock.

use assent_adapter::Verdict;
use assent_base::{
    error::{Error, Result},
    language::Localized,
};
use assent_core::{
    delivery::sent_prompts::{PromptId, PromptStatus},
    say,
};
use assent_store::Store;
use jiff::Timestamp;

use super::{
    chat_answer::{AnswerForm, ChatAnswer},
    sent_prompts::SentPrompts,
    target::{self, Target},
};
use crate::{
    action::{Action, ActionId, Ask, RoomCard, State},
    ledger::{actions, group_activity, slot, waiting::Waiting},
    wording::{prompts, receipts},
};

/// What an answer amounts to.
pub enum Judgement<'a> {
    Counts(&'a Action),
    /// It counts if its giver is among those whom this card asks.
    CountsOnCard(&'a Action, &'a RoomCard),
    /// It may have been meant for something else.
    InDoubt(&'a Action),
    /// It was written before the prompt was shown.
    TooEarly(&'a Action),
    /// It would count, but Redis no longer holds the action.
    SlotLost(&'a Action),
    /// It changes nothing, and the person is told this.
    Refused(Localized),
}

/// Judges one answer against what waits in its thread.
pub struct Judge<'a> {
    pub store: &'a Store,
    pub sent: &'a SentPrompts,
    pub answer: &'a ChatAnswer<'a>,
    pub waiting: &'a Waiting,
}

impl<'a> Judge<'a> {
    /// Returns `None` if the message answers nothing here, and so is an ordinary turn.
    pub async fn judge(&self) -> Result<Option<Judgement<'a>>> {
        let answer = self.answer;
        let target = target::find(self.sent, answer, self.waiting).await?;
        let quotes_prompt =
            matches!(answer.form, AnswerForm::Quoting(_)) && matches!(target, Target::Named(..));
        let is_for_the_bot = answer.conversation.direct || answer.mentioned || quotes_prompt;
        if answer.reply.casual && !is_for_the_bot {
            return Ok(None);
        }
        Ok(Some(match target {
            Target::Named(action, ask) if !answer.is_bare_in_group() => {
                self.judge_for(action, ask, ask.prompt).await?
            }
            Target::Named(action, ask) | Target::Only(action, ask) => {
                self.judge_for(action, ask, ask.latest_question()).await?
            }
            Target::Doubtful(action) => Judgement::InDoubt(action),
            Target::Several(actions) => {
                Judgement::Refused(Localized::from_fn(|| prompts::which_one(&actions)))
            }
            Target::Elsewhere(id) => Judgement::Refused(self.why_not_here(id).await?),
            Target::None => return Ok(None),
        }))
    }

    /// `question` is the prompt, or the short form of it, that a YES must follow.
    async fn judge_for(
        &self,
        action: &'a Action,
        ask: &Ask,
        question: PromptId,
    ) -> Result<Judgement<'a>> {
        if !self.waiting.is_open(action) {
            return Ok(Judgement::Refused(too_late(action, Some(ask))));
        }
        if self.answer.reply.verdict == Verdict::No {
            return Ok(Judgement::Counts(action));
        }
        if action.has_answered(ask.person.id) {
            return Ok(refused(say::gate_answers::confirmed_and_waiting(
                Localized::from_fn(|| action.summary()),
            )));
        }
        let status = match self.sent.status(ask, ask.prompt).await? {
            PromptStatus::Lost => return Ok(refused(say::gate_answers::never_shown())),
            PromptStatus::Shown(_) if question != ask.prompt => {
                self.sent.status(ask, question).await?
            }
            status => status,
        };
        // A button is part of the prompt, so pressing it proves that the prompt was shown.
        let was_pressed = matches!(self.answer.form, AnswerForm::Pressed(_));
        if !was_pressed && let Some(objection) = self.object_to_typed_yes(action, status).await? {
            return Ok(objection);
        }
        match slot::is_held_by(self.store, action).await {
            Ok(true) => Ok(Judgement::Counts(action)),
            Ok(false) => Ok(Judgement::SlotLost(action)),
            Err(Error::Redis(_)) => Ok(refused(say::gate_answers::redis_away())),
            Err(error) => Err(error),
        }
    }

    /// Returns `None` if the YES surely follows the question, whose `status` this is.
    async fn object_to_typed_yes(
        &self,
        action: &'a Action,
        status: PromptStatus,
    ) -> Result<Option<Judgement<'a>>> {
        let shown = match status {
            PromptStatus::Shown(shown) => shown,
            PromptStatus::Queued => return Ok(Some(Judgement::TooEarly(action))),
            PromptStatus::Lost => return Ok(Some(Judgement::InDoubt(action))),
        };
        if Some(&shown.room) != self.answer.conversation.room() {
            return Ok(Some(refused(say::gate_answers::shown_elsewhere())));
        }
        if !self.answer.came_after(&shown) {
            return Ok(Some(Judgement::TooEarly(action)));
        }
        if self.answer.is_bare_in_group() && !self.was_quiet_since(shown.began_at, action).await? {
            return Ok(Some(Judgement::InDoubt(action)));
        }
        Ok(None)
    }

    /// Whether it is sure that nobody else has spoken there since the question was shown.
    async fn was_quiet_since(&self, shown_at: Timestamp, action: &Action) -> Result<bool> {
        let thread = &self.waiting.thread;
        let Some(others) = group_activity::read(self.store, thread, action.id).await? else {
            return Ok(false);
        };
        let mut spoke_at = others.other_spoke_at;
        if matches!(self.answer.form, AnswerForm::InThreadUnder(_)) {
            spoke_at = spoke_at.max(others.other_spoke_below_at);
        }
        let listening_since = self.answer.listening_since;
        let heard_everything = listening_since.is_none_or(|since| since <= shown_at);
        Ok(spoke_at <= shown_at && heard_everything)
    }

    /// The reply to an answer that names an action which does not wait in this thread.
    async fn why_not_here(&self, id: ActionId) -> Result<Localized> {
        let mut store = self.store;
        let conversation = self.answer.conversation;
        for member in &self.answer.identity.members {
            let Some(action) = actions::load(&mut store, member.org.id, id).await? else {
                continue;
            };
            let mut asks = action.asks.iter();
            let is_shown_here = action.card_in_room_of(conversation).is_some()
                || asks.any(|ask| ask.conversation.shares_group_with(conversation));
            let ask = action.asks.iter().find(|ask| ask.person.id == member.id);
            if is_shown_here && !action.state().is_waiting() {
                return Ok(too_late(&action, ask));
            }
            let Some(ask) = ask else {
                if action.card_asks_to_second(member) || action.is_proposed_to(member) {
                    return Ok(say::gate_answers::shown_elsewhere().into());
                }
                if is_shown_here && action.state() == State::Parked {
                    let requester = action.requester_name();
                    return Ok(say::gate_cards::only_requester_so_far(requester).into());
                }
                continue;
            };
            let may_be_shown_here = conversation.direct || action.was_asked_in(conversation);
            if action.state().is_waiting() || !may_be_shown_here {
                return Ok(say::gate_answers::shown_elsewhere().into());
            }
            return Ok(too_late(&action, Some(ask)));
        }
        Ok(say::gate_answers::not_yours().into())
    }
}

fn refused<'a>(why: impl Into<Localized>) -> Judgement<'a> {
    Judgement::Refused(why.into())
}

/// The reply to an answer that came after its action was decided, or after its time was up.
pub fn too_late(action: &Action, ask: Option<&Ask>) -> Localized {
    Localized::from_fn(|| receipts::too_late(action, ask))
}
