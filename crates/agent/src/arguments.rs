//! Reads the arguments that a model wrote for a call.

use assent_ai::ToolCall;
use assent_base::json::{self, ParseError};
use assent_gate::{ToolError, ToolResult};
use serde::de::DeserializeOwned;

/// The error is worded so that the model can correct itself.
pub fn parse_arguments<Args: DeserializeOwned>(call: &ToolCall) -> ToolResult<Args> {
    // Some models write nothing for a tool that takes nothing.
    let written = if call.arguments.trim().is_empty() {
        "{}"
    } else {
        &call.arguments
    };
    json::parse(written.as_bytes()).map_err(|cause| {
        let fault = match &cause {
            ParseError::Invalid(cause) if cause.is_eof() => "are cut off",
            _ => "are not valid",
        };
        ToolError::invalid(format!(
            "not run: the arguments of {} {fault} ({cause})",
            call.name
        ))
    })
}
