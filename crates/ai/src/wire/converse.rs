//! Amazon Bedrock's `ConverseStream`.

use serde_json::{Value, json};
use url::Url;

use super::{Answer, Call, End, answer::append, as_data, count, filled, plain_id, text};
use crate::{Message, ToolCall, Usage, endpoint::ProviderError};

pub fn request(call: &Call<'_>) -> Result<(Url, Vec<u8>), ProviderError> {
    let request = &call.request;
    let model = call.target.model;
    let turns = call.turns(|message, under_way| blocks(call, message, under_way));
    let messages = Value::from_iter(
        turns
            .into_iter()
            .map(|(role, content)| json!({"role": role, "content": content})),
    );
    let mut system = Vec::from_iter(text_block(request.instructions));
    // Other makers' models refuse a cache point.
    if !system.is_empty() && model.contains("anthropic.claude") {
        system.push(json!({"cachePoint": {"type": "default"}}));
    }
    system.extend(text_block(request.situation));

    let mut body = json!({"messages": messages, "system": system, "inferenceConfig": {"maxTokens": call.max_output}});
    if !request.tools.is_empty() {
        let tools = request.tools.iter().map(|tool| {
            let description = filled(&tool.description).unwrap_or(&tool.name);
            json!({"toolSpec": {"name": tool.name, "description": description, "inputSchema": {"json": tool.schema}}})
        });
        body["toolConfig"] = json!({"tools": Value::from_iter(tools)});
    }
    Ok((
        call.target
            .endpoint
            .url(["model", model, "converse-stream"]),
        serde_json::to_vec(&body)?,
    ))
}

fn text_block(text: &str) -> Option<Value> {
    filled(text).map(|text| json!({"text": text}))
}

/// Bedrock refuses tool blocks in a request that offers no tools, so there they are told as text.
fn blocks(call: &Call<'_>, message: &Message, under_way: bool) -> (&'static str, Vec<Value>) {
    let offers_tools = !call.request.tools.is_empty();
    match message {
        Message::User { text, pictures } => {
            let pictures = pictures.iter().map(|picture| {
                json!({"image": {"format": picture.media_type.trim_start_matches("image/"), "source": {"bytes": picture.base64}}})
            });
            ("user", pictures.chain(text_block(text)).collect())
        }
        Message::Tool {
            call_id, content, ..
        } => {
            let result = json!({"text": as_data(content)});
            let wrapped =
                || json!({"toolResult": {"toolUseId": plain_id(call_id), "content": [result]}});
            ("user", vec![if offers_tools { wrapped() } else { result }])
        }
        Message::Assistant(reply) => {
            let thinking = call
                .thinking_of(reply)
                .filter(|_| under_way)
                .and_then(Value::as_object);
            let thinking = thinking
                .into_iter()
                .flat_map(|blocks| blocks.values())
                .filter_map(|thought| {
                    let signed = thought
                        .get("signature")
                        .map(|_| json!({"reasoningContent": {"reasoningText": thought}}));
                    signed.or_else(|| {
                        thought
                            .get("redactedContent")
                            .map(|sealed| json!({"reasoningContent": {"redactedContent": sealed}}))
                    })
                });
            let calls = reply.tool_calls.iter().map(|call| match offers_tools {
                true => json!({"toolUse": {"toolUseId": plain_id(&call.id), "name": call.name, "input": call.input()}}),
                false => json!({"text": format!("(called {} with {})", call.name, call.sound_arguments())}),
            });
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

pub fn read(answer: &mut Answer, name: &str, event: &Value) -> Result<(), ProviderError> {
    let index = count(&event["contentBlockIndex"]);
    let delta = &event["delta"];
    match name {
        "contentBlockStart" => {
            if let Some(used) = event["start"].get("toolUse") {
                let id = text(&used["toolUseId"]).into();
                let name = text(&used["name"]).into();
                answer.calls.insert(
                    index,
                    ToolCall {
                        id,
                        name,
                        arguments: String::new(),
                    },
                );
            }
        }
        "contentBlockDelta" => {
            answer.text.push_str(text(&delta["text"]));
            answer
                .calls
                .entry(index)
                .and_modify(|call| call.arguments.push_str(text(&delta["toolUse"]["input"])));
            for (field, more) in delta["reasoningContent"].as_object().into_iter().flatten() {
                // A signed thought must have a text, if only an empty one.
                append(answer.thought(index), "text", "");
                append(answer.thought(index), field, text(more));
            }
        }
        "messageStop" => {
            let whole = matches!(
                text(&event["stopReason"]),
                "end_turn" | "tool_use" | "stop_sequence"
            );
            answer.end = Some(if whole { End::Whole } else { End::CutOff });
        }
        "metadata" => {
            let [fresh, cache_read, cache_write, output] = [
                "inputTokens",
                "cacheReadInputTokens",
                "cacheWriteInputTokens",
                "outputTokens",
            ]
            .map(|name| count(&event["usage"][name]));
            let input = fresh.saturating_add(cache_read).saturating_add(cache_write);
            answer.usage = Usage {
                input,
                cache_read,
                cache_write,
                output,
            };
        }
        _ if name.ends_with("Exception") => return Err(ProviderError::reported(event)),
        _ => {}
    }
    Ok(())
}
