//! Google's `generateContent`, on the Gemini API and on Vertex.

use serde::Serialize;
use serde_json::{Value, json, value::RawValue};
use url::Url;

use super::{
    call::{ChatCall, Turn, non_blank},
    lenient::{count, items, text},
    partial::{PartialResponse, StopReason, new_call_id},
    tools::{BodyWithTools, arguments_object},
};
use crate::{
    chat::{Message, Reply, ToolCall, Usage, as_data},
    endpoint::ProviderError,
};

/// Google's stand-in for the signature of a call that another model made.
const PLACEHOLDER_SIGNATURE: &str = "skip_thought_signature_validator";
/// The key, beside the calls' signatures in a reply's thinking, that marks the ids as Gemini's own.
const GAVE_IDS: &str = "gave ids";
/// Tool results are sent as the user's, but must be a turn of their own, with one part for each
/// call. This role keeps them apart while turns are joined.
const RESULTS_ROLE: &str = "results";

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Tools<'a> {
    function_declarations: Vec<Declaration<'a>>,
}

#[derive(Serialize)]
#[serde(rename_all = "camelCase")]
struct Declaration<'a> {
    name: &'a str,
    description: &'a str,
    /// `parameters` takes only a part of JSON Schema.
    parameters_json_schema: &'a RawValue,
}

pub fn request(call: &ChatCall<'_>) -> Result<(Url, Vec<u8>), ProviderError> {
    let mut contents = Vec::new();
    for Turn { role, blocks } in call.turns(|message, position| turn(call, message, position)) {
        let role = if role == RESULTS_ROLE { "user" } else { role };
        contents.push(json!({"role": role, "parts": blocks}));
    }
    let mut body = json!({
        "contents": contents,
        "generationConfig": {"maxOutputTokens": call.max_output},
    });
    if let Some(system) = text_part(call.request.instructions) {
        body["systemInstruction"] = json!({"parts": [system]});
    }

    let mut tools = Vec::new();
    if !call.request.tools.is_empty() {
        let declarations = call.request.tools.iter().map(|tool| Declaration {
            name: &tool.name,
            description: &tool.description,
            parameters_json_schema: &tool.schema,
        });
        tools.push(Tools {
            function_declarations: declarations.collect(),
        });
    }

    let method = format!("{}:streamGenerateContent", call.target.model);
    let mut url = call.target.endpoint.url(["models", &method]);
    url.query_pairs_mut().append_pair("alt", "sse");
    Ok((url, serde_json::to_vec(&BodyWithTools { body, tools })?))
}

fn text_part(text: &str) -> Option<Value> {
    non_blank(text).map(|text| json!({"text": text}))
}

/// Whether Gemini itself gave the ids of a reply's calls. It wants its own ids back, and the models
/// that give none refuse them.
fn has_own_ids(call: &ChatCall<'_>, reply: &Reply) -> bool {
    call.thinking_of(reply)
        .is_some_and(|thinking| thinking[GAVE_IDS] == true)
}

fn turn(call: &ChatCall<'_>, message: &Message, position: usize) -> Turn {
    let mut blocks = Vec::new();
    let role = match message {
        Message::User { text, pictures } => {
            for picture in pictures {
                blocks.push(json!({
                    "inlineData": {"mimeType": picture.media_type, "data": picture.base64},
                }));
            }
            blocks.extend(text_part(&call.user_text(position, text)));
            "user"
        }
        Message::Tool {
            call_id,
            name,
            content,
        } => {
            let mut response = json!({"name": name, "response": {"output": as_data(content)}});
            let mut earlier = call.request.messages[..position].iter().rev();
            let asked_in = earlier.find(|it| !matches!(it, Message::Tool { .. }));
            if matches!(asked_in, Some(Message::Assistant(reply)) if has_own_ids(call, reply)) {
                response["id"] = call_id.as_str().into();
            }
            blocks.push(json!({"functionResponse": response}));
            RESULTS_ROLE
        }
        Message::Assistant(reply) => {
            blocks.extend(text_part(&reply.text));
            let signatures = call.thinking_of(reply);
            for (position, tool_call) in reply.tool_calls.iter().enumerate() {
                let mut part = json!({
                    "functionCall": {"name": tool_call.name, "args": arguments_object(tool_call)},
                });
                if has_own_ids(call, reply) {
                    part["functionCall"]["id"] = tool_call.id.as_str().into();
                }
                // Of calls that are made together, only the first needs a signature.
                match signatures.and_then(|signatures| signatures.get(&tool_call.id)) {
                    Some(signature) => part["thoughtSignature"] = signature.clone(),
                    None if position == 0 => {
                        part["thoughtSignature"] = PLACEHOLDER_SIGNATURE.into()
                    }
                    None => {}
                }
                blocks.push(part);
            }
            "model"
        }
    };
    Turn { role, blocks }
}

pub fn read(partial: &mut PartialResponse, event: &Value) -> Result<(), ProviderError> {
    if event["error"].is_object() {
        return Err(ProviderError::in_stream(event));
    }
    let candidate = &event["candidates"][0];
    for part in items(&candidate["content"]["parts"]) {
        if part["thought"] == true {
            continue;
        }
        partial.text.push_str(text(&part["text"]));
        let Some(called) = part.get("functionCall") else {
            continue;
        };
        let id = match text(&called["id"]) {
            "" => new_call_id(),
            own => {
                partial.thinking.insert(GAVE_IDS.to_owned(), true.into());
                own.to_owned()
            }
        };
        let arguments = called.get("args").map(Value::to_string).unwrap_or_default();
        if let Some(signature) = part.get("thoughtSignature") {
            partial.thinking.insert(id.clone(), signature.clone());
        }
        partial.push_call(ToolCall {
            id,
            name: text(&called["name"]).into(),
            arguments,
        });
    }
    if let Some(reason) = event["promptFeedback"]["blockReason"].as_str() {
        partial.end = Some(StopReason::Declined(reason.to_owned()));
    } else if let Some(reason) = candidate["finishReason"].as_str() {
        partial.end = Some(StopReason::named(reason));
    }
    let usage = &event["usageMetadata"];
    if usage["promptTokenCount"].is_u64() {
        let output = count(&usage["candidatesTokenCount"])
            .saturating_add(count(&usage["thoughtsTokenCount"]));
        let input = count(&usage["promptTokenCount"]);
        let cache_read = count(&usage["cachedContentTokenCount"]);
        partial.usage = Usage {
            input,
            cache_read,
            cache_write: 0,
            output,
        };
    }
    Ok(())
}
