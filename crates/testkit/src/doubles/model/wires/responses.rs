//! OpenAI's Responses API.

use serde_json::{Value, json};

use super::{
    common::{ARGUMENTS, SIGNATURE, Stream, list, refuse_unless, sse},
    schemas,
};

pub(super) fn stream(body: &Value, text: &str) -> Stream {
    let input = list(&body["input"]);
    refuse_unless(
        body["max_output_tokens"].as_u64() >= Some(16),
        "max_output_tokens is below the minimum",
    )?;
    for tool in list(&body["tools"]) {
        refuse_unless(tool["name"].is_string(), "missing tools[0].name")?;
        schemas::as_openai_takes(&tool["parameters"])?;
    }
    let is_only_named =
        |item: &Value| item["id"].is_string() && item["encrypted_content"].is_null();
    refuse_unless(
        body["store"] == true || !input.iter().any(is_only_named),
        "Items are not persisted when `store` is set to false",
    )?;

    let message = json!({"type": "message", "id": "msg_1", "phase": "final_answer"});
    let say = || {
        vec![
            json!({"type": "response.output_item.added", "item": message}),
            json!({"type": "response.output_text.delta", "delta": text}),
            json!({"type": "response.output_item.done", "item": message}),
        ]
    };
    let output = match input {
        [.., thought, call, result] if result["type"] == "function_call_output" => {
            refuse_unless(
                call["call_id"] == result["call_id"],
                "No tool call found for function call output",
            )?;
            refuse_unless(
                thought["type"] != "reasoning" || thought["encrypted_content"] == SIGNATURE,
                "The encrypted content could not be verified",
            )?;
            say()
        }
        _ if body["tools"].is_array() => {
            let thought = json!({
                "type": "reasoning",
                "id": "rs_1",
                "summary": [],
                "encrypted_content": SIGNATURE,
            });
            let call = json!({
                "type": "function_call",
                "id": "fc_1",
                "call_id": "call_1",
                "name": "status",
                "arguments": ARGUMENTS.concat(),
            });
            vec![
                json!({"type": "response.output_item.done", "item": thought}),
                json!({"type": "response.function_call_arguments.delta", "delta": ARGUMENTS[0]}),
                json!({"type": "response.function_call_arguments.delta", "delta": ARGUMENTS[1]}),
                json!({"type": "response.output_item.done", "item": call}),
            ]
        }
        _ => say(),
    };
    let usage = json!({"input_tokens": 1000, "output_tokens": 100});
    let end = json!({"type": "response.completed", "response": {"usage": usage}});
    Ok(sse(output.into_iter().chain([end])))
}
