//! Anthropic's Messages API.

use serde::Serialize;
use serde_json::{Value, json, value::RawValue};
use url::Url;

use super::{Answer, Call, End, WithTools, answer::append, as_data, count, filled, plain_id, text};
use crate::{Message, ToolCall, Usage, endpoint::ProviderError};

#[derive(Serialize)]
struct Tool<'a> {
    name: &'a str,
    description: &'a str,
    input_schema: &'a RawValue,
}

pub fn request(call: &Call<'_>) -> Result<(Url, Vec<u8>), ProviderError> {
    let request = &call.request;
    let mut turns = call.turns(|message, under_way| blocks(call, message, under_way));
    // Within a turn each step repeats the one before, so that is worth caching too.
    if let (Some(Message::Tool { .. }), Some((_, blocks))) =
        (request.messages.last(), turns.last_mut())
    {
        blocks.last_mut().into_iter().for_each(cache_up_to);
    }
    let mut system = Vec::from_iter(text_block(request.instructions));
    system.iter_mut().for_each(cache_up_to);
    system.extend(text_block(request.situation));

    let messages: Vec<_> = turns
        .into_iter()
        .map(|(role, content)| json!({"role": role, "content": content}))
        .collect();
    let mut rest = json!({"model": call.target.model, "max_tokens": call.max_output, "stream": true, "messages": messages});
    if !system.is_empty() {
        rest["system"] = system.into();
    }
    let tools = request.tools.iter().map(|tool| Tool {
        name: &tool.name,
        description: &tool.description,
        input_schema: &tool.schema,
    });
    Ok((
        call.target.endpoint.url(["messages"]),
        serde_json::to_vec(&WithTools {
            rest,
            tools: tools.collect(),
        })?,
    ))
}

fn cache_up_to(block: &mut Value) {
    block["cache_control"] = json!({"type": "ephemeral"});
}

fn text_block(text: &str) -> Option<Value> {
    filled(text).map(|text| json!({"type": "text", "text": text}))
}

fn blocks(call: &Call<'_>, message: &Message, under_way: bool) -> (&'static str, Vec<Value>) {
    match message {
        Message::User { text, pictures } => {
            let pictures = pictures.iter().map(|picture| {
                json!({"type": "image", "source": {"type": "base64", "media_type": picture.media_type, "data": picture.base64}})
            });
            ("user", pictures.chain(text_block(text)).collect())
        }
        Message::Tool {
            call_id, content, ..
        } => (
            "user",
            vec![
                json!({"type": "tool_result", "tool_use_id": plain_id(call_id), "content": as_data(content)}),
            ],
        ),
        Message::Assistant(reply) => {
            let thinking = call
                .thinking_of(reply)
                .filter(|_| under_way)
                .and_then(Value::as_object);
            let thinking = thinking
                .into_iter()
                .flat_map(|blocks| blocks.values().cloned());
            let calls = reply.tool_calls.iter();
            let calls = calls.map(
                |call| json!({"type": "tool_use", "id": plain_id(&call.id), "name": call.name, "input": call.input()}),
            );
            (
                "assistant",
                thinking
                    .chain(text_block(&reply.text))
                    .chain(calls)
                    .collect(),
            )
        }
    }
}

pub fn read(answer: &mut Answer, event: &Value) -> Result<(), ProviderError> {
    let index = count(&event["index"]);
    let block = &event["content_block"];
    let delta = &event["delta"];
    match (
        text(&event["type"]),
        text(&block["type"]),
        text(&delta["type"]),
    ) {
        ("error", ..) => return Err(ProviderError::reported(event)),
        ("message_start", ..) => read_usage(answer, &event["message"]["usage"]),
        ("message_delta", ..) => {
            read_usage(answer, &event["usage"]);
            let cut = matches!(
                text(&delta["stop_reason"]),
                "max_tokens" | "model_context_window_exceeded" | "refusal"
            );
            answer.end = Some(if cut { End::CutOff } else { End::Whole });
        }
        (_, "text", _) => answer.text.push_str(text(&block["text"])),
        (_, "thinking" | "redacted_thinking", _) => answer.thought(index).clone_from(block),
        (_, "tool_use", _) => {
            let call = ToolCall {
                id: text(&block["id"]).into(),
                name: text(&block["name"]).into(),
                arguments: String::new(),
            };
            answer.calls.insert(index, call);
        }
        (.., "text_delta") => answer.text.push_str(text(&delta["text"])),
        (.., "thinking_delta") => {
            append(answer.thought(index), "thinking", text(&delta["thinking"]))
        }
        (.., "signature_delta") => append(
            answer.thought(index),
            "signature",
            text(&delta["signature"]),
        ),
        (.., "input_json_delta") => {
            answer
                .calls
                .entry(index)
                .and_modify(|call| call.arguments.push_str(text(&delta["partial_json"])));
        }
        _ => {}
    }
    Ok(())
}

/// The counts are running totals, and a later event may leave some out. Its input count leaves out
/// what is cached.
fn read_usage(answer: &mut Answer, usage: &Value) {
    let before = answer.usage;
    let cache_read = count(&usage["cache_read_input_tokens"]).max(before.cache_read);
    let cache_write = count(&usage["cache_creation_input_tokens"]).max(before.cache_write);
    let input = count(&usage["input_tokens"])
        .saturating_add(cache_read)
        .saturating_add(cache_write)
        .max(before.input);
    answer.usage = Usage {
        input,
        cache_read,
        cache_write,
        output: count(&usage["output_tokens"]).max(before.output),
    };
}
