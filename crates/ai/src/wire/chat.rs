//! OpenAI's chat completions, which most providers speak.

use std::borrow::Cow;

use serde::{Deserialize, Serialize};
use serde_json::{Value, json};
use url::Url;

use super::{
    Answer, Call, End, FunctionTool, answer::append, as_data, count, items, short_id, text,
};
use crate::{Message, Usage, catalogue::Quirk, endpoint::ProviderError};

/// OpenAI's limit.
const MAX_ID_CHARS: usize = 40;
/// These reason unless they are told not to, and then refuse tools.
const THINK_UNASKED: [&str; 4] = ["gpt-5.6", "gpt-6-luna", "gpt-6-sol", "gpt-6.1-terra"];

#[derive(Serialize)]
struct Body<'a> {
    model: &'a str,
    messages: Vec<Turn<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tools: Vec<FunctionTool<'a>>,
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
struct Turn<'a> {
    role: &'static str,
    content: Option<Content<'a>>,
    #[serde(skip_serializing_if = "Vec::is_empty")]
    tool_calls: Vec<SentCall<'a>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    tool_call_id: Option<Cow<'a, str>>,
    #[serde(skip_serializing_if = "Option::is_none")]
    reasoning_content: Option<&'a Value>,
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

impl<'a> Turn<'a> {
    fn of(role: &'static str, text: impl Into<Cow<'a, str>>) -> Self {
        Self {
            role,
            content: Some(Content::Text(text.into())),
            ..Self::default()
        }
    }
}

pub fn request(call: &Call<'_>) -> Result<(Url, Vec<u8>), ProviderError> {
    let target = call.target;
    let request = &call.request;
    let has = |quirk| target.endpoint.vendor.quirks.contains(&quirk);
    let system = call.system();
    let mut messages = Vec::from_iter((!system.is_empty()).then(|| Turn::of("system", system)));
    for message in request.messages {
        let turn = turn(call, message, has(Quirk::StrictTurns));
        if has(Quirk::StrictTurns)
            && turn.role == "user"
            && messages.last().is_some_and(|last| last.role == "tool")
        {
            messages.push(Turn::of("assistant", "…"));
        }
        messages.push(turn);
    }
    // OpenAI's newer models take an effort or tools on this wire, but not both.
    let think = request.reasoning
        && request.tools.is_empty()
        && has(Quirk::CompletionTokens)
        && target.reasons();
    let must_not_think = !request.tools.is_empty()
        && has(Quirk::CompletionTokens)
        && THINK_UNASKED.iter().any(|it| target.model.starts_with(it));
    let body = Body {
        model: target.model,
        messages,
        tools: request
            .tools
            .iter()
            .map(|tool| FunctionTool::new(tool))
            .collect(),
        stream: true,
        stream_options: (!has(Quirk::NoUsageOption)).then_some(StreamOptions {
            include_usage: true,
        }),
        max_tokens: (!has(Quirk::CompletionTokens)).then_some(call.max_output),
        max_completion_tokens: has(Quirk::CompletionTokens).then_some(call.max_output),
        reasoning_effort: think
            .then_some("medium")
            .or(must_not_think.then_some("none")),
    };
    Ok((
        target.endpoint.url(["chat", "completions"]),
        serde_json::to_vec(&body)?,
    ))
}

fn turn<'a>(call: &Call<'_>, message: &'a Message, short_ids: bool) -> Turn<'a> {
    let id = |id: &'a str| {
        if short_ids || id.len() > MAX_ID_CHARS {
            short_id(id).into()
        } else {
            Cow::from(id)
        }
    };
    match message {
        Message::User { text, pictures } if pictures.is_empty() => Turn::of("user", text),
        Message::User { text, pictures } => {
            let pictures = pictures.iter().map(|picture| {
                let url = format!("data:{};base64,{}", picture.media_type, picture.base64);
                json!({"type": "image_url", "image_url": {"url": url}})
            });
            let parts = super::filled(text)
                .map(|text| json!({"type": "text", "text": text}))
                .into_iter()
                .chain(pictures);
            Turn {
                role: "user",
                content: Some(Content::Parts(parts.collect())),
                ..Turn::default()
            }
        }
        Message::Tool {
            call_id, content, ..
        } => Turn {
            tool_call_id: Some(id(call_id)),
            ..Turn::of("tool", as_data(content))
        },
        Message::Assistant(reply) => {
            let thinking = call.thinking_of(reply).and_then(Value::as_object);
            let details = thinking
                .into_iter()
                .flatten()
                .filter(|(key, _)| *key != "content");
            let tool_calls = reply.tool_calls.iter().map(|call| {
                let function = SentFunction {
                    name: &call.name,
                    arguments: call.sound_arguments(),
                };
                SentCall {
                    id: id(&call.id),
                    r#type: "function",
                    function,
                }
            });
            Turn {
                role: "assistant",
                content: (!reply.text.is_empty() || reply.tool_calls.is_empty())
                    .then(|| Content::Text((&reply.text).into())),
                tool_calls: tool_calls.collect(),
                tool_call_id: None,
                reasoning_content: thinking
                    .and_then(|thinking| thinking.get("content")?.get("text")),
                reasoning_details: details.map(|(_, detail)| detail).collect(),
            }
        }
    }
}

#[derive(Deserialize)]
struct Chunk {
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

pub fn read(answer: &mut Answer, data: &[u8]) -> Result<(), ProviderError> {
    let chunk: Chunk = serde_json::from_slice(data)?;
    if let Some(error) = &chunk.error {
        return Err(ProviderError::reported(error));
    }
    let mut usage = chunk
        .usage
        .or_else(|| chunk.x_groq?.get_mut("usage").map(Value::take));
    if let Some(choice) = chunk.choices.into_iter().flatten().next() {
        usage = usage.or(choice.usage);
        choice
            .delta
            .into_iter()
            .for_each(|delta| read_delta(answer, delta));
        match choice.finish_reason.as_deref() {
            None | Some("") => {}
            Some("length" | "model_length" | "content_filter") => answer.end = Some(End::CutOff),
            Some(_) => answer.end = Some(End::Whole),
        }
    }
    if let Some(usage) = usage.filter(Value::is_object) {
        let input = count(&usage["prompt_tokens"]);
        let details = &usage["prompt_tokens_details"];
        // xAI leaves reasoning out of the completion's count, and has it in the total.
        let output = count(&usage["completion_tokens"])
            .max(count(&usage["total_tokens"]).saturating_sub(input));
        let cache_read =
            count(&details["cached_tokens"]).max(count(&usage["prompt_cache_hit_tokens"]));
        answer.usage = Usage {
            input,
            output,
            cache_read,
            cache_write: count(&details["cache_write_tokens"]),
        };
    }
    Ok(())
}

fn read_delta(answer: &mut Answer, delta: Delta) {
    // Mistral's reasoning models send parts, of which only some are text.
    let content = delta.content.unwrap_or_default();
    answer.text.push_str(text(&content));
    answer.text.extend(
        items(&content)
            .iter()
            .map(|part| text(&part["text"]))
            .chain(delta.refusal.as_deref()),
    );
    if let Some(reasoning) = delta.reasoning_content {
        append(answer.thought("content"), "text", &reasoning);
    }
    for detail in delta.reasoning_details.into_iter().flatten() {
        let kept = answer.thought(format!(
            "{} {} {}",
            detail["type"], detail["index"], detail["data"]
        ));
        for (field, value) in detail
            .as_object()
            .into_iter()
            .flatten()
            .filter(|(_, value)| !value.is_null())
        {
            match field.as_str() {
                "text" | "summary" | "signature" => append(kept, field, text(value)),
                _ => kept[field] = value.clone(),
            }
        }
    }
    for piece in delta.tool_calls.into_iter().flatten() {
        read_call(answer, &piece);
    }
}

/// Some servers send each call whole, unnumbered or always as number 0: there, a new id starts the
/// next.
fn read_call(answer: &mut Answer, piece: &Value) {
    let id = text(&piece["id"]);
    let name = text(&piece["function"]["name"]);
    let arguments = &piece["function"]["arguments"];
    let last = answer.calls.last_key_value().map_or(0, |(last, _)| *last);
    let mut place = if piece["index"].is_u64() {
        count(&piece["index"])
    } else {
        last
    };
    if answer.calls.get(&place).is_some_and(|call| {
        !name.is_empty() && !call.name.is_empty() && !id.is_empty() && call.id != id
    }) {
        place = last.saturating_add(1);
    }
    let call = answer.calls.entry(place).or_default();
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
