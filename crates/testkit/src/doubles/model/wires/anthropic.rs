//! Anthropic's Messages API.

use serde_json::{Value, json};

use super::{
    common::{ARGUMENTS, SIGNATURE, Stream, list, refuse_unless, sse},
    schemas,
};

pub(super) fn stream(body: &Value, text: &str) -> Stream {
    let messages = list(&body["messages"]);
    refuse_unless(
        body["max_tokens"].is_u64() && body["stream"] == true,
        "max_tokens is required",
    )?;
    let blocks = messages
        .iter()
        .flat_map(|message| list(&message["content"]))
        .chain(list(&body["system"]));
    refuse_unless(
        blocks.clone().all(|block| block["text"] != ""),
        "text blocks must be non-empty",
    )?;
    for tool in list(&body["tools"]) {
        schemas::as_anthropic_takes(&tool["input_schema"])?;
    }
    for (position, message) in messages.iter().enumerate() {
        let signature = signature(body, position);
        let thought = json!({"type": "thinking", "thinking": "Hm.", "signature": signature});
        let is_sound = |block: &Value| block["type"] != "thinking" || *block == thought;
        refuse_unless(
            list(&message["content"]).iter().all(is_sound),
            "The block is bound to a different conversation",
        )?;
    }
    let start = |index: u32, block: Value| {
        json!({
            "type": "content_block_start",
            "index": index,
            "content_block": block,
        })
    };
    let delta = |index: u32, delta: Value| {
        json!({
            "type": "content_block_delta",
            "index": index,
            "delta": delta,
        })
    };
    let say = || {
        vec![
            start(0, json!({"type": "text", "text": ""})),
            delta(0, json!({"type": "text_delta", "text": text})),
        ]
    };
    let content = match messages {
        [.., asked, result] if result["content"][0]["type"] == "tool_result" => {
            let used = list(&asked["content"]).last().unwrap();
            refuse_unless(
                used["id"] == result["content"][0]["tool_use_id"] && used["input"].is_object(),
                "a result answers no call",
            )?;
            say()
        }
        _ if body["tools"][0]["input_schema"].is_object() => vec![
            start(
                0,
                json!({"type": "thinking", "thinking": "", "signature": ""}),
            ),
            delta(0, json!({"type": "thinking_delta", "thinking": "Hm."})),
            delta(
                0,
                json!({"type": "signature_delta", "signature": signature(body, messages.len())}),
            ),
            start(
                1,
                json!({"type": "tool_use", "id": "toolu_1", "name": "status", "input": {}}),
            ),
            delta(
                1,
                json!({"type": "input_json_delta", "partial_json": ARGUMENTS[0]}),
            ),
            delta(
                1,
                json!({"type": "input_json_delta", "partial_json": ARGUMENTS[1]}),
            ),
        ],
        _ => say(),
    };
    let usage = json!({
        "input_tokens": 100,
        "cache_read_input_tokens": 600,
        "cache_creation_input_tokens": 300,
        "output_tokens": 1,
    });
    let opening = [
        json!({"type": "message_start", "message": {"usage": usage}}),
        json!({"type": "ping"}),
    ];
    let stop = json!({
        "type": "message_delta",
        "delta": { "stop_reason": "end_turn" },
        "usage": { "output_tokens": 100 },
    });
    Ok(sse(opening
        .into_iter()
        .chain(content)
        .chain([stop, json!({"type": "message_stop"})])))
}

/// Binds thinking to the system text, the tools and the first `messages`, by their length.
fn signature(body: &Value, messages: usize) -> String {
    let before = json!([
        body["system"],
        body["tools"],
        list(&body["messages"])[..messages]
    ]);
    let cache_mark = r#","cache_control":{"type":"ephemeral"}"#;
    format!(
        "{SIGNATURE}-{}",
        before.to_string().replace(cache_mark, "").len()
    )
}
