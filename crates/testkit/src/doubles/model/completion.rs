//! Writes a scripted completion in OpenAI's chat format, whole or as a stream.

use std::convert::Infallible;

use axum::{
    Json,
    body::Body,
    response::{IntoResponse, Response},
};
use futures::{StreamExt, stream};
use serde_json::{Value, json};

use super::reply::Completion;

const EVENT_STREAM: [(&str, &str); 1] = [("content-type", "text/event-stream")];

/// `serial` numbers the request, so that no two tool calls share an id.
pub(super) async fn respond(completion: Completion, serial: usize, streams: bool) -> Response {
    let message = message(&completion, serial);
    let finish = finish_reason(&completion);
    let usage = json!({ "prompt_tokens": 100, "completion_tokens": 10 });
    if !streams {
        if let Some(release) = completion.release {
            let _ = release.await;
        }
        let choice = json!({ "message": message, "finish_reason": finish });
        return Json(json!({ "choices": [choice], "usage": usage })).into_response();
    }

    let first = json!({ "choices": [{ "index": 0, "delta": message }] });
    let last = json!({
        "choices": [{ "index": 0, "delta": {}, "finish_reason": finish }],
        "usage": usage,
    });
    let start = format!("data: {first}\n\n");
    let end = format!("data: {last}\n\ndata: [DONE]\n\n");
    let Some(release) = completion.release else {
        return (EVENT_STREAM, format!("{start}{end}")).into_response();
    };
    let end_once_released = stream::once(async move {
        let _ = release.await;
        end
    });
    let events = stream::iter([start]).chain(end_once_released);
    let body = Body::from_stream(events.map(Ok::<_, Infallible>));
    (EVENT_STREAM, body).into_response()
}

fn message(completion: &Completion, serial: usize) -> Value {
    let mut calls = Vec::new();
    for (index, call) in completion.calls.iter().enumerate() {
        calls.push(json!({
            "index": index,
            "id": format!("call_{serial}_{index}"),
            "type": "function",
            "function": { "name": call.tool, "arguments": call.arguments },
        }));
    }
    json!({ "role": "assistant", "content": completion.text, "tool_calls": calls })
}

fn finish_reason(completion: &Completion) -> &'static str {
    if completion.is_cut_off {
        "length"
    } else if completion.calls.is_empty() {
        "stop"
    } else {
        "tool_calls"
    }
}
