//! Anthropic's Messages API.

use serde::Serialize;
use serde_json::{Value, json, value::RawValue};
use url::Url;

use super::{
    call::{ChatCall, Turn, insert_thinking, non_blank},
    lenient::{count, text},
    partial::{PartialResponse, StopReason, append},
    tools::{BodyWithTools, arguments_object, plain_id},
};
use crate::{
    chat::{Message, Usage, as_data},
    endpoint::ProviderError,
};

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a RawValue,
}

pub fn request(call: &ChatCall<'_>) -> Result<(Url, Vec<u8>), ProviderError> {
    let request = &call.request;
    let is_valid = call.valid_thinking();
    let turns = call.turns(|message, position| turn(call, message, position, is_valid[position]));
    let messages: Vec<_> = turns
        .into_iter()
        .map(|turn| json!({"role": turn.role, "content": turn.blocks}))
        .collect();
    let mut body = json!({
        "model": call.target.model,
        "max_tokens": call.max_output,
        "stream": true,
        "messages": messages,
    });

    if let Some(mut instructions) = text_block(request.instructions) {
        cache_up_to(&mut instructions);
        body["system"] = json!([instructions]);
    }

    let tools = request.tools.iter().map(|tool| Tool {
        name: &tool.name,
        description: &tool.description,
        input_schema: &tool.schema,
    });
    let body = BodyWithTools {
        body,
        tools: tools.collect(),
    };
    let url = call.target.endpoint.url(["messages"]);
    Ok((url, serde_json::to_vec(&body)?))
}

/// Asks the provider to cache the request up to and including this block.
fn cache_up_to(block: &mut Value) {
    block["cache_control"] = json!({"type": "ephemeral"});
}

fn text_block(text: &str) -> Option<Value> {
    non_blank(text).map(|text| json!({"type": "text", "text": text}))
}

fn turn(call: &ChatCall<'_>, message: &Message, position: usize, has_valid_thinking: bool) -> Turn {
    let mut blocks = Vec::new();
    let role = match message {
        Message::User { text, pictures } => {
            for picture in pictures {
                blocks.push(json!({
                    "type": "image",
                    "source": {
                        "type": "base64",
                        "media_type": picture.media_type,
                        "data": picture.base64,
                    },
                }));
            }
            blocks.extend(text_block(&call.user_text(position, text)));
            "user"
        }
        Message::Tool {
            call_id, content, ..
        } => {
            blocks.push(json!({
                "type": "tool_result",
                "tool_use_id": plain_id(call_id),
                "content": as_data(content),
            }));
            "user"
        }
        Message::Assistant(reply) => {
            blocks.extend(text_block(&reply.text));
            for tool_call in &reply.tool_calls {
                blocks.push(json!({
                    "type": "tool_use",
                    "id": plain_id(&tool_call.id),
                    "name": tool_call.name,
                    "input": arguments_object(tool_call),
                }));
            }
            if has_valid_thinking {
                insert_thinking(&mut blocks, call.thinking_of(reply), |thought| {
                    Some(thought.clone())
                });
            }
            "assistant"
        }
    };
    // A block of thinking takes no mark.
    let can_be_marked = |block: &&mut Value| !text(&block["type"]).ends_with("thinking");
    if call.is_cache_point(position)
        && let Some(block) = blocks.iter_mut().rfind(can_be_marked)
    {
        cache_up_to(block);
    }
    Turn { role, blocks }
}

pub fn read(partial: &mut PartialResponse, event: &Value) -> Result<(), ProviderError> {
    match text(&event["type"]) {
        "error" => return Err(ProviderError::in_stream(event)),
        "message_start" => read_usage(partial, &event["message"]["usage"]),
        "message_delta" => {
            read_usage(partial, &event["usage"]);
            match text(&event["delta"]["stop_reason"]) {
                "" => {}
                reason => partial.end = Some(StopReason::named(reason)),
            }
        }
        _ => read_content(partial, event),
    }
    Ok(())
}

/// Reads the start of a block of content, or a delta that continues one.
fn read_content(partial: &mut PartialResponse, event: &Value) {
    let index = count(&event["index"]);
    let block = &event["content_block"];
    let delta = &event["delta"];
    match (text(&block["type"]), text(&delta["type"])) {
        ("text", _) => partial.text.push_str(text(&block["text"])),
        ("thinking" | "redacted_thinking", _) => partial.thinking_block(index).clone_from(block),
        ("tool_use", _) => partial.start_call(index, text(&block["id"]), text(&block["name"])),
        (_, "text_delta") => partial.text.push_str(text(&delta["text"])),
        (_, "thinking_delta") => {
            let block = partial.thinking_block(index);
            append(block, "thinking", text(&delta["thinking"]));
        }
        (_, "signature_delta") => {
            let block = partial.thinking_block(index);
            append(block, "signature", text(&delta["signature"]));
        }
        (_, "input_json_delta") => partial.append_arguments(index, text(&delta["partial_json"])),
        _ => {}
    }
}

/// The counts are running totals, and a later event may leave some out. Anthropic's count of the
/// input does not include what was cached.
fn read_usage(partial: &mut PartialResponse, usage: &Value) {
    let before = partial.usage;
    let cache_read = count(&usage["cache_read_input_tokens"]).max(before.cache_read);
    let cache_write = count(&usage["cache_creation_input_tokens"]).max(before.cache_write);
    let input = count(&usage["input_tokens"])
        .saturating_add(cache_read)
        .saturating_add(cache_write)
        .max(before.input);
    partial.usage = Usage {
        input,
        cache_read,
        cache_write,
        output: count(&usage["output_tokens"]).max(before.output),
    };
}
