//! A response while it is being put together from a stream.

use std::collections::{BTreeMap, HashSet};

use assent_core::say;
use assent_store::random_token;
use serde_json::{Map, Value};

use super::{call::ChatCall, tools::short_id};
use crate::{
    chat::{Message, Reply, Response, Thinking, ToolCall, Usage, clamp_tokens},
    endpoint::ProviderError,
};

/// What a stream has said so far.
#[derive(Default)]
pub struct PartialResponse {
    pub text: String,
    /// The tool calls, by their index in the stream.
    pub calls: BTreeMap<u32, ToolCall>,
    /// Blocks of thinking, in the protocol's own form and in the order in which they came.
    pub thinking: Map<String, Value>,
    pub usage: Usage,
    pub end: Option<StopReason>,
}

/// Why a model stopped writing.
pub enum StopReason {
    Complete,
    /// It reached its output limit, or a filter stopped it.
    CutOff,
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

    /// Completes the response once its stream has ended. Fails if the provider never said why it
    /// stopped.
    pub fn finish(self, call: &ChatCall<'_>) -> Result<Response, ProviderError> {
        let Some(end) = self.end else {
            return Err(ProviderError::broken(say::ai::cause_unfinished()));
        };
        let cut_off = matches!(end, StopReason::CutOff);
        let mut tool_calls: Vec<_> = self.calls.into_values().collect();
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
        let thinking = (!self.thinking.is_empty()).then(|| Thinking {
            model: call.target.qualified_name(),
            data: self.thinking.into(),
        });
        let reply = Reply {
            text: self.text,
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
            warnings: Vec::new(),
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
