//! What the wire protocols' doubles share.

use serde_json::Value;

/// Marks the model's thinking, which must come back with a tool's result.
pub(super) const SIGNATURE: &str = "signed-thought";
/// A tool call's arguments, in the two pieces in which they are streamed.
pub(super) const ARGUMENTS: [&str; 2] = [r#"{"service":"#, r#""äpi"}"#];

/// The body of an answer, or why the request is refused.
pub(super) type Stream = Result<Vec<u8>, &'static str>;

pub(super) fn refuse_unless(fits: bool, fault: &'static str) -> Result<(), &'static str> {
    fits.then_some(()).ok_or(fault)
}

pub(super) fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

pub(super) fn sse(events: impl IntoIterator<Item = Value>) -> Vec<u8> {
    events
        .into_iter()
        .flat_map(|event| format!(": keep-alive\r\n\r\ndata: {event}\r\n\r\n").into_bytes())
        .collect()
}
