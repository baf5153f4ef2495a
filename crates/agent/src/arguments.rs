//! Reads the arguments that a model wrote for a call.

use std::{marker::PhantomData, sync::Arc};

use assent_ai::{ToolCall, ToolDef};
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

/// The schema of a tool that the agent serves itself, and that never reaches the gate. Making one is
/// slow, so each is a static.
pub struct OwnSchema<Args> {
    schema: Value,
    args: PhantomData<fn() -> Args>,
}

impl<Args: DeserializeOwned + JsonSchema> OwnSchema<Args> {
    pub fn derive() -> Self {
        Self {
            schema: Spec::of::<Args>("", Owner::SUPERVISOR, "").schema,
            args: PhantomData,
        }
    }

    pub fn tool(&self, name: &str, description: &str) -> Arc<ToolDef> {
        Arc::new(ToolDef::new(name, description, &self.schema))
    }

    pub fn parse(&self, call: &ToolCall) -> ToolResult<Args> {
        let args = read_arguments(call, &self.schema)?;
        serde_json::from_value(args).map_err(|cause| refusal(call, &cause.into()))
    }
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
