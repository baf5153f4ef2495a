//! A tool's arguments, and the values that a call has for them.

use std::fmt;

use assent_gate::{ToolError, ToolResult};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value, json};

use crate::{
    say,
    template::{Values, as_text},
};

/// Stand around a pattern in a schema, where it would otherwise match any part of a value.
pub const WHOLE_VALUE: (&str, &str) = ("^(?:", ")$");
/// Past this, a float no longer holds every whole number.
const MAX_EXACT_FLOAT: f64 = (1_u64 << 53) as f64;

/// One argument of a tool.
#[derive(Clone, Serialize, Deserialize)]
pub struct Argument {
    pub name: String,
    /// Its JSON Schema. A `default` there is filled in when a call leaves the argument out.
    pub schema: Value,
    pub is_required: bool,
}

impl Argument {
    /// Whether it takes text that its definition does not spell out.
    pub(crate) fn is_open_text(&self) -> bool {
        self.schema["type"] == "string" && self.schema.get("enum").is_none()
    }

    /// The pattern that its values match, as it was typed.
    pub(crate) fn pattern(&self) -> Option<&str> {
        let whole = self.schema["pattern"].as_str()?;
        whole
            .strip_prefix(WHOLE_VALUE.0)?
            .strip_suffix(WHOLE_VALUE.1)
    }

    /// Whether the definition itself provides for this value, which starts with `-`.
    pub(crate) fn allows_leading_dash(&self, value: &Value) -> bool {
        let pattern_has_it = self.pattern().is_some_and(|it| it.starts_with('-'));
        !self.is_open_text() || pattern_has_it || self.schema.get("default") == Some(value)
    }

    /// A schema takes `3.0` for a whole number, and a program would not.
    fn normalise(&self, value: &Value) -> ToolResult<Value> {
        match value.as_f64() {
            Some(number) if value.is_f64() && self.schema["type"] == "integer" => {
                if number.abs() >= MAX_EXACT_FLOAT {
                    return Err(ToolError::invalid(say::value_is_inexact(&self.name)));
                }
                Ok(Value::from(number as i64))
            }
            _ => Ok(value.clone()),
        }
    }
}

/// As `--arg` takes it: `NAME[:TYPE][=DEFAULT]`.
impl fmt::Display for Argument {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.name)?;
        if let Some(choices) = self.schema["enum"].as_array() {
            let choices: Vec<_> = choices.iter().map(as_text).collect();
            write!(f, ":{}", choices.join("|"))?;
        } else if let Some(pattern) = self.pattern() {
            write!(f, ":/{pattern}/")?;
        } else {
            match self.schema["type"].as_str() {
                None | Some("string") => {}
                Some("integer") => f.write_str(":int")?,
                Some("boolean") => f.write_str(":bool")?,
                Some(other) => write!(f, ":{other}")?,
            }
        }
        match self.schema.get("default") {
            Some(default) => write!(f, "={}", as_text(default)),
            None => Ok(()),
        }
    }
}

/// The schema of a call. Its properties are in the order of `arguments`.
pub fn schema_of(arguments: &[Argument]) -> Value {
    let properties: Map<_, _> = arguments
        .iter()
        .map(|argument| (argument.name.clone(), argument.schema.clone()))
        .collect();
    let required: Vec<_> = arguments
        .iter()
        .filter(|argument| argument.is_required)
        .map(|argument| &argument.name)
        .collect();
    json!({
        "type": "object",
        "properties": properties,
        "required": required,
        "additionalProperties": false,
    })
}

/// The values of a call that fits its schema, in order and with defaults filled in.
pub fn complete(arguments: &[Argument], given: &Value) -> ToolResult<Values> {
    let mut values = Values::new();
    for argument in arguments {
        let default = argument.schema.get("default");
        if let Some(value) = given.get(&argument.name).or(default) {
            values.insert(argument.name.clone(), argument.normalise(value)?);
        }
    }
    Ok(values)
}
