//! Reads JSON fields that providers leave out or send with another type. Either counts as empty.

use serde_json::Value;

pub fn text(value: &Value) -> &str {
    value.as_str().unwrap_or_default()
}

pub fn count(value: &Value) -> u32 {
    value
        .as_u64()
        .map_or(0, |count| count.try_into().unwrap_or(u32::MAX))
}

pub fn items(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}
