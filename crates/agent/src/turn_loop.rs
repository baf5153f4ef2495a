//! One turn's loop: ask the model, make its calls, and ask again.

mod hand_overs;

use assent_ai::{AiError, Request, Response};
use assent_core::say;
use assent_gate::{Caller, Step};

use crate::{
    active_role::{ActiveRole, Position},
    activity::ActivityReporter,
    calls::{CallMaker, CallResults},
    model_input::{ModelInput, empty_request},
    prompts,
    record::{Round, ShownTo},
    role_tools::ToolsByRole,
    services::Services,
    turn::{Input, Surface, Turn, TurnError},
    turn_state::TurnState,
};

/// This counts the calls of the supervisor and of its specialists together.
pub const MAX_MODEL_CALLS: usize = 24;
/// How often one request is made smaller after its provider has found it too long.
const MAX_REFITS: usize = 4;

/// The model's last words in a turn, and the writes that it asked for.
pub struct FinalReply {
    pub text: String,
    pub plan: Vec<Step>,
}

/// One turn while it runs.
struct TurnLoop<'a> {
    services: &'a Services,
    turn: &'a Turn<'a>,
    tools: &'a ToolsByRole,
    state: &'a mut TurnState,
    input: ModelInput<'a>,
    reporter: ActivityReporter<'a>,
    model_calls: usize,
}

/// Runs a turn. `state` keeps what it has gathered, whether it finishes or not.
pub async fn run(
    services: &Services,
    turn: &Turn<'_>,
    state: &mut TurnState,
) -> Result<FinalReply, TurnError> {
    if !services.config.enabled {
        return Err(TurnError::Disabled);
    }
    let input = ModelInput::gather(services, turn, state).await?;

    let (offered, has_specialists) = match &turn.surface {
        Surface::Unattended { tools, .. } => (tools.clone(), false),
        Surface::ConsoleWithoutTools { .. } => (Vec::new(), false),
        Surface::Messages | Surface::Console { .. } => {
            let offered = services.gate.offered_to_model(turn.caller).await?;
            (offered, services.config.supervisor)
        }
    };
    let tools = services.tools_by_role.get(&offered);
    // A turn that waits on its model must not keep a removed server connected.
    drop(offered);

    let watcher = match &turn.surface {
        Surface::Console { activity, .. } => Some(activity),
        _ => None,
    };
    let mut turn_loop = TurnLoop {
        services,
        turn,
        tools: &tools,
        state,
        input,
        reporter: ActivityReporter::new(watcher, &services.ai, turn.caller.org()),
        model_calls: 0,
    };
    let position = match &tools.sole_specialist {
        _ if !has_specialists => Position::Flat,
        Some(role) => Position::SoleSpecialist(role),
        None => return turn_loop.work_with_hand_overs().await,
    };
    turn_loop.work_alone(position).await
}

impl<'a> TurnLoop<'a> {
    async fn work_alone(&mut self, position: Position<'a>) -> Result<FinalReply, TurnError> {
        let mut active = self.activate(position).await?;
        loop {
            let response = self.ask_model(&mut active).await?;
            let making = self.make_calls(response, &mut active, ShownTo::Workers);
            if let Some(reply) = making.await {
                self.state.record.answered_by = active.role.owner.map(|it| it.to_string());
                return Ok(reply);
            }
        }
    }

    async fn activate(&mut self, position: Position<'a>) -> Result<ActiveRole<'a>, TurnError> {
        let mut active = ActiveRole::new(
            self.services,
            self.turn.caller,
            self.tools,
            position,
            self.input.capacity,
            self.state,
        )
        .await?;
        // A resumed turn may well answer NOTHING, which must not be seen even as a draft.
        active.is_replying = matches!(self.turn.input, Input::Said { .. });
        Ok(active)
    }

    /// Makes the reply's calls. The turn ends if there are none, or if they make a plan.
    async fn make_calls(
        &mut self,
        response: Response,
        active: &mut ActiveRole<'_>,
        shown_to: ShownTo,
    ) -> Option<FinalReply> {
        let Response { reply, cut_off, .. } = response;
        let text = match reply.text.trim() {
            // A model may imitate what history has in place of an empty reply.
            prompts::NO_WORDS => String::new(),
            text => text.to_owned(),
        };
        if reply.tool_calls.is_empty() {
            if cut_off && active.is_replying {
                self.state.add_remarks([say::agent::cut_off().into()]);
            }
            let plan = Vec::new();
            return Some(FinalReply { text, plan });
        }

        let numbers = self.reporter.calls(&reply, active.is_replying).await;
        let CallResults { results, plan } = if cut_off {
            let reason = "your reply was cut off at the output limit; make fewer or shorter calls";
            CallResults::none_run(&reply.tool_calls, reason)
        } else {
            let tokens = self.input.result_tokens();
            let maker = CallMaker {
                services: self.services,
                turn: self.turn,
                tools: self.tools,
                instructions: &active.own_instructions,
                state: self.state,
            };
            maker
                .make(&reply.tool_calls, &mut active.loaded, tokens)
                .await
        };
        self.reporter.results(numbers, &results);
        self.state.record.rounds.push(Round {
            reply,
            results,
            audience: shown_to,
        });
        (!plan.is_empty()).then_some(FinalReply { text, plan })
    }

    /// If the context turns out smaller than was assumed, fits the turn to it and asks again.
    async fn ask_model(&mut self, active: &mut ActiveRole<'_>) -> Result<Response, TurnError> {
        self.count_model_call()?;
        let mut refits = 0;
        loop {
            self.input.show_new_pictures(self.state).await;
            match self.ask_model_once(active).await {
                Err(TurnError::Ai(AiError::TooLong { capacity, .. })) if refits < MAX_REFITS => {
                    refits += 1;
                    self.input.refit(capacity, self.state);
                    active.refit(self.input.capacity, self.state);
                }
                outcome => return outcome,
            }
        }
    }

    async fn ask_model_once(&mut self, active: &ActiveRole<'_>) -> Result<Response, TurnError> {
        if !self.state.record.rounds.is_empty() {
            let Caller { member, mode } = self.turn.caller;
            let checked = self
                .services
                .gate
                .caller_now(mode, member.org.id, member.id)
                .await;
            checked.map_err(TurnError::NoAccess)?;
        }

        let mut tools = active.tools();
        tools.extend(self.state.oversized.tool());
        let instructions = active.instructions();
        let request = Request {
            instructions: &instructions,
            situation: &self.input.situation,
            tools: &tools,
            ..empty_request(self.turn, active.role)
        };
        let messages = self.input.messages(active, &request, self.state)?;
        let request = Request {
            messages: &messages,
            ..request
        };

        let draft = active.is_replying.then_some(&self.turn.draft);
        let mut response = self.services.ai.chat(request, draft).await?;
        self.state.cost = self.state.cost + response.cost.unwrap_or_default();
        self.state.has_unknown_cost |= response.cost.is_none();
        self.state
            .add_remarks(std::mem::take(&mut response.warnings));
        Ok(response)
    }

    fn count_model_call(&mut self) -> Result<(), TurnError> {
        let limit = match self.turn.surface {
            Surface::Unattended {
                max_model_calls, ..
            } => max_model_calls,
            _ => MAX_MODEL_CALLS,
        };
        if self.model_calls == limit {
            return Err(TurnError::StepLimit(limit));
        }
        self.model_calls += 1;
        Ok(())
    }
}
