//! The one way to take a turn.

use std::{sync::Arc, time::Duration};

use assent_ai::{Ai, AiError};
use assent_base::{config::Config, error::Result};
use assent_gate::{Gate, pack::Inventory};
use assent_store::Store;

use crate::{
    limiter::TurnLimiter,
    prompts,
    record::TurnRecord,
    role_tools::ToolsByRoleCache,
    roles::AgentRoles,
    services::Services,
    turn::{Answer, Input, Surface, Turn, TurnError},
    turn_loop::{self, FinalReply},
    turn_state::TurnState,
};

pub(crate) const DEADLINE: Duration = Duration::from_mins(10);

/// A node has one agent, so that its limits count the turns of every way in.
pub struct Agent {
    pub(crate) services: Services,
    limiter: TurnLimiter,
}

impl Agent {
    pub fn new(
        store: &Store,
        ai: &Ai,
        gate: &Gate,
        inventory: &Arc<Inventory>,
        config: &Config,
    ) -> Self {
        let services = Services {
            store: store.clone(),
            ai: ai.clone(),
            gate: gate.clone(),
            inventory: inventory.clone(),
            config: config.agent,
            tools_by_role: ToolsByRoleCache::new(AgentRoles::of(inventory)),
        };
        Self {
            services,
            limiter: TurnLimiter::new(config.limits),
        }
    }

    /// Answers one message, once the node and the org have room for another turn. It fails only if
    /// the store does: any other failure is in the answer.
    pub async fn take_turn(&self, turn: Turn<'_>) -> Result<Answer> {
        let _permit = self.limiter.acquire(turn.caller.org()).await;
        let mut state = first_state(&turn);
        let outcome = self.run_until_deadline(&turn, &mut state).await;
        conclude(&turn, state, outcome)
    }

    /// Like [`take_turn`](Self::take_turn), but ends when `stop` does. The answer then has no text
    /// and no plan, and its record holds what was asked, called and written up to then.
    pub async fn take_turn_until(
        &self,
        turn: Turn<'_>,
        stop: impl Future<Output = ()>,
    ) -> Result<Answer> {
        let mut state = first_state(&turn);
        let answering = async {
            let _permit = self.limiter.acquire(turn.caller.org()).await;
            self.run_until_deadline(&turn, &mut state).await
        };
        let outcome = tokio::select! {
            biased;
            () = stop => Err(TurnError::Stopped),
            outcome = answering => outcome,
        };
        conclude(&turn, state, outcome)
    }

    async fn run_until_deadline(
        &self,
        turn: &Turn<'_>,
        state: &mut TurnState,
    ) -> Result<FinalReply, TurnError> {
        let deadline = match turn.surface {
            Surface::Unattended { deadline, .. } => deadline,
            _ => DEADLINE,
        };
        let extra_time = state.extra_time.clone();
        // Boxed, or `timeout` would hold room for it twice in every waiting turn.
        let mut running = Box::pin(turn_loop::run(&self.services, turn, state));
        let clock = self.services.store.clock();
        let mut time_left = deadline;
        loop {
            if let Some(outcome) = clock.timeout(time_left, &mut running).await {
                break outcome;
            }
            time_left = std::mem::take(&mut *extra_time.lock());
            if time_left.is_zero() {
                break Err(TurnError::Deadline(deadline));
            }
        }
    }
}

/// This is what is remembered if no model is ever reached.
fn first_state(turn: &Turn<'_>) -> TurnState {
    let mut state = TurnState::default();
    state.record.ask = match &turn.input {
        Input::Said { text, .. } => prompts::said(None, "", text.clone()),
        Input::Outcome { receipt, .. } => prompts::note(receipt),
    };
    state
}

/// Decides what is said and what is remembered.
fn conclude(
    turn: &Turn<'_>,
    state: TurnState,
    outcome: Result<FinalReply, TurnError>,
) -> Result<Answer> {
    let mut record = state.record;
    let mut remarks = state.remarks;
    // After a receipt the person is owed nothing more, so silence and failures go unsaid.
    let is_resume = matches!(turn.input, Input::Outcome { .. });
    let is_watched = !matches!(turn.surface, Surface::Unattended { .. });
    let mut text = String::new();
    let mut plan = Vec::new();
    let mut failure = None;
    match outcome {
        Ok(reply) if (is_resume || !is_watched) && prompts::is_nothing(&reply.text) => {
            plan = reply.plan
        }
        Ok(reply) if turn.chat.is_follow_up && prompts::is_nothing(&reply.text) => {
            plan = reply.plan;
            remarks.clear();
        }
        Ok(reply) if is_watched && reply.text.is_empty() && reply.plan.is_empty() => {
            text = TurnError::Empty.text(turn.locale);
            failure = Some(TurnError::Empty);
        }
        Ok(reply) => {
            record.said = Some(reply.text.clone()).filter(|text| !text.is_empty());
            text = reply.text;
            plan = reply.plan;
        }
        Err(TurnError::Ai(AiError::Internal(error))) => return Err(error),
        Err(TurnError::Stopped) => {
            let draft = turn.draft.borrow().trim().to_owned();
            // Until the next reply begins, the draft is still that of the last round.
            let last_words = record.rounds.last().map(|round| round.reply.text.trim());
            let is_new = !draft.is_empty() && last_words != Some(draft.as_str());
            record.said = is_new.then_some(draft);
            remarks.clear();
            failure = Some(TurnError::Stopped);
        }
        Err(error) => {
            // The next turn must not send again what was stopped or refused.
            match (&error, &turn.input) {
                (TurnError::Ai(AiError::Blocked(_)), _) => {
                    record = TurnRecord::note(prompts::WITHHELD);
                }
                (TurnError::Ai(AiError::Rejected(_)), Input::Said { .. }) => {
                    record = TurnRecord::note(prompts::REFUSED);
                }
                (TurnError::Ai(AiError::Rejected(_)), Input::Outcome { receipt, .. }) => {
                    record = TurnRecord::note(receipt);
                }
                _ => {}
            }
            // It would be said again to each thing that the person tells their colleagues.
            let is_unwanted = turn.chat.is_follow_up && error.is_lasting();
            if !is_resume && !is_unwanted {
                text = error.text(turn.locale);
            }
            failure = Some(error);
        }
    }
    let mut paragraphs = vec![text];
    if is_watched {
        paragraphs.extend(remarks.iter().map(|it| turn.locale.language.show(it)));
    }
    let text = paragraphs.join("\n\n").trim().to_owned();
    Ok(Answer {
        text: Some(text).filter(|text| !text.is_empty()),
        plan,
        files: state.files,
        record: record.for_history(),
        cost: (!state.has_unknown_cost).then_some(state.cost),
        failure,
    })
}
