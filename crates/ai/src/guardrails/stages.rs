//! Applies an org's rules to the input of a model call and to its output.

use std::{borrow::Cow, collections::BTreeMap};

use assent_base::{error::Result, language::Localized};
use assent_core::say;
use serde_json::Value;

use super::matcher::{Finding, Matcher};
use crate::{
    chat::Message,
    error::{AiError, AiResult},
    settings::{GuardrailAction, GuardrailRule, GuardrailStage},
};

/// All of an org's rules, compiled.
pub struct Guardrails(BTreeMap<GuardrailStage, Matcher>);

/// Which output of a model a text belongs to.
#[derive(Clone, Copy)]
pub enum Output {
    Answer,
    /// The arguments of a tool call that would change something.
    Action,
}

impl Guardrails {
    pub fn new(rules: &BTreeMap<GuardrailStage, GuardrailRule>) -> Result<Self> {
        let mut matchers = BTreeMap::new();
        for (stage, rule) in rules {
            matchers.insert(*stage, Matcher::new(rule)?);
        }
        Ok(Self(matchers))
    }

    /// Whether an answer may be shown as it is written. A match can end anywhere, so an answer that
    /// may be redacted or blocked has to be whole first.
    pub fn allows_streaming(&self) -> bool {
        self.0
            .get(&GuardrailStage::Output)
            .is_none_or(|matcher| matcher.action == GuardrailAction::Warn)
    }

    /// Returns the messages as the model may see them.
    ///
    /// Only the last message can block the call, since otherwise one blocked message would end the
    /// conversation for good. Earlier ones are redacted instead. Warnings are given only for
    /// messages that came after the model last spoke.
    pub fn inbound<'a>(
        &self,
        messages: &'a [Message],
        warnings: &mut Vec<Localized>,
    ) -> AiResult<Cow<'a, [Message]>> {
        let mut screened = Cow::Borrowed(messages);
        let last_reply = messages
            .iter()
            .rposition(|message| matches!(message, Message::Assistant(_)));
        for (position, message) in messages.iter().enumerate() {
            let (stage, text) = match message {
                Message::User { text, .. } => (GuardrailStage::Input, text),
                Message::Tool { content, .. } => (GuardrailStage::ToolResults, content),
                Message::Assistant(_) => continue,
            };
            let is_new = Some(position) > last_reply;
            let is_last = position + 1 == messages.len();
            let Some(finding) = self.find(stage, text, is_new) else {
                continue;
            };
            let found = &finding.description;
            let replacement = match (finding.action, stage) {
                (GuardrailAction::Warn, _) if !is_new => continue,
                (GuardrailAction::Warn, GuardrailStage::Input) => {
                    warnings.push(say::ai::guardrail_warns_of_message(found).into());
                    continue;
                }
                (GuardrailAction::Warn, _) => {
                    warnings.push(say::ai::guardrail_warns_of_result(found).into());
                    continue;
                }
                (GuardrailAction::Block, GuardrailStage::Input) if is_last => {
                    return Err(AiError::Blocked(
                        say::ai::guardrail_blocked_message(found).into(),
                    ));
                }
                // The model reads this in place of the result.
                (GuardrailAction::Block, GuardrailStage::ToolResults) => {
                    format!("A guardrail withheld this result: it seems to hold {found}.")
                }
                _ => finding.redacted,
            };
            if let Some(Message::User { text, .. } | Message::Tool { content: text, .. }) =
                screened.to_mut().get_mut(position)
            {
                *text = replacement;
            }
        }
        Ok(screened)
    }

    /// Screens system text that may quote a person. A match is redacted, and never blocks the call.
    pub fn inbound_context<'a>(&self, text: &'a str) -> Cow<'a, str> {
        match self.find(GuardrailStage::Input, text, false) {
            Some(finding) if finding.action != GuardrailAction::Warn => finding.redacted.into(),
            _ => text.into(),
        }
    }

    /// Screens one text as if it were a person's whole message.
    pub fn inbound_text(&self, text: &str) -> AiResult<String> {
        let messages = [Message::user(text)];
        let screened = self.inbound(&messages, &mut Vec::new())?;
        match screened.first() {
            Some(Message::User { text, .. }) => Ok(text.clone()),
            _ => Ok(String::new()),
        }
    }

    /// Screens text that a model wrote, and redacts it in place.
    pub fn outbound(
        &self,
        output: Output,
        text: &mut String,
        warnings: &mut Vec<Localized>,
    ) -> AiResult<()> {
        let Some(finding) = self.find(GuardrailStage::Output, text, true) else {
            return Ok(());
        };
        let found = &finding.description;
        match finding.action {
            GuardrailAction::Block => {
                let refusal = match output {
                    Output::Answer => say::ai::guardrail_blocked_answer(found),
                    Output::Action => say::ai::guardrail_blocked_action(found),
                };
                return Err(AiError::Blocked(refusal.into()));
            }
            GuardrailAction::Redact => *text = finding.redacted,
            GuardrailAction::Warn => {
                let warning = match output {
                    Output::Answer => say::ai::guardrail_warns_of_answer(found),
                    Output::Action => say::ai::guardrail_warns_of_action(found),
                };
                warnings.push(warning.into());
            }
        }
        Ok(())
    }

    /// Screens every string among the arguments of a tool call.
    pub fn outbound_value(&self, value: &mut Value, warnings: &mut Vec<Localized>) -> AiResult<()> {
        match value {
            Value::String(text) => self.outbound(Output::Action, text, warnings),
            Value::Array(items) => items
                .iter_mut()
                .try_for_each(|item| self.outbound_value(item, warnings)),
            Value::Object(fields) => fields
                .values_mut()
                .try_for_each(|field| self.outbound_value(field, warnings)),
            _ => Ok(()),
        }
    }

    /// A history is screened again at every call, so a match is logged only in text that `is_new`.
    fn find(&self, stage: GuardrailStage, text: &str, is_new: bool) -> Option<Finding> {
        let finding = self.0.get(&stage)?.find(text)?;
        if is_new {
            tracing::info!(
                %stage,
                action = %finding.action,
                found = finding.description.english(),
                "a guardrail matched"
            );
        }
        Some(finding)
    }
}
