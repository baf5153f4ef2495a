//! Where a tool's JSON Schema declares an argument, and what it says of it.

use std::collections::HashSet;

use serde_json::Value;

/// How many levels of objects an argument is looked for in. A list adds no level.
const MAX_LEVELS: usize = 3;
/// The most arguments that are looked at on one level. References can make a small schema declare
/// a great many.
const MAX_ARGUMENTS: usize = 2000;

/// One place at which a tool takes an argument.
pub(super) struct Argument<'a> {
    /// The keys that lead to it, its own name last.
    path: Vec<&'a str>,
    /// Its schema, with each one that it refers to, offers as a choice, or gives its items.
    schemas: Vec<&'a Value>,
}

/// The arguments of this name, in any case, on the first level that has one.
pub(super) fn named<'a>(schema: &'a Value, name: &str) -> Vec<Argument<'a>> {
    let mut level = vec![Argument::root(schema)];
    for _ in 0..MAX_LEVELS {
        level = next_level(schema, &level);
        if level.iter().any(|argument| argument.is_named(name)) {
            level.retain(|argument| argument.is_named(name));
            return level;
        }
    }
    Vec::new()
}

/// The names of all the arguments that [`named`] can find.
pub(super) fn names(schema: &Value) -> Vec<&str> {
    let mut level = vec![Argument::root(schema)];
    let mut names = Vec::new();
    for _ in 0..MAX_LEVELS {
        level = next_level(schema, &level);
        names.extend(
            level
                .iter()
                .filter_map(|argument| argument.path.last().copied()),
        );
    }
    names
}

fn next_level<'a>(root: &'a Value, parents: &[Argument<'a>]) -> Vec<Argument<'a>> {
    let mut level = Vec::new();
    for parent in parents {
        let properties = parent
            .schemas
            .iter()
            .copied()
            .filter_map(|schema| schema["properties"].as_object());
        for (name, schema) in properties.flatten() {
            if level.len() == MAX_ARGUMENTS {
                return level;
            }
            let mut path = parent.path.clone();
            path.push(name);
            level.push(Argument {
                path,
                schemas: with_subschemas(root, schema),
            });
        }
    }
    level
}

/// A schema, with each one that it refers to, offers as a choice, or gives its items.
fn with_subschemas<'a>(root: &'a Value, schema: &'a Value) -> Vec<&'a Value> {
    let mut found = Vec::new();
    let mut seen = HashSet::new();
    let mut left = vec![schema];
    while let Some(schema) = left.pop() {
        // A schema may refer to itself.
        if !seen.insert(std::ptr::from_ref(schema)) {
            continue;
        }
        found.push(schema);
        left.extend(
            schema["$ref"]
                .as_str()
                .and_then(|reference| root.pointer(reference.strip_prefix('#')?)),
        );
        left.extend(schema.get("items").filter(|items| items.is_object()));
        for key in ["anyOf", "oneOf", "allOf", "prefixItems"] {
            left.extend(schema[key].as_array().into_iter().flatten());
        }
    }
    found
}

impl<'a> Argument<'a> {
    /// The object that holds all of a tool's arguments.
    fn root(schema: &'a Value) -> Self {
        Self {
            path: Vec::new(),
            schemas: with_subschemas(schema, schema),
        }
    }

    fn is_named(&self, name: &str) -> bool {
        self.path
            .last()
            .is_some_and(|own| own.eq_ignore_ascii_case(name))
    }

    /// What a call gives it, once for each item of the lists on the way. `None` stands for a place
    /// that leaves it out.
    pub fn values_in<'v>(&self, args: &'v Value) -> Vec<Option<&'v Value>> {
        let mut values = Vec::new();
        collect_values(args, &self.path, &mut values);
        values
    }

    pub fn default_value(&self) -> Option<&'a Value> {
        // The default of a list's items says nothing of the list.
        let is_list = self.types().contains(&"array");
        let own_schemas = if is_list { 1 } else { self.schemas.len() };
        let schemas = self.schemas.iter().copied().take(own_schemas);
        schemas
            .filter_map(|schema| schema.get("default"))
            .find(|default| !default.is_null())
    }

    /// Whether it is true or false, and nothing else.
    pub fn is_flag(&self) -> bool {
        let types = self.types();
        !types.is_empty() && types.iter().all(|kind| *kind == "boolean")
    }

    /// The schemas that describe a single value of it, such as one item of its list.
    pub fn alternatives(&self) -> impl Iterator<Item = &'a Value> {
        let only_leads_on = |schema: &Value| {
            let leads_on = ["$ref", "items", "anyOf", "oneOf", "allOf"]
                .iter()
                .any(|key| schema.get(key).is_some());
            leads_on && schema.get("enum").is_none()
        };
        self.schemas
            .iter()
            .copied()
            .filter(move |schema| !only_leads_on(schema))
    }

    fn types(&self) -> Vec<&'a str> {
        self.schemas
            .iter()
            .copied()
            .flat_map(types_of)
            .filter(|kind| *kind != "null")
            .collect()
    }
}

/// The types that one schema names. None at all means any.
pub(super) fn types_of(schema: &Value) -> Vec<&str> {
    match &schema["type"] {
        Value::Array(kinds) => kinds.iter().filter_map(Value::as_str).collect(),
        kind => kind.as_str().into_iter().collect(),
    }
}

fn collect_values<'v>(value: &'v Value, path: &[&str], values: &mut Vec<Option<&'v Value>>) {
    let Some((key, rest)) = path.split_first() else {
        return values.push(Some(value));
    };
    match value {
        Value::Array(items) if !items.is_empty() => items
            .iter()
            .for_each(|item| collect_values(item, path, values)),
        Value::Object(fields) => {
            if !fields.contains_key(*key) {
                values.push(None);
            }
            // A server may or may not read `ENV` as `env`, so both count.
            for (_, field) in fields
                .iter()
                .filter(|(name, _)| name.eq_ignore_ascii_case(key))
            {
                collect_values(field, rest, values);
            }
        }
        _ => values.push(None),
    }
}
