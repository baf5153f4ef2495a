//! Splits what follows a command's name into values, each with its name if it has one.

use assent_core::{catalogue::Phrase, say};
use serde::de::IgnoredAny;

const MAX_WORDS: usize = 200;
/// The marks that open a value, and those that may close it. Keyboards curl them either way.
const QUOTES: [(&str, &str); 8] = [
    ("\"", "\""),
    ("＂", "＂"),
    ("“”„", "“”"),
    ("'", "'"),
    ("‘’‚", "‘’"),
    ("«»", "«»"),
    ("「", "」"),
    ("`", "`"),
];

/// One `value` or `name=value`.
pub struct Word<'a> {
    pub name: Option<&'a str>,
    pub value: String,
    /// It is one value, whatever commas it has.
    pub is_quoted: bool,
}

pub fn split(typed: &str) -> Result<Vec<Word<'_>>, Phrase> {
    let mut words = Vec::new();
    let mut rest = typed.trim_start();
    while !rest.is_empty() {
        if words.len() == MAX_WORDS {
            return Err(say::usage::too_many_values(MAX_WORDS));
        }
        let (name, text) = split_name(rest);
        let (value, after, is_quoted) = match opening_quote(text) {
            Some((inside, closers)) => {
                let (value, after) =
                    quoted(inside, closers).ok_or_else(say::usage::unclosed_quote)?;
                (value, after, true)
            }
            None => {
                let (value, after) = text.split_at(unquoted_length(text));
                (value.to_owned(), after, false)
            }
        };
        words.push(Word {
            name,
            value,
            is_quoted,
        });
        rest = after.trim_start();
    }
    Ok(words)
}

/// An address such as `https://example.org/?a=b` has no name, since its `:` comes first.
fn split_name(text: &str) -> (Option<&str>, &str) {
    let after_name = text.trim_start_matches(|c: char| c.is_alphanumeric() || "_-.$".contains(c));
    let name = &text[..text.len() - after_name.len()];
    match after_name.strip_prefix('=') {
        Some(value) if !name.is_empty() => (Some(name), value),
        _ => (None, text),
    }
}

/// What follows the mark that `text` starts with, and the marks that may close it.
fn opening_quote(text: &str) -> Option<(&str, &'static str)> {
    let mut characters = text.chars();
    let closers = closing_quotes(characters.next()?)?;
    Some((characters.as_str(), closers))
}

/// The marks that may close a value that starts with `opener`, if that is a quotation mark.
pub fn closing_quotes(opener: char) -> Option<&'static str> {
    let (_, closers) = QUOTES
        .iter()
        .find(|(openers, _)| openers.contains(opener))?;
    Some(closers)
}

/// A mark closes a value only at the end of a word, so `'don't'` is one value. After a backslash it
/// never does.
fn quoted<'a>(inside: &'a str, closers: &str) -> Option<(String, &'a str)> {
    let mut value = String::new();
    let mut characters = inside.chars();
    while let Some(c) = characters.next() {
        let next = characters.clone().next();
        if c == '\\' && next.is_some_and(|next| closers.contains(next)) {
            value.extend(characters.next());
        } else if closers.contains(c) && next.is_none_or(char::is_whitespace) {
            return Some((value, characters.as_str()));
        } else {
            value.push(c);
        }
    }
    None
}

/// A value ends at a space, unless that is inside a JSON list or object.
fn unquoted_length(text: &str) -> usize {
    let mut json_length = 0;
    if text.starts_with(['[', '{']) {
        let mut values = serde_json::Deserializer::from_str(text).into_iter::<IgnoredAny>();
        if let Some(Ok(_)) = values.next() {
            json_length = values.byte_offset();
        }
    }
    let rest = &text[json_length..];
    json_length + rest.find(char::is_whitespace).unwrap_or(rest.len())
}
