//! Filling in a row's `{names}`, and finding values in a provider's answer by paths such as
//! `data.*.url`.

use std::sync::LazyLock;

use assent_base::text::clip;
use regex::{Captures, Regex};
use serde_json::{Map, Value, json};

pub type Values = Map<String, Value>;

static NAME: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{([a-z_]+)\}").expect("the pattern is valid"));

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

/// What is filled in is never read as a template again.
pub fn fill(template: &str, value_of: impl Fn(&str) -> Option<String>) -> String {
    NAME.replace_all(template, |found: &Captures<'_>| {
        value_of(&found[1]).unwrap_or_default()
    })
    .into_owned()
}

/// Refuses a value that could lead to another address than the template means.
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

/// A string that is one name and no more takes that value, with its type.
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
    let place = path
        .split('.')
        .filter(|key| !key.is_empty())
        .fold(body, |place, key| {
            if !place.is_object() {
                *place = json!({});
            }
            &mut place[key]
        });
    *place = value;
}

/// `*` is each item of a list, or else the value itself, since some answers hold one thing or
/// several.
pub fn pick<'a>(answer: &'a Value, path: &str) -> Vec<&'a Value> {
    path.split('.').fold(vec![answer], |found, key| {
        let step = |value: &'a Value| match value {
            Value::Array(items) if key == "*" => items.iter().collect(),
            _ if key == "*" => vec![value],
            Value::Array(items) => {
                Vec::from_iter(key.parse().ok().and_then(|at: usize| items.get(at)))
            }
            _ => Vec::from_iter(value.get(key)),
        };
        found.into_iter().flat_map(step).collect()
    })
}

/// The first text at `path` that is not empty.
pub fn pick_text(answer: &Value, path: &str) -> Option<String> {
    pick(answer, path)
        .into_iter()
        .filter_map(text)
        .find(|text| !text.is_empty())
}
