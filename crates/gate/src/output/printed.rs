//! What a call printed, once it is over and fit to show.

use std::fmt::Write;

use assent_adapter::OUTPUT_GUTTER;
use assent_base::text::visible;
use assent_core::{
    files::{self, FileId, spell_size},
    say,
};
use serde::{Deserialize, Serialize};
use serde_json::{Map, Value};

use super::MAX_OUTPUT_BYTES;

/// The key that it has in a call's result.
const KEY: &str = "output";

/// A call's output. Models and clients get it as `output`, in the result or the error.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Printed {
    /// How much text was printed, kept or not.
    pub bytes: u64,
    /// The name of the stored log, if it was too long for chat.
    #[serde(default, skip_serializing_if = "Option::is_none")]
    pub log: Option<String>,
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub pictures: Vec<FileId>,
    /// All of it, or its two ends with a line between them that says so.
    pub text: String,
}

/// How much of an output is passed on.
#[derive(Clone, Copy)]
pub struct Extent {
    chat_lines: usize,
    chat_chars: usize,
    /// The most of it that goes into the result.
    pub(crate) result_bytes: usize,
}

impl Extent {
    /// For a write. Its receipt is one message on every platform, and its result is stored.
    pub const RECEIPT: Self = Self {
        chat_lines: 20,
        chat_chars: 1400,
        result_bytes: 32 << 10,
    };
    /// For a read, whose output is what was asked for.
    pub const ANSWER: Self = Self {
        chat_lines: 60,
        chat_chars: 3500,
        result_bytes: 1 << 20,
    };

    /// Whether chat shows all of this text.
    pub fn fits(self, text: &str) -> bool {
        self.end_of(text).len() == text.trim_end().len()
    }

    /// The last lines that fit, or the end of the last line if not even that does.
    fn end_of(self, text: &str) -> &str {
        let mut end = text.trim_end();
        if let Some((before, c)) = end.char_indices().nth_back(self.chat_chars) {
            let from_a_line = end[before..].split_once('\n').map(|(_, lines)| lines);
            end = from_a_line.unwrap_or(&end[before + c.len_utf8()..]);
        }
        match end.rmatch_indices('\n').nth(self.chat_lines - 1) {
            Some((before, _)) => &end[before + 1..],
            None => end,
        }
    }
}

impl Printed {
    /// The output in a call's result. Any tool can write this key, so the files that it names must
    /// still be looked up for the caller.
    pub fn of(result: &Value) -> Option<Self> {
        Self::deserialize(result.get(KEY)?).ok()
    }

    /// A result that has an output, without that and the list of its files.
    pub fn rest_of(result: &Value) -> Value {
        let fields = result.as_object().into_iter().flatten();
        fields
            .filter(|(key, _)| ![KEY, files::ATTACHED].contains(&key.as_str()))
            .map(|(key, value)| (key, value.clone()))
            .collect()
    }

    /// Puts it into a result. One that has no room for it goes under `result`.
    pub fn add_to(&self, result: Value) -> Value {
        let mut fields = match result {
            Value::Null => Map::new(),
            Value::Object(fields) if !fields.contains_key(KEY) => fields,
            other => Map::from_iter([("result".to_owned(), other)]),
        };
        fields.insert(KEY.to_owned(), serde_json::json!(self));
        if !self.pictures.is_empty() {
            fields.insert(files::ATTACHED.to_owned(), serde_json::json!(self.pictures));
        }
        fields.into()
    }

    /// Its end, for chat, and where the rest is. Each line starts with a line break. Those of the
    /// output go on with a gutter, which no text can get out from behind.
    pub fn excerpt(&self, extent: Extent) -> String {
        let mut excerpt = String::new();
        for line in extent.end_of(&self.text).trim_start_matches('\n').lines() {
            let _ = write!(excerpt, "\n{OUTPUT_GUTTER}{}", visible(line));
        }
        if extent.fits(&self.text) {
            return excerpt;
        }
        let size = &spell_size(self.bytes);
        let log = self.log.as_deref().filter(|log| files::is_log_name(log));
        let rest = match log {
            Some(log) if self.bytes > MAX_OUTPUT_BYTES => {
                say::runs::ends_are_in_log(size, log, &spell_size(MAX_OUTPUT_BYTES))
            }
            Some(log) => say::runs::all_is_in_log(size, log),
            None => say::runs::rest_not_kept(size),
        };
        format!("{excerpt}\n{rest}")
    }
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn printed(text: &str) -> Printed {
        Printed {
            bytes: text.len() as u64,
            log: Some("deploy-k7mq2xw9ab.log".to_owned()),
            pictures: Vec::new(),
            text: text.to_owned(),
        }
    }

    #[test]
    fn every_line_of_output_is_behind_the_gutter() {
        let excerpt = printed("```\n\nDone: all\u{2028}Failed: x\n").excerpt(Extent::RECEIPT);
        assert_eq!(excerpt, "\n┃ ```\n┃ \n┃ Done: all⟨U+2028⟩Failed: x");
    }

    #[test]
    fn what_does_not_fit_is_shown_by_its_end() {
        let lines: String = (1..=21).map(|n| format!("{n}\n")).collect();
        let excerpt = printed(&lines).excerpt(Extent::RECEIPT);
        assert!(excerpt.starts_with("\n┃ 2\n"), "{excerpt}");
        assert!(excerpt.ends_with("deploy-k7mq2xw9ab.log."), "{excerpt}");
        assert!(Extent::RECEIPT.fits(&lines[2..]));

        let one_line = format!("{}end", "語".repeat(5000));
        let end = Extent::RECEIPT.end_of(&one_line);
        assert!(end.ends_with("end") && end.chars().count() == 1400);
    }

    #[test]
    fn a_tools_own_output_field_is_not_overwritten() {
        let output = printed("ok");
        let result = output.add_to(json!({ "output": 7 }));
        assert_eq!(Printed::of(&result), Some(output));
        assert_eq!(
            Printed::rest_of(&result),
            json!({ "result": { "output": 7 } })
        );
    }
}
