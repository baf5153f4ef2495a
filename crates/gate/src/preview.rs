//! What a write will do, in words for the person who must approve it.

use std::fmt::Write;

use assent_base::{
    language::{Language, Localized},
    text::{clip, one_line, visible},
};
use assent_core::say;
use serde::{Deserialize, Serialize};
use serde_json::Value;

/// How many fields, and how much of each, a summary shows.
const MAIN_FIELDS: usize = 4;
const MAIN_VALUE_CHARS: usize = 80;
const MAX_REPEATED_PATH_BYTES: usize = 80;
const MAX_LISTED_SCALARS: usize = 100;
/// Starts each line of a value that has several, so that none can pass for a line of the prompt's
/// own.
const GUTTER: &str = "│ ";

/// What a write will do: a headline and labelled values. Its text may come from anyone, and is made
/// safe when it is shown. It is kept in every language, since whoever seconds may read another.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Preview {
    /// A sentence in the imperative, without a full stop: `Schedule a post on Feed`.
    pub headline: Localized,
    /// Every value that matters, the main ones first.
    pub fields: Vec<Field>,
}

/// One labelled value of a [`Preview`].
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
pub struct Field {
    pub label: Localized,
    pub value: Localized,
}

impl Preview {
    pub fn new(headline: impl ToString) -> Self {
        Self {
            headline: Localized::new(headline),
            fields: Vec::new(),
        }
    }

    /// Calls `make` in the scope of each language, for a preview whose text is put together from
    /// strings. It must give the same fields in each.
    pub fn from_fn(make: impl Fn() -> Self) -> Self {
        let mut preview = Language::ENGLISH.scope(&make);
        let others: Vec<(Language, Self)> = Language::others()
            .map(|language| (language, language.scope(&make)))
            .filter(|(_, other)| other.fields.len() == preview.fields.len())
            .collect();
        let english = preview.clone();
        let current = || {
            let language = Language::current();
            let found = others.iter().find(|(it, _)| *it == language);
            found.map_or(&english, |(_, other)| other)
        };
        preview.headline = Localized::from_fn(|| current().headline.as_str());
        for (position, field) in preview.fields.iter_mut().enumerate() {
            field.label = Localized::from_fn(|| current().fields[position].label.as_str());
            field.value = Localized::from_fn(|| current().fields[position].value.as_str());
        }
        preview
    }

    #[must_use]
    pub fn field(mut self, label: impl ToString, value: impl ToString) -> Self {
        self.fields.push(Field {
            label: Localized::new(label),
            value: Localized::new(value),
        });
        self
    }

    /// Adds a field for every value in `args`, labelled by its path. Where that would repeat a long
    /// path, or a path very often, the list or object is one field that holds its JSON.
    #[must_use]
    pub fn arguments(self, args: &Value) -> Self {
        args.as_object()
            .into_iter()
            .flatten()
            .fold(self, |preview, (key, value)| {
                preview.nested_fields(key, value)
            })
    }

    fn nested_fields(self, path: &str, value: &Value) -> Self {
        match value {
            Value::String(text) => self.field(path, text),
            _ if path.len() > MAX_REPEATED_PATH_BYTES || is_long_list_of_scalars(value) => {
                self.field(path, value)
            }
            Value::Object(entries) if !entries.is_empty() => {
                entries.iter().fold(self, |preview, (key, value)| {
                    preview.nested_fields(&format!("{path} › {key}"), value)
                })
            }
            Value::Array(items) if !items.is_empty() => {
                (1..).zip(items).fold(self, |preview, (n, item)| {
                    preview.nested_fields(&format!("{path} {n}"), item)
                })
            }
            other => self.field(path, other),
        }
    }

    /// The headline, and all of every field.
    pub fn in_full(&self) -> String {
        let mut text = one_line(&self.headline);
        for Field { label, value } in &self.fields {
            let _ = write!(text, "\n{}:{}", one_line(label), block(value));
        }
        text
    }

    /// The headline and the main values, on one line.
    pub fn summary(&self) -> String {
        let brief = |text: &str| one_line(&clip(text, MAIN_VALUE_CHARS));
        let main = self.fields.iter().take(MAIN_FIELDS);
        let mut values: Vec<_> = main
            .map(|field| format!("{}: {}", brief(&field.label), brief(&field.value)))
            .collect();
        if self.fields.len() > MAIN_FIELDS {
            values.push(say::gate::more_fields(self.fields.len() - MAIN_FIELDS).into());
        }
        let headline = one_line(&self.headline);
        if values.is_empty() {
            headline
        } else {
            format!("{headline} ({})", values.join("; "))
        }
    }
}

fn is_long_list_of_scalars(value: &Value) -> bool {
    let is_scalar = |item: &Value| !item.is_array() && !item.is_object();
    value
        .as_array()
        .is_some_and(|items| items.len() > MAX_LISTED_SCALARS && items.iter().all(is_scalar))
}

/// Makes outside text fit to follow a label. It starts with a space and stays on the same line, or
/// else goes on lines of its own, each behind a gutter.
pub fn block(value: &str) -> String {
    let value = visible(value);
    if value.is_empty() {
        return format!(" {}", say::gate::empty_value());
    }
    if !value.contains('\n') {
        return if value.trim() == value {
            format!(" {value}")
        } else {
            format!(" \"{value}\"")
        };
    }
    behind_gutter(&value)
}

/// Makes outside text into lines of their own, each behind a gutter.
pub fn quote(words: &str) -> String {
    behind_gutter(&visible(words)).trim_start().to_owned()
}

/// Each line starts with a line break.
fn behind_gutter(value: &str) -> String {
    let lines: Vec<_> = value.split('\n').collect();
    let runs = lines.chunk_by(|one, next| one.trim().is_empty() && next.trim().is_empty());
    runs.map(|run| match run {
        [line] => format!("\n{GUTTER}{line}"),
        // A screenful of nothing could push the rest out of sight.
        blanks => format!("\n{GUTTER}{}", say::gate::blank_lines(blanks.len())),
    })
    .collect()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    #[test]
    fn arguments_become_fields() {
        let args = json!({
            "service": "api",
            "env": { "DEBUG": true },
            "hosts": ["a", " b"],
            "note": "",
            "tags": [],
        });
        assert_eq!(
            Preview::new("Run deploy on infra")
                .arguments(&args)
                .in_full(),
            "Run deploy on infra\nservice: api\nenv › DEBUG: true\nhosts 1: a\nhosts 2: \" \
             b\"\nnote: (empty)\ntags: []"
        );
    }

    #[test]
    fn a_long_key_is_shown_once_and_nothing_under_it_is_lost() {
        let key = "k".repeat(1000);
        let args = json!({ "spec": { &key: [0, { "a": "\u{202e}" }] }, "ports": vec![0; 101] });
        let zeros = json!(vec![0; 101]);
        assert_eq!(
            Preview::new("Apply").arguments(&args).in_full(),
            format!("Apply\nspec › {key}: [0,{{\"a\":\"⟨U+202E⟩\"}}]\nports: {zeros}")
        );
    }

    #[test]
    fn a_value_cannot_pass_for_the_prompts_own_lines() {
        let preview = Preview::new("Post").field("Te\nxt", "hi\n\n \n\nChannel: other");
        assert_eq!(
            preview.in_full(),
            "Post\nTe ↵ xt:\n│ hi\n│ ⟨3 blank lines⟩\n│ Channel: other"
        );
    }

    #[test]
    fn a_summary_says_what_it_leaves_out() {
        let preview = (1..=6).fold(
            Preview::new("Do").field("long", "é".repeat(81)),
            |preview, n| preview.field(n, n),
        );
        assert_eq!(
            preview.summary(),
            format!("Do (long: {}…; 1: 1; 2: 2; 3: 3; 3 more)", "é".repeat(80))
        );
    }
}
