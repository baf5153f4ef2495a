//! Ollama's `/api/chat`.

use serde_json::{Value, json};
use url::Url;

use super::{
    call::{ChatCall, non_blank},
    lenient::{count, items, text},
    partial::{PartialResponse, StopReason, append},
    tools::{BodyWithTools, arguments_object, function_tools},
};
use crate::{
    chat::{Message, ToolCall, Usage, as_data},
    endpoint::ProviderError,
};

pub fn request(call: &ChatCall<'_>) -> Result<(Url, Vec<u8>), ProviderError> {
    let mut messages = Vec::new();
    if let Some(system) = non_blank(call.request.instructions) {
        messages.push(json!({"role": "system", "content": system}));
    }
    for (position, message) in call.request.messages.iter().enumerate() {
        messages.push(message_json(call, message, position));
    }
    let body = json!({
        "model": call.target.model,
        "messages": messages,
        "stream": true,
        // By default Ollama uses a small context, and drops the start of whatever does not fit.
        "truncate": false,
        "options": {"num_ctx": call.target.stated_context(), "num_predict": call.max_output},
    });
    let tools = function_tools(call.request.tools);
    let url = call.target.endpoint.url(["api", "chat"]);
    Ok((url, serde_json::to_vec(&BodyWithTools { body, tools })?))
}

fn message_json(call: &ChatCall<'_>, message: &Message, position: usize) -> Value {
    match message {
        Message::User { text, pictures } => {
            let images: Vec<&str> = pictures.iter().map(|picture| &*picture.base64).collect();
            let text = call.user_text(position, text);
            json!({"role": "user", "content": text, "images": images})
        }
        Message::Tool { name, content, .. } => {
            json!({"role": "tool", "tool_name": name, "content": as_data(content)})
        }
        Message::Assistant(reply) => {
            let mut tool_calls = Vec::new();
            for tool_call in &reply.tool_calls {
                tool_calls.push(json!({
                    "function": {"name": tool_call.name, "arguments": arguments_object(tool_call)},
                }));
            }
            let thinking = call
                .thinking_of(reply)
                .map_or("", |thinking| text(&thinking["content"]["text"]));
            json!({
                "role": "assistant",
                "content": reply.text,
                "thinking": thinking,
                "tool_calls": tool_calls,
            })
        }
    }
}

pub fn read(partial: &mut PartialResponse, event: &Value) -> Result<(), ProviderError> {
    if event.get("error").is_some() {
        return Err(ProviderError::in_stream(event));
    }
    let message = &event["message"];
    partial.text.push_str(text(&message["content"]));
    if let Some(thinking) = message["thinking"].as_str() {
        append(partial.thinking_block("content"), "text", thinking);
    }
    for call in items(&message["tool_calls"]) {
        let arguments = call["function"]["arguments"]
            .as_object()
            .map(|object| json!(object).to_string());
        let name = text(&call["function"]["name"]).into();
        partial.push_call(ToolCall {
            id: text(&call["id"]).into(),
            name,
            arguments: arguments.unwrap_or_default(),
        });
    }
    if event["done"] == true {
        partial.end = Some(if event["done_reason"] == "length" {
            StopReason::CutOff
        } else {
            StopReason::Complete
        });
        partial.usage = Usage {
            input: count(&event["prompt_eval_count"]),
            output: count(&event["eval_count"]),
            ..Usage::default()
        };
    }
    Ok(())
}
