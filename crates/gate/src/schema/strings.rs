//! Reads values that were written as strings by what their schema asks for.
//!
//! Many models write `"3"` for 3, and `"[\"a\"]"` for a list. A string is left alone wherever the
//! schema allows one, so `"007"` stays a name.

use assent_base::json;
use serde_json::Value;

/// How many references and branches are followed for one value, since they can form a circle.
const MAX_FORMS: usize = 64;

/// Replaces each string in `value` that `schema` refuses with the value that it spells, if the
/// schema takes that. What cannot be read is left for validation to refuse.
pub fn read_strings(schema: &Value, value: &mut Value) {
    read_at(schema, vec![schema], value, json::MAX_DEPTH);
}

fn read_at<'a>(root: &'a Value, schemas: Vec<&'a Value>, value: &mut Value, levels_left: usize) {
    let Some(levels_left) = levels_left.checked_sub(1) else {
        return;
    };
    let forms = forms_of(root, schemas);
    if let Value::String(text) = value
        && !forms.iter().any(|form| takes_strings(form))
        && let Some(spelt) = spelt_by(text)
        && forms.iter().any(|form| has_type(form, &spelt))
    {
        *value = spelt;
    }
    match value {
        Value::Object(entries) => {
            for (name, entry) in entries {
                let schemas = forms.iter().filter_map(|form| {
                    let own = form["properties"].get(name);
                    own.or(form.get("additionalProperties").filter(|it| it.is_object()))
                });
                read_at(root, schemas.collect(), entry, levels_left);
            }
        }
        Value::Array(items) => {
            for (position, item) in items.iter_mut().enumerate() {
                let schemas = forms
                    .iter()
                    .filter_map(|form| form["prefixItems"].get(position).or(form.get("items")));
                read_at(root, schemas.collect(), item, levels_left);
            }
        }
        _ => {}
    }
}

/// The schemas, with all that they refer to and all of their branches.
pub fn forms_of<'a>(root: &'a Value, mut forms: Vec<&'a Value>) -> Vec<&'a Value> {
    let mut next = 0;
    while let Some(form) = forms.get(next).copied().filter(|_| next < MAX_FORMS) {
        let target = form["$ref"].as_str().and_then(|it| it.strip_prefix('#'));
        forms.extend(target.and_then(|pointer| root.pointer(pointer)));
        for keyword in ["allOf", "anyOf", "oneOf"] {
            forms.extend(form[keyword].as_array().into_iter().flatten());
        }
        next += 1;
    }
    forms.truncate(MAX_FORMS);
    forms
}

fn takes_strings(form: &Value) -> bool {
    has_type(form, &Value::from(""))
}

/// Whether a schema names the type of `value`, or lists a value of that type.
fn has_type(form: &Value, value: &Value) -> bool {
    let is_named = |name: &Value| match value {
        Value::Null => name == "null",
        Value::Bool(_) => name == "boolean",
        Value::Number(_) => name == "number" || name == "integer",
        Value::String(_) => name == "string",
        Value::Array(_) => name == "array",
        Value::Object(_) => name == "object",
    };
    let is_alike = |other: &Value| std::mem::discriminant(other) == std::mem::discriminant(value);
    let listed = |keyword: &str| form[keyword].as_array().into_iter().flatten();
    is_named(&form["type"])
        || listed("type").any(is_named)
        || listed("enum").chain(form.get("const")).any(is_alike)
}

/// Models that were trained on Python write `True` and `None`.
fn spelt_by(text: &str) -> Option<Value> {
    match text.trim() {
        word if word.eq_ignore_ascii_case("true") => Some(true.into()),
        word if word.eq_ignore_ascii_case("false") => Some(false.into()),
        "None" => Some(Value::Null),
        other => json::parse(other.as_bytes()).ok(),
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn read(mut value: Value) -> Value {
        let schema = json!({
            "type": "object",
            "properties": {
                "service": { "type": "string" },
                "replicas": { "type": "integer" },
                "either": { "type": ["string", "integer"] },
                "force": { "anyOf": [{ "type": "boolean" }, { "type": "null" }] },
                "level": { "enum": [1, 2] },
                "ports": { "type": "array", "items": { "$ref": "#/$defs/port" } },
                "inner": { "$ref": "#" },
            },
            "$defs": { "port": { "type": "number" } },
        });
        read_strings(&schema, &mut value);
        value
    }

    #[test]
    fn a_string_becomes_what_the_schema_asks_for() {
        let written = json!({
            "replicas": " 3",
            "force": "True",
            "level": "2",
            "ports": "[\"80\", 443]",
            "inner": "{\"force\": \"null\"}",
        });
        let meant = json!({
            "replicas": 3,
            "force": true,
            "level": 2,
            "ports": [80, 443],
            "inner": { "force": null },
        });
        assert_eq!(read(written.clone()), meant);
        assert_eq!(read(written.to_string().into()), meant);
    }

    #[test]
    fn a_string_stays_where_one_fits_or_nothing_else_does() {
        for written in [
            json!({ "service": "007", "either": "7", "unknown": "7" }),
            json!({ "service": "[1]", "replicas": "three", "ports": "80", "force": "1" }),
            json!({ "replicas": "123456789012345678901234567890" }),
        ] {
            assert_eq!(read(written.clone()), written);
        }
    }
}
