//! Single values, as people write them.

use std::{fmt, time::Duration};

use assent_ai::Usd;
use assent_base::{clock::parse_duration, text::narrow};
use schemars::JsonSchema;
use serde::{
    Deserialize, Deserializer, Serialize, Serializer,
    de::{DeserializeOwned, Error as _, value::StringDeserializer},
};
use toml::Value;

// One of a few words, in any letter case. A doc comment here would go into the schema.
#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct AnyCase<T>(pub T);

impl<'de, T: DeserializeOwned> Deserialize<'de> for AnyCase<T> {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let typed = narrowed(&String::deserialize(from)?);
        let word = typed.trim().to_lowercase().replace('_', "-");
        T::deserialize(StringDeserializer::<D::Error>::new(word)).map(Self)
    }
}

/// A text. A whole number or a date needs no quotes.
#[derive(Clone, PartialEq, Serialize, JsonSchema)]
#[schemars(extend("type" = ["string", "integer"]))]
pub struct Scalar(pub String);

impl<'de> Deserialize<'de> for Scalar {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let text = match Value::deserialize(from)? {
            Value::String(text) => text,
            Value::Integer(number) => number.to_string(),
            Value::Boolean(flag) => flag.to_string(),
            Value::Datetime(time) => time.to_string(),
            // 1.10 would become 1.1.
            Value::Float(_) => return Err(D::Error::custom("put this number in quotes")),
            Value::Array(_) | Value::Table(_) => {
                return Err(D::Error::custom("expected one text, in quotes"));
            }
        };
        Ok(Self(text))
    }
}

// A whole number, which may be in quotes, or be a percentage with its sign.
#[derive(Clone, Copy, PartialEq, Serialize, JsonSchema)]
#[serde(transparent)]
#[schemars(inline)]
pub struct Count(pub u32);

impl<'de> Deserialize<'de> for Count {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let typed = match Value::deserialize(from)? {
            Value::String(text) => narrowed(&text),
            other => other.to_string(),
        };
        let number = typed.trim().trim_end_matches('%').parse::<u32>();
        let wrong = |_| D::Error::custom(format!("{typed:?} is not a whole number, such as 2"));
        number.map(Self).map_err(wrong)
    }
}

/// A length of time, such as 30s, 15m, 1h 30m or 7d.
#[derive(Clone, Copy, PartialEq, JsonSchema)]
pub struct Length(#[schemars(with = "String")] pub Duration);

impl fmt::Display for Length {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        const SECOND: u128 = 1_000_000_000;
        let units = [
            ("d", 86_400 * SECOND),
            ("h", 3_600 * SECOND),
            ("m", 60 * SECOND),
            ("s", SECOND),
            ("ms", 1_000_000),
            ("ns", 1),
        ];
        let mut left = self.0.as_nanos();
        let mut parts = Vec::new();
        for (unit, size) in units {
            if left >= size {
                parts.push(format!("{}{unit}", left / size));
                left %= size;
            }
        }
        f.write_str(&parts.join(" "))
    }
}

impl Serialize for Length {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(self)
    }
}

impl<'de> Deserialize<'de> for Length {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let Scalar(typed) = Scalar::deserialize(from)?;
        let length = parse_duration(&narrowed(&typed));
        length.map(Self).map_err(D::Error::custom)
    }
}

/// US dollars, such as "$5" or 0.25.
#[derive(Clone, Copy, PartialEq, JsonSchema)]
#[schemars(extend("type" = ["string", "number"]))]
pub struct Money(#[schemars(with = "String")] pub Usd);

impl Serialize for Money {
    fn serialize<S: Serializer>(&self, to: S) -> Result<S::Ok, S::Error> {
        to.collect_str(&format_args!("${}", f64::from(self.0)))
    }
}

impl<'de> Deserialize<'de> for Money {
    fn deserialize<D: Deserializer<'de>>(from: D) -> Result<Self, D::Error> {
        let typed = match Value::deserialize(from)? {
            Value::String(text) => narrowed(&text),
            Value::Float(dollars) => dollars.to_string(),
            other => other.to_string(),
        };
        typed.parse::<Usd>().map(Self).map_err(D::Error::custom)
    }
}

/// A role, or a list of members' names and @groups.
#[derive(PartialEq, Serialize, Deserialize, JsonSchema)]
#[serde(
    untagged,
    expecting = "expected a role, or a list of names and @groups"
)]
pub enum People {
    Words(String),
    List(Vec<String>),
}

/// A text, or @FILE to read it from a file beside this one. Write @@ for a text that starts with @.
#[derive(Clone, PartialEq, Serialize, Deserialize, JsonSchema)]
pub struct Text(String);

impl Text {
    pub fn literal(text: &str) -> Self {
        let escape = if text.starts_with('@') { "@" } else { "" };
        Self(format!("{escape}{text}"))
    }

    /// The path of the file that it stands for, if it does.
    pub fn file(&self) -> Option<&str> {
        self.0.strip_prefix('@').filter(|it| !it.starts_with('@'))
    }

    /// What it says, if it names no file.
    pub fn words(&self) -> &str {
        self.0.strip_prefix('@').unwrap_or(&self.0)
    }
}

fn narrowed(typed: &str) -> String {
    typed.chars().map(narrow).collect()
}
