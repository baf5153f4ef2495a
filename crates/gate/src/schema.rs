//! Validates a call's arguments against its tool's JSON Schema.

mod cost;
mod strings;

use assent_base::{json, json::MAX_DEPTH, text::clip};
use assent_core::say;
use cost::Listing;
use jsonschema::ValidationError;
use serde_json::Value;
pub use strings::{forms_of, read_strings};

use crate::tool_error::{ToolError, ToolResult};

/// How many of a call's faults are named at once.
const FAULTS_SHOWN: usize = 5;
const FAULT_CHARS: usize = 300;

pub(super) struct Validator(jsonschema::Validator);

impl Validator {
    /// Fails, with the cause, if the schema is not a valid one.
    pub fn compile(schema: &Value) -> Result<Self, String> {
        if json::is_too_deep(schema) {
            return Err(format!("it is more than {MAX_DEPTH} levels deep"));
        }
        jsonschema::validator_for(schema)
            .map(Self)
            .map_err(|cause| clip(&cause.to_string(), FAULT_CHARS))
    }

    /// `schema` is the one that it was compiled from.
    pub fn check(&self, tool: &str, schema: &Value, args: &Value) -> ToolResult<()> {
        let faults = if json::is_too_deep(args) {
            format!("they are more than {MAX_DEPTH} levels deep")
        } else if !args.is_object() {
            "they must be a JSON object".to_owned()
        } else if self.0.is_valid(args) {
            return Ok(());
        } else {
            self.faults(schema, args)
        };
        Err(ToolError::invalid(say::gate_rules::arguments_do_not_fit(
            tool, &faults,
        )))
    }

    /// Says as much as can be found out cheaply.
    fn faults(&self, schema: &Value, args: &Value) -> String {
        if cost::check(schema, args, Listing::All).is_ok() {
            let faults: Vec<_> = self
                .0
                .iter_errors(args)
                .take(FAULTS_SHOWN)
                .map(describe)
                .collect();
            return faults.join("; ");
        }
        match cost::check(schema, args, Listing::First) {
            Ok(()) => self
                .0
                .validate(args)
                .err()
                .map(describe)
                .unwrap_or_default(),
            Err(cost::TooCostly { argument }) => format!(
                "{} is too large or too deeply nested for the fault to be named; compare the call \
                 with the tool's schema",
                clip(argument.unwrap_or("the call"), FAULT_CHARS)
            ),
        }
    }
}

/// Why a tool with this schema cannot be offered, if it cannot.
pub fn schema_fault(schema: &Value) -> Option<String> {
    Validator::compile(schema).err()
}

/// Checks arguments as the gate would, for a caller that runs nothing.
pub fn check_arguments(tool: &str, schema: &Value, args: &Value) -> ToolResult<()> {
    let validator = Validator::compile(schema).map_err(ToolError::invalid)?;
    validator.check(tool, schema, args)
}

fn describe(fault: ValidationError<'_>) -> String {
    let place = clip(
        fault.instance_path().to_string().trim_start_matches('/'),
        FAULT_CHARS,
    );
    let mut words = fault.to_string();
    // The words start with the value, and a long one would leave no room for what is wrong with it.
    if words.len() > FAULT_CHARS {
        words = clip(&fault.masked().to_string(), FAULT_CHARS);
    }
    if place.is_empty() {
        words
    } else {
        format!("{place}: {words}")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn check(schema: &Value, args: &Value) -> Result<(), String> {
        Validator::compile(schema)
            .unwrap()
            .check("search", schema, args)
            .map_err(|refusal| refusal.message)
    }

    /// Each level is held against the same schema three times over.
    fn recursive(keyword: &str) -> Value {
        let branch =
            json!({ "type": "object", "properties": { "of": { "$ref": "#/$defs/filter" } } });
        let filter = json!({ keyword: [branch, branch, branch] });
        json!({
            "properties": { "filter": { "$ref": "#/$defs/filter" } },
            "$defs": { "filter": filter },
        })
    }

    fn filter(levels: usize, innermost: Value) -> Value {
        json!({ "filter": (0..levels).fold(innermost, |inner, _| json!({ "of": inner })) })
    }

    #[test]
    fn a_fault_deep_in_a_recursive_schema_is_refused_without_listing_every_branch() {
        for keyword in ["anyOf", "oneOf", "allOf"] {
            let schema = recursive(keyword);
            assert!(
                check(&schema, &filter(2, json!(1)))
                    .unwrap_err()
                    .contains(": filter")
            );
            let refusal = check(&schema, &filter(60, json!(1))).unwrap_err();
            assert!(
                refusal.contains("filter is too large or too deeply nested"),
                "{refusal}"
            );
        }
        assert_eq!(check(&recursive("anyOf"), &filter(60, json!({}))), Ok(()));
    }

    #[test]
    fn of_very_many_faults_under_a_long_key_the_first_is_named() {
        let schema = json!({ "additionalProperties": { "items": { "type": "string" } } });
        let refusal = check(&schema, &json!({ "k".repeat(100_000): vec![0; 50_000] })).unwrap_err();
        assert!(
            refusal.ends_with(r#"k…: 0 is not of type "string""#),
            "{refusal}"
        );
        assert_eq!(
            check(&schema, &json!({ "k": [0, 1] }))
                .unwrap_err()
                .matches("is not of type")
                .count(),
            2
        );
    }

    #[test]
    fn a_long_value_leaves_room_for_what_is_wrong_with_it() {
        let schema = json!({ "properties": { "count": { "type": "integer" } } });
        let refusal = check(&schema, &json!({ "count": "x".repeat(1000) })).unwrap_err();
        assert!(
            refusal.ends_with(r#"is not of type "integer""#),
            "{refusal}"
        );
    }

    #[test]
    fn arguments_and_schemas_are_at_most_64_levels_deep() {
        assert_eq!(check(&json!({}), &filter(63, json!(1))), Ok(()));
        assert!(
            check(&json!({}), &filter(64, json!(1)))
                .unwrap_err()
                .contains("more than 64 levels deep")
        );
        let schema = (0..64).fold(json!({}), |inner, _| json!({ "items": inner }));
        assert_eq!(
            schema_fault(&schema).as_deref(),
            Some("it is more than 64 levels deep")
        );
    }
}
