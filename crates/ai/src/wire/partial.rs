//! A response while it is being put together from a stream.

use std::collections::{BTreeMap, HashSet};

use assent_core::{catalogue::Phrase, say};
use assent_store::random_token;
use serde_json::{Map, Value, json};

use super::{call::ChatCall, inline::InlineText, text_calls, tools::short_id};
use crate::{
    chat::{Message, Reply, Response, Thinking, ToolCall, Usage, clamp_tokens},
    endpoint::{ProviderError, ProviderErrorKind},
    vendors::Wire,
};

/// The key of the thinking that a model wrote into its text.
pub const INLINE_THINKING: &str = "inline";

/// What a stream has said so far.
#[derive(Default)]
pub struct PartialResponse {
    /// The text that has come since the last call of [`Self::sort_text`].
    pub text: String,
    /// All the text before that.
    pub sorted: InlineText,
    /// The tool calls, by their index in the stream.
    pub calls: BTreeMap<u32, ToolCall>,
    /// Blocks of thinking, in the protocol's own form and in the order in which they came.
    pub thinking: Map<String, Value>,
    /// Whether a message has begun, in a protocol that may send several.
    pub has_message: bool,
    pub usage: Usage,
    pub end: Option<StopReason>,
}

/// Why a model stopped writing. The texts are the provider's own word for it.
#[derive(Debug, PartialEq)]
pub enum StopReason {
    Complete,
    /// It reached its output limit.
    CutOff,
    /// The model declined, or a filter stopped it.
    Declined(String),
    /// The provider could not read the model's tool call.
    MalformedCall,
    /// The provider ended the answer early.
    Broken(String),
}

impl StopReason {
    /// Reads any vendor's word. An answer that ended for an unknown reason is not taken as whole.
    pub fn named(reason: &str) -> Self {
        match reason.to_lowercase().as_str() {
            "stop" | "stop_sequence" | "end" | "end_turn" | "eos" | "eos_token" | "complete"
            | "tool_call" | "tool_calls" | "tool_use" | "function_call" => Self::Complete,
            "length"
            | "model_length"
            | "max_tokens"
            | "max_output_tokens"
            | "model_context_window_exceeded" => Self::CutOff,
            "refusal"
            | "content_filter"
            | "content_filtered"
            | "guardrail_intervened"
            | "sensitive"
            | "safety"
            | "image_safety"
            | "recitation"
            | "language"
            | "blocklist"
            | "prohibited_content"
            | "spii"
            | "model_armor" => Self::Declined(reason.to_owned()),
            "malformed_function_call"
            | "malformed_tool_use"
            | "malformed_model_output"
            | "malformed_response"
            | "unexpected_tool_call"
            | "schema_enforcement_failed" => Self::MalformedCall,
            _ => Self::Broken(reason.to_owned()),
        }
    }
}

impl PartialResponse {
    /// Starts the call at `index`, whose arguments are still to come.
    pub fn start_call(&mut self, index: u32, id: &str, name: &str) {
        let call = ToolCall {
            id: id.to_owned(),
            name: name.to_owned(),
            arguments: String::new(),
        };
        self.calls.insert(index, call);
    }

    /// Adds to the arguments of the call at `index`, if there is one.
    pub fn append_arguments(&mut self, index: u32, more: &str) {
        if let Some(call) = self.calls.get_mut(&index) {
            call.arguments.push_str(more);
        }
    }

    /// Adds a call that came whole.
    pub fn push_call(&mut self, call: ToolCall) {
        let next = self
            .calls
            .last_key_value()
            .map_or(0, |(last, _)| last.saturating_add(1));
        self.calls.insert(next, call);
    }

    /// The piece of thinking that is kept under `key`, which starts as an empty object.
    pub fn thinking_block(&mut self, key: impl ToString) -> &mut Value {
        self.thinking
            .entry(key.to_string())
            .or_insert_with(|| Value::Object(Map::new()))
    }

    /// Takes thinking and tool calls out of the text that has come.
    pub fn sort_text(&mut self) {
        if !self.thinking.is_empty() {
            self.sorted.note_separate_thinking();
        }
        self.sorted.push(&self.text);
        self.text.clear();
    }

    /// Completes the response once its stream has ended. Fails unless the model ended its answer or
    /// ran out of room.
    pub fn finish(self, call: &ChatCall<'_>) -> Result<Response, ProviderError> {
        let usage = Some(self.usage).filter(|usage| *usage != Usage::default());
        let failure = |kind, cause: Phrase| ProviderError {
            usage,
            ..ProviderError::new(kind, cause)
        };
        let malformed = || {
            failure(
                ProviderErrorKind::MalformedCall,
                say::ai::cause_malformed_call(),
            )
        };
        let cut_off = match &self.end {
            None => return Err(ProviderError::broken(say::ai::cause_unfinished())),
            Some(StopReason::Complete) => false,
            Some(StopReason::CutOff) => true,
            Some(StopReason::MalformedCall) => return Err(malformed()),
            Some(StopReason::Declined(reason)) => {
                let cause = say::ai::cause_declined(reason);
                return Err(failure(ProviderErrorKind::Declined, cause));
            }
            Some(StopReason::Broken(reason)) => {
                let cause = say::ai::cause_broke_off(reason);
                return Err(failure(ProviderErrorKind::Broken, cause));
            }
        };
        let tools = call.request.tools;
        let mut sorted = self.sorted.finish();
        let mut tool_calls: Vec<_> = self.calls.into_values().collect();
        if let Some(calls) = text_calls::as_whole_reply(&sorted.shown, tools) {
            sorted.shown.clear();
            if tool_calls.is_empty() {
                tool_calls = calls;
            }
        }
        if tool_calls.is_empty() && !tools.is_empty() && !cut_off {
            for written in &sorted.calls {
                tool_calls.extend(text_calls::read(written).ok_or_else(malformed)?);
            }
        }
        let mut ids = HashSet::new();
        for tool_call in &mut tool_calls {
            if tool_call.id.is_empty() || !ids.insert(tool_call.id.clone()) {
                tool_call.id = new_call_id();
            }
            // A tool that takes nothing is streamed with no arguments at all.
            if tool_call.arguments.trim().is_empty() && !cut_off {
                tool_call.arguments = "{}".to_owned();
            }
        }
        let mut thinking = self.thinking;
        if call.wire == Wire::Chat && !sorted.thinking.trim().is_empty() {
            thinking.insert(INLINE_THINKING.into(), json!({ "text": sorted.thinking }));
        }
        let is_bound = matches!(call.wire, Wire::Messages | Wire::Converse);
        let thinking = (!thinking.is_empty()).then(|| Thinking {
            model: call.target.qualified_name(),
            data: thinking.into(),
            bound_to: is_bound.then(|| call.digest()),
        });
        let reply = Reply {
            text: sorted.shown,
            tool_calls,
            thinking,
        };
        let mut usage = self.usage;
        // Some servers report no usage, so it is estimated.
        if usage == Usage::default() {
            let written = Message::Assistant(reply.clone()).tokens();
            usage.input = clamp_tokens(call.request.tokens());
            usage.output = clamp_tokens(written).min(call.max_output);
        }
        Ok(Response {
            reply,
            cut_off,
            usage,
            ..Response::default()
        })
    }
}

pub fn new_call_id() -> String {
    short_id(&random_token())
}

/// Adds `more` to a text field of `object`.
pub fn append(object: &mut Value, field: &str, more: &str) {
    let Some(object) = object.as_object_mut() else {
        return;
    };
    match object.entry(field).or_insert(Value::Null) {
        Value::String(text) => text.push_str(more),
        other => *other = more.into(),
    }
}
