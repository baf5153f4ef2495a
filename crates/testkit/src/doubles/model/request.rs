//! A request that the model received, and the rules that providers hold a conversation to.

use std::collections::HashSet;

use axum::{body::Bytes, http::HeaderMap};
use jiff::Timestamp;
use serde_json::Value;

use super::wires::schemas;

const MAX_TOOLS: usize = 128;
const BYTES_PER_TOKEN: usize = 4;

/// A request as it arrived. Its methods read OpenAI's chat format.
#[derive(Clone, Debug)]
pub struct ModelRequest {
    pub uri: String,
    pub headers: HeaderMap,
    pub raw: Bytes,
    /// `null` if the body is not JSON.
    pub body: Value,
    /// When it arrived, by the test's clock.
    pub at: Timestamp,
}

impl ModelRequest {
    /// The names of the tools that it offers.
    pub fn tools(&self) -> Vec<&str> {
        list(&self.body["tools"])
            .map(|tool| tool["function"]["name"].as_str().unwrap())
            .collect()
    }

    /// The text of each message in a role, less the [situation](Self::situation).
    pub fn texts(&self, role: &str) -> Vec<String> {
        let own_text = |text: String| split_situation(&text).1.to_owned();
        self.whole_texts(role).into_iter().map(own_text).collect()
    }

    /// What the model is told of the time, the person and so on, ahead of the latest user message.
    pub fn situation(&self) -> String {
        let latest = self.whole_texts("user").pop().unwrap();
        split_situation(&latest).0.to_owned()
    }

    fn whole_texts(&self, role: &str) -> Vec<String> {
        list(&self.body["messages"])
            .filter(|message| message["role"] == role)
            .map(|message| text_of(&message["content"]))
            .collect()
    }

    /// The text of the latest message in a role.
    pub fn last(&self, role: &str) -> String {
        self.texts(role).pop().unwrap()
    }

    /// Whether the JSON of its messages contains these words.
    pub fn holds(&self, words: &str) -> bool {
        self.body["messages"].to_string().contains(words)
    }

    /// Why the strictest provider would refuse it, for a model whose context has that many tokens.
    pub(super) fn refusal(&self, context: usize) -> Option<&'static str> {
        for tool in list(&self.body["tools"]) {
            if let Err(fault) = schemas::as_openai_takes(&tool["function"]["parameters"]) {
                return Some(fault);
            }
        }
        let mut unanswered = HashSet::new();
        let mut previous_role = "";
        for message in list(&self.body["messages"]) {
            let role = message["role"].as_str().unwrap();
            match (previous_role, role) {
                (_, "tool") if !unanswered.remove(&message["tool_call_id"]) => {
                    return Some("a result answers no call");
                }
                (_, "user" | "assistant") if !unanswered.is_empty() => {
                    return Some("a call has no result");
                }
                ("user" | "tool", "user") | ("assistant" | "system", "assistant") => {
                    return Some("roles must alternate");
                }
                _ => unanswered.extend(list(&message["tool_calls"]).map(|call| &call["id"])),
            }
            previous_role = role;
        }

        let input_tokens = self.body.to_string().len() / BYTES_PER_TOKEN;
        let output_tokens = self.body["max_tokens"]
            .as_u64()
            .or(self.body["max_completion_tokens"].as_u64())
            .unwrap_or(0);
        if !unanswered.is_empty() {
            Some("a call has no result")
        } else if self.tools().len() > MAX_TOOLS {
            Some("more than 128 tools")
        } else if input_tokens + output_tokens as usize > context {
            Some("the context is exceeded")
        } else {
            None
        }
    }
}

/// The situation that a message begins with, if any, and the rest.
fn split_situation(text: &str) -> (&str, &str) {
    text.strip_prefix("<situation>\n")
        .and_then(|rest| rest.split_once("\n</situation>\n\n"))
        .unwrap_or(("", text))
}

fn text_of(content: &Value) -> String {
    match content.as_str() {
        Some(text) => text.to_owned(),
        None => list(content)
            .filter_map(|part| part["text"].as_str())
            .collect(),
    }
}

fn list(value: &Value) -> impl Iterator<Item = &Value> {
    value.as_array().into_iter().flatten()
}
