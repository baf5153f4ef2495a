//! What a command prints, as text or as JSON.

use comfy_table::{Table, presets::NOTHING};
use serde_json::Value;

/// What a command has to say, both ways: `--json` picks one.
pub struct Report {
    pub json: Value,
    pub text: String,
    pub exit_code: u8,
}

/// How the report of an `add` begins.
pub fn added_or_replaced(has_replaced: bool) -> &'static str {
    if has_replaced {
        "Replaced the settings of"
    } else {
        "Added"
    }
}

impl Report {
    pub fn new(json: Value, text: impl ToString) -> Self {
        Self {
            json,
            text: text.to_string(),
            exit_code: 0,
        }
    }

    /// For a command whose exit code is part of its answer.
    #[must_use]
    pub fn exit_code(self, exit_code: u8) -> Self {
        Self { exit_code, ..self }
    }

    /// Adds the warning, if there is one, to the text and to the JSON object.
    #[must_use]
    pub fn warning(mut self, warning: Option<String>) -> Self {
        let Some(warning) = warning else { return self };
        self.text.push_str(&format!("\nWarning: {warning}."));
        if let Value::Object(fields) = &mut self.json {
            fields.insert("warning".to_owned(), warning.into());
        }
        self
    }

    /// A list of objects, shown as a table of the fields named in `columns`, or as `empty` when
    /// there are none.
    pub fn table(rows: Vec<Value>, columns: &[&str], empty: &str) -> Self {
        let mut table = Table::new();
        table.load_preset(NOTHING).set_header(
            columns
                .iter()
                .map(|column| column.replace('_', " ").to_uppercase()),
        );
        table.add_rows(rows.iter().map(|row| {
            columns
                .iter()
                .map(|column| cell(&row[column]))
                .collect::<Vec<_>>()
        }));
        for column in table.column_iter_mut() {
            column.set_padding((0, 2));
        }
        let text = if rows.is_empty() {
            empty.to_owned()
        } else {
            table.trim_fmt()
        };
        Self::new(Value::Array(rows), text)
    }
}

fn cell(value: &Value) -> String {
    match value {
        Value::Null => "-".to_owned(),
        Value::Bool(flag) => if *flag { "yes" } else { "no" }.to_owned(),
        // A terminal would obey the control characters in a name or an error that came from
        // outside.
        Value::String(text) => assent_base::text::one_line(text),
        Value::Array(items) => items.iter().map(cell).collect::<Vec<_>>().join(", "),
        other => other.to_string(),
    }
}

/// An error and its causes, leaving out a cause whose words the one before it already has.
pub fn explain(error: &anyhow::Error) -> String {
    let mut words = error.to_string();
    for cause in error.chain().skip(1) {
        let cause = cause.to_string();
        if words.is_empty() {
            words = cause;
        } else if !words.contains(&cause) {
            words = format!("{words}: {cause}");
        }
    }
    words
}
