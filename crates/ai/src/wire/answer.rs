//! An answer, as it is put together from a stream.

use std::collections::{BTreeMap, HashSet};

use assent_store::random_token;
use serde_json::{Map, Value};

use super::{Call, short_id};
use crate::{
    Message, Reply, Response, Thinking, ToolCall, Usage,
    endpoint::{ProviderError, ProviderErrorKind},
};

#[derive(Default)]
pub struct Answer {
    pub text: String,
    /// By their place in the stream.
    pub calls: BTreeMap<u32, ToolCall>,
    /// In the wire's own form, and in the order it came.
    pub thinking: Map<String, Value>,
    pub usage: Usage,
    pub end: Option<End>,
}

pub enum End {
    Whole,
    CutOff,
}

impl Answer {
    pub fn push_call(&mut self, call: ToolCall) {
        let next = self
            .calls
            .last_key_value()
            .map_or(0, |(last, _)| last.saturating_add(1));
        self.calls.insert(next, call);
    }

    /// The piece of thinking that is kept under `key`, which starts as an empty object.
    pub fn thought(&mut self, key: impl ToString) -> &mut Value {
        self.thinking
            .entry(key.to_string())
            .or_insert_with(|| Value::Object(Map::new()))
    }

    pub fn finish(self, call: &Call<'_>) -> Result<Response, ProviderError> {
        let end = self.end.ok_or_else(|| {
            ProviderError::new(ProviderErrorKind::Broken, "its answer ended unfinished")
        })?;
        let mut ids = HashSet::new();
        let tool_calls = self.calls.into_values().map(|mut call| {
            if call.id.is_empty() || !ids.insert(call.id.clone()) {
                call.id = new_id();
            }
            // A tool that takes nothing is streamed with no arguments at all.
            if call.arguments.trim().is_empty() && matches!(end, End::Whole) {
                call.arguments = "{}".to_owned();
            }
            call
        });
        let thinking = (!self.thinking.is_empty()).then(|| Thinking {
            model: call.target.origin(),
            data: self.thinking.into(),
        });
        let reply = Reply {
            text: self.text,
            tool_calls: tool_calls.collect(),
            thinking,
        };
        let mut usage = self.usage;
        // Some servers count nothing.
        if usage == Usage::default() {
            let tokens = |estimate: usize| estimate.try_into().unwrap_or(u32::MAX);
            usage.input = tokens(call.request.tokens());
            usage.output = tokens(Message::Assistant(reply.clone()).tokens()).min(call.max_output);
        }
        Ok(Response {
            reply,
            cut_off: matches!(end, End::CutOff),
            usage,
            warnings: Vec::new(),
        })
    }
}

pub fn new_id() -> String {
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
