//! A model call's span, after OpenTelemetry's conventions for generative AI.

use assent_base::telemetry;
use serde_json::{Value, json};
use tracing::{Span, field::Empty};

use super::{Message, Reply, Request, budget::Order};

/// The provider is given under both the old name of that attribute and the new one.
pub fn span(operation: &'static str, order: &Order<'_>) -> Span {
    let vendor = order.target.endpoint.vendor;
    let model = order.target.model;
    let system = vendor
        .telemetry_name
        .as_ref()
        .unwrap_or(&vendor.id)
        .as_str();
    assent_base::span!(
        "model",
        otel.name = format!("{operation} {model}"),
        otel.kind = "client",
        otel.status_code = Empty,
        gen_ai.operation.name = operation,
        gen_ai.system = system,
        gen_ai.provider.name = system,
        gen_ai.request.model = model,
        gen_ai.usage.input_tokens = Empty,
        gen_ai.usage.output_tokens = Empty,
        "error.type" = Empty,
        assent.org = %order.org.id,
        assent.scope = order.scope,
    )
}

pub fn asked(span: &Span, request: &Request<'_>) {
    telemetry::content(span, "gen_ai.system_instructions", || {
        json!([text(request.instructions), text(request.situation)])
    });
    telemetry::content(span, "gen_ai.input.messages", || {
        request.messages.iter().map(message).collect()
    });
}

pub fn answered(span: &Span, reply: &Reply) {
    telemetry::content(span, "gen_ai.output.messages", || json!([said(reply)]));
}

fn message(message: &Message) -> Value {
    match message {
        Message::User { text: words, .. } => json!({"role": "user", "parts": [text(words)]}),
        Message::Assistant(reply) => said(reply),
        Message::Tool {
            call_id, content, ..
        } => {
            json!({"role": "tool", "parts": [{"type": "tool_call_response", "id": call_id, "response": content}]})
        }
    }
}

fn said(reply: &Reply) -> Value {
    let calls = reply
        .tool_calls
        .iter()
        .map(|call| json!({"type": "tool_call", "id": call.id, "name": call.name, "arguments": call.arguments}));
    json!({"role": "assistant", "parts": Value::from_iter([text(&reply.text)].into_iter().chain(calls))})
}

fn text(content: &str) -> Value {
    json!({"type": "text", "content": content})
}
