//! Text of which some parts are secrets.
//!
//! Neither type here can be written out with a secret in it, and whatever plain text one holds is
//! read back as that same plain text.

use std::{fmt, sync::LazyLock};

use regex::Regex;
use schemars::JsonSchema;
use serde::{Deserialize, Deserializer, Serialize, Serializer, de::Error as _};

use super::values::Scalar;

const SCHEMES: [&str; 3] = ["bearer ", "basic ", "token "];

/// Two brackets before the word stand for one, and an odd one opens a mark.
static BRACKETS: LazyLock<Regex> =
    LazyLock::new(|| Regex::new(r"(\[+)secret\b").expect("a valid pattern"));

/// A text in which `[secret env:NAME]` or `[secret @FILE]` stands for a secret, and `[secret]`
/// keeps the one that is stored.
#[derive(Clone, PartialEq, JsonSchema)]
#[schemars(extend("type" = ["string", "integer", "boolean"]))]
pub struct SecretText(#[schemars(with = "String")] pub Vec<Part>);

/// A text, or a secret: `env:NAME`, `@FILE`, or `[secret]` to keep the one that is stored. Write
/// `@@` or `env::` for a text that starts like a reference.
#[derive(Clone, PartialEq, JsonSchema)]
#[schemars(extend("type" = ["string", "integer", "boolean"]))]
pub struct SecretValue(#[schemars(with = "String")] pub SecretText);

/// It has no `Debug`, since it may hold a secret.
#[derive(Clone, PartialEq)]
pub enum Part {
    Plain(String),
    Secret(String),
    /// Stands for the secret that is stored.
    LeftOut,
    Reference(Reference),
}

/// Where a secret is to be read from.
#[derive(Clone, PartialEq)]
pub enum Reference {
    File(String),
    Variable(String),
}

impl Reference {
    fn parse(typed: &str) -> Option<Self> {
        let file = typed.strip_prefix('@');
        let variable = typed.strip_prefix("env:");
        let file = file.map(|path| Self::File(path.trim().to_owned()));
        file.or(variable.map(|name| Self::Variable(name.trim().to_owned())))
    }
}

impl SecretText {
    pub fn plain(text: impl Into<String>) -> Self {
        Self(vec![Part::Plain(text.into())])
    }

    /// The whole text, with the secrets that are known.
    pub fn reveal(&self) -> String {
        let known = self.0.iter().filter_map(|part| match part {
            Part::Plain(text) | Part::Secret(text) => Some(text.as_str()),
            Part::LeftOut | Part::Reference(_) => None,
        });
        known.collect()
    }

    fn parse(typed: &str) -> Result<Self, &'static str> {
        const USAGE: &str = "write [secret], [secret env:NAME] or [secret @FILE]; for the text \
                             [secret itself, write [[secret";
        let mut parts = Vec::new();
        let mut rest = typed;
        while let Some(found) = BRACKETS.find(rest) {
            let brackets = found.len() - "secret".len();
            let before = &rest[..found.start()];
            let before = format!("{before}{}", "[".repeat(brackets / 2));
            rest = &rest[found.end()..];
            if brackets.is_multiple_of(2) {
                parts.push(Part::Plain(before + "secret"));
                continue;
            }
            let (inside, after) = rest.split_once(']').ok_or(USAGE)?;
            parts.push(Part::Plain(before));
            parts.push(match inside.trim() {
                "" => Part::LeftOut,
                inside => Part::Reference(Reference::parse(inside).ok_or(USAGE)?),
            });
            rest = after;
        }
        parts.push(Part::Plain(rest.to_owned()));
        Ok(Self(parts))
    }
}

impl fmt::Display for SecretText {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        // Brackets just before a mark are doubled along with the rest.
        let mut plain = String::new();
        for part in &self.0 {
            if let Part::Plain(text) = part {
                plain.push_str(text);
                continue;
            }
            let brackets = plain.len() - plain.trim_end_matches('[').len();
            write!(f, "{}{}[secret]", escape(&plain), "[".repeat(brackets))?;
            plain.clear();
        }
        f.write_str(&escape(&plain))
    }
}

fn escape(plain: &str) -> String {
    BRACKETS.replace_all(plain, "${1}${1}secret").into_owned()
}

impl SecretValue {
    pub fn plain(text: impl Into<String>) -> Self {
        Self(SecretText::plain(text))
    }

    fn parse(typed: &str) -> Result<Self, &'static str> {
        let (scheme, value) = split_scheme(typed);
        let unescaped = if let Some(rest) = value.strip_prefix("@@") {
            format!("{scheme}@{rest}")
        } else if let Some(rest) = value.strip_prefix("env::") {
            format!("{scheme}env:{rest}")
        } else if let Some(reference) = Reference::parse(value) {
            let parts = vec![Part::Plain(scheme.to_owned()), Part::Reference(reference)];
            return Ok(Self(SecretText(parts)));
        } else {
            typed.to_owned()
        };
        SecretText::parse(&unescaped).map(Self)
    }
}

impl fmt::Display for SecretValue {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let text = self.0.to_string();
        let (scheme, value) = split_scheme(&text);
        match value.strip_prefix("env:") {
            Some(rest) => write!(f, "{scheme}env::{rest}"),
            None if value.starts_with('@') => write!(f, "{scheme}@{value}"),
            None => f.write_str(&text),
        }
    }
}

/// Splits `Bearer TOKEN` after its space, since a file or a variable seldom holds the scheme too.
pub fn split_scheme(value: &str) -> (&str, &str) {
    let split = |scheme: &&str| {
        let (start, rest) = value.split_at_checked(scheme.len())?;
        start.eq_ignore_ascii_case(scheme).then_some((start, rest))
    };
    SCHEMES.iter().find_map(split).unwrap_or(("", value))
}

impl Serialize for SecretText {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

impl Serialize for SecretValue {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for SecretText {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::parse(&Scalar::deserialize(from)?.0).map_err(D::Error::custom)
    }
}

impl<'de> Deserialize<'de> for SecretValue {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        Self::parse(&Scalar::deserialize(from)?.0).map_err(D::Error::custom)
    }
}
