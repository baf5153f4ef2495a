//! A request's body, and the fields that a body or a query is made of.

use assent_gate::{ToolError, ToolResult};
use serde::{Deserialize, Serialize};
use serde_json::Value;

use super::encoding::{encode, fill_pairs};
use crate::{
    say,
    template::{Piece, Template, Values, as_text, value_of},
};

/// What a request carries.
#[derive(Clone, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Body {
    /// Text that a person wrote, with placeholders.
    Template(BodyFormat, Template),
    /// An object or a form, of those fields that the call has a value for.
    Fields(BodyFormat, Vec<Field>),
    /// The JSON of this argument, if the call has it.
    Argument(String),
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum BodyFormat {
    Json,
    Form,
}

/// An argument that is sent under a name, and left out if the call has no value for it.
#[derive(Clone, Serialize, Deserialize)]
pub struct Field {
    pub name: String,
    pub argument: String,
    pub style: FieldStyle,
}

/// How a list is written in a query or a form.
#[derive(Clone, Copy, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum FieldStyle {
    /// `label=a&label=b`
    Repeated,
    /// `label=a,b`
    Joined(char),
    /// `label[0]=a&label[1]=b`
    Indexed,
}

impl BodyFormat {
    pub fn content_type(self) -> &'static str {
        match self {
            Self::Json => "application/json",
            Self::Form => "application/x-www-form-urlencoded",
        }
    }
}

impl Body {
    pub(super) fn format(&self) -> BodyFormat {
        match self {
            Self::Template(format, _) | Self::Fields(format, _) => *format,
            Self::Argument(_) => BodyFormat::Json,
        }
    }

    pub(super) fn fill(&self, values: &Values) -> ToolResult<Option<String>> {
        Ok(Some(match self {
            Self::Template(BodyFormat::Json, template) => fill_json(template, values)?,
            Self::Template(BodyFormat::Form, template) => fill_pairs(template, values)?,
            Self::Fields(BodyFormat::Json, fields) => {
                let given = fields.iter().filter_map(|field| {
                    Some((field.name.clone(), values.get(&field.argument)?.clone()))
                });
                given.collect::<Value>().to_string()
            }
            Self::Fields(BodyFormat::Form, fields) => pairs_of(fields, values)?.join("&"),
            Self::Argument(name) => return Ok(values.get(name).map(Value::to_string)),
        }))
    }

    /// With its placeholders.
    pub(super) fn outline(&self) -> String {
        match self {
            Self::Template(_, template) => template.to_string(),
            Self::Fields(BodyFormat::Json, fields) => {
                let entry = |field: &Field| format!("{:?}: {{{}}}", field.name, field.argument);
                let entries: Vec<_> = fields.iter().map(entry).collect();
                format!("{{{}}}", entries.join(", "))
            }
            Self::Fields(BodyFormat::Form, fields) => {
                let pairs: Vec<_> = fields.iter().map(Field::outline).collect();
                pairs.join("&")
            }
            Self::Argument(name) => format!("{{{name}}}"),
        }
    }
}

/// A placeholder inside a string becomes part of that string, and any other a JSON value.
pub fn fill_json(template: &Template, values: &Values) -> ToolResult<String> {
    let mut json = String::new();
    let mut is_in_string = false;
    for piece in template.pieces() {
        match piece {
            Piece::Text(text) => {
                is_in_string ^= has_odd_quotes(text);
                json.push_str(text);
            }
            Piece::Placeholder(name) if is_in_string => {
                let string = Value::from(as_text(value_of(values, name)?)).to_string();
                json.push_str(&string[1..string.len() - 1]);
            }
            Piece::Placeholder(name) => json.push_str(&value_of(values, name)?.to_string()),
        }
    }
    Ok(json)
}

fn has_odd_quotes(json: &str) -> bool {
    let mut is_odd = false;
    let mut characters = json.chars();
    while let Some(c) = characters.next() {
        match c {
            '\\' => _ = characters.next(),
            '"' => is_odd = !is_odd,
            _ => {}
        }
    }
    is_odd
}

/// Each `name=value` of a query or a form, encoded.
pub(super) fn pairs_of(fields: &[Field], values: &Values) -> ToolResult<Vec<String>> {
    let mut pairs = Vec::new();
    for field in fields {
        if let Some(value) = values.get(&field.argument) {
            field.add_pairs(&field.name, value, &mut pairs)?;
        }
    }
    Ok(pairs)
}

impl Field {
    pub(super) fn outline(&self) -> String {
        format!("{}={{{}}}", self.name, self.argument)
    }

    fn add_pairs(&self, name: &str, value: &Value, pairs: &mut Vec<String>) -> ToolResult<()> {
        match (value, self.style) {
            (Value::Null, _) => {}
            (Value::Object(entries), _) => {
                for (key, entry) in entries {
                    self.refuse_separator(key, ']')?;
                    self.add_pairs(&format!("{name}[{key}]"), entry, pairs)?;
                }
            }
            (Value::Array(items), FieldStyle::Repeated) => {
                for item in items {
                    self.add_pairs(name, item, pairs)?;
                }
            }
            (Value::Array(items), FieldStyle::Indexed) => {
                for (position, item) in items.iter().enumerate() {
                    self.add_pairs(&format!("{name}[{position}]"), item, pairs)?;
                }
            }
            (Value::Array(items), FieldStyle::Joined(separator)) => {
                let items: Vec<_> = items.iter().map(as_text).collect();
                for item in &items {
                    self.refuse_separator(item, separator)?;
                }
                self.add_pairs(name, &items.join(&separator.to_string()).into(), pairs)?;
            }
            (plain, _) => pairs.push(format!("{}={}", encode(name), encode(&as_text(plain)))),
        }
        Ok(())
    }

    fn refuse_separator(&self, item: &str, separator: char) -> ToolResult<()> {
        if item.contains(separator) {
            let refusal = say::value_has_separator(&self.argument, &separator.to_string());
            return Err(ToolError::invalid(refusal));
        }
        Ok(())
    }
}
