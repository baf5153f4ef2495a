//! Lays settings out as TOML for a reviewer: a short list is on one line, and a long one has a line
//! for each item.

use serde::Serialize;
use serde_json::{Map, Value, json};

use super::fault::spell_key;

const MAX_LINE_CHARS: usize = 100;
/// Its entries are short and many, so each is one line.
const INLINE_SECTION: &str = "members";

/// An entry as JSON, without the keys that it leaves out.
pub fn to_json(entry: &impl Serialize) -> Value {
    let mut value = json!(entry);
    drop_nulls(&mut value);
    value
}

fn drop_nulls(value: &mut Value) {
    match value {
        Value::Object(fields) => {
            fields.retain(|_, field| !field.is_null());
            fields.values_mut().for_each(drop_nulls);
        }
        Value::Array(items) => items.iter_mut().for_each(drop_nulls),
        _ => {}
    }
}

pub fn document(settings: &Value) -> String {
    let mut text = String::new();
    if let Value::Object(fields) = settings {
        write_table("", fields, &mut text);
    }
    text
}

/// Writes the table's own values, and then each table in it under a header.
fn write_table(path: &str, fields: &Map<String, Value>, text: &mut String) {
    let has_header = |value: &Value| path != INLINE_SECTION && holds_tables(value);
    for (name, value) in fields.iter().filter(|(_, value)| !has_header(value)) {
        text.push_str(&assignment(&spell_key(name), value));
        text.push('\n');
    }
    for (name, value) in fields.iter().filter(|(_, value)| has_header(value)) {
        let dot = if path.is_empty() { "" } else { "." };
        let path = format!("{path}{dot}{}", spell_key(name));
        if let Value::Object(table) = value {
            let has_values = !table.values().all(holds_tables);
            if has_values || table.is_empty() || path == INLINE_SECTION {
                text.push_str(&format!("\n[{path}]\n"));
            }
            write_table(&path, table, text);
        }
        let items = value.as_array().into_iter().flatten();
        for table in items.filter_map(Value::as_object) {
            text.push_str(&format!("\n[[{path}]]\n"));
            write_table(&path, table, text);
        }
    }
}

fn holds_tables(value: &Value) -> bool {
    value.is_object() || value[0].is_object()
}

/// `key = value`, on one line or on several.
pub fn assignment(key: &str, value: &Value) -> String {
    let line = format!("{key} = {}", inline(value));
    match value {
        Value::Array(items) if line.chars().count() > MAX_LINE_CHARS => {
            let items: Vec<_> = items.iter().map(inline).collect();
            format!("{key} = [\n    {},\n]", items.join(",\n    "))
        }
        _ => line,
    }
}

pub fn inline(value: &Value) -> String {
    match value {
        Value::String(text) => toml::Value::from(text.as_str()).to_string(),
        Value::Array(items) => {
            let items: Vec<_> = items.iter().map(inline).collect();
            format!("[{}]", items.join(", "))
        }
        Value::Object(fields) if !fields.is_empty() => {
            let mut pairs = Vec::new();
            for (name, field) in fields {
                pairs.push(format!("{} = {}", spell_key(name), inline(field)));
            }
            format!("{{ {} }}", pairs.join(", "))
        }
        other => other.to_string(),
    }
}
