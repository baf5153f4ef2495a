//! Amazon Bedrock's `ConverseStream`.

use serde_json::{Value, json};
use url::Url;

use super::{
    call::{ChatCall, Turn, insert_thinking, non_blank},
    lenient::{count, text},
    partial::{PartialResponse, StopReason, append},
    tools::{arguments_object, arguments_text, plain_id},
};
use crate::{
    chat::{Message, ToolCall, ToolDef, Usage, as_data},
    endpoint::ProviderError,
};

pub fn request(call: &ChatCall<'_>) -> Result<(Url, Vec<u8>), ProviderError> {
    let request = &call.request;
    let model = call.target.model;
    let is_valid = call.valid_thinking();
    let turns = call.turns(|message, position| turn(call, message, position, is_valid[position]));
    let messages: Vec<_> = turns
        .into_iter()
        .map(|turn| json!({"role": turn.role, "content": turn.blocks}))
        .collect();

    let mut system = Vec::new();
    if let Some(instructions) = text_block(request.instructions) {
        system.push(instructions);
        system.extend(cache_point(call));
    }

    let mut body = json!({
        "messages": messages,
        "system": system,
        "inferenceConfig": {"maxTokens": call.max_output},
    });
    if !request.tools.is_empty() {
        let tools: Vec<_> = request.tools.iter().map(|tool| tool_spec(tool)).collect();
        body["toolConfig"] = json!({"tools": tools});
    }
    let url = call
        .target
        .endpoint
        .url(["model", model, "converse-stream"]);
    Ok((url, serde_json::to_vec(&body)?))
}

/// Asks the provider to cache the request up to here. Other makers' models refuse that.
fn cache_point(call: &ChatCall<'_>) -> Option<Value> {
    let is_claude = call.target.model.contains("anthropic.claude");
    is_claude.then(|| json!({"cachePoint": {"type": "default"}}))
}

fn tool_spec(tool: &ToolDef) -> Value {
    json!({
        "toolSpec": {
            "name": tool.name,
            "description": non_blank(&tool.description).unwrap_or(&tool.name),
            "inputSchema": {"json": tool.schema},
        },
    })
}

fn text_block(text: &str) -> Option<Value> {
    non_blank(text).map(|text| json!({"text": text}))
}

/// Bedrock refuses tool blocks in a request that offers no tools, so there calls and results are
/// written as text.
fn turn(call: &ChatCall<'_>, message: &Message, position: usize, has_valid_thinking: bool) -> Turn {
    let offers_tools = !call.request.tools.is_empty();
    let mut blocks = Vec::new();
    let role = match message {
        Message::User { text, pictures } => {
            for picture in pictures {
                blocks.push(json!({
                    "image": {
                        "format": picture.media_type.trim_start_matches("image/"),
                        "source": {"bytes": picture.base64},
                    },
                }));
            }
            blocks.extend(text_block(&call.user_text(position, text)));
            "user"
        }
        Message::Tool {
            call_id, content, ..
        } => {
            let result = json!({"text": as_data(content)});
            if offers_tools {
                blocks.push(json!({
                    "toolResult": {"toolUseId": plain_id(call_id), "content": [result]},
                }));
            } else {
                blocks.push(result);
            }
            "user"
        }
        Message::Assistant(reply) => {
            blocks.extend(text_block(&reply.text));
            for tool_call in &reply.tool_calls {
                blocks.push(call_block(tool_call, offers_tools));
            }
            if has_valid_thinking {
                insert_thinking(&mut blocks, call.thinking_of(reply), reasoning_block);
            }
            "assistant"
        }
    };
    if call.is_cache_point(position) && !blocks.is_empty() {
        blocks.extend(cache_point(call));
    }
    Turn { role, blocks }
}

/// Only thinking that is signed or redacted can be sent back.
fn reasoning_block(thinking: &Value) -> Option<Value> {
    if thinking.get("signature").is_some() {
        return Some(json!({"reasoningContent": {"reasoningText": thinking}}));
    }
    let redacted = thinking.get("redactedContent")?;
    Some(json!({"reasoningContent": {"redactedContent": redacted}}))
}

fn call_block(call: &ToolCall, offers_tools: bool) -> Value {
    if !offers_tools {
        return json!({"text": format!("(called {} with {})", call.name, arguments_text(call))});
    }
    json!({
        "toolUse": {
            "toolUseId": plain_id(&call.id),
            "name": call.name,
            "input": arguments_object(call),
        },
    })
}

pub fn read(partial: &mut PartialResponse, name: &str, event: &Value) -> Result<(), ProviderError> {
    let index = count(&event["contentBlockIndex"]);
    match name {
        "contentBlockStart" => {
            if let Some(call) = event["start"].get("toolUse") {
                partial.start_call(index, text(&call["toolUseId"]), text(&call["name"]));
            }
        }
        "contentBlockDelta" => {
            let delta = &event["delta"];
            partial.text.push_str(text(&delta["text"]));
            partial.append_arguments(index, text(&delta["toolUse"]["input"]));
            for (field, more) in delta["reasoningContent"].as_object().into_iter().flatten() {
                let block = partial.thinking_block(index);
                // Signed thinking must have a text, even an empty one.
                append(block, "text", "");
                append(block, field, text(more));
            }
        }
        "messageStop" => partial.end = Some(StopReason::named(text(&event["stopReason"]))),
        "metadata" => partial.usage = read_usage(&event["usage"]),
        _ if name.ends_with("Exception") => return Err(ProviderError::in_stream(event)),
        _ => {}
    }
    Ok(())
}

fn read_usage(usage: &Value) -> Usage {
    let uncached = count(&usage["inputTokens"]);
    let cache_read = count(&usage["cacheReadInputTokens"]);
    let cache_write = count(&usage["cacheWriteInputTokens"]);
    Usage {
        input: uncached
            .saturating_add(cache_read)
            .saturating_add(cache_write),
        cache_read,
        cache_write,
        output: count(&usage["outputTokens"]),
    }
}
