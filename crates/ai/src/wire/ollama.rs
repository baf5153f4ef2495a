//! Ollama's `/api/chat`.

use serde_json::{Value, json};
use url::Url;

use super::{
    Answer, Call, End, FunctionTool, WithTools, answer::append, as_data, count, filled, items, text,
};
use crate::{Message, ToolCall, Usage, endpoint::ProviderError};

pub fn request(call: &Call<'_>) -> Result<(Url, Vec<u8>), ProviderError> {
    let system = filled(&call.system()).map(|text| json!({"role": "system", "content": text}));
    let turns = call.request.messages.iter().map(|message| match message {
        Message::User { text, pictures } => {
            json!({"role": "user", "content": text, "images": Value::from_iter(pictures.iter().map(|picture| &*picture.base64))})
        }
        Message::Tool { name, content, .. } => json!({"role": "tool", "tool_name": name, "content": as_data(content)}),
        Message::Assistant(reply) => {
            let calls = reply.tool_calls.iter().map(|call| json!({"function": {"name": call.name, "arguments": call.input()}}));
            let thinking = call.thinking_of(reply).map_or("", |thinking| text(&thinking["content"]["text"]));
            json!({"role": "assistant", "content": reply.text, "thinking": thinking, "tool_calls": Value::from_iter(calls)})
        }
    });
    let rest = json!({
        "model": call.target.model,
        "messages": Value::from_iter(system.into_iter().chain(turns)),
        "stream": true,
        // Left to itself, Ollama takes a small context and drops the start of whatever does not fit.
        "truncate": false,
        "options": {"num_ctx": call.target.context(), "num_predict": call.max_output},
    });
    let tools = call
        .request
        .tools
        .iter()
        .map(|tool| FunctionTool::new(tool))
        .collect();
    Ok((
        call.target.endpoint.url(["api", "chat"]),
        serde_json::to_vec(&WithTools { rest, tools })?,
    ))
}

pub fn read(answer: &mut Answer, event: &Value) -> Result<(), ProviderError> {
    if event.get("error").is_some() {
        return Err(ProviderError::reported(event));
    }
    let message = &event["message"];
    answer.text.push_str(text(&message["content"]));
    if let Some(thinking) = message["thinking"].as_str() {
        append(answer.thought("content"), "text", thinking);
    }
    for call in items(&message["tool_calls"]) {
        let arguments = call["function"]["arguments"]
            .as_object()
            .map(|object| json!(object).to_string());
        let name = text(&call["function"]["name"]).into();
        answer.push_call(ToolCall {
            id: text(&call["id"]).into(),
            name,
            arguments: arguments.unwrap_or_default(),
        });
    }
    if event["done"] == true {
        answer.end = Some(if event["done_reason"] == "length" {
            End::CutOff
        } else {
            End::Whole
        });
        answer.usage = Usage {
            input: count(&event["prompt_eval_count"]),
            output: count(&event["eval_count"]),
            ..Usage::default()
        };
    }
    Ok(())
}
