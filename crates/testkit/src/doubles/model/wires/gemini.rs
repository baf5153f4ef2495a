//! Google's Gemini API.

use serde_json::{Value, json};

use super::common::{SIGNATURE, Stream, list, refuse_unless, sse};

pub(super) fn stream(body: &Value, text: &str) -> Stream {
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
            let ids = [
                &asked["parts"][0]["functionCall"]["id"],
                &result["parts"][0]["functionResponse"]["id"],
            ];
            // It does not refuse a call whose id is lost, but has nothing to say.
            json!({"text": if ids == ["fc-1"; 2] { text } else { "" }})
        }
        _ if body["tools"][0]["functionDeclarations"][0]["parametersJsonSchema"].is_object() => {
            json!({
                "functionCall": { "id": "fc-1", "name": "status", "args": { "service": "äpi" } },
                "thoughtSignature": SIGNATURE,
            })
        }
        _ => json!({"text": text}),
    };
    let usage =
        json!({"promptTokenCount": 1000, "candidatesTokenCount": 40, "thoughtsTokenCount": 60});
    Ok(sse([
        json!({
            "candidates": [{
                "content": { "role": "model", "parts": [{ "text": "Hm.", "thought": true }, part] },
            }],
        }),
        json!({
            "candidates": [{
                "content": { "role": "model", "parts": [{ "text": "" }] },
                "finishReason": "STOP",
            }],
            "usageMetadata": usage,
        }),
    ]))
}
