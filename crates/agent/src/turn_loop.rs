//! One turn's loop: ask the model, make its calls, and ask again.

use assent_ai::{AiError, CallScope, Capacity, Picture, Reply, Request, Response, estimate_tokens};
use assent_core::say;
use assent_gate::{Caller, Printed, Step};
use serde_json::json;

use crate::{
    activity::ActivityReporter,
    arguments::parse_arguments,
    attachments::{self, Attached},
    calls::{CallMaker, CallResults, needs_confirmation, not_run},
    guidance,
    loaded_tools::LoadedTools,
    outputs,
    oversized::abridge,
    prompts, recall,
    record::{Round, ShownTo},
    role_tools::{HandOver, RoleTools, ToolsByRole},
    roles::AgentRole,
    services::Services,
    to_approve,
    turn::{Input, Surface, Turn, TurnError},
    turn_state::TurnState,
    window::{Task, Window},
};

/// This counts the calls of the supervisor and of its specialists together.
pub const MAX_MODEL_CALLS: usize = 24;
/// How often one request is made smaller after its provider has found it too long.
const MAX_REFITS: usize = 4;
/// The most that one reply's results may take, however large the context.
const MAX_RESULT_TOKENS: usize = 16_000;

/// The model's last words in a turn, and the writes that it asked for.
pub struct FinalReply {
    pub text: String,
    pub plan: Vec<Step>,
}

/// One turn while it runs.
pub struct TurnLoop<'a> {
    services: &'a Services,
    turn: &'a Turn<'a>,
    state: TurnState,
    reporter: ActivityReporter<'a>,
    pictures: Vec<Picture>,
    /// How many of the outputs with pictures have been added to `pictures`.
    outputs_shown: usize,
    situation: String,
    capacity: Capacity,
    model_calls: usize,
}

/// The role that is at work.
struct ActiveRole<'a> {
    tools_by_role: &'a ToolsByRole,
    loaded: LoadedTools<'a>,
    /// Which of the turn's rounds it is shown.
    sees: ShownTo,
    /// What the supervisor handed it, if it is a specialist.
    task: Option<Task>,
    /// Its words are the reply, so they are shown as they come.
    is_replying: bool,
}

impl<'a> TurnLoop<'a> {
    pub fn new(services: &'a Services, turn: &'a Turn<'a>) -> Self {
        let now = services.store.clock().now();
        let mut situation = prompts::situation(turn.caller, now, turn.pending.as_deref());
        situation.push_str(&to_approve::describe(&turn.to_approve));
        let mut watcher = None;
        match &turn.surface {
            Surface::Console { activity, .. } => {
                situation.push_str(prompts::IN_CONSOLE);
                watcher = Some(activity);
            }
            Surface::ConsoleWithoutTools { .. } => situation.push_str(prompts::WITHOUT_TOOLS),
            Surface::Messages | Surface::Unattended { .. } => {}
        }
        situation.push_str(turn.surface.view().unwrap_or_default());
        if turn.chat.is_follow_up {
            situation.push_str(prompts::MAY_STAY_SILENT);
        }

        let mut state = TurnState::default();
        // This is what is remembered if no model is ever reached.
        state.record.ask = match &turn.input {
            Input::Said { text, .. } => prompts::said(None, "", text.clone()),
            Input::Outcome { receipt, .. } => prompts::note(receipt),
        };
        Self {
            services,
            turn,
            state,
            reporter: ActivityReporter::new(watcher, &services.ai, turn.caller.org()),
            pictures: Vec::new(),
            outputs_shown: 0,
            situation,
            capacity: Capacity {
                context: 0,
                input: 0,
                vision: false,
            },
            model_calls: 0,
        }
    }

    pub fn state(&self) -> &TurnState {
        &self.state
    }

    /// What the turn gathered, whether it finished or not.
    pub fn into_state(self) -> TurnState {
        self.state
    }

    pub async fn run(&mut self) -> Result<FinalReply, TurnError> {
        let services = self.services;
        if !services.config.enabled {
            return Err(TurnError::Disabled);
        }
        self.capacity = self.smallest_capacity().await?;
        recall::thread(services, self.turn, self.capacity, &mut self.state).await?;
        self.state.record.ask = self.first_message();
        self.learn_addresses_of_input();
        let surroundings =
            recall::surroundings(services, self.turn, self.capacity, &mut self.state);
        self.situation.push_str(&surroundings.await?);
        if let Some(reminder) = outputs::reminder(&self.state) {
            self.situation.push_str(&reminder);
            self.state.oversized.has_logs = true;
        }
        if let Input::Outcome { results, .. } = &self.turn.input {
            self.state.with_pictures = results.iter().filter_map(Printed::of).collect();
        }

        let (offered, has_supervisor) = match &self.turn.surface {
            Surface::Unattended { tools, .. } => (tools.clone(), false),
            Surface::ConsoleWithoutTools { .. } => (Vec::new(), false),
            Surface::Messages | Surface::Console { .. } => {
                let offered = services.gate.offered_to_model(self.turn.caller).await?;
                (offered, services.config.supervisor)
            }
        };
        let tools = services.tools_by_role.get(&offered);
        // A turn that waits on its model must not keep a removed server connected.
        drop(offered);
        if has_supervisor {
            self.supervise(self.activate(&tools, &tools.supervisor, ShownTo::Supervisor))
                .await
        } else {
            self.work(self.activate(&tools, &tools.flat, ShownTo::Workers))
                .await
        }
    }

    /// Either of the org's two models may be handed the turn, so it must fit both.
    async fn smallest_capacity(&self) -> Result<Capacity, TurnError> {
        let Services { ai, config, .. } = self.services;
        let roles = &self.services.tools_by_role.roles;
        let capacity = ai.capacity(&self.empty_request(&roles.flat)).await?;
        if !config.supervisor {
            return Ok(capacity);
        }
        let of_supervisor = ai.capacity(&self.empty_request(&roles.supervisor)).await?;
        Ok(capacity.shared_with(of_supervisor))
    }

    /// What the results of one reply may take, together.
    fn result_tokens(&self) -> usize {
        (self.capacity.input / 6).min(MAX_RESULT_TOKENS)
    }

    fn first_message(&mut self) -> String {
        let tokens = self.result_tokens();
        let oversized = &mut self.state.oversized;
        match &self.turn.input {
            Input::Said { text, attached, .. } => {
                let quotes = prompts::quotes(&self.state.quotes, self.turn.caller.member.zone());
                if quotes.as_deref().map_or(0, estimate_tokens) > tokens {
                    // Some of them are cut out, so a later turn must quote them again.
                    self.state.record.messages.clear();
                }
                let quotes = quotes.map(|quotes| oversized.fit(quotes, tokens));
                let (files, pictures) =
                    attachments::present(attached, self.capacity, oversized, tokens);
                self.pictures = pictures;
                let carriers = attached.iter().filter_map(|file| file.message.clone());
                self.state.record.messages_with_files = carriers.collect();
                let words = oversized.fit(text.clone(), self.capacity.input / 4);
                prompts::said(quotes, &files, words)
            }
            Input::Outcome { receipt, results } => {
                let data = prompts::outcome_data(receipt, results);
                prompts::outcome(&oversized.fit(data, tokens))
            }
        }
    }

    fn learn_addresses_of_input(&mut self) {
        let known = &mut self.state.record.known_addresses;
        if self.turn.surface.view().is_some() || !self.turn.to_approve.is_empty() {
            known.add_untrusted();
        }
        match &self.turn.input {
            Input::Said { text, attached, .. } => {
                known.add_trusted(text);
                for quote in &self.state.quotes {
                    if quote.ours {
                        known.add_untrusted();
                    } else {
                        known.add_outside(&quote.text);
                    }
                }
                for Attached { file, bytes, .. } in attached {
                    if file.is_text() {
                        known.add_outside(&assent_base::text::decode_lossy(bytes).0);
                    } else {
                        known.add_untrusted();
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

    fn activate<'t>(
        &self,
        tools_by_role: &'t ToolsByRole,
        own_tools: &'t RoleTools,
        sees: ShownTo,
    ) -> ActiveRole<'t> {
        ActiveRole {
            tools_by_role,
            loaded: LoadedTools::new(own_tools, self.capacity, &self.state.history),
            sees,
            task: None,
            // A resumed turn may well answer NOTHING, which must not be seen even as a draft.
            is_replying: matches!(self.turn.input, Input::Said { .. }),
        }
    }

    /// The loop of the flat agent, or of a specialist.
    async fn work(&mut self, mut active: ActiveRole<'_>) -> Result<FinalReply, TurnError> {
        loop {
            let response = self.ask_model(&mut active).await?;
            if let Some(reply) = self
                .make_calls(response, &mut active, ShownTo::Workers)
                .await
            {
                return Ok(reply);
            }
        }
    }

    async fn supervise(&mut self, mut active: ActiveRole<'_>) -> Result<FinalReply, TurnError> {
        loop {
            let response = self.ask_model(&mut active).await?;
            let calls = response.reply.tool_calls.iter();
            // This is `None` unless every call is a hand-over.
            let specialists: Option<Vec<_>> = calls
                .map(|call| active.tools_by_role.specialist(&call.name))
                .collect();
            let reply = match specialists.as_deref() {
                Some([first, ..]) if !response.cut_off => {
                    self.hand_over(response.reply, &active, first).await?
                }
                _ => self.make_calls(response, &mut active, ShownTo::All).await,
            };
            if let Some(reply) = reply {
                return Ok(reply);
            }
        }
    }

    /// Makes the first of a reply's hand-overs. Any others must be asked for again, in the light of
    /// its answer. Returns the specialist's reply if that ends the turn.
    async fn hand_over(
        &mut self,
        reply: Reply,
        supervisor: &ActiveRole<'_>,
        to: &RoleTools,
    ) -> Result<Option<FinalReply>, TurnError> {
        let numbers = self.reporter.calls(&reply, supervisor.is_replying).await;
        let (result, final_reply) = match parse_arguments::<HandOver>(&reply.tool_calls[0]) {
            Err(error) => (error.to_json().to_string(), None),
            Ok(HandOver { task, more }) => {
                let is_last = more != Some(true) && reply.tool_calls.len() == 1;
                let mut specialist = self.activate(supervisor.tools_by_role, to, ShownTo::Workers);
                specialist.is_replying &= is_last;
                specialist.task = Some(Task {
                    text: prompts::task(&abridge(task, self.result_tokens())),
                    after: self.state.record.rounds.len(),
                });
                let answer = self.work(specialist).await?;
                self.result_of_hand_over(answer, is_last)
            }
        };
        let mut results = vec![result];
        results.resize(
            reply.tool_calls.len(),
            not_run("hand over to one specialist at a time"),
        );
        self.reporter.results(numbers, &results);
        self.state.record.rounds.push(Round {
            reply,
            results,
            audience: ShownTo::Supervisor,
        });
        Ok(final_reply)
    }

    /// What the supervisor is told of a specialist's answer, and that answer if it ends the turn.
    fn result_of_hand_over(
        &mut self,
        answer: FinalReply,
        is_last: bool,
    ) -> (String, Option<FinalReply>) {
        if !answer.plan.is_empty() {
            let summaries: Vec<_> = answer.plan.iter().map(Step::summary).collect();
            return (needs_confirmation(&summaries.join("; ")), Some(answer));
        }
        if is_last {
            return (
                json!({ "answeredThePerson": true }).to_string(),
                Some(answer),
            );
        }
        let tokens = self.result_tokens();
        (self.state.oversized.fit(answer.text, tokens), None)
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
                self.state
                    .add_remarks([say::agent::cut_off().text(self.turn.locale)]);
            }
            let plan = Vec::new();
            return Some(FinalReply { text, plan });
        }

        let numbers = self.reporter.calls(&reply, active.is_replying).await;
        let CallResults { results, plan } = if cut_off {
            let reason = "your reply was cut off at the output limit; make fewer or shorter calls";
            CallResults::none_run(&reply.tool_calls, reason)
        } else {
            let tokens = self.result_tokens();
            let maker = CallMaker {
                services: self.services,
                turn: self.turn,
                tools: active.tools_by_role,
                state: &mut self.state,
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
            self.show_new_pictures().await;
            match self.ask_model_once(active).await {
                Err(TurnError::Ai(AiError::TooLong { capacity, .. })) if refits < MAX_REFITS => {
                    refits += 1;
                    self.refit(active, capacity);
                }
                outcome => return outcome,
            }
        }
    }

    /// They go with the first message, since few providers take a picture in a call's result.
    async fn show_new_pictures(&mut self) {
        let before = self.pictures.len();
        for printed in self.state.with_pictures.iter().skip(self.outputs_shown) {
            let shown = &mut self.pictures;
            let showing =
                outputs::show_pictures(self.services, self.turn, printed, self.capacity, shown);
            Box::pin(showing).await;
        }
        self.outputs_shown = self.state.with_pictures.len();
        if self.pictures.len() > before && !self.situation.contains(outputs::PICTURES_NOTE) {
            self.situation.push_str(outputs::PICTURES_NOTE);
        }
    }

    fn refit(&mut self, active: &mut ActiveRole<'_>, capacity: Capacity) {
        self.capacity = self.capacity.shared_with(capacity);
        self.pictures.clear();
        self.outputs_shown = 0;
        self.state.record.ask = self.first_message();
        let tokens = self.result_tokens();
        for round in &mut self.state.record.rounds {
            let tokens_each = tokens / round.results.len().max(1);
            for result in &mut round.results {
                *result = self
                    .state
                    .oversized
                    .fit(std::mem::take(result), tokens_each);
            }
        }
        active.loaded = LoadedTools::new(active.loaded.all, self.capacity, &self.state.history);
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

        let mut tools = active.loaded.definitions();
        if active.sees == ShownTo::Supervisor {
            tools.extend(active.tools_by_role.hand_overs.iter().cloned());
        }
        tools.extend(self.state.oversized.tool());
        let role = &active.loaded.all.role;
        self.state.instructions = self.instructions_for(role).await?;
        let guidance = guidance::present(&active.loaded.all.guidance, self.capacity.input / 16);
        if !guidance.is_empty() {
            self.state.record.known_addresses.add_outside(&guidance);
        }
        let instructions = format!("{}{guidance}", self.state.instructions);
        let request = Request {
            instructions: &instructions,
            situation: &self.situation,
            tools: &tools,
            ..self.empty_request(role)
        };
        let window = Window {
            audience: active.sees,
            history: &self.state.history,
            turn: &self.state.record,
            pictures: &self.pictures,
            task: active.task.as_ref(),
        };
        let messages = window
            .messages(self.capacity.input.saturating_sub(request.tokens()))
            .ok_or(TurnError::TooLarge(self.capacity.context))?;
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

    async fn instructions_for(&self, role: &AgentRole) -> Result<String, TurnError> {
        let org = self.turn.caller.org();
        let template = self.services.ai.template(org, role.name()).await?;
        let group = self.services.gate.group_settings(self.turn.caller).await?;
        let mut added = Vec::new();
        if !group.as_ref().is_some_and(|group| group.is_closed()) {
            added = self.services.inventory.instructions(org).await?;
        }
        added.extend(group.and_then(|group| group.instructions.as_deref().map(prompts::of_room)));
        let of_role = template.as_deref().unwrap_or(&role.instructions);
        Ok(prompts::instructions(of_role, &added))
    }

    /// A request that only says who asks, and which model is to answer.
    fn empty_request(&self, role: &AgentRole) -> Request<'a> {
        let scope = match self.turn.surface {
            Surface::ConsoleWithoutTools { .. } => CallScope::Mcp,
            _ => role.scope,
        };
        let member = &self.turn.caller.member;
        Request::new(&member.org, Some(member), scope, &[])
    }
}
