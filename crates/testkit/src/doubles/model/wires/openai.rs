//! OpenAI's chat completions.

use serde_json::{Value, json};

use super::{
    common::{ARGUMENTS, SIGNATURE, Stream, list, refuse_unless, sse},
    schemas,
};

pub(super) fn stream(body: &Value, text: &str) -> Stream {
    let messages = list(&body["messages"]);
    refuse_unless(
        body["stream"] == true
            && body
                .get("tools")
                .is_none_or(|tools| !list(tools).is_empty()),
        "tools is empty",
    )?;
    for tool in list(&body["tools"]) {
        schemas::as_openai_takes(&tool["function"]["parameters"])?;
    }
    let model = body["model"].as_str().unwrap_or_default();
    refuse_unless(
        !model.starts_with("gpt-6.1") || body.get("tools").is_none(),
        "Function tools are not supported for this model here. Use /v1/responses.",
    )?;
    let lacks_reasoning = |message: &Value| {
        let reasoning = message["reasoning_content"].as_str();
        message["role"] == "assistant" && reasoning.is_none_or(str::is_empty)
    };
    refuse_unless(
        !model.starts_with("deepseek")
            || body.get("tools").is_none()
            || !messages.iter().any(lacks_reasoning),
        "reasoning_content must be passed back",
    )?;
    let is_object = |call: &Value| {
        serde_json::from_str::<Value>(call["function"]["arguments"].as_str().unwrap())
            .is_ok_and(|it| it.is_object())
    };
    refuse_unless(
        messages
            .iter()
            .flat_map(|message| list(&message["tool_calls"]))
            .all(is_object),
        "arguments are not an object",
    )?;
    let call = |piece: Value| json!({"tool_calls": [piece]});
    let deltas = match messages {
        [.., asked, result] if result["role"] == "tool" => {
            refuse_unless(
                asked["tool_calls"][0]["id"] == result["tool_call_id"],
                "a result answers no call",
            )?;
            refuse_unless(
                asked["reasoning_content"] == SIGNATURE,
                "reasoning_content must be passed back",
            )?;
            vec![json!({"content": text})]
        }
        _ if body["tools"][0]["function"]["parameters"].is_object() => vec![
            json!({"role": "assistant", "content": null, "reasoning_content": "signed-"}),
            json!({"reasoning_content": "thought"}),
            call(json!({
                "index": 0,
                "id": "call_1",
                "type": "function",
                "function": { "name": "status", "arguments": "" },
            })),
            call(json!({"index": 0, "function": {"arguments": ARGUMENTS[0]}})),
            call(json!({"index": 0, "function": {"arguments": ARGUMENTS[1]}})),
        ],
        _ => text
            .split_inclusive(' ')
            .map(|word| json!({"content": word}))
            .collect(),
    };
    let chunks = deltas
        .into_iter()
        .map(|delta| json!({"choices": [{"delta": delta, "finish_reason": null}], "usage": null}));
    let usage = json!({"prompt_tokens": 1000, "completion_tokens": 100, "total_tokens": 1100});
    let ending = [
        json!({"choices": [{"delta": {}, "finish_reason": "stop"}]}),
        json!({"choices": [], "usage": usage}),
    ];
    Ok([sse(chunks.chain(ending)), b"data: [DONE]\n\n".to_vec()].concat())
}
