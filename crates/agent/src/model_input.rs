//! What a turn's model is given, fitted to its context: the situation, the person's message with
//! what came with it, and the pictures.

use assent_ai::{CallScope, Capacity, Message, Picture, Request, estimate_tokens};
use assent_gate::Printed;

use crate::{
    active_role::ActiveRole,
    attachments, outputs, prompts, recall,
    roles::AgentRole,
    services::Services,
    to_approve,
    turn::{Input, Surface, Turn, TurnError},
    turn_state::TurnState,
    window::Window,
};

/// The most that one reply's results may take, however large the context.
const MAX_RESULT_TOKENS: usize = 16_000;

/// The parts of a request that are the same for each role in a turn.
pub struct ModelInput<'a> {
    services: &'a Services,
    turn: &'a Turn<'a>,
    pub capacity: Capacity,
    pub situation: String,
    pictures: Vec<Picture>,
    /// How many of the outputs with pictures have been added to `pictures`.
    outputs_shown: usize,
}

impl<'a> ModelInput<'a> {
    /// Also fills in the state's history, and its record of what was asked.
    pub async fn gather(
        services: &'a Services,
        turn: &'a Turn<'a>,
        state: &mut TurnState,
    ) -> Result<Self, TurnError> {
        let capacity = smallest_capacity(services, turn).await?;
        let mut input = Self {
            services,
            turn,
            capacity,
            situation: situation(services, turn),
            pictures: Vec::new(),
            outputs_shown: 0,
        };
        recall::thread(services, turn, capacity, state).await?;
        learn_addresses(turn, state);
        state.record.ask = input.first_message(state);
        let surroundings = recall::surroundings(services, turn, capacity, state).await?;
        input.situation.push_str(&surroundings);
        if let Some(reminder) = outputs::reminder(state) {
            input.situation.push_str(&reminder);
            state.oversized.has_logs = true;
        }
        if let Input::Outcome { results, .. } = &turn.input {
            state.with_pictures = results.iter().filter_map(Printed::of).collect();
        }
        Ok(input)
    }

    /// What the results of one reply may take, together.
    pub fn result_tokens(&self) -> usize {
        (self.capacity.input / 6).min(MAX_RESULT_TOKENS)
    }

    /// The messages of a role's request, in the room that the rest of it leaves.
    pub fn messages(
        &self,
        active: &ActiveRole<'_>,
        rest: &Request<'_>,
        state: &TurnState,
    ) -> Result<Vec<Message>, TurnError> {
        let window = Window {
            audience: active.sees(),
            history: &state.history,
            turn: &state.record,
            pictures: &self.pictures,
            task: active.task.as_ref(),
        };
        window
            .messages(self.capacity.input.saturating_sub(rest.tokens()))
            .ok_or(TurnError::TooLarge(self.capacity.context))
    }

    /// They go with the first message, since few providers take a picture in a call's result.
    pub async fn show_new_pictures(&mut self, state: &TurnState) {
        let before = self.pictures.len();
        for printed in state.with_pictures.iter().skip(self.outputs_shown) {
            let shown = &mut self.pictures;
            let showing =
                outputs::show_pictures(self.services, self.turn, printed, self.capacity, shown);
            Box::pin(showing).await;
        }
        self.outputs_shown = state.with_pictures.len();
        if self.pictures.len() > before && !self.situation.contains(outputs::PICTURES_NOTE) {
            self.situation.push_str(outputs::PICTURES_NOTE);
        }
    }

    /// Fits the turn so far to a smaller context. Tools' pictures must then be shown anew.
    pub fn refit(&mut self, capacity: Capacity, state: &mut TurnState) {
        self.capacity = self.capacity.shared_with(capacity);
        self.pictures.clear();
        self.outputs_shown = 0;
        state.record.ask = self.first_message(state);
        let tokens = self.result_tokens();
        for round in &mut state.record.rounds {
            let tokens_each = tokens / round.results.len().max(1);
            for result in &mut round.results {
                *result = state.oversized.fit(std::mem::take(result), tokens_each);
            }
        }
    }

    fn first_message(&mut self, state: &mut TurnState) -> String {
        let tokens = self.result_tokens();
        let turn = self.turn;
        match &turn.input {
            Input::Said { text, attached, .. } => {
                let quotes = prompts::quotes(&state.quotes, turn.caller.member.zone());
                if quotes.as_deref().map_or(0, estimate_tokens) > tokens {
                    // Some of them are cut out, so a later turn must quote them again.
                    state.record.messages.clear();
                }
                let quotes = quotes.map(|quotes| state.oversized.fit(quotes, tokens));
                let (files, pictures) =
                    attachments::present(attached, self.capacity, state, tokens);
                self.pictures = pictures;
                let carriers = attached.iter().filter_map(|file| file.message.clone());
                state.record.messages_with_files = carriers.collect();
                let words = state.oversized.fit(text.clone(), self.capacity.input / 4);
                prompts::said(quotes, &files, words)
            }
            Input::Outcome { receipt, results } => {
                let data = prompts::outcome_data(receipt, results);
                prompts::outcome(&state.oversized.fit(data, tokens))
            }
        }
    }
}

/// A request that only says who asks, and which model is to answer.
pub fn empty_request<'a>(turn: &Turn<'a>, role: &AgentRole) -> Request<'a> {
    let scope = match turn.surface {
        Surface::ConsoleWithoutTools { .. } => CallScope::Mcp,
        _ => role.scope,
    };
    let member = &turn.caller.member;
    Request::new(&member.org, Some(member), scope, &[])
}

/// Either of the org's two models may be handed the turn, so it must fit both.
async fn smallest_capacity(services: &Services, turn: &Turn<'_>) -> Result<Capacity, TurnError> {
    let Services { ai, config, .. } = services;
    let roles = &services.tools_by_role.roles;
    let capacity = ai.capacity(&empty_request(turn, &roles.flat)).await?;
    if !config.supervisor {
        return Ok(capacity);
    }
    let of_supervisor = ai.capacity(&empty_request(turn, &roles.supervisor)).await?;
    Ok(capacity.shared_with(of_supervisor))
}

fn situation(services: &Services, turn: &Turn<'_>) -> String {
    let now = services.store.clock().now();
    let mut text = prompts::situation(turn.caller, now, turn.pending.as_deref());
    text.push_str(&to_approve::describe(&turn.to_approve));
    match &turn.surface {
        Surface::Console { .. } => text.push_str(prompts::IN_CONSOLE),
        Surface::ConsoleWithoutTools { .. } => text.push_str(prompts::WITHOUT_TOOLS),
        Surface::Messages | Surface::Unattended { .. } => {}
    }
    text.push_str(turn.surface.view().unwrap_or_default());
    if turn.chat.is_follow_up {
        text.push_str(prompts::MAY_STAY_SILENT);
    }
    text
}

/// Those in files are learnt as the files are [presented](attachments::present).
fn learn_addresses(turn: &Turn<'_>, state: &mut TurnState) {
    let known = &mut state.record.known_addresses;
    if turn.surface.view().is_some() || !turn.to_approve.is_empty() {
        known.add_untrusted();
    }
    match &turn.input {
        Input::Said { text, .. } => {
            known.add_trusted(text);
            for quote in &state.quotes {
                if quote.ours {
                    known.add_untrusted();
                } else {
                    known.add_outside(&quote.text);
                }
            }
        }
        Input::Outcome { results, .. } => {
            for result in results {
                known.add_result(result);
            }
        }
    }
}
