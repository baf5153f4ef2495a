//! The span of a model call, which follows OpenTelemetry's conventions for generative AI.

use assent_base::telemetry;
use serde_json::{Value, json};
use tracing::{Span, field::Empty};

use crate::{
    budget::PlannedCall,
    chat::{Message, Reply, Request},
};

/// Opens the span. The vendor is named twice, since the conventions have renamed `gen_ai.system` to
/// `gen_ai.provider.name`.
pub fn span(operation: &'static str, call: &PlannedCall<'_>) -> Span {
    let vendor = call.target.endpoint.vendor;
    let model = call.target.model;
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
        assent.org = %call.org.id,
        assent.scope = call.scope,
    )
}

/// Adds the prompt, if the operator has asked for content in traces.
pub fn record_request(span: &Span, request: &Request<'_>) {
    telemetry::content(span, "gen_ai.system_instructions", || {
        json!([
            text_part(request.instructions),
            text_part(request.situation)
        ])
    });
    telemetry::content(span, "gen_ai.input.messages", || {
        request.messages.iter().map(message_json).collect()
    });
}

/// Adds the reply, if the operator has asked for content in traces.
pub fn record_reply(span: &Span, reply: &Reply) {
    telemetry::content(span, "gen_ai.output.messages", || {
        json!([reply_json(reply)])
    });
}

fn message_json(message: &Message) -> Value {
    match message {
        Message::User { text, .. } => json!({"role": "user", "parts": [text_part(text)]}),
        Message::Assistant(reply) => reply_json(reply),
        Message::Tool {
            call_id, content, ..
        } => {
            let part = json!({"type": "tool_call_response", "id": call_id, "response": content});
            json!({"role": "tool", "parts": [part]})
        }
    }
}

fn reply_json(reply: &Reply) -> Value {
    let mut parts = vec![text_part(&reply.text)];
    for call in &reply.tool_calls {
        parts.push(json!({
            "type": "tool_call",
            "id": call.id,
            "name": call.name,
            "arguments": call.arguments,
        }));
    }
    json!({"role": "assistant", "parts": parts})
}

fn text_part(content: &str) -> Value {
    json!({"type": "text", "content": content})
}
