//! Makes a small, self-contained JSON Schema of one in a document.
//!
//! It keeps what helps a caller to write a value, and leaves the finer checks to the server. Where
//! a schema refers to itself or grows too large, it takes any value from there on.

use std::collections::HashSet;

use assent_base::text::clip;
use serde_json::{Map, Value, json};

use super::document::{Document, items};
use crate::template::as_text;

/// How many schemas all the arguments of one operation are made of, at most.
const MAX_SCHEMAS: usize = 1000;
const MIN_SCHEMAS_FOR_ONE: usize = 3;
const MAX_DEPTH: usize = 6;
/// How many schemas `allOf` may combine.
const MAX_PARTS: usize = 32;
const MAX_PROPERTIES_READ: usize = 2000;
const MAX_CHOICES: usize = 300;
const MAX_NAME_BYTES: usize = 256;
const MAX_DESCRIPTION_CHARS: usize = 300;
const TYPES: &[&str] = &[
    "string", "integer", "number", "boolean", "array", "object", "null",
];

/// A schema together with all that its `allOf` adds.
pub struct Combined<'a> {
    document: &'a Document,
    parts: Vec<&'a Value>,
}

/// Reads the schema of one argument.
pub struct SchemaReader<'a> {
    document: &'a Document,
    /// How many more schemas it may spell out.
    budget: usize,
    /// The schemas that are being read, outermost first.
    open: Vec<&'a Value>,
}

impl<'a> Combined<'a> {
    pub fn of(document: &'a Document, schema: &'a Value) -> Result<Self, String> {
        let mut parts = vec![document.resolve(schema)?];
        let mut next = 0;
        while let Some(part) = parts.get(next).copied() {
            for added in items(&part["allOf"]).iter().take(MAX_PARTS - parts.len()) {
                parts.push(document.resolve(added)?);
            }
            next += 1;
        }
        Ok(Self { document, parts })
    }

    /// Up to `limit` of the properties that a request may have.
    pub fn properties(&self, limit: usize) -> Result<Vec<(&'a str, &'a Value)>, String> {
        let lists = self
            .parts
            .iter()
            .filter_map(|part| part["properties"].as_object());
        let mut seen = HashSet::new();
        let mut found = Vec::new();
        for (name, property) in lists.flatten().take(MAX_PROPERTIES_READ) {
            if found.len() == limit {
                break;
            }
            if name.len() > MAX_NAME_BYTES {
                return Err("a property's name is too long".to_owned());
            }
            let is_read_only = property["readOnly"] == true
                || self.document.resolve(property)?["readOnly"] == true;
            if !is_read_only && seen.insert(name) {
                found.push((name.as_str(), property));
            }
        }
        Ok(found)
    }

    pub fn requires(&self, property: &str) -> bool {
        let names = self.parts.iter().flat_map(|part| items(&part["required"]));
        names.take(MAX_PROPERTIES_READ).any(|name| name == property)
    }

    /// Whether which properties it has depends on a choice between schemas.
    pub fn has_alternative_properties(&self) -> Result<bool, String> {
        for alternative in self.alternatives().iter().take(MAX_PARTS) {
            let alternative = Self::of(self.document, alternative)?;
            if alternative.get("properties").is_some() {
                return Ok(true);
            }
        }
        Ok(false)
    }

    fn alternatives(&self) -> &'a [Value] {
        self.get("oneOf").or(self.get("anyOf")).map_or(&[], items)
    }

    fn get(&self, keyword: &str) -> Option<&'a Value> {
        self.parts.iter().find_map(|part| part.get(keyword))
    }

    fn types(&self) -> Vec<&'static str> {
        let declared = self.get("type").unwrap_or(&Value::Null);
        let is_declared = |name: &&str| {
            declared == name
                || items(declared)
                    .iter()
                    .take(TYPES.len())
                    .any(|it| it == name)
        };
        let mut types: Vec<_> = TYPES.iter().copied().filter(is_declared).collect();
        if types.is_empty() && self.get("properties").is_some() {
            types.push("object");
        } else if types.is_empty() && self.get("items").is_some() {
            types.push("array");
        }
        let is_nullable = self.get("nullable").or(self.get("x-nullable")) == Some(&json!(true));
        if is_nullable && !types.is_empty() && !types.contains(&"null") {
            types.push("null");
        }
        types
    }

    /// YAML makes a number of a choice such as `1.0`, also where the type is a string.
    fn choices(&self, types: &[&str]) -> Option<Vec<Value>> {
        let only = self.get("const").map(std::slice::from_ref);
        let listed = self.get("enum").map(items).or(only)?;
        let is_plain = |it: &Value| match it {
            Value::String(text) => text.len() <= MAX_NAME_BYTES,
            other => !other.is_array() && !other.is_object(),
        };
        let is_usable = (1..=MAX_CHOICES).contains(&listed.len()) && listed.iter().all(is_plain);
        if !is_usable || types.contains(&"array") {
            return None;
        }
        let fit = |choice: &Value| match (choice, types) {
            (Value::Number(_) | Value::Bool(_), ["string"] | ["string", "null"]) => {
                as_text(choice).into()
            }
            (Value::String(text), ["integer" | "number" | "boolean", ..]) => {
                serde_json::from_str(text).unwrap_or_else(|_| choice.clone())
            }
            _ => choice.clone(),
        };
        Some(listed.iter().map(fit).collect())
    }
}

impl<'a> SchemaReader<'a> {
    /// For one of `arguments` many, which share the operation's budget.
    pub fn for_one_of(arguments: usize, document: &'a Document) -> Self {
        Self {
            document,
            budget: (MAX_SCHEMAS / arguments.max(1)).max(MIN_SCHEMAS_FOR_ONE),
            open: Vec::new(),
        }
    }

    /// The result is always an object.
    pub fn read(&mut self, schema: &'a Value) -> Result<Value, String> {
        let combined = Combined::of(self.document, schema)?;
        let types = combined.types();
        let mut read = Map::new();
        match &types[..] {
            [] => {}
            [only] => _ = read.insert("type".to_owned(), json!(only)),
            several => _ = read.insert("type".to_owned(), json!(several)),
        }
        if let Some(choices) = combined.choices(&types) {
            read.insert("enum".to_owned(), choices.into());
        }
        if let Some(words) = combined.get("description").and_then(Value::as_str) {
            read.insert("description".to_owned(), brief(words).into());
        }
        let format = combined
            .get("format")
            .filter(|it| *it == "date" || *it == "date-time");
        read.extend(format.map(|it| ("format".to_owned(), it.clone())));
        for keyword in ["minimum", "maximum"] {
            let bound = combined.get(keyword).filter(|it| it.is_number());
            read.extend(bound.map(|it| (keyword.to_owned(), it.clone())));
        }

        let own = combined.parts[0];
        let is_circle = self.open.iter().any(|open| std::ptr::eq(*open, own));
        if !is_circle && self.open.len() < MAX_DEPTH {
            self.open.push(own);
            self.read_inner(&combined, &mut read)?;
            self.open.pop();
        }
        // Some providers refuse a list with no `items`.
        if types.contains(&"array") {
            read.entry("items").or_insert(json!({}));
        }
        Ok(read.into())
    }

    fn read_inner(
        &mut self,
        schema: &Combined<'a>,
        read: &mut Map<String, Value>,
    ) -> Result<(), String> {
        if let Some(item) = schema.get("items").filter(|it| it.is_object())
            && self.spend(1)
        {
            read.insert("items".to_owned(), self.read(item)?);
        }
        let properties = schema.properties(self.budget + 1)?;
        if !properties.is_empty() && self.spend(properties.len()) {
            let mut own = Map::new();
            for (name, property) in properties {
                own.insert(name.to_owned(), self.read(property)?);
            }
            let required: Vec<_> = own
                .keys()
                .filter(|it| schema.requires(it))
                .cloned()
                .collect();
            read.insert("properties".to_owned(), own.into());
            if !required.is_empty() {
                read.insert("required".to_owned(), required.into());
            }
        }
        // `oneOf` would refuse a value that fits two of these, now that they say less.
        let alternatives = schema.alternatives();
        if !alternatives.is_empty() && self.spend(alternatives.len()) {
            let each = alternatives.iter().map(|it| self.read(it));
            read.insert("anyOf".to_owned(), each.collect::<Result<Value, _>>()?);
        }
        Ok(())
    }

    fn spend(&mut self, schemas: usize) -> bool {
        let left = self.budget.checked_sub(schemas);
        self.budget = left.unwrap_or(self.budget);
        left.is_some()
    }
}

/// Whether a schema takes only text, numbers or flags.
pub fn is_scalar(schema: &Value) -> bool {
    match (&schema["type"], schema.get("anyOf")) {
        (Value::String(only), _) => !matches!(only.as_str(), "array" | "object" | "null"),
        (_, Some(alternatives)) => items(alternatives).iter().all(is_scalar),
        _ => false,
    }
}

pub fn brief(description: &str) -> String {
    clip(description.trim(), MAX_DESCRIPTION_CHARS)
}
