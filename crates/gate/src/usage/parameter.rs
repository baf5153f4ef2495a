//! What a tool's schema says of one argument, or of one part of it.

use std::collections::HashSet;

use serde_json::Value;

use crate::{pack::command_key, schema::forms_of};

/// One argument of a tool, a part of one, or all of them together.
#[derive(Clone)]
pub struct Parameter<'a> {
    pub name: &'a str,
    pub is_required: bool,
    root: &'a Value,
    /// Its schema, with all that this refers to and all of its branches.
    forms: Vec<&'a Value>,
}

impl<'a> Parameter<'a> {
    /// The object that holds all of a tool's arguments.
    pub fn root(schema: &'a Value) -> Self {
        Self {
            name: "",
            is_required: true,
            root: schema,
            forms: forms_of(schema, vec![schema]),
        }
    }

    /// Its declared parts, in the schema's order.
    pub fn parts(&self) -> Vec<Self> {
        // What only one branch requires is left for the schema to judge.
        let own_list = self
            .forms
            .first()
            .and_then(|own| own["required"].as_array());
        let required: HashSet<_> = own_list
            .into_iter()
            .flatten()
            .filter_map(Value::as_str)
            .collect();
        let mut seen = HashSet::new();
        let declared = self.keyword("properties").filter_map(Value::as_object);
        declared
            .flatten()
            .filter(|(name, _)| seen.insert(name.as_str()))
            .map(|(name, schema)| Self {
                is_required: required.contains(name.as_str()),
                ..self.inner(name, vec![schema])
            })
            .collect()
    }

    /// The declared part of this name, or else the one that differs only in case, `-` and `_`.
    pub fn part(&self, name: &str) -> Option<Self> {
        let mut parts = self.parts();
        let key = command_key(name);
        let exact = parts.iter().position(|part| part.name == name);
        let position = exact.or_else(|| parts.iter().position(|it| command_key(it.name) == key))?;
        Some(parts.swap_remove(position))
    }

    /// A part that it does not declare, if its schema says that it takes such parts. An argument
    /// that is an object and declares no parts takes any.
    pub fn undeclared_part(&self, name: &'a str) -> Option<Self> {
        let is_map = !self.name.is_empty() && self.takes("object") && self.parts().is_empty();
        let schemas: Vec<_> = self.keyword("additionalProperties").collect();
        let is_open = schemas.iter().any(|schema| **schema != false);
        (is_open || is_map).then(|| self.inner(name, schemas))
    }

    /// One item of it, if it is a list and cannot be plain text.
    pub fn item(&self) -> Option<Self> {
        let is_list = self.takes("array") && !self.takes("string");
        is_list.then(|| self.inner(self.name, self.keyword("items").collect()))
    }

    /// Whether its schema names this JSON type.
    pub fn takes(&self, kind: &str) -> bool {
        self.keyword("type").any(|named| match named {
            Value::Array(kinds) => kinds.iter().any(|named| named == kind),
            named => named == kind,
        })
    }

    pub fn has_type(&self) -> bool {
        self.keyword("type").next().is_some()
    }

    /// The only values that it takes. It is empty if others may fit.
    pub fn choices(&self) -> Vec<&'a Value> {
        let is_open = |form: &&Value| {
            let is_typed = form.get("type").is_some_and(|kind| kind != "null");
            let is_listed = ["enum", "const", "anyOf", "oneOf", "allOf", "$ref"]
                .iter()
                .any(|keyword| form.get(keyword).is_some());
            is_typed && !is_listed
        };
        if self.forms.iter().any(is_open) {
            return Vec::new();
        }
        let listed = self.keyword("enum").filter_map(Value::as_array).flatten();
        let all = listed.chain(self.keyword("const"));
        all.filter(|choice| !choice.is_null()).collect()
    }

    pub fn default_value(&self) -> Option<&'a Value> {
        self.keyword("default").find(|default| !default.is_null())
    }

    /// The first text that it gives for a keyword, such as `description`.
    pub fn text_of(&self, keyword: &'static str) -> Option<&'a str> {
        self.keyword(keyword).find_map(Value::as_str)
    }

    fn keyword(&self, keyword: &'static str) -> impl Iterator<Item = &'a Value> {
        self.forms.iter().filter_map(move |form| form.get(keyword))
    }

    fn inner(&self, name: &'a str, schemas: Vec<&'a Value>) -> Self {
        Self {
            name,
            is_required: false,
            root: self.root,
            forms: forms_of(self.root, schemas),
        }
    }
}

/// A value as a person would type it.
pub fn spelt(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        Value::Array(items) => items.iter().map(spelt).collect::<Vec<_>>().join(","),
        other => other.to_string(),
    }
}
