//! A policy's condition, such as `env=prod*`. It fails closed: a call that could have the value
//! fits.

use std::collections::HashSet;

use assent_core::tenancy::name_key;
use serde_json::Value;
use wildmatch::WildMatchPattern;

use super::arguments::{self, Argument, types_of};

/// Only `*` is special, since a value may well hold a question mark.
type Pattern = WildMatchPattern<'*', '\0'>;

/// A parsed `argument=value`.
pub struct Condition {
    pub argument: String,
    /// The value, in the form that names are compared by.
    pub value: String,
    pattern: Pattern,
    /// The ids and names of the things that the value names.
    aliases: HashSet<String>,
}

impl Condition {
    /// Reads `argument=value`. Returns `None` for a policy that has no condition.
    pub fn parse(stored: &str) -> Option<Self> {
        let (argument, value) = stored.split_once('=')?;
        let value = name_key(value);
        Some(Self {
            argument: argument.to_owned(),
            pattern: Pattern::new(&value),
            value,
            aliases: HashSet::new(),
        })
    }

    /// Makes it also fit a call that gives one of these, each an [`alias_key`].
    pub fn add_aliases(&mut self, aliases: Vec<String>) {
        self.aliases.extend(aliases);
    }

    /// Whether a call fits. Returns `None` if the tool has no such argument, and the call gives it
    /// none.
    pub fn fits(&self, schema: &Value, args: &Value) -> Option<bool> {
        let declared = arguments::named(schema, &self.argument);
        let fields = args.as_object().into_iter().flatten();
        let given: Vec<_> = fields
            .filter(|(name, _)| name.eq_ignore_ascii_case(&self.argument))
            .collect();
        if declared.is_empty() && given.is_empty() {
            return None;
        }
        let fits_at = |argument: &Argument<'_>| {
            argument
                .values_in(args)
                .into_iter()
                .any(|value| self.fits_value(argument, value))
        };
        Some(declared.iter().any(fits_at) || given.iter().any(|(_, value)| self.occurs_in(value)))
    }

    fn fits_value(&self, argument: &Argument<'_>, given: Option<&Value>) -> bool {
        let default = argument.default_value();
        if argument.is_flag() {
            let flag = given.filter(|flag| !flag.is_null()).or(default);
            return self.occurs_in(flag.unwrap_or(&Value::Bool(false)));
        }
        // Nothing tells what a tool makes of no value. It may well be "all of them".
        given
            .or(default)
            .is_none_or(|value| is_blank(value) || self.occurs_in(value))
    }

    fn occurs_in(&self, value: &Value) -> bool {
        match value {
            Value::Array(items) => items.iter().any(|item| self.occurs_in(item)),
            Value::Object(fields) => fields.values().any(|field| self.occurs_in(field)),
            Value::String(text) => self.matches_text(&name_key(text)),
            other => self.matches_text(&other.to_string()),
        }
    }

    fn matches_text(&self, text: &str) -> bool {
        let is_same_number = self
            .value
            .parse::<f64>()
            .is_ok_and(|number| text.parse() == Ok(number));
        // The call's own `prod-*` may reach `prod-db`.
        let is_covered_by_it = text.contains('*') && Pattern::new(text).matches(&self.value);
        self.pattern.matches(text)
            || is_same_number
            || is_covered_by_it
            || self.aliases.contains(&alias_key(text))
    }

    /// Whether any call could give the argument this value.
    pub(super) fn is_possible(&self, argument: &Argument<'_>) -> bool {
        let mut alternatives = argument.alternatives().peekable();
        alternatives.peek().is_none() || alternatives.any(|schema| self.is_allowed_by(schema))
    }

    fn is_allowed_by(&self, schema: &Value) -> bool {
        if let Some(choices) = schema.get("enum").or(schema.get("const")) {
            return self.occurs_in(choices);
        }
        let types = types_of(schema);
        types.is_empty() || types.iter().any(|kind| self.could_be_a(kind, schema))
    }

    fn could_be_a(&self, kind: &str, schema: &Value) -> bool {
        match kind {
            "null" => false,
            "boolean" => self.pattern.matches("true") || self.pattern.matches("false"),
            "integer" | "number" if self.value.contains('*') => self
                .value
                .chars()
                .all(|c| c.is_ascii_digit() || "*-.".contains(c)),
            "integer" | "number" => self.value.parse::<f64>().is_ok_and(|number| {
                let is_in_range = schema["minimum"]
                    .as_f64()
                    .is_none_or(|least| number >= least)
                    && schema["maximum"].as_f64().is_none_or(|most| number <= most);
                is_in_range && (kind == "number" || number.fract() == 0.0)
            }),
            _ => true,
        }
    }
}

/// The form in which ids and names are given as aliases. A hyphen stands for a space, as it does in
/// a channel's name.
pub fn alias_key(name: &str) -> String {
    name_key(name).replace(' ', "-")
}

fn is_blank(value: &Value) -> bool {
    match value {
        Value::Null => true,
        Value::String(text) => text.trim().is_empty(),
        Value::Array(items) => items.is_empty(),
        _ => false,
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn schema() -> Value {
        json!({
            "properties": {
                "env": { "$ref": "#/$defs/Env", "default": "production" },
                "service": { "anyOf": [{ "type": "string" }, { "type": "null" }], "default": null },
                "hosts": { "type": "array", "items": { "type": "string" } },
                "replicas": { "type": "integer", "minimum": 1, "maximum": 9 },
                "force": { "type": ["boolean", "null"] },
                "wait": { "type": "boolean", "default": true },
                "steps": { "type": "array", "items": { "$ref": "#/$defs/Step" } },
            },
            "$defs": {
                "Env": { "enum": ["staging", "production"] },
                "Step": {
                    "properties": {
                        "region": { "type": "string" },
                        "then": { "$ref": "#/$defs/Step" },
                    },
                },
            },
        })
    }

    #[test]
    fn a_call_that_could_have_the_value_fits_and_no_other() {
        for (condition, args, expected) in [
            ("service=billing", json!({ "service": " BILLING" }), true),
            (
                "service=billing",
                json!({ "service": "web", "note": "billing" }),
                false,
            ),
            ("service=billing", json!({}), true),
            ("service=billing", json!({ "service": null }), true),
            ("service=billing", json!({ "service": "" }), true),
            ("service=billing", json!({ "service": "bill*" }), true),
            ("service=prod-*", json!({ "service": "Prod-DB" }), true),
            ("service=prod-?", json!({ "service": "prod-a" }), false),
            ("env=production", json!({}), true),
            ("env=production", json!({ "ENV": "staging" }), true),
            ("env=staging", json!({}), false),
            ("hosts=db", json!({ "hosts": ["web", "db"] }), true),
            ("hosts=db", json!({ "hosts": ["web"] }), false),
            ("hosts=db", json!({ "hosts": [] }), true),
            ("replicas=2", json!({ "replicas": 2.0 }), true),
            ("force=True", json!({ "force": true }), true),
            ("force=true", json!({}), false),
            ("force=false", json!({}), true),
            ("wait=true", json!({}), true),
            (
                "region=eu",
                json!({ "steps": [{ "region": "us" }, { "region": "eu" }] }),
                true,
            ),
            (
                "region=eu",
                json!({ "steps": [{ "region": "us" }, {}] }),
                true,
            ),
            ("region=eu", json!({ "steps": [{ "region": "us" }] }), false),
        ] {
            let fits = Condition::parse(condition).unwrap().fits(&schema(), &args);
            assert_eq!(fits, Some(expected), "{condition} on {args}");
        }
        assert_eq!(
            Condition::parse("colour=red")
                .unwrap()
                .fits(&schema(), &json!({})),
            None
        );
    }

    #[test]
    fn a_value_that_the_schema_rules_out_is_impossible() {
        let schema = schema();
        let is_possible = |typed: &str| {
            let condition = Condition::parse(typed).unwrap();
            condition.is_possible(&arguments::named(&schema, &condition.argument)[0])
        };
        for possible in [
            "env=Production",
            "env=prod*",
            "replicas=3",
            "force=true",
            "hosts=db",
            "service=any",
        ] {
            assert!(is_possible(possible), "{possible}");
        }
        for impossible in [
            "env=prod",
            "replicas=many",
            "replicas=2.5",
            "replicas=10",
            "force=yes",
        ] {
            assert!(!is_possible(impossible), "{impossible}");
        }
    }
}
