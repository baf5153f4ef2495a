//! Reads the arguments that a model wrote for a call.

use assent_ai::ToolCall;
use assent_base::json::{self, ParseError};
use assent_gate::{Owner, Spec, ToolError, ToolResult, read_strings};
use schemars::JsonSchema;
use serde::de::DeserializeOwned;
use serde_json::Value;

/// The arguments, with any value that came as a string read by `schema`. The error is worded so
/// that the model can correct itself.
pub fn read_arguments(call: &ToolCall, schema: &Value) -> ToolResult<Value> {
    // Some models write nothing for a tool that takes nothing.
    let written = if call.arguments.trim().is_empty() {
        "{}"
    } else {
        &call.arguments
    };
    let mut args = json::parse(written.as_bytes()).map_err(|cause| refusal(call, &cause))?;
    read_strings(schema, &mut args);
    Ok(args)
}

/// The arguments of a tool that the agent serves itself.
pub fn parse_arguments<Args: DeserializeOwned + JsonSchema>(call: &ToolCall) -> ToolResult<Args> {
    let schema = Spec::of::<Args>(&call.name, Owner::SUPERVISOR, "").schema;
    let args = read_arguments(call, &schema)?;
    serde_json::from_value(args).map_err(|cause| refusal(call, &cause.into()))
}

fn refusal(call: &ToolCall, cause: &ParseError) -> ToolError {
    let fault = match cause {
        ParseError::Invalid(cause) if cause.is_eof() => "are cut off",
        _ => "are not valid",
    };
    ToolError::invalid(format!(
        "not run: the arguments of {} {fault} ({cause})",
        call.name
    ))
}
