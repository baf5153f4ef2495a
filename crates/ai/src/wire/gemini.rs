//! Google's `generateContent`, on the Gemini API and on Vertex.

use serde::Serialize;
use serde_json::{Value, json, value::RawValue};
use url::Url;

use super::{Answer, Call, End, WithTools, answer::new_id, as_data, count, filled, items, text};
use crate::{Message, ToolCall, Usage, endpoint::ProviderError};

/// Google's stand-in for the signature of a call that another model made.
const FOREIGN_CALL: &str = "skip_thought_signature_validator";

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

pub fn request(call: &Call<'_>) -> Result<(Url, Vec<u8>), ProviderError> {
    // Results are a turn of their own, with as many parts as there were calls.
    let contents = call.turns(|message, _| parts(call, message)).into_iter();
    let contents =
        contents.map(|(role, parts)| json!({"role": if role == "model" { role } else { "user" }, "parts": parts}));
    let mut rest = json!({"contents": Value::from_iter(contents), "generationConfig": {"maxOutputTokens": call.max_output}});
    if let Some(system) = text_part(&call.system()) {
        rest["systemInstruction"] = json!({"parts": [system]});
    }
    let declared = call.request.tools.iter();
    let declared = declared.map(|tool| Declaration {
        name: &tool.name,
        description: &tool.description,
        parameters_json_schema: &tool.schema,
    });
    let tools = (!call.request.tools.is_empty()).then(|| Tools {
        function_declarations: declared.collect(),
    });
    let mut url = call.target.endpoint.url([
        "models",
        &format!("{}:streamGenerateContent", call.target.model),
    ]);
    url.query_pairs_mut().append_pair("alt", "sse");
    Ok((
        url,
        serde_json::to_vec(&WithTools {
            rest,
            tools: Vec::from_iter(tools),
        })?,
    ))
}

fn text_part(text: &str) -> Option<Value> {
    filled(text).map(|text| json!({"text": text}))
}

fn parts(call: &Call<'_>, message: &Message) -> (&'static str, Vec<Value>) {
    match message {
        Message::User { text, pictures } => {
            let pictures = pictures
                .iter()
                .map(|picture| json!({"inlineData": {"mimeType": picture.media_type, "data": picture.base64}}));
            ("user", pictures.chain(text_part(text)).collect())
        }
        Message::Tool { name, content, .. } => (
            "results",
            vec![
                json!({"functionResponse": {"name": name, "response": {"output": as_data(content)}}}),
            ],
        ),
        Message::Assistant(reply) => {
            let signatures = call.thinking_of(reply);
            let calls = reply.tool_calls.iter().enumerate().map(|(position, call)| {
                let mut part = json!({"functionCall": {"name": call.name, "args": call.input()}});
                // Of calls made together, only the first is signed.
                match signatures.and_then(|signatures| signatures.get(&call.id)) {
                    Some(signature) => part["thoughtSignature"] = signature.clone(),
                    None if position == 0 => part["thoughtSignature"] = FOREIGN_CALL.into(),
                    None => {}
                }
                part
            });
            (
                "model",
                text_part(&reply.text).into_iter().chain(calls).collect(),
            )
        }
    }
}

pub fn read(answer: &mut Answer, event: &Value) -> Result<(), ProviderError> {
    if event["error"].is_object() {
        return Err(ProviderError::reported(event));
    }
    let candidate = &event["candidates"][0];
    for part in items(&candidate["content"]["parts"])
        .iter()
        .filter(|part| part["thought"] != true)
    {
        answer.text.push_str(text(&part["text"]));
        let Some(called) = part.get("functionCall") else {
            continue;
        };
        let id = new_id();
        let arguments = called.get("args").map(Value::to_string).unwrap_or_default();
        if let Some(signature) = part.get("thoughtSignature") {
            answer.thinking.insert(id.clone(), signature.clone());
        }
        answer.push_call(ToolCall {
            id,
            name: text(&called["name"]).into(),
            arguments,
        });
    }
    match candidate["finishReason"]
        .as_str()
        .or(event["promptFeedback"]["blockReason"].as_str())
    {
        Some("STOP") => answer.end = Some(End::Whole),
        Some(_) => answer.end = Some(End::CutOff),
        None => {}
    }
    let usage = &event["usageMetadata"];
    if usage["promptTokenCount"].is_u64() {
        let output = count(&usage["candidatesTokenCount"])
            .saturating_add(count(&usage["thoughtsTokenCount"]));
        let input = count(&usage["promptTokenCount"]);
        let cache_read = count(&usage["cachedContentTokenCount"]);
        answer.usage = Usage {
            input,
            cache_read,
            cache_write: 0,
            output,
        };
    }
    Ok(())
}
