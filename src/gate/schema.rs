//! Holding a call's arguments against its tool's JSON Schema.

use serde_json::Value;

use super::{ToolError, ToolResult};

/// How many of a call's faults are named at once.
const FAULTS_SHOWN: usize = 5;
const FAULT_CHARS: usize = 300;

pub(super) struct Validator(jsonschema::Validator);

impl Validator {
    /// Fails, with the cause, if the schema is not a valid one.
    pub fn compile(schema: &Value) -> Result<Self, String> {
        jsonschema::validator_for(schema).map(Self).map_err(|cause| cause.to_string())
    }

    pub fn check(&self, tool: &str, args: &Value) -> ToolResult<()> {
        if args.is_object() && self.0.is_valid(args) {
            return Ok(());
        }
        let faults = self.0.iter_errors(args).take(FAULTS_SHOWN).map(|fault| {
            let place = fault.instance_path().to_string();
            let words = crate::text::clip(&fault.to_string(), FAULT_CHARS);
            if place.is_empty() { words } else { format!("{}: {words}", place.trim_start_matches('/')) }
        });
        let faults = Some(faults.collect::<Vec<_>>().join("; ")).filter(|faults| !faults.is_empty());
        let faults = faults.unwrap_or_else(|| "they must be a JSON object".to_owned());
        Err(ToolError::invalid(format!("the arguments do not fit {tool}: {faults}")))
    }
}
