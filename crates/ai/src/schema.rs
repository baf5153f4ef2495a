//! Rewrites a tool's JSON Schema into a form that every vendor accepts.
//!
//! A vendor refuses a whole request for one schema that it dislikes. What is offered may allow more
//! than the original, since the gate validates each call against the original.

use serde_json::{Map, Value, json};

type Schema = Map<String, Value>;

/// Keywords that vendors refuse at the root, or that only cost tokens there.
const NOT_AT_ROOT: [&str; 12] = [
    "$id", "$ref", "$schema", "allOf", "anyOf", "const", "else", "enum", "if", "not", "oneOf",
    "then",
];
/// Keywords whose value is a schema, or a list of schemas.
const SUBSCHEMAS: [&str; 6] = [
    "additionalProperties",
    "allOf",
    "anyOf",
    "items",
    "oneOf",
    "prefixItems",
];
/// Keywords whose value is a map of names to schemas.
const SUBSCHEMA_MAPS: [&str; 3] = ["$defs", "definitions", "properties"];
/// How many branches and references are followed, since references can form a circle.
const MAX_BRANCHES: usize = 256;
/// llama.cpp writes a limit on length as that many repeats, and drops all its grammar for too many.
const MAX_REPEATS: u64 = 1000;
/// Anthropic's limit.
const MAX_PROPERTY_CHARS: usize = 64;

/// The schema to offer: one object that has `properties`, in JSON Schema 2020-12.
pub fn portable(original: &Value) -> Value {
    let mut merger = Merger {
        original,
        properties: Schema::new(),
        notes: Vec::new(),
        branches_left: MAX_BRANCHES,
    };
    let mut required = merger.merge(original);
    let Merger {
        properties,
        mut notes,
        ..
    } = merger;
    let (properties, oddly_named): (Schema, Schema) = properties
        .into_iter()
        .partition(|(name, _)| is_plain_name(name));

    let mut root = original.as_object().cloned().unwrap_or_default();
    root.retain(|keyword, _| !NOT_AT_ROOT.contains(&keyword.as_str()));
    if !oddly_named.is_empty() {
        let needed: Vec<_> = required.extract_if(.., |it| !is_plain_name(it)).collect();
        let more = json!({ "properties": oddly_named, "required": needed });
        notes.push(format!("It also takes these arguments: {more}"));
        root.shift_remove("additionalProperties");
    }
    root.insert("type".into(), "object".into());
    root.insert("properties".into(), properties.into());
    if required.is_empty() {
        root.shift_remove("required");
    } else {
        root.insert("required".into(), required.into());
    }
    if !notes.is_empty() {
        let own = original["description"].as_str().unwrap_or_default();
        let description = format!("{own} {}", notes.join(" "));
        root.insert("description".into(), description.trim().into());
    }
    let mut root = Value::Object(root);
    modernise(&mut root);
    root
}

fn is_plain_name(name: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "_.-".contains(c);
    (1..=MAX_PROPERTY_CHARS).contains(&name.len()) && name.chars().all(is_allowed)
}

/// Gathers the properties of a root schema and of all its branches.
struct Merger<'a> {
    original: &'a Value,
    properties: Schema,
    /// What the merged schema can no longer say, in words.
    notes: Vec<String>,
    branches_left: usize,
}

impl Merger<'_> {
    /// Adds the properties of `schema`, and returns the names that it always requires.
    fn merge(&mut self, schema: &Value) -> Vec<String> {
        let Some(left) = self.branches_left.checked_sub(1) else {
            return Vec::new();
        };
        self.branches_left = left;
        for (name, property) in schema["properties"].as_object().into_iter().flatten() {
            self.add_property(name, property);
        }
        let named = list(&schema["required"]).iter().filter_map(Value::as_str);
        let mut required: Vec<_> = named.map(str::to_owned).collect();
        let referenced = schema["$ref"]
            .as_str()
            .and_then(|target| self.original.pointer(target.strip_prefix('#')?));
        for part in list(&schema["allOf"]).iter().chain(referenced) {
            required.extend(self.merge(part));
        }
        for keyword in ["anyOf", "oneOf"] {
            required.extend(self.merge_alternatives(list(&schema[keyword])));
        }
        let mut seen = std::collections::HashSet::new();
        required.retain(|name| seen.insert(name.clone()));
        required
    }

    /// Returns the names that every alternative requires.
    fn merge_alternatives(&mut self, branches: &[Value]) -> Vec<String> {
        let each: Vec<_> = branches.iter().map(|branch| self.merge(branch)).collect();
        let mut common = each.first().cloned().unwrap_or_default();
        common.retain(|name| each.iter().all(|required| required.contains(name)));
        if each.iter().all(|required| required.len() > common.len()) && each.len() > 1 {
            let sets: Vec<_> = each.iter().map(|names| names.join(" and ")).collect();
            self.notes.push(format!("Give {}.", sets.join(", or ")));
        }
        common
    }

    /// A property that two branches define differently may take either form.
    fn add_property(&mut self, name: &str, property: &Value) {
        match self.properties.get_mut(name) {
            None => drop(self.properties.insert(name.to_owned(), property.clone())),
            Some(known) if known == property => {}
            Some(known) => match known.get_mut("anyOf").and_then(Value::as_array_mut) {
                Some(forms) if forms.contains(property) => {}
                Some(forms) => forms.push(property.clone()),
                None => *known = json!({ "anyOf": [known.take(), property] }),
            },
        }
    }
}

/// At every depth, replaces the forms of older drafts, gives every array its `items`, and leaves
/// out large limits on length.
fn modernise(schema: &mut Value) {
    let Some(schema) = schema.as_object_mut() else {
        return;
    };
    if schema.get("items").is_some_and(Value::is_array) {
        let rest = schema.shift_remove("additionalItems");
        let rest = rest.filter(Value::is_object).unwrap_or_else(|| json!({}));
        let tuple = schema.insert("items".into(), rest);
        schema.insert("prefixItems".into(), tuple.unwrap_or_default());
    }
    let is_array = |kind: &Value| kind == "array" || list(kind).iter().any(|it| it == "array");
    if schema.get("type").is_some_and(is_array) {
        schema.entry("items").or_insert_with(|| json!({}));
    }
    schema.retain(|keyword, limit| {
        !matches!(keyword.as_str(), "maxLength" | "maxItems") || limit.as_u64() <= Some(MAX_REPEATS)
    });
    for (flag, bound) in [
        ("exclusiveMinimum", "minimum"),
        ("exclusiveMaximum", "maximum"),
    ] {
        if let Some(&Value::Bool(is_exclusive)) = schema.get(flag) {
            schema.shift_remove(flag);
            if is_exclusive && let Some(limit) = schema.shift_remove(bound) {
                schema.insert(flag.into(), limit);
            }
        }
    }
    for (keyword, value) in schema {
        match value {
            Value::Object(named) if SUBSCHEMA_MAPS.contains(&keyword.as_str()) => {
                for subschema in named.values_mut() {
                    if subschema.is_boolean() {
                        *subschema = json!({});
                    }
                    modernise(subschema);
                }
            }
            _ if !SUBSCHEMAS.contains(&keyword.as_str()) => {}
            Value::Array(subschemas) => subschemas.iter_mut().for_each(modernise),
            subschema => modernise(subschema),
        }
    }
}

fn list(value: &Value) -> &[Value] {
    value.as_array().map_or(&[], Vec::as_slice)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_schema_that_vendors_accept_is_left_alone() {
        let schema = json!({
            "type": "object",
            "properties": { "items": { "anyOf": [{ "type": "string" }, { "type": "null" }] } },
            "required": ["items"],
            "additionalProperties": false,
        });
        assert_eq!(portable(&schema).to_string(), schema.to_string());
    }

    #[test]
    fn a_tool_without_arguments_has_properties() {
        for schema in [json!({}), json!({ "type": "object" }), json!(true)] {
            assert_eq!(
                portable(&schema),
                json!({ "type": "object", "properties": {} })
            );
        }
    }

    #[test]
    fn branches_at_the_root_become_one_object() {
        let schema = json!({
            "description": "Finds a pod.",
            "allOf": [{ "$ref": "#/$defs/scoped" }],
            "oneOf": [
                { "properties": { "by": { "const": "id" }, "id": {} }, "required": ["by", "id"] },
                { "properties": { "by": { "const": "ip" }, "ip": {} }, "required": ["by", "ip"] },
            ],
            "not": { "required": ["all"] },
            "$defs": { "scoped": { "properties": { "zone": {} }, "required": ["zone"] } },
        });
        let offered = json!({
            "description": "Finds a pod. Give by and id, or by and ip.",
            "type": "object",
            "properties": {
                "zone": {},
                "by": { "anyOf": [{ "const": "id" }, { "const": "ip" }] },
                "id": {},
                "ip": {},
            },
            "required": ["zone", "by"],
            "$defs": schema["$defs"],
        });
        assert_eq!(portable(&schema), offered);
    }

    #[test]
    fn a_root_that_refers_to_itself_ends() {
        let schema =
            json!({ "properties": { "a": {} }, "anyOf": [{ "$ref": "#" }, { "$ref": "#" }] });
        assert_eq!(portable(&schema)["properties"], json!({ "a": {} }));
    }

    #[test]
    fn older_drafts_and_bare_arrays_are_rewritten() {
        let schema = json!({
            "$schema": "http://json-schema.org/draft-04/schema#",
            "properties": {
                "tags": { "type": ["array", "null"] },
                "point": { "type": "array", "items": [{ "minimum": 0, "exclusiveMinimum": true }] },
                "any": true,
            },
        });
        let properties = json!({
            "tags": { "type": ["array", "null"], "items": {} },
            "point": { "type": "array", "items": {}, "prefixItems": [{ "exclusiveMinimum": 0 }] },
            "any": {},
        });
        assert_eq!(
            portable(&schema),
            json!({ "type": "object", "properties": properties })
        );
    }

    #[test]
    fn only_a_large_limit_on_length_is_left_out() {
        let schema =
            json!({ "properties": { "a": { "maxLength": 4000 }, "b": { "maxItems": 4 } } });
        assert_eq!(
            portable(&schema)["properties"],
            json!({ "a": {}, "b": { "maxItems": 4 } })
        );
    }

    #[test]
    fn a_name_that_anthropic_refuses_is_given_in_words() {
        let schema = json!({
            "properties": { "$filter": { "type": "string" }, "top": {} },
            "required": ["$filter"],
            "additionalProperties": false,
        });
        let words = r#"It also takes these arguments: {"properties":{"$filter":{"type":"string"}},"required":["$filter"]}"#;
        assert_eq!(
            portable(&schema),
            json!({ "type": "object", "properties": { "top": {} }, "description": words })
        );
    }
}
