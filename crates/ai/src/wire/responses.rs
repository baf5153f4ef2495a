//! OpenAI's Responses API. Its newer models call tools nowhere else.
//!
//! Nothing is stored at the provider, so each request holds the whole conversation, with the
//! model's reasoning in the encrypted form in which it came.

use serde::Serialize;
use serde_json::{Value, json, value::RawValue};
use url::Url;

use super::{
    call::{ChatCall, non_blank},
    lenient::{count, items, text},
    partial::{PartialResponse, StopReason},
    tools::{BodyWithTools, arguments_text, plain_id},
};
use crate::{
    chat::{Message, Picture, Reply, ToolCall, Usage, as_data},
    endpoint::ProviderError,
};

/// The lowest output limit that it accepts.
const MIN_OUTPUT_TOKENS: u32 = 16;
/// The key, in a reply's thinking, of whether its text was `commentary` or the `final_answer`.
const PHASE: &str = "phase";

#[derive(Serialize)]
struct Tool<'a> {
    r#type: &'static str,
    name: &'a str,
    description: &'a str,
    parameters: &'a RawValue,
    /// Unless this is false, every optional argument becomes a required one.
    strict: bool,
}

pub fn request(call: &ChatCall<'_>) -> Result<(Url, Vec<u8>), ProviderError> {
    let mut input = Vec::new();
    for (position, message) in call.request.messages.iter().enumerate() {
        match message {
            Message::User { text, pictures } => {
                input.push(user_item(&call.user_text(position, text), pictures));
            }
            Message::Assistant(reply) => input.extend(reply_items(call, reply)),
            Message::Tool {
                call_id, content, ..
            } => input.push(json!({
                "type": "function_call_output",
                "call_id": plain_id(call_id),
                "output": as_data(content),
            })),
        }
    }
    let mut body = json!({
        "model": call.target.model,
        "stream": true,
        "store": false,
        "max_output_tokens": call.max_output.max(MIN_OUTPUT_TOKENS),
    });
    if let Some(instructions) = non_blank(call.request.instructions) {
        body["instructions"] = instructions.into();
    }
    body["input"] = input.into();
    if call.request.reasoning && call.target.is_reasoning_model() {
        body["reasoning"] = json!({"effort": "medium"});
    }
    let tools = call.request.tools.iter().map(|tool| Tool {
        r#type: "function",
        name: &tool.name,
        description: &tool.description,
        parameters: &tool.schema,
        strict: false,
    });
    let body = BodyWithTools {
        body,
        tools: tools.collect(),
    };
    let url = call.target.endpoint.url(["responses"]);
    Ok((url, serde_json::to_vec(&body)?))
}

fn user_item(text: &str, pictures: &[Picture]) -> Value {
    let mut parts = vec![json!({"type": "input_text", "text": text})];
    for picture in pictures {
        let url = format!("data:{};base64,{}", picture.media_type, picture.base64);
        parts.push(json!({"type": "input_image", "image_url": url}));
    }
    json!({"type": "message", "role": "user", "content": parts})
}

/// Calls and messages go back without their item ids. With one, the provider would insist on the
/// reasoning that came before it, which a history may have dropped.
fn reply_items(call: &ChatCall<'_>, reply: &Reply) -> Vec<Value> {
    let thinking = call.thinking_of(reply).unwrap_or(&Value::Null);
    let kept = thinking.as_object().into_iter().flat_map(|it| it.values());
    let mut items: Vec<_> = kept
        .filter(|it| it["type"] == "reasoning")
        .cloned()
        .collect();
    if !reply.text.is_empty() || reply.tool_calls.is_empty() {
        let mut message = json!({"type": "message", "role": "assistant", "content": reply.text});
        if thinking[PHASE].is_string() {
            message[PHASE] = thinking[PHASE].clone();
        }
        items.push(message);
    }
    for tool_call in &reply.tool_calls {
        items.push(json!({
            "type": "function_call",
            "call_id": plain_id(&tool_call.id),
            "name": tool_call.name,
            "arguments": arguments_text(tool_call),
        }));
    }
    items
}

pub fn read(partial: &mut PartialResponse, event: &Value) -> Result<(), ProviderError> {
    let response = &event["response"];
    match text(&event["type"]) {
        "response.output_text.delta" | "response.refusal.delta" => {
            partial.text.push_str(text(&event["delta"]));
        }
        "response.output_item.added" if event["item"]["type"] == "message" => {
            // Each message after the first is a paragraph of its own.
            let gap = if partial.has_message { "\n\n" } else { "" };
            partial.text.push_str(gap);
            partial.has_message = true;
        }
        "response.output_item.done" => read_item(partial, &event["item"]),
        "response.completed" | "response.incomplete" => {
            let reason = response["incomplete_details"]["reason"].as_str();
            partial.end = Some(reason.map_or(StopReason::Complete, StopReason::named));
            partial.usage = read_usage(&response["usage"]);
        }
        "response.failed" => return Err(ProviderError::in_stream(response)),
        "error" => return Err(ProviderError::in_stream(event)),
        _ => {}
    }
    Ok(())
}

fn read_item(partial: &mut PartialResponse, item: &Value) {
    match text(&item["type"]) {
        "function_call" => partial.push_call(ToolCall {
            id: text(&item["call_id"]).into(),
            name: text(&item["name"]).into(),
            arguments: text(&item["arguments"]).into(),
        }),
        // Without its encrypted content, reasoning could only be looked up by its id.
        "reasoning" if item["encrypted_content"].is_string() => {
            *partial.thinking_block(text(&item["id"])) = json!({
                "type": "reasoning",
                "id": item["id"],
                "summary": items(&item["summary"]),
                "encrypted_content": item["encrypted_content"],
            });
        }
        "message" if item[PHASE].is_string() => {
            partial.thinking_block(PHASE).clone_from(&item[PHASE]);
        }
        _ => {}
    }
}

fn read_usage(usage: &Value) -> Usage {
    let details = &usage["input_tokens_details"];
    Usage {
        input: count(&usage["input_tokens"]),
        cache_read: count(&details["cached_tokens"]),
        cache_write: count(&details["cache_write_tokens"]),
        output: count(&usage["output_tokens"]),
    }
}
