//! Text with places for values, such as `--tag={version}`.
//!
//! It is split into its pieces once, when the tool is added. So no value is ever searched for
//! placeholders.

use std::{fmt, sync::LazyLock};

use assent_core::catalogue::Phrase;
use assent_gate::{ToolError, ToolResult, secrets_in};
use regex::Regex;
use secrecy::{ExposeSecret, SecretString};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use crate::say;

/// A call's values, by the names of their arguments.
pub type Values = Map<String, Value>;

/// Takes a value's place while secrets are looked for. It is valid in a host, a port and JSON.
const STAND_IN: &str = "65431";

static NAME_IN_BRACES: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"\{([A-Za-z_][A-Za-z0-9_-]*)\}").expect("a valid pattern"));

/// It has no `Debug`, since its text may be a secret.
#[derive(Clone, Default, Serialize, Deserialize)]
pub struct Template(Vec<Piece>);

#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Piece {
    Text(String),
    /// Stands for the value of the argument of this name.
    Placeholder(String),
}

impl Piece {
    fn or_stand_in(&self) -> &str {
        match self {
            Self::Text(text) => text,
            Self::Placeholder(_) => STAND_IN,
        }
    }
}

impl Template {
    /// Only `{name}` with one of `names` is a placeholder, and `{{name}}` is the text `{name}`. All
    /// other braces are text, as `jq`, `awk` and JSON need them to be.
    pub fn parse(typed: &str, names: &[&str]) -> Self {
        let mut template = Self::default();
        let mut read_to = 0;
        for found in NAME_IN_BRACES.find_iter(typed) {
            let name = found.as_str().trim_matches(['{', '}']);
            if !names.contains(&name) {
                continue;
            }
            let before = &typed[read_to..found.start()];
            read_to = found.end();
            match before.strip_suffix('{') {
                Some(before) if typed[read_to..].starts_with('}') => {
                    template.push_text(before);
                    template.push_text(found.as_str());
                    read_to += 1;
                }
                _ => {
                    template.push_text(before);
                    template.push_placeholder(name);
                }
            }
        }
        template.push_text(&typed[read_to..]);
        template
    }

    /// The text that [`parse`](Self::parse) reads as this template, given the same `names`.
    pub fn as_typed(&self, names: &[&str]) -> String {
        let escape = |found: &regex::Captures<'_>| {
            if names.contains(&&found[1]) {
                format!("{{{}}}", &found[0])
            } else {
                found[0].to_owned()
            }
        };
        let spell = |piece: &Piece| match piece {
            Piece::Text(text) => NAME_IN_BRACES.replace_all(text, escape).into_owned(),
            Piece::Placeholder(name) => format!("{{{name}}}"),
        };
        self.0.iter().map(spell).collect()
    }

    pub fn literal(text: &str) -> Self {
        let mut template = Self::default();
        template.push_text(text);
        template
    }

    pub fn push_text(&mut self, text: &str) {
        match self.0.last_mut() {
            _ if text.is_empty() => {}
            Some(Piece::Text(earlier)) => earlier.push_str(text),
            _ => self.0.push(Piece::Text(text.to_owned())),
        }
    }

    pub fn push_placeholder(&mut self, name: &str) {
        self.0.push(Piece::Placeholder(name.to_owned()));
    }

    pub fn pieces(&self) -> &[Piece] {
        &self.0
    }

    pub fn placeholders(&self) -> impl Iterator<Item = &str> {
        self.0.iter().filter_map(|piece| match piece {
            Piece::Text(_) => None,
            Piece::Placeholder(name) => Some(name.as_str()),
        })
    }

    /// Its text, unless it has a placeholder.
    pub fn as_literal(&self) -> Option<&str> {
        match &self.0[..] {
            [] => Some(""),
            [Piece::Text(text)] => Some(text),
            _ => None,
        }
    }

    /// The credentials that are written out in it, if it is the value of something named `name`.
    pub fn secrets(&self, name: &str) -> Vec<SecretString> {
        let spelt: String = self.0.iter().map(Piece::or_stand_in).collect();
        let found = secrets_in(name, &Value::from(spelt));
        let parts = found
            .iter()
            .flat_map(|it| it.expose_secret().split(STAND_IN));
        parts.map(|part| part.trim().into()).collect()
    }

    /// Puts in each value as `write` spells it, given its argument's name and its text.
    pub fn fill(
        &self,
        values: &Values,
        write: impl Fn(&str, String) -> ToolResult<String>,
    ) -> ToolResult<String> {
        let mut filled = String::new();
        for piece in &self.0 {
            match piece {
                Piece::Text(text) => filled.push_str(text),
                Piece::Placeholder(name) => {
                    filled.push_str(&write(name, as_text(value_of(values, name)?))?);
                }
            }
        }
        Ok(filled)
    }
}

impl fmt::Display for Template {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        self.0.iter().try_for_each(|piece| match piece {
            Piece::Text(text) => f.write_str(text),
            Piece::Placeholder(name) => write!(f, "{{{name}}}"),
        })
    }
}

pub fn value_of<'a>(values: &'a Values, name: &str) -> ToolResult<&'a Value> {
    let missing = || ToolError::invalid(say::value_is_missing(name));
    values.get(name).ok_or_else(missing)
}

/// A string as it is, and any other value as JSON.
pub fn as_text(value: &Value) -> String {
    match value {
        Value::String(text) => text.clone(),
        other => other.to_string(),
    }
}

/// The names in `typed` that look like placeholders, and are none of `names`. It passes over what
/// is plainly another program's: `${HOME}`, `%{http_code}`, `{{end}}` and a JSONPath's `{end}`.
pub fn unknown_placeholders<'a>(typed: &'a str, names: &[&str]) -> Vec<&'a str> {
    let is_own = |found: &regex::Match<'_>| {
        let before = &typed[..found.start()];
        let ends_a_range = found.as_str() == "{end}" && before.contains("{range ");
        !before.ends_with(['$', '%', '{']) && !ends_a_range
    };
    NAME_IN_BRACES
        .find_iter(typed)
        .filter(is_own)
        .map(|found| found.as_str().trim_matches(['{', '}']))
        .filter(|name| !names.contains(name))
        .collect()
}

/// Refuses a filled part of a call that is over `max_kb`.
pub fn require_within(filled: &str, max_kb: usize, part: fn() -> Phrase) -> ToolResult<()> {
    if filled.len() > max_kb * 1024 {
        return Err(ToolError::invalid(say::values_too_long(part(), max_kb)));
    }
    Ok(())
}
