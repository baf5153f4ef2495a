//! OpenAI's chat completions, which most providers speak.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json, value::RawValue};
use url::Url;

use super::{
    call::{ChatCall, non_blank},
    lenient::{count, items, text},
    partial::{INLINE_THINKING, PartialResponse, StopReason, append},
    tools::{arguments_text, function_tools, short_id},
};
use crate::{
    chat::{Message, Picture, Reply, Usage, as_data},
    endpoint::ProviderError,
    vendors::ChatDeviation,
};

/// OpenAI's limit.
const MAX_ID_CHARS: usize = 40;
/// Stands in where a vendor insists on reasoning and there was none. Some refuse an empty text.
const NO_REASONING: &str = " ";
/// These models reason unless they are told not to, and refuse tools while they do.
const REASON_BY_DEFAULT: [&str; 4] = ["gpt-5.6", "gpt-6-luna", "gpt-6-sol", "gpt-6.1-terra"];

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    messages: Vec<SentMessage<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<&'a RawValue>,
    stream: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    stream_options: Option<StreamOptions>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    max_completion_tokens: Option<u32>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_effort: Option<&'static str>,
}

#[derive(Serialize)]
struct StreamOptions {
    include_usage: bool,
}

#[derive(Default, Serialize)]
struct SentMessage<'a> {
    role: &'static str,
    content: Option<Content<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<SentCall<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_content: Option<&'a str>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    reasoning_details: Vec<&'a Value>,
}

#[derive(Serialize)]
#[serde(untagged)]
enum Content<'a> {
    Text(Cow<'a, str>),
    Parts(Vec<Value>),
}

#[derive(Serialize)]
struct SentCall<'a> {
    id: Cow<'a, str>,
    r#type: &'static str,
    function: SentFunction<'a>,
}

#[derive(Serialize)]
struct SentFunction<'a> {
    name: &'a str,
    arguments: &'a str,
}

impl<'a> SentMessage<'a> {
    fn of(role: &'static str, text: impl Into<Cow<'a, str>>) -> Self {
        Self {
            role,
            content: Some(Content::Text(text.into())),
            ..Self::default()
        }
    }

    /// Asks a hub to have Claude cache the request up to and including this message.
    fn cached_if(mut self, is_marked: bool) -> Self {
        if is_marked && let Some(Content::Text(text)) = &self.content {
            let mark = json!({"type": "ephemeral"});
            let part = json!({"type": "text", "text": text, "cache_control": mark});
            self.content = Some(Content::Parts(vec![part]));
        }
        self
    }
}

pub fn request(call: &ChatCall<'_>) -> Result<(Url, Vec<u8>), ProviderError> {
    let asks_for_usage = !has_deviation(call, ChatDeviation::NoUsageOption);
    let completion_tokens = has_deviation(call, ChatDeviation::CompletionTokens);
    let body = Body {
        model: call.target.model,
        messages: messages(call),
        tools: function_tools(call.request.tools),
        stream: true,
        stream_options: asks_for_usage.then_some(StreamOptions {
            include_usage: true,
        }),
        max_tokens: (!completion_tokens).then_some(call.max_output),
        max_completion_tokens: completion_tokens.then_some(call.max_output),
        reasoning_effort: reasoning_effort(call),
    };
    let url = call.target.endpoint.url(["chat", "completions"]);
    Ok((url, serde_json::to_vec(&body)?))
}

fn has_deviation(call: &ChatCall<'_>, deviation: ChatDeviation) -> bool {
    call.target.endpoint.vendor.deviations.contains(&deviation)
}

/// In this protocol, OpenAI's newer models can reason or call tools, but not both.
fn reasoning_effort(call: &ChatCall<'_>) -> Option<&'static str> {
    if !has_deviation(call, ChatDeviation::CompletionTokens) {
        return None;
    }
    if call.request.tools.is_empty() {
        let should_reason = call.request.reasoning && call.target.is_reasoning_model();
        return should_reason.then_some("medium");
    }
    let model = call.target.model;
    let would_reason = REASON_BY_DEFAULT
        .iter()
        .any(|prefix| model.starts_with(prefix));
    would_reason.then_some("none")
}

fn messages<'a>(call: &'a ChatCall<'_>) -> Vec<SentMessage<'a>> {
    let mut messages = Vec::new();
    let needs_marks = has_deviation(call, ChatDeviation::ClaudeCacheMarks)
        && call.target.model.starts_with("anthropic/");
    if !call.request.instructions.is_empty() {
        let system = SentMessage::of("system", call.request.instructions);
        messages.push(system.cached_if(needs_marks));
    }
    for (position, message) in call.request.messages.iter().enumerate() {
        match message {
            Message::User { text, pictures } => {
                let follows_result = messages.last().is_some_and(|last| last.role == "tool");
                if follows_result && has_deviation(call, ChatDeviation::StrictTurns) {
                    messages.push(SentMessage::of("assistant", "…"));
                }
                messages.push(user_message(call.user_text(position, text), pictures));
            }
            Message::Tool {
                call_id, content, ..
            } => messages.push(SentMessage {
                tool_call_id: Some(sent_id(call, call_id)),
                ..SentMessage::of("tool", as_data(content))
            }),
            Message::Assistant(reply) => {
                let is_marked = needs_marks && call.ends_history(position);
                messages.push(assistant_message(call, reply).cached_if(is_marked));
            }
        }
    }
    // A hub does not say whose model it serves, but one that sends this field also takes it.
    let is_required = has_deviation(call, ChatDeviation::ReasoningRequired)
        || messages.iter().any(|it| it.reasoning_content.is_some());
    if is_required && !call.request.tools.is_empty() {
        for message in messages.iter_mut().filter(|it| it.role == "assistant") {
            let own = message.reasoning_content.filter(|own| !own.is_empty());
            message.reasoning_content = own.or(Some(NO_REASONING));
        }
    }
    messages
}

fn user_message<'a>(text: Cow<'a, str>, pictures: &[Picture]) -> SentMessage<'a> {
    if pictures.is_empty() {
        return SentMessage::of("user", text);
    }
    let mut parts = Vec::new();
    if let Some(text) = non_blank(&text) {
        parts.push(json!({"type": "text", "text": text}));
    }
    for picture in pictures {
        let url = format!("data:{};base64,{}", picture.media_type, picture.base64);
        parts.push(json!({"type": "image_url", "image_url": {"url": url}}));
    }
    SentMessage {
        role: "user",
        content: Some(Content::Parts(parts)),
        ..SentMessage::default()
    }
}

fn assistant_message<'a>(call: &ChatCall<'_>, reply: &'a Reply) -> SentMessage<'a> {
    let mut message = SentMessage::of("assistant", &reply.text);
    if reply.text.is_empty() && !reply.tool_calls.is_empty() {
        message.content = None;
    }
    for tool_call in &reply.tool_calls {
        message.tool_calls.push(SentCall {
            id: sent_id(call, &tool_call.id),
            r#type: "function",
            function: SentFunction {
                name: &tool_call.name,
                arguments: arguments_text(tool_call),
            },
        });
    }
    let thinking = call.thinking_of(reply).and_then(Value::as_object);
    for (key, block) in thinking.into_iter().flatten() {
        match key.as_str() {
            "content" => message.reasoning_content = block["text"].as_str(),
            INLINE_THINKING => {
                let thought = text(&block["text"]);
                let content = format!("<think>{thought}</think>\n\n{}", reply.text);
                message.content = Some(Content::Text(content.into()));
            }
            _ => message.reasoning_details.push(block),
        }
    }
    message
}

/// A tool call's id, shortened if this provider would refuse it.
fn sent_id<'a>(call: &ChatCall<'_>, id: &'a str) -> Cow<'a, str> {
    if id.len() > MAX_ID_CHARS || has_deviation(call, ChatDeviation::StrictTurns) {
        short_id(id).into()
    } else {
        id.into()
    }
}

/// One event of the stream.
#[derive(Deserialize)]
pub struct Chunk {
    choices: Option<Vec<Choice>>,
    usage: Option<Value>,
    x_groq: Option<Value>,
    error: Option<Value>,
}

#[derive(Deserialize)]
struct Choice {
    delta: Option<Delta>,
    finish_reason: Option<String>,
    usage: Option<Value>,
}

#[derive(Deserialize)]
struct Delta {
    content: Option<Value>,
    refusal: Option<String>,
    reasoning_content: Option<String>,
    reasoning_details: Option<Vec<Value>>,
    tool_calls: Option<Vec<Value>>,
}

pub fn read(partial: &mut PartialResponse, chunk: Chunk) -> Result<(), ProviderError> {
    if let Some(error) = chunk.error {
        return Err(ProviderError::in_stream(&json!({ "error": error })));
    }
    // Vendors put the usage in any of three places.
    let mut usage = chunk
        .usage
        .or_else(|| chunk.x_groq?.get_mut("usage").map(Value::take));
    if let Some(choice) = chunk.choices.into_iter().flatten().next() {
        usage = usage.or(choice.usage);
        if let Some(delta) = choice.delta {
            read_delta(partial, delta);
        }
        if let Some(reason) = choice.finish_reason.filter(|reason| !reason.is_empty()) {
            partial.end = Some(StopReason::named(&reason));
        }
    }
    if let Some(usage) = usage.filter(Value::is_object) {
        partial.usage = read_usage(&usage);
    }
    Ok(())
}

fn read_usage(usage: &Value) -> Usage {
    let input = count(&usage["prompt_tokens"]);
    let details = &usage["prompt_tokens_details"];
    // xAI leaves reasoning out of `completion_tokens`, but includes it in the total.
    let all_but_input = count(&usage["total_tokens"]).saturating_sub(input);
    Usage {
        input,
        output: count(&usage["completion_tokens"]).max(all_but_input),
        cache_read: count(&details["cached_tokens"]).max(count(&usage["prompt_cache_hit_tokens"])),
        cache_write: count(&details["cache_write_tokens"]),
    }
}

fn read_delta(partial: &mut PartialResponse, delta: Delta) {
    let content = delta.content.unwrap_or_default();
    partial.text.push_str(text(&content));
    // Mistral's reasoning models send a list of parts, of which only some are text.
    for part in items(&content) {
        partial.text.push_str(text(&part["text"]));
    }
    if let Some(refusal) = &delta.refusal {
        partial.text.push_str(refusal);
    }
    if let Some(reasoning) = &delta.reasoning_content {
        append(partial.thinking_block("content"), "text", reasoning);
    }
    for detail in delta.reasoning_details.into_iter().flatten() {
        read_reasoning_detail(partial, &detail);
    }
    for piece in delta.tool_calls.into_iter().flatten() {
        read_call(partial, &piece);
    }
}

/// Merges a piece of `reasoning_details` into the block that it continues.
fn read_reasoning_detail(partial: &mut PartialResponse, detail: &Value) {
    let key = format!("{} {} {}", detail["type"], detail["index"], detail["data"]);
    let block = partial.thinking_block(key);
    for (field, value) in detail.as_object().into_iter().flatten() {
        match field.as_str() {
            _ if value.is_null() => {}
            "text" | "summary" | "signature" => append(block, field, text(value)),
            _ => block[field] = value.clone(),
        }
    }
}

/// Adds a piece of a tool call. Some servers send each call whole, with no index or always with
/// index 0. There, a new id starts the next call.
fn read_call(partial: &mut PartialResponse, piece: &Value) {
    let id = text(&piece["id"]);
    let name = text(&piece["function"]["name"]);
    let arguments = &piece["function"]["arguments"];
    let last = partial.calls.last_key_value().map_or(0, |(last, _)| *last);
    let mut index = if piece["index"].is_u64() {
        count(&piece["index"])
    } else {
        last
    };
    let starts_another = partial.calls.get(&index).is_some_and(|call| {
        !name.is_empty() && !call.name.is_empty() && !id.is_empty() && call.id != id
    });
    if starts_another {
        index = last.saturating_add(1);
    }
    let call = partial.calls.entry(index).or_default();
    if call.id.is_empty() {
        id.clone_into(&mut call.id);
    }
    if call.name.is_empty() {
        name.clone_into(&mut call.name);
    }
    match arguments {
        Value::Object(_) => call.arguments = arguments.to_string(),
        piece => call.arguments.push_str(text(piece)),
    }
}
