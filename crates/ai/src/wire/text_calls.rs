//! Reads a tool call that a model wrote as text. It then passes the gate like any other call.

use std::sync::{Arc, LazyLock};

use regex::Regex;
use serde::Deserialize;
use serde_json::{Map, Value, value::RawValue};

use crate::chat::{ToolCall, ToolDef};

/// A call's name in the XML forms: `<function=NAME>` and `<invoke name="NAME">`.
static XML_CALL: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r#"(?:<function=|invoke name=")([\w.-]+)"?>"#).ok());
static XML_ARGUMENT: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"(?s)parameter(?:=| name=")([^">]+)[^>]*>\n?(.*?)\n?</[^<>]*parameter>"#).ok()
});
/// Mistral's form: `NAME[ARGS]`, and then JSON.
static NAME_THEN_JSON: LazyLock<Option<Regex>> =
    LazyLock::new(|| Regex::new(r"([\w.-]+)\[ARGS\]").ok());

#[derive(Deserialize)]
struct JsonCall {
    name: String,
    /// Kept as it was written, so that no number is rounded.
    #[serde(alias = "parameters")]
    arguments: Option<Box<RawValue>>,
}

/// The calls in one stretch of markup. `None` if it cannot be read.
pub fn read(written: &str) -> Option<Vec<ToolCall>> {
    let mut calls = named_calls(XML_CALL.as_ref()?, written);
    if calls.is_empty() {
        calls = named_calls(NAME_THEN_JSON.as_ref()?, written);
    }
    if !calls.is_empty() {
        return Some(calls);
    }
    let (_, after_tag) = written.split_once(['>', ']'])?;
    let calls = json_calls(after_tag)?;
    Some(calls.into_iter().map(ToolCall::from).collect())
}

/// The calls in a reply that is nothing but JSON which calls these tools.
pub fn as_whole_reply(text: &str, tools: &[Arc<ToolDef>]) -> Option<Vec<ToolCall>> {
    let calls = json_calls(text)?;
    let is_call = |call: &JsonCall| {
        call.arguments.is_some() && tools.iter().any(|tool| tool.name == call.name)
    };
    let are_calls = calls.iter().all(is_call);
    are_calls.then(|| calls.into_iter().map(ToolCall::from).collect())
}

/// One call, or a list of at least one, which may be in a code block.
fn json_calls(text: &str) -> Option<Vec<JsonCall>> {
    let json = text
        .trim()
        .trim_matches('`')
        .trim_start_matches("json")
        .trim();
    let calls: Vec<_> = if json.starts_with('[') {
        serde_json::from_str(json).ok()?
    } else {
        vec![serde_json::from_str(json).ok()?]
    };
    (!calls.is_empty()).then_some(calls)
}

/// Each name that `pattern` finds, with the arguments between it and the next.
fn named_calls(pattern: &Regex, written: &str) -> Vec<ToolCall> {
    let names = pattern.captures_iter(written);
    let bodies = pattern.split(written).skip(1);
    let calls = names.zip(bodies).map(|(name, body)| ToolCall {
        id: String::new(),
        name: name[1].to_owned(),
        arguments: arguments_in(body),
    });
    calls.collect()
}

/// The values of the XML forms are all strings, which the agent then reads by the tool's schema.
fn arguments_in(body: &str) -> String {
    let body = body.trim().trim_end_matches("[TOOL_CALLS]");
    if body.starts_with('{') {
        return body.to_owned();
    }
    let mut arguments = Map::new();
    for found in XML_ARGUMENT.iter().flat_map(|it| it.captures_iter(body)) {
        arguments.insert(found[1].to_owned(), found[2].into());
    }
    Value::Object(arguments).to_string()
}

impl From<JsonCall> for ToolCall {
    fn from(call: JsonCall) -> Self {
        let arguments = call.arguments.map(|raw| raw.get().to_owned());
        Self {
            id: String::new(),
            name: call.name,
            arguments: arguments.unwrap_or_default(),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_known_form_gives_the_same_call() {
        for written in [
            "<tool_call>\n{\"name\": \"status\", \"arguments\": {\"service\":\"api\"}}\n",
            r#"<tool_call>[{"name": "status", "arguments": {"service":"api"}}]"#,
            r#"<|python_tag|>{"name": "status", "parameters": {"service":"api"}}"#,
            r#"[TOOL_CALLS][{"name": "status", "arguments": {"service":"api"}}]"#,
            r#"[TOOL_CALLS]status[ARGS]{"service":"api"}"#,
            r#"<function=status>{"service":"api"}"#,
            "<tool_call>\n<function=status>\n<parameter=service>\napi\n</parameter>\n</function>",
            r#"<function_calls><invoke name="status"><parameter name="service">api</parameter>"#,
        ] {
            let calls = read(written).expect(written);
            let calls: Vec<_> = calls.iter().map(|it| (&*it.name, &*it.arguments)).collect();
            assert_eq!(calls, [("status", r#"{"service":"api"}"#)], "{written}");
        }
        assert_eq!(read("<tool_call>status(api)"), None);
    }

    #[test]
    fn bare_json_is_a_call_only_of_a_tool_that_was_offered() {
        let tools = [Arc::new(ToolDef::new("status", "", &Value::Null))];
        let call = "```json\n{\"name\": \"status\", \"arguments\": {}}\n```";
        assert_eq!(as_whole_reply(call, &tools).unwrap()[0].name, "status");
        for text in [
            r#"{"name": "ana", "arguments": {}}"#,
            r#"{"name": "status"}"#,
            "[]",
        ] {
            assert_eq!(as_whole_reply(text, &tools), None, "{text}");
        }
    }
}
