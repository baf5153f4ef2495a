//! Tools and tool calls, in the forms that several protocols share.

use std::{borrow::Cow, sync::Arc};

use assent_base::json;
use serde::Serialize;
use serde_json::{Map, Value, value::RawValue};
use sha2::{Digest, Sha256};

use crate::chat::{ToolCall, ToolDef};

/// The one length that even the strictest provider takes.
const SHORT_ID_CHARS: usize = 9;
const MAX_PLAIN_ID_CHARS: usize = 64;

/// A request's body. Its tools are kept apart from the `Value`, so that their schemas are written
/// out as they are, without being parsed again.
#[derive(Serialize)]
pub struct BodyWithTools<Tool> {
    #[serde(flatten)]
    pub body: Value,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    pub tools: Vec<Tool>,
}

/// A tool as OpenAI and Ollama declare one.
#[derive(Serialize)]
struct FunctionTool<'a> {
    r#type: &'static str,
    function: Function<'a>,
}

#[derive(Serialize)]
struct Function<'a> {
    name: &'a str,
    description: &'a str,
    parameters: &'a RawValue,
}

pub fn function_tools(tools: &[Arc<ToolDef>]) -> Vec<&RawValue> {
    tools.iter().map(|tool| as_function(tool)).collect()
}

fn as_function(tool: &ToolDef) -> &RawValue {
    tool.as_function.get_or_init(|| {
        let declared = FunctionTool {
            r#type: "function",
            function: Function {
                name: &tool.name,
                description: &tool.description,
                parameters: &tool.schema,
            },
        };
        serde_json::value::to_raw_value(&declared).unwrap_or_default()
    })
}

/// A call's arguments, or `{}` if they are not an object or are too deep. Providers refuse a
/// history that holds such arguments, even when their own model wrote them.
pub fn arguments_text(call: &ToolCall) -> &str {
    match serde_json::from_str::<&RawValue>(&call.arguments).map(RawValue::get) {
        Ok(text) if text.starts_with('{') && !json::is_text_too_deep(text.as_bytes()) => text,
        _ => "{}",
    }
}

/// [`arguments_text`], parsed.
pub fn arguments_object(call: &ToolCall) -> Value {
    serde_json::from_str(arguments_text(call)).unwrap_or_else(|_| Value::Object(Map::new()))
}

/// Derives an id that every provider takes from one that only some do.
pub fn short_id(id: &str) -> String {
    let digest = hex::encode(Sha256::digest(id));
    digest.chars().take(SHORT_ID_CHARS).collect()
}

/// The id itself if Anthropic and Bedrock take it, and otherwise its [`short_id`].
pub fn plain_id(id: &str) -> Cow<'_, str> {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || c == '_' || c == '-';
    if id.len() <= MAX_PLAIN_ID_CHARS && id.chars().all(is_allowed) {
        id.into()
    } else {
        short_id(id).into()
    }
}
