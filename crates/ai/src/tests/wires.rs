//! What each wire answers, as its vendor documents it, and what it refuses. Offered a tool, a model
//! thinks and calls it; given the result, it wants its thinking back, and then answers. Each call
//! is 1,000 tokens in and 100 out.

use serde_json::{Value, json};

pub const ANSWER: &str = "All grün ✅";
pub const SIGNATURE: &str = "signed-thought";
const ARGUMENTS: [&str; 2] = [r#"{"service":"#, r#""äpi"}"#];

type Stream = Result<Vec<u8>, &'static str>;

fn refuse_unless(fits: bool, fault: &'static str) -> Result<(), &'static str> {
    fits.then_some(()).ok_or(fault)
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

fn sse(events: impl IntoIterator<Item = Value>) -> Vec<u8> {
    events
        .into_iter()
        .flat_map(|event| format!(": keep-alive\r\n\r\ndata: {event}\r\n\r\n").into_bytes())
        .collect()
}

/// Questions about the weather point one way, and all others another.
pub fn vector(text: &Value) -> Value {
    if text.as_str().unwrap().contains("weather") {
        json!([0.1, 0.9])
    } else {
        json!([1.0, 0.0])
    }
}

/// For the routes that do not stream.
pub fn whole_answer(path: &str, body: &Value) -> Option<Value> {
    let each = |field: &str, item: fn(usize, &Value) -> Value| {
        Value::from_iter(
            list(&body[field])
                .iter()
                .enumerate()
                .map(|(n, it)| item(n, it)),
        )
    };
    Some(match path.rsplit(['/', ':']).next()? {
        "token" => json!({"access_token": "minted", "expires_in": 3599}),
        "models" => json!({"data": [
            {"id": "small", "context_length": 32_000, "pricing": {"prompt": "0.000002", "completion": "0.000008"}},
            {"id": "gpt-5.4-mini"}, {"id": "text-embedding-3-small"}, {"id": "whisper-1"},
        ]}),
        "tags" => json!({"models": [{"name": "llama:latest"}]}),
        "show" => {
            json!({"capabilities": ["completion", "tools"], "model_info": {"llama.context_length": 4096}})
        }
        "embeddings" => {
            let mut data = each(
                "input",
                |index, text| json!({"index": index, "embedding": vector(text)}),
            );
            data.as_array_mut()?.reverse();
            json!({"data": data, "usage": {"prompt_tokens": 5}})
        }
        "batchEmbedContents" => {
            json!({"embeddings": each("requests", |_, it| json!({"values": vector(&it["content"]["parts"][0]["text"])}))})
        }
        "predict" => {
            json!({"predictions": each("instances", |_, it| json!({"embeddings": {"values": vector(&it["content"])}}))})
        }
        "invoke" => json!({"embedding": vector(&body["inputText"]), "inputTextTokenCount": 5}),
        "embed" => {
            json!({"embeddings": each("input", |_, text| vector(text)), "prompt_eval_count": 5})
        }
        _ => return None,
    })
}

pub fn stream(path: &str, body: &Value, text: &str) -> Stream {
    match path.rsplit(['/', ':']).next().unwrap() {
        "completions" => chat(body, text),
        "messages" => messages(body, text),
        "streamGenerateContent" => gemini(body, text),
        "converse-stream" => converse(body, text),
        "chat" => ollama(body, text),
        _ => Err("no such route"),
    }
}

fn chat(body: &Value, text: &str) -> Stream {
    let messages = list(&body["messages"]);
    refuse_unless(
        body["stream"] == true
            && body
                .get("tools")
                .is_none_or(|tools| !list(tools).is_empty()),
        "tools is empty",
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
            call(
                json!({"index": 0, "id": "call_1", "type": "function", "function": {"name": "status", "arguments": ""}}),
            ),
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

fn messages(body: &Value, text: &str) -> Stream {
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
    let start = |index: u32, block: Value| json!({"type": "content_block_start", "index": index, "content_block": block});
    let delta = |index: u32, delta: Value| json!({"type": "content_block_delta", "index": index, "delta": delta});
    let say = || {
        vec![
            start(0, json!({"type": "text", "text": ""})),
            delta(0, json!({"type": "text_delta", "text": text})),
        ]
    };
    let content = match messages {
        [.., asked, result] if result["content"][0]["type"] == "tool_result" => {
            let thought = json!({"type": "thinking", "thinking": "Hm.", "signature": SIGNATURE});
            refuse_unless(
                asked["content"][0] == thought,
                "thinking blocks cannot be modified",
            )?;
            let used = &asked["content"][1];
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
                json!({"type": "signature_delta", "signature": SIGNATURE}),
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
    let usage = json!({"input_tokens": 100, "cache_read_input_tokens": 600, "cache_creation_input_tokens": 300, "output_tokens": 1});
    let opening = [
        json!({"type": "message_start", "message": {"usage": usage}}),
        json!({"type": "ping"}),
    ];
    let stop = json!({"type": "message_delta", "delta": {"stop_reason": "end_turn"}, "usage": {"output_tokens": 100}});
    Ok(sse(opening
        .into_iter()
        .chain(content)
        .chain([stop, json!({"type": "message_stop"})])))
}

fn gemini(body: &Value, text: &str) -> Stream {
    let contents = list(&body["contents"]);
    refuse_unless(
        contents
            .iter()
            .all(|it| it["role"] == "user" || it["role"] == "model"),
        "use a valid role",
    )?;
    let part = match contents {
        [.., asked, result] if result["parts"][0]["functionResponse"]["name"] == "status" => {
            refuse_unless(
                asked["parts"][0]["thoughtSignature"] == SIGNATURE,
                "a function call lacks its thought_signature",
            )?;
            refuse_unless(
                result["parts"][0]["functionResponse"]["response"].is_object(),
                "response must be an object",
            )?;
            json!({"text": text})
        }
        _ if body["tools"][0]["functionDeclarations"][0]["parametersJsonSchema"].is_object() => {
            json!({"functionCall": {"name": "status", "args": {"service": "äpi"}}, "thoughtSignature": SIGNATURE})
        }
        _ => json!({"text": text}),
    };
    let usage =
        json!({"promptTokenCount": 1000, "candidatesTokenCount": 40, "thoughtsTokenCount": 60});
    Ok(sse([
        json!({"candidates": [{"content": {"role": "model", "parts": [{"text": "Hm.", "thought": true}, part]}}]}),
        json!({"candidates": [{"content": {"role": "model", "parts": [{"text": ""}]}, "finishReason": "STOP"}], "usageMetadata": usage}),
    ]))
}

fn converse(body: &Value, text: &str) -> Stream {
    let messages = list(&body["messages"]);
    refuse_unless(
        messages
            .windows(2)
            .all(|pair| pair[0]["role"] != pair[1]["role"]),
        "roles must alternate",
    )?;
    let uses_tools = messages
        .iter()
        .flat_map(|message| list(&message["content"]))
        .any(|block| block["toolUse"].is_object());
    refuse_unless(
        !uses_tools || body["toolConfig"].is_object(),
        "toolConfig must be defined",
    )?;
    let delta = |index: u32, delta: Value| {
        (
            "contentBlockDelta",
            json!({"contentBlockIndex": index, "delta": delta}),
        )
    };
    let mut events = match messages {
        [.., asked, result] if result["content"][0]["toolResult"].is_object() => {
            let thought = json!({"reasoningContent": {"reasoningText": {"text": "Hm.", "signature": SIGNATURE}}});
            refuse_unless(
                asked["content"][0] == thought,
                "thinking blocks cannot be modified",
            )?;
            let id = &asked["content"][1]["toolUse"]["toolUseId"];
            refuse_unless(
                *id == result["content"][0]["toolResult"]["toolUseId"],
                "a result answers no call",
            )?;
            vec![delta(0, json!({"text": text}))]
        }
        _ if body["toolConfig"]["tools"][0]["toolSpec"]["inputSchema"]["json"]["type"]
            == "object" =>
        {
            vec![
                delta(0, json!({"reasoningContent": {"text": "Hm."}})),
                delta(0, json!({"reasoningContent": {"signature": SIGNATURE}})),
                (
                    "contentBlockStart",
                    json!({"contentBlockIndex": 1, "start": {"toolUse": {"toolUseId": "tooluse_1", "name": "status"}}}),
                ),
                delta(1, json!({"toolUse": {"input": ARGUMENTS[0]}})),
                delta(1, json!({"toolUse": {"input": ARGUMENTS[1]}})),
            ]
        }
        _ => vec![delta(0, json!({"text": text}))],
    };
    events.push(("messageStop", json!({"stopReason": "end_turn"})));
    events.push((
        "metadata",
        json!({"usage": {"inputTokens": 400, "cacheReadInputTokens": 600, "outputTokens": 100}}),
    ));
    Ok(events
        .iter()
        .flat_map(|(name, event)| aws_frame(name, event))
        .collect())
}

fn aws_frame(name: &str, event: &Value) -> Vec<u8> {
    let with_crc = |bytes: Vec<u8>| {
        let step = |crc: u32, _| (crc >> 1) ^ (0xEDB8_8320 * (crc & 1));
        let crc = !bytes.iter().fold(u32::MAX, |crc, byte| {
            (0..8).fold(crc ^ u32::from(*byte), step)
        });
        [bytes, crc.to_be_bytes().to_vec()].concat()
    };
    let header = |(key, value): (&str, &str)| {
        [
            &[key.len() as u8],
            key.as_bytes(),
            &[7, 0, value.len() as u8],
            value.as_bytes(),
        ]
        .concat()
    };
    let headers = [(":message-type", "event"), (":event-type", name)]
        .map(header)
        .concat();
    let payload = event.to_string();
    let lengths = [16 + headers.len() + payload.len(), headers.len()]
        .map(|length| (length as u32).to_be_bytes())
        .concat();
    with_crc([with_crc(lengths), headers, payload.into_bytes()].concat())
}

fn ollama(body: &Value, text: &str) -> Stream {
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
            json!({"content": "", "tool_calls": [{"function": {"name": "status", "arguments": {"service": "äpi"}}}]})
        }
        _ => json!({"content": text}),
    };
    let done = json!({"message": {"content": ""}, "done": true, "done_reason": "stop", "prompt_eval_count": 1000, "eval_count": 100});
    Ok(format!("{}\n{done}", json!({"message": message, "done": false})).into_bytes())
}
