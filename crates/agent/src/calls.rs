//! Makes the calls of one reply. Its reads run side by side. Its writes become one plan, whole or
//! not at all.

use std::sync::Arc;

use assent_ai::{AiError, ToolCall};
use assent_core::files;
use assent_gate::{Called, MAX_STEPS, Mode, Step, ToolError, ToolResult};
use futures::future::join_all;
use serde::de::DeserializeOwned;
use serde_json::{Value, json};

use super::{
    addresses::{Given, Wanted},
    roster::Entry,
    run::{Run, Seat},
    search::SEARCH_TOOLS,
    shelf::READ_MORE,
};

const MAX_CALLS: usize = 32;
/// Room for an error, however many calls share the reply.
const LEAST_RESULT_TOKENS: usize = 120;

impl Run<'_> {
    /// Returns a result for each call, and the plan.
    pub(super) async fn make_calls(
        &mut self,
        calls: &[ToolCall],
        cut_off: bool,
        seat: &mut Seat<'_>,
    ) -> (Vec<String>, Vec<Step>) {
        if cut_off {
            return none_run(
                calls,
                "your reply was cut off at the output limit; make fewer or shorter calls",
            );
        }
        if calls.len() > MAX_CALLS {
            return none_run(
                calls,
                &format!("one reply may make at most {MAX_CALLS} calls"),
            );
        }
        let share = (self.result_tokens() / calls.len()).max(LEAST_RESULT_TOKENS);
        let own: Vec<_> = calls
            .iter()
            .map(|call| self.call_own(call, seat, share))
            .collect();
        let entry = |name: &str| seat.roster.flat.entry(name).map(Arc::as_ref);
        let is_read = |name: &str| {
            [SEARCH_TOOLS, READ_MORE].contains(&name)
                || entry(name).is_some_and(|entry| !entry.is_write)
        };
        let run = &*self;
        let outcomes = calls.iter().zip(own).map(|(call, own)| async move {
            let mut warnings = Vec::new();
            let outcome = match own {
                Some(outcome) => outcome.map(Called::Read),
                None => run.call_gate(call, entry(&call.name), &mut warnings).await,
            };
            (outcome, warnings)
        });
        let (outcomes, warnings): (Vec<_>, Vec<_>) = join_all(outcomes).await.into_iter().unzip();
        self.remark(warnings.concat());
        for (call, outcome) in calls.iter().zip(&outcomes) {
            match (entry(&call.name), outcome) {
                (Some(entry), Ok(Called::Read(result))) if !entry.is_model_written => {
                    let args = arguments(call).unwrap_or_default();
                    self.record.given.add_result_of_call(&args, result);
                }
                _ if call.name == SEARCH_TOOLS => {}
                _ => self.record.given.add_doubtful(),
            }
        }

        let refused = calls
            .iter()
            .zip(&outcomes)
            .any(|(call, outcome)| outcome.is_err() && !is_read(&call.name));
        let writes = outcomes
            .iter()
            .filter(|outcome| matches!(outcome, Ok(Called::Write(_))))
            .count();
        let obstacle = match (refused, writes > MAX_STEPS) {
            (true, _) => Some(
                "another call in this reply was refused; mend it and send them all again"
                    .to_owned(),
            ),
            (_, true) => Some(format!(
                "a plan has at most {MAX_STEPS} writes; send the first of them now"
            )),
            _ => None,
        };

        let mut plan = Vec::new();
        let results = outcomes.into_iter().map(|outcome| {
            let result = match (outcome, &obstacle) {
                (Ok(Called::Read(Value::String(text))), _) if !text.trim().is_empty() => text,
                (Ok(Called::Read(value)), _) => {
                    self.files.extend(files::attached(&value));
                    value.to_string()
                }
                (Ok(Called::Write(_)), Some(obstacle)) => not_run(obstacle),
                (Ok(Called::Write(step)), None) => {
                    let result = awaiting(&step.summary());
                    plan.push(step);
                    return result;
                }
                (Err(error), _) => error.to_json().to_string(),
            };
            self.shelf.fit(result, share)
        });
        (results.collect(), plan)
    }

    /// `None`: it is for the gate.
    fn call_own(
        &self,
        call: &ToolCall,
        seat: &mut Seat<'_>,
        tokens: usize,
    ) -> Option<ToolResult<Value>> {
        match call.name.as_str() {
            SEARCH_TOOLS => Some(arguments(call).map(|search| seat.hand.search(&search))),
            READ_MORE => Some(
                arguments(call)
                    .and_then(|page| self.shelf.page(page, tokens))
                    .map(Value::String),
            ),
            _ if self.surface.without_tools => Some(Err(ToolError::forbidden(
                "not run: there are no tools here",
            ))),
            // A digest goes to several people, so it is held to the tools that all of them may use.
            name if matches!(self.turn.caller.mode, Mode::Headless)
                && seat.roster.flat.entry(name).is_none() =>
            {
                Some(Err(ToolError::forbidden(
                    "not run: only the tools that you were offered can be called here",
                )))
            }
            name => seat.roster.specialist(name).map(|_| {
                Err(ToolError::failed(
                    "not run: only the supervisor hands over, in a reply with no other call",
                ))
            }),
        }
    }

    /// A tool need not be at hand to be called: what may run is for the gate alone to say.
    async fn call_gate(
        &self,
        call: &ToolCall,
        entry: Option<&Entry>,
        warnings: &mut Vec<String>,
    ) -> ToolResult<Called> {
        let agent = self.agent;
        let caller = self.turn.caller;
        let mut args = arguments(call)?;
        if entry.is_none_or(|entry| entry.is_write) {
            // Before it is parked, so that the person confirms what will really go out.
            *warnings = agent
                .ai
                .screen_write(caller.org(), &mut args)
                .await
                .map_err(|error| match error {
                    AiError::Internal(error) => error.into(),
                    refusal => ToolError::forbidden(refusal),
                })?;
        }
        if self.could_carry_data_out(&args, entry) {
            return agent.gate.call_asking(caller, &call.name, args).await;
        }
        agent.gate.call(caller, &call.name, args).await
    }

    /// Whether the model has read outside text, and these arguments hold an address that it was not
    /// given.
    fn could_carry_data_out(&self, args: &Value, entry: Option<&Entry>) -> bool {
        if !self.record.given.has_outside_text() {
            return false;
        }
        let mut wanted = Wanted::by(args);
        if wanted.is_empty() {
            return false;
        }
        let mut settings = Given::default();
        settings.add_trusted(&self.instructions);
        entry
            .into_iter()
            .flat_map(|entry| entry.def.texts())
            .for_each(|text| settings.add_trusted(text));
        let turns = self
            .history
            .iter()
            .chain([&self.record])
            .map(|record| &record.given);
        turns
            .chain([&settings])
            .for_each(|given| wanted.strike(given));
        !wanted.is_empty()
    }
}

pub fn arguments<Args: DeserializeOwned>(call: &ToolCall) -> ToolResult<Args> {
    // Some models write nothing for a tool that takes nothing.
    let written = if call.arguments.trim().is_empty() {
        "{}"
    } else {
        &call.arguments
    };
    assent_base::json::parse(written.as_bytes()).map_err(|cause| {
        let is_cut_off =
            matches!(&cause, assent_base::json::ParseError::Invalid(cause) if cause.is_eof());
        let fault = if is_cut_off {
            "are cut off"
        } else {
            "are not valid"
        };
        ToolError::invalid(format!(
            "not run: the arguments of {} {fault} ({cause})",
            call.name
        ))
    })
}

/// The result of a write that is to be parked.
pub fn awaiting(summary: &str) -> String {
    json!({ "needsConfirmation": true, "summary": summary, "status": "not run" }).to_string()
}

fn not_run(why: &str) -> String {
    ToolError::failed(format!("not run: {why}"))
        .to_json()
        .to_string()
}

fn none_run(calls: &[ToolCall], why: &str) -> (Vec<String>, Vec<Step>) {
    (vec![not_run(why); calls.len()], Vec::new())
}
