//! Amazon Bedrock's Converse API, in its binary frames.

use serde_json::{Value, json};

use super::common::{ARGUMENTS, SIGNATURE, Stream, list, refuse_unless};

pub(super) fn stream(body: &Value, text: &str) -> Stream {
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
            let thought = json!({
                "reasoningContent": { "reasoningText": { "text": "Hm.", "signature": SIGNATURE } },
            });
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
                    json!({
                        "contentBlockIndex": 1,
                        "start": { "toolUse": { "toolUseId": "tooluse_1", "name": "status" } },
                    }),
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
