//! Fills in an endpoint's `{placeholders}`, and finds values in a provider's response by paths such
//! as `data.*.url`.

use std::sync::LazyLock;

use assent_base::text::clip;
use regex::{Captures, Regex};
use serde_json::{Map, Value, json};

pub type Values = Map<String, Value>;

static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{([a-z_]+)\}").expect("the pattern is valid"));

/// The names of a template's placeholders.
pub fn names(template: &str) -> impl Iterator<Item = &str> {
    NAME.captures_iter(template)
        .map(|found| found.extract::<1>().1[0])
}

/// A string, number or flag, as text.
pub fn text(value: &Value) -> Option<String> {
    match value {
        Value::String(text) => Some(text.clone()),
        Value::Number(_) | Value::Bool(_) => Some(value.to_string()),
        _ => None,
    }
}

/// Replaces each placeholder. An inserted value is never itself read as a template.
pub fn fill(template: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    NAME.replace_all(template, |found: &Captures<'_>| {
        value_of(&found[1]).unwrap_or_default()
    })
    .into_owned()
}

/// Fills in a URL path, and refuses a value that could lead to another address than intended.
pub fn fill_path(template: &str, values: &Values) -> Result<String, String> {
    let value_of = |name: &str| values.get(name).and_then(text);
    for name in names(template) {
        let value = value_of(name).ok_or_else(|| format!("{name} is missing"))?;
        if !is_plain_path(&value) {
            return Err(format!("{:?} cannot be a {name}", clip(&value, 80)));
        }
    }
    Ok(fill(template, value_of))
}

fn is_plain_path(value: &str) -> bool {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || "-_.:@".contains(c);
    value.len() <= 400
        && value
            .split('/')
            .all(|part| !part.trim_matches('.').is_empty() && part.chars().all(is_plain))
}

/// Fills in a JSON body. A string that is only a placeholder takes that value with its JSON type.
pub fn fill_json(template: &Value, values: &Values) -> Value {
    match template {
        Value::String(string) => {
            let whole = string
                .strip_prefix('{')
                .and_then(|rest| values.get(rest.strip_suffix('}')?));
            whole
                .cloned()
                .unwrap_or_else(|| json!(fill(string, |name| values.get(name).and_then(text))))
        }
        Value::Array(items) => items.iter().map(|item| fill_json(item, values)).collect(),
        Value::Object(fields) => fields
            .iter()
            .map(|(key, field)| (key.clone(), fill_json(field, values)))
            .collect(),
        other => other.clone(),
    }
}

/// Sets the field at `path`, making objects on the way.
pub fn put(body: &mut Value, path: &str, value: Value) {
    let mut place = body;
    for key in path.split('.').filter(|key| !key.is_empty()) {
        if !place.is_object() {
            *place = json!({});
        }
        place = &mut place[key];
    }
    *place = value;
}

/// The values at `path`. A `*` stands for each item of a list, or else for the value itself, since
/// some providers return one thing or several in the same place. A `key=value` keeps only the
/// objects that have that value.
pub fn pick<'a>(response: &'a Value, path: &str) -> Vec<&'a Value> {
    let mut found = vec![response];
    for key in path.split('.') {
        if let Some((field, wanted)) = key.split_once('=') {
            found.retain(|value| value[field] == wanted);
            continue;
        }
        let mut children = Vec::new();
        for value in found {
            match value {
                Value::Array(items) if key == "*" => children.extend(items),
                _ if key == "*" => children.push(value),
                Value::Array(items) => {
                    let index = key.parse::<usize>().ok();
                    children.extend(index.and_then(|index| items.get(index)));
                }
                _ => children.extend(value.get(key)),
            }
        }
        found = children;
    }
    found
}

/// The first text at `path` that is not empty.
pub fn pick_text(response: &Value, path: &str) -> Option<String> {
    pick(response, path)
        .into_iter()
        .filter_map(text)
        .find(|text| !text.is_empty())
}
