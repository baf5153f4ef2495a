//! Ollama's chat API.

use serde_json::{Value, json};

use super::common::{Stream, list, refuse_unless};

pub(super) fn stream(body: &Value, text: &str) -> Stream {
    refuse_unless(
        body["options"]["num_ctx"].is_u64(),
        "the prompt would be cut",
    )?;
    let message = match list(&body["messages"]) {
        [.., asked, result] if result["tool_name"] == "status" => {
            refuse_unless(
                asked["tool_calls"][0]["function"]["arguments"].is_object(),
                "arguments must be an object",
            )?;
            json!({"content": text})
        }
        _ if body["tools"][0]["function"]["parameters"].is_object() => {
            json!({
                "content": "",
                "tool_calls": [{
                    "function": { "name": "status", "arguments": { "service": "äpi" } },
                }],
            })
        }
        _ => json!({"content": text}),
    };
    let done = json!({
        "message": { "content": "" },
        "done": true,
        "done_reason": "stop",
        "prompt_eval_count": 1000,
        "eval_count": 100,
    });
    Ok(format!("{}\n{done}", json!({"message": message, "done": false})).into_bytes())
}
