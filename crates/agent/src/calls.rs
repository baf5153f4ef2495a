//! Makes the calls of one reply. Its reads run side by side. Its writes become one plan, whole or
//! not at all.

use assent_ai::{AiError, ToolCall, estimate_tokens};
use assent_base::language::Localized;
use assent_core::files;
use assent_gate::{
    Call, Called, ErrorCode, MAX_STEPS, Mode, Owner, Printed, Step, ToolError, ToolResult,
};
use futures::future::join_all;
use serde_json::{Value, json};

use crate::{
    addresses::{KnownAddresses, RequestedAddresses},
    arguments::read_arguments,
    loaded_tools::{LoadedTools, SEARCH_TOOLS},
    outputs,
    oversized::{READ_MORE, ReadMore},
    role_tools::{OfferedTool, ToolsByRole},
    services::Services,
    turn::{Surface, Turn},
    turn_state::TurnState,
};

const MAX_CALLS: usize = 32;
/// Room for an error, however many calls share the reply.
const MIN_RESULT_TOKENS: usize = 120;

/// What the calls of one reply came to.
pub struct CallResults {
    /// What the model is told, for each call in order.
    pub results: Vec<String>,
    /// The writes, which have not run.
    pub plan: Vec<Step>,
}

impl CallResults {
    /// Refuses every call for the same reason.
    pub fn none_run(calls: &[ToolCall], reason: &str) -> Self {
        Self {
            results: vec![not_run(reason); calls.len()],
            plan: Vec::new(),
        }
    }
}

/// Makes calls for a turn.
pub struct CallMaker<'a> {
    pub services: &'a Services,
    pub turn: &'a Turn<'a>,
    pub tools: &'a ToolsByRole,
    /// The model's instructions, as far as admins wrote them. Their addresses are trusted.
    pub instructions: &'a str,
    pub state: &'a mut TurnState,
}

impl CallMaker<'_> {
    /// The results take at most `tokens` between them.
    pub async fn make(
        mut self,
        calls: &[ToolCall],
        loaded: &mut LoadedTools<'_>,
        tokens: usize,
    ) -> CallResults {
        if calls.len() > MAX_CALLS {
            let reason = format!("one reply may make at most {MAX_CALLS} calls");
            return CallResults::none_run(calls, &reason);
        }
        let tokens_each = (tokens / calls.len()).max(MIN_RESULT_TOKENS);
        *self.state.extra_time.lock() += outputs::extra_time(self.tools, calls);
        let mut running = Vec::new();
        for call in calls {
            let answered = self.answer_locally(call, loaded, tokens_each);
            running.push(self.finish_call(call, answered, tokens_each));
        }
        let (outcomes, warnings): (Vec<_>, Vec<_>) = join_all(running).await.into_iter().unzip();
        self.state.add_remarks(warnings.concat());
        for (call, outcome) in calls.iter().zip(&outcomes) {
            self.learn_addresses(call, outcome);
            let source = self.source_of(call, outcome);
            self.state.record.sources.calls.extend(source);
        }
        let objection = self.objection_to_plan(calls, &outcomes);

        let mut results = Vec::new();
        let mut plan = Vec::new();
        for (call, outcome) in calls.iter().zip(outcomes) {
            let printed = outputs::printed_by(&outcome);
            let result = match (outcome, &objection) {
                (Ok(Called::Read(Value::String(text))), _) if !text.trim().is_empty() => text,
                (Ok(Called::Read(value)), _) => {
                    self.state.files.extend(files::attached(&value));
                    value.to_string()
                }
                (Ok(Called::Write(_)), Some(objection)) => not_run(objection),
                (Ok(Called::Write(step)), None) => {
                    results.push(needs_confirmation(&step.summary()));
                    plan.push(step);
                    continue;
                }
                (Err(error), _) => error.to_json().to_string(),
            };
            results.push(self.fit(call, result, printed, tokens_each).await);
        }
        CallResults { results, plan }
    }

    /// Cuts a result down to `tokens`, and sees that later turns can still read all of it.
    async fn fit(
        &mut self,
        call: &ToolCall,
        result: String,
        printed: Option<Printed>,
        tokens: usize,
    ) -> String {
        let mut kept_as = None;
        let is_its_output = printed.as_ref().is_some_and(|printed| printed.bytes > 0);
        if let Some(printed) = printed {
            self.state.oversized.has_logs |= printed.log.is_some();
            if !printed.pictures.is_empty() {
                self.state.with_pictures.push(printed);
            }
        }
        if !is_its_output && self.tools.flat.find(&call.name).is_some() {
            let tool = &call.name;
            kept_as =
                outputs::keep_for_later(self.services, self.turn, tool, &result, tokens).await;
        }
        let kept_as = kept_as.unwrap_or_default();
        let room = tokens.saturating_sub(estimate_tokens(&kept_as));
        self.state.oversized.fit(result, room) + &kept_as
    }

    /// Answers a call of one of the agent's own tools, or refuses a call that must not be made
    /// here. `None` means that the call is for the gate.
    fn answer_locally(
        &self,
        call: &ToolCall,
        loaded: &mut LoadedTools<'_>,
        tokens: usize,
    ) -> Option<ToolResult<Value>> {
        let name = call.name.as_str();
        if name == SEARCH_TOOLS {
            return Some(loaded.search(call));
        }
        if name == READ_MORE {
            let request = ReadMore::of(call);
            if request.as_ref().is_ok_and(ReadMore::names_a_log) {
                return None;
            }
            let page = request.and_then(|it| self.state.oversized.page(it, tokens));
            return Some(page.map(Value::String));
        }
        let is_headless = matches!(self.turn.caller.mode, Mode::Headless | Mode::Routine(_));
        let refusal = if matches!(self.turn.surface, Surface::ConsoleWithoutTools { .. }) {
            ToolError::forbidden("not run: there are no tools here")
        } else if is_headless && self.tools.flat.find(name).is_none() {
            // Its answer may go to several people, so it is held to the tools that all may use.
            ToolError::forbidden("not run: only the tools that you were offered can be called here")
        } else if self.tools.specialist(name).is_some() {
            ToolError::failed(
                "not run: only the supervisor hands over, in a reply with no other call",
            )
        } else if name == Owner::SUPERVISOR.0 {
            ToolError::failed(
                "not run: only a specialist hands back, in a reply with no other call",
            )
        } else {
            return None;
        };
        Some(Err(refusal))
    }

    /// Returns the call's outcome, and the guardrails' warnings about its arguments.
    async fn finish_call(
        &self,
        call: &ToolCall,
        answered: Option<ToolResult<Value>>,
        tokens: usize,
    ) -> (ToolResult<Called>, Vec<Localized>) {
        let mut warnings = Vec::new();
        let outcome = match answered {
            Some(outcome) => outcome.map(Called::Read),
            None if call.name == READ_MORE => {
                Box::pin(outputs::read_log(self.services, self.turn, call, tokens)).await
            }
            None => self.call_gate(call, &mut warnings).await,
        };
        (outcome, warnings)
    }

    /// A tool need not be loaded to be called: what may run is for the gate alone to say.
    async fn call_gate(
        &self,
        call: &ToolCall,
        warnings: &mut Vec<Localized>,
    ) -> ToolResult<Called> {
        let Services { ai, gate, .. } = self.services;
        let caller = self.turn.caller;
        let tool = self.tools.flat.find(&call.name);
        let schema = tool.map_or(&Value::Null, OfferedTool::schema);
        let mut args = read_arguments(call, schema)?;
        if tool.is_none_or(|tool| tool.is_write) {
            // This comes before it is parked, so that the person confirms what will really go out.
            *warnings = match ai.screen_write(caller.org(), &mut args).await {
                Ok(warnings) => warnings,
                Err(AiError::Internal(error)) => return Err(error.into()),
                Err(refusal) => return Err(ToolError::forbidden(refusal)),
            };
        }
        if self.could_carry_data_out(&args, tool) {
            return gate.call_asking(caller, &call.name, args).await;
        }
        gate.call(caller, &call.name, args).await
    }

    /// Whether the model has read outside text, and these arguments hold an address that it was not
    /// given.
    fn could_carry_data_out(&self, args: &Value, tool: Option<&OfferedTool>) -> bool {
        let state = &*self.state;
        if !state.record.known_addresses.has_outside_text() {
            return false;
        }
        let mut requested = RequestedAddresses::by(args);
        if requested.is_empty() {
            return false;
        }
        let mut in_settings = KnownAddresses::default();
        in_settings.add_trusted(self.instructions);
        for text in tool.into_iter().flat_map(|tool| tool.def.texts()) {
            in_settings.add_trusted(text);
        }
        requested.remove_known(&in_settings);
        for turn in state.history.iter().chain([&state.record]) {
            requested.remove_known(&turn.known_addresses);
        }
        !requested.is_empty()
    }

    /// Only a result that no model wrote can vouch for an address.
    fn learn_addresses(&mut self, call: &ToolCall, outcome: &ToolResult<Called>) {
        let known = &mut self.state.record.known_addresses;
        match (self.tools.flat.find(&call.name), outcome) {
            (Some(tool), Ok(Called::Read(result))) if !tool.is_model_written => {
                let args = read_arguments(call, &Value::Null).unwrap_or_default();
                known.add_result_of_call(&args, result);
            }
            _ if call.name == SEARCH_TOOLS => {}
            _ => known.add_untrusted(),
        }
    }

    /// The call as the gate judged it, unless its outcome holds nothing of a tool's.
    fn source_of(&self, call: &ToolCall, outcome: &ToolResult<Called>) -> Option<Call> {
        let tool = self.tools.flat.find(&call.name);
        match outcome {
            Ok(Called::Write(step)) => return Some(step.call()),
            Ok(Called::Read(_)) if call.name == SEARCH_TOOLS => return None,
            Ok(Called::Read(_)) if call.name == READ_MORE => return outputs::source_of_log(call),
            Err(error) if tool.is_none() || error.code == ErrorCode::Forbidden => return None,
            Ok(Called::Read(_)) | Err(_) => {}
        }
        let schema = tool.map_or(&Value::Null, OfferedTool::schema);
        Some(Call {
            tool: call.name.clone(),
            args: read_arguments(call, schema).unwrap_or_default(),
        })
    }

    /// Why none of the reply's writes may be parked, if there is a reason.
    fn objection_to_plan(
        &self,
        calls: &[ToolCall],
        outcomes: &[ToolResult<Called>],
    ) -> Option<String> {
        let is_read = |name: &str| {
            [SEARCH_TOOLS, READ_MORE].contains(&name)
                || self
                    .tools
                    .flat
                    .find(name)
                    .is_some_and(|tool| !tool.is_write)
        };
        let mut writes = 0;
        for (call, outcome) in calls.iter().zip(outcomes) {
            match outcome {
                Err(_) if !is_read(&call.name) => {
                    let objection =
                        "another call in this reply was refused; mend it and send them all again";
                    return Some(objection.to_owned());
                }
                Ok(Called::Write(_)) => writes += 1,
                _ => {}
            }
        }
        (writes > MAX_STEPS)
            .then(|| format!("a plan has at most {MAX_STEPS} writes; send the first of them now"))
    }
}

/// The result of a write that is to be parked.
pub fn needs_confirmation(summary: &str) -> String {
    json!({ "needsConfirmation": true, "summary": summary, "status": "not run" }).to_string()
}

/// The result of a call that was not made.
pub fn not_run(reason: &str) -> String {
    ToolError::failed(format!("not run: {reason}"))
        .to_json()
        .to_string()
}
