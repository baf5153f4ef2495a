//! The schemas of tools that vendors refuse.

use serde_json::Value;

use super::common::refuse_unless;

/// OpenAI's rules, which its imitators share.
pub(crate) fn as_openai_takes(schema: &Value) -> Result<(), &'static str> {
    refuse_unless(
        schema["type"] == "object" && schema["properties"].is_object(),
        "Invalid schema for function: object schema missing properties",
    )?;
    refuse_unless(
        lacks_all(schema, &["oneOf", "anyOf", "allOf", "enum", "const", "not"]),
        "Invalid schema for function: schema must not have a union or an enum at the top level",
    )?;
    refuse_unless(
        properties(schema).all(|(_, it)| it["type"] != "array" || it.get("items").is_some()),
        "Invalid schema for function: array schema missing items",
    )
}

pub(super) fn as_anthropic_takes(schema: &Value) -> Result<(), &'static str> {
    refuse_unless(
        schema["type"] == "object" && lacks_all(schema, &["oneOf", "anyOf", "allOf"]),
        "input_schema does not support oneOf, allOf, or anyOf at the top level",
    )?;
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    refuse_unless(
        properties(schema).all(|(name, _)| name.len() <= 64 && name.chars().all(is_allowed)),
        "input_schema.properties: Property keys should match pattern",
    )
}

fn lacks_all(schema: &Value, keywords: &[&str]) -> bool {
    keywords.iter().all(|keyword| schema.get(keyword).is_none())
}

fn properties(schema: &Value) -> impl Iterator<Item = (&String, &Value)> {
    schema["properties"].as_object().into_iter().flatten()
}
