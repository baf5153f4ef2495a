//! A routine's work: a turn of the agent, one tool, or fixed text. It stores and sends nothing.

use std::time::Duration;

use assent_agent::{Input, Surface, Turn, TurnRecord};
use assent_ai::Usd;
use assent_base::{error::Result, language::Localized, text::last_words};
use assent_core::delivery::{Outgoing, file_messages, sent_prompts::PromptId};
use assent_gate::{Call, Called, Caller, ErrorCode, Printed, Step, block, quote_if_imitating};
use serde_json::Value;

use super::{Recipient, RoutineRunner};
use crate::{
    routine::{Routine, Work},
    say,
    start::Run,
    tools,
};

const MAX_MODEL_CALLS: usize = 16;
const DEADLINE: Duration = Duration::from_mins(10);
/// How much of a failed call's output is told, after its cause.
const END_CHARS: usize = 300;

/// What a run has to say and to propose.
pub(super) struct Findings {
    pub message: Option<Outgoing>,
    /// These follow the message.
    pub files: Vec<Outgoing>,
    pub plan: Vec<Step>,
    /// What later turns in its thread are told.
    pub record: Option<Record>,
    pub trouble: Option<Trouble>,
    /// `None` if a model's price is unknown.
    pub cost: Option<Usd>,
}

/// What the history of a run's thread keeps.
pub(super) enum Record {
    Turn(Box<TurnRecord>),
    /// A call, and what the room was shown of it.
    Read(Call, String),
}

/// Why a run has no findings.
pub(super) enum Trouble {
    Failed(Localized),
    /// A freeze kept it from proposing. That is no fault of the routine's.
    Frozen,
}

impl Findings {
    fn none() -> Self {
        Self {
            message: None,
            files: Vec::new(),
            plan: Vec::new(),
            record: None,
            trouble: None,
            cost: Some(Usd::ZERO),
        }
    }
}

/// A message that nobody is waiting for, and that so must arrive however late.
pub(super) fn announcement(text: impl Into<String>) -> Outgoing {
    Outgoing::Announcement {
        id: PromptId::for_new_prompt(),
        text: text.into(),
    }
}

impl RoutineRunner {
    pub(super) async fn do_work(
        &self,
        routine: &Routine,
        run: &Run,
        caller: &Caller,
        to: &Recipient,
    ) -> Result<Findings> {
        match &routine.definition.work {
            Work::Prompt(prompt) => self.take_turn(routine, run, prompt, caller, to).await,
            Work::Run(call) => self.call_tool(call, caller, to).await,
            Work::Say(text) => Ok(Findings {
                message: Some(to.language.scope(|| fixed_text(routine, text))),
                ..Findings::none()
            }),
            Work::PostOnly => Ok(Findings::none()),
        }
    }

    async fn take_turn(
        &self,
        routine: &Routine,
        run: &Run,
        prompt: &str,
        caller: &Caller,
        to: &Recipient,
    ) -> Result<Findings> {
        let mut tools = self.gate.offered_to_model(caller).await?;
        tools.retain(|tool| !tools::NAMES.contains(&tool.name()));
        let input = Input::Said {
            text: format!(
                "{prompt}\n\n[assent] That is the standing task of their routine {}, which has \
                 just started by itself. Nobody can answer you, so ask nothing, and write short \
                 Markdown. A write that you call is only proposed, for someone to approve: give \
                 your findings in the same reply. If there is nothing worth saying, answer exactly \
                 NOTHING.",
                routine.name
            ),
            quoted: run.quoted.clone(),
            attached: Vec::new(),
        };
        let turn = Turn {
            surface: Surface::Unattended {
                tools,
                max_model_calls: MAX_MODEL_CALLS,
                deadline: DEADLINE,
            },
            locale: to.locale(),
            ..Turn::new(caller, &to.conversation, input)
        };
        let answer = self.agent.take_turn(turn).await?;
        if answer.failure.is_some() {
            return Ok(Findings {
                trouble: Some(Trouble::Failed(answer.text.unwrap_or_default().into())),
                cost: answer.cost,
                ..Findings::none()
            });
        }
        let message = answer.text.map(|text| Outgoing::Reply {
            markdown: to.language.scope(|| quote_if_imitating(&text)),
            draft: None,
        });
        if message.is_none() && answer.plan.is_empty() {
            return Ok(Findings {
                cost: answer.cost,
                ..Findings::none()
            });
        }
        Ok(Findings {
            message,
            files: file_messages(&mut &self.store, &caller.file_access(), &answer.files).await?,
            plan: answer.plan,
            record: Some(Record::Turn(Box::new(answer.record))),
            trouble: None,
            cost: answer.cost,
        })
    }

    async fn call_tool(&self, call: &Call, caller: &Caller, to: &Recipient) -> Result<Findings> {
        let findings = Findings::none();
        let trouble = match self.gate.call(caller, &call.tool, call.args.clone()).await {
            Ok(Called::Read(result)) => return self.show_read(call, result, caller, to).await,
            Ok(Called::Write(step)) => {
                let plan = vec![step];
                return Ok(Findings { plan, ..findings });
            }
            Err(refusal) if refusal.code == ErrorCode::Forbidden && caller.member.org.frozen => {
                Trouble::Frozen
            }
            Err(failure) => {
                // A program says what went wrong at the end of its output.
                let end = |it: &Printed| format!(": {}", last_words(it.text.trim(), END_CHARS));
                let end = failure.output.as_deref().map(end).unwrap_or_default();
                Trouble::Failed(failure.words().map(|cause| cause + &end))
            }
        };
        let trouble = Some(trouble);
        Ok(Findings {
            trouble,
            ..findings
        })
    }

    async fn show_read(
        &self,
        call: &Call,
        result: Value,
        caller: &Caller,
        to: &Recipient,
    ) -> Result<Findings> {
        let shown = self
            .gate
            .show_read(caller, &call.tool, result, to.locale())
            .await;
        let files = match &shown.printed {
            Some(printed) => assent_gate::attachments(caller, printed),
            None => file_messages(&mut &self.store, &caller.file_access(), &shown.files).await?,
        };
        Ok(Findings {
            message: Some(announcement(&shown.text)),
            files,
            record: Some(Record::Read(call.clone(), shown.text)),
            ..Findings::none()
        })
    }
}

/// A reminder is a receipt, which is kept for as long as its reader cannot be reached.
fn fixed_text(routine: &Routine, text: &str) -> Outgoing {
    if routine.is_private {
        return Outgoing::Receipt(say::reminder(&block(text)).into());
    }
    if quote_if_imitating(text) != text {
        return announcement(say::routine_says(&routine.name, &block(text)));
    }
    announcement(text)
}
