//! Judging and taking a YES or NO that is clicked in the console, or sent through the API.

use assent_adapter::Verdict;
use assent_base::{error::Result, text::clip};
use assent_core::{say, tenancy::Member};
use assent_store::{Store, Tx};

use super::{counted::CountedAnswer, reply::MAX_REASON_CHARS};
use crate::{
    action::{Action, ActionId, Person, State, state_machine::Event},
    caller::{Caller, Mode},
    checks::{RuleReader, seconders},
    ledger::{actions, slot},
    tool_error::{ToolError, ToolResult},
    transitions::{Transitions, Trigger},
    wording::receipts,
};

/// Stands in for a platform's name, in the audit log and the metrics.
pub const CONSOLE: &str = "console";

/// Takes answers that are given outside chat.
pub struct ConsoleAnswers {
    store: Store,
    rules: RuleReader,
    transitions: Transitions,
}

impl ConsoleAnswers {
    pub fn new(store: &Store, rules: &RuleReader, transitions: &Transitions) -> Self {
        Self {
            store: store.clone(),
            rules: rules.clone(),
            transitions: transitions.clone(),
        }
    }

    pub async fn take(
        &self,
        member: &Member,
        id: ActionId,
        verdict: Verdict,
        reason: Option<String>,
    ) -> ToolResult<Action> {
        let transitions = &self.transitions;
        let seen = actions::require(&self.store, member.org.id, id).await?;
        let is_yes = verdict == Verdict::Yes;
        let has_lost_slot = is_yes && !slot::is_held_by(&self.store, &seen).await?;
        let rules = self.rules.current(seen.org).await?;
        let mut tx = self.store.begin().await?;
        let mut action = actions::lock(&mut tx, &seen).await?;

        if !may_answer(&mut tx, member, &action).await? {
            let why = if action.asks_to_second(member) {
                say::gate_answers::second_needs_account()
            } else {
                say::gate_answers::not_yours()
            };
            return Err(ToolError::forbidden(why));
        }
        // It is ended now, so that whoever looks next is not shown that it still waits.
        let ending = if action.state().is_waiting() && !action.is_open_at(tx.now()) {
            Some(Event::TimedOut)
        } else {
            (has_lost_slot && action.state() == State::Parked).then_some(Event::SlotLost)
        };
        if let Some(ending) = ending {
            transitions
                .apply(&mut tx, &mut action, ending, Trigger::GATEWAY)
                .await?;
            tx.commit().await?;
            return Err(ToolError::failed(receipts::too_late(&action, None)));
        }
        if has_lost_slot || !action.is_open_at(tx.now()) {
            return Err(ToolError::failed(receipts::too_late(&action, None)));
        }
        if is_yes && action.has_answered(member.id) {
            return Err(ToolError::failed(say::gate_answers::confirmed_already()));
        }
        if is_yes && !action.takes_click_from(member.id) {
            let why = "That request was put to you in chat. Say YES there.";
            return Err(ToolError::forbidden(why));
        }

        if is_yes && action.open_proposal().is_some() {
            action.take_up(&Caller {
                member: member.clone(),
                mode: Mode::User(None),
            });
        }
        let reason = reason.as_deref().map(str::trim);
        let reason = reason.filter(|reason| !reason.is_empty());
        let reason = reason.map(|reason| clip(reason, MAX_REASON_CHARS));
        let counted = CountedAnswer {
            reason: reason.as_deref(),
            ..CountedAnswer::plain(Person::of(member), verdict, CONSOLE)
        };
        counted
            .apply(transitions, &mut tx, &mut action, &rules)
            .await?;
        tx.commit().await?;
        Ok(action)
    }
}

async fn may_answer(tx: &mut Tx, member: &Member, action: &Action) -> Result<bool> {
    if action.open_proposal().is_some() {
        // Only a room can tell who has seen the card in it.
        return Ok(action.is_proposed_to(member) && action.asks_member(member.id));
    }
    if action.is_requested_by(member.id) {
        return Ok(true);
    }
    let candidates = seconders::candidates_for(tx, action).await?;
    Ok(candidates.iter().any(|one| one.member.id == member.id))
}
