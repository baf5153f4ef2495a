//! What each wire answers, as its vendor documents it, and what it refuses. Offered a tool, a model
//! thinks and calls it; given the result, it wants its thinking back, and then answers. Each call
//! is 1,000 tokens in and 100 out.

mod anthropic;
mod bedrock;
mod common;
mod gemini;
mod ollama;
mod openai;
mod responses;
pub(super) mod schemas;

use common::{Stream, list};
use serde_json::{Value, json};

/// What the model says unless it is told otherwise.
pub const ANSWER: &str = "All grün ✅";

/// Questions about the weather point one way, and all others another.
fn vector(text: &Value) -> Value {
    if text.as_str().unwrap().contains("weather") {
        json!([0.1, 0.9])
    } else {
        json!([1.0, 0.0])
    }
}

/// For the routes that do not stream.
pub(super) fn whole_answer(path: &str, body: &Value) -> Option<Value> {
    let answer = match route(path) {
        "token" => json!({"access_token": "minted", "expires_in": 3599}),
        "models" => json!({"data": [
            {
                "id": "small",
                "context_length": 32_000,
                "pricing": {"prompt": "0.000002", "completion": "0.000008"},
            },
            {"id": "gpt-5.4-mini"},
            {"id": "text-embedding-3-small"},
            {"id": "whisper-1"},
        ]}),
        "tags" => json!({"models": [{"name": "llama:latest"}]}),
        "show" => json!({
            "capabilities": ["completion", "tools"],
            "model_info": {"llama.context_length": 4096},
        }),
        route => return embeddings(route, body),
    };
    Some(answer)
}

fn embeddings(route: &str, body: &Value) -> Option<Value> {
    let answer = match route {
        "embeddings" => {
            // Backwards, since a client must go by `index`.
            let texts = list(&body["input"]).iter().enumerate().rev();
            let data: Value = texts
                .map(|(index, text)| json!({"index": index, "embedding": vector(text)}))
                .collect();
            json!({"data": data, "usage": {"prompt_tokens": 5}})
        }
        "batchEmbedContents" => {
            let embeddings: Value = list(&body["requests"])
                .iter()
                .map(|it| json!({"values": vector(&it["content"]["parts"][0]["text"])}))
                .collect();
            json!({"embeddings": embeddings})
        }
        "predict" => {
            let predictions: Value = list(&body["instances"])
                .iter()
                .map(|it| json!({"embeddings": {"values": vector(&it["content"])}}))
                .collect();
            json!({"predictions": predictions})
        }
        "invoke" => json!({"embedding": vector(&body["inputText"]), "inputTextTokenCount": 5}),
        "embed" => {
            let embeddings: Value = list(&body["input"]).iter().map(vector).collect();
            json!({"embeddings": embeddings, "prompt_eval_count": 5})
        }
        _ => return None,
    };
    Some(answer)
}

/// The last word of a path, which tells every vendor's routes apart.
fn route(path: &str) -> &str {
    path.rsplit(['/', ':']).next().unwrap()
}

/// For the routes that stream. `text` is what the model says if it calls no tool.
pub(super) fn stream(path: &str, body: &Value, text: &str) -> Stream {
    match route(path) {
        "completions" => openai::stream(body, text),
        "responses" => responses::stream(body, text),
        "messages" => anthropic::stream(body, text),
        "streamGenerateContent" => gemini::stream(body, text),
        "converse-stream" => bedrock::stream(body, text),
        "chat" => ollama::stream(body, text),
        _ => Err("no such route"),
    }
}
