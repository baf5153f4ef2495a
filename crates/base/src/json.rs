//! JSON from outside: how deep it may be, and how text that a strict parser would refuse is made
//! readable.
//!
//! The parser stops at 128 levels. Values are stored inside others, so one that only just passed on
//! its way in could not be read back. The limit on outside JSON leaves room for that.

use std::{borrow::Cow, ops::Range};

use serde::de::DeserializeOwned;
use serde_json::Value;

use crate::text::clip;

/// How many levels of arrays and objects outside JSON may have.
pub const MAX_DEPTH: usize = 64;
/// Well over [`MAX_DEPTH`], so that a value which was too deep still is, and well under the
/// parser's own limit.
const READABLE_DEPTH: usize = 96;
/// The length of an escape such as `\ud83d`.
const ESCAPE_BYTES: usize = 6;

const SHOWN_DIGITS: usize = 60;

/// Why [`parse`] refused a text.
#[derive(Debug, thiserror::Error)]
pub enum ParseError {
    #[error("JSON may be at most {MAX_DEPTH} levels deep")]
    TooDeep,
    #[error("the number {0} has more digits than can be kept; give it as a string")]
    Inexact(String),
    #[error(transparent)]
    Invalid(#[from] serde_json::Error),
}

/// Parses a request, and refuses one that is too deep before any of it is built. It also refuses
/// a number that would be rounded, so that what is shown and sent is what was written.
pub fn parse<T: DeserializeOwned>(json: &[u8]) -> Result<T, ParseError> {
    if is_text_too_deep(json) {
        return Err(ParseError::TooDeep);
    }
    let parsed = serde_json::from_slice(json)?;
    require_exact_numbers(json)?;
    Ok(parsed)
}

/// Fails if unparsed JSON holds a number that parsing would round.
pub fn require_exact_numbers(json: &[u8]) -> Result<(), ParseError> {
    let mut number = String::new();
    for (_, byte) in outside_strings(json).chain([(json.len(), b' ')]) {
        if byte.is_ascii_digit() || byte == b'-' || (!number.is_empty() && b".eE+".contains(&byte))
        {
            number.push(byte.into());
        } else if is_exact(&number) {
            number.clear();
        } else {
            return Err(ParseError::Inexact(clip(&number, SHOWN_DIGITS)));
        }
    }
    Ok(())
}

/// Whether a number has the same digits once it is parsed and written again.
fn is_exact(number: &str) -> bool {
    let digits = |text: &str| {
        let mantissa = text.split(['e', 'E']).next().unwrap_or_default();
        mantissa
            .replace(['.', '-'], "")
            .trim_matches('0')
            .to_owned()
    };
    number.is_empty()
        || number
            .parse::<serde_json::Number>()
            .is_ok_and(|parsed| digits(&parsed.to_string()) == digits(number))
}

/// Whether unparsed JSON is nested more deeply than [`MAX_DEPTH`].
pub fn is_text_too_deep(json: &[u8]) -> bool {
    brackets(json).any(|bracket| bracket.level > MAX_DEPTH)
}

/// Whether a value is nested more deeply than [`MAX_DEPTH`].
pub fn is_too_deep(value: &Value) -> bool {
    is_deeper_than(value, MAX_DEPTH)
}

fn is_deeper_than(value: &Value, levels: usize) -> bool {
    match value {
        Value::Array(items) => {
            levels == 0 || items.iter().any(|item| is_deeper_than(item, levels - 1))
        }
        Value::Object(entries) => {
            levels == 0
                || entries
                    .values()
                    .any(|entry| is_deeper_than(entry, levels - 1))
        }
        _ => false,
    }
}

/// Makes an answer readable, for when refusing it would hide the outcome of work that is already
/// done. Half a character becomes U+FFFD, and what is nested too deeply to parse becomes a string.
pub fn repair(json: &[u8]) -> Cow<'_, [u8]> {
    let mut repaired = match String::from_utf8_lossy(json) {
        Cow::Borrowed(_) => Cow::Borrowed(json),
        Cow::Owned(text) => Cow::Owned(text.into_bytes()),
    };
    for at in lone_surrogates(&repaired) {
        repaired.to_mut()[at..at + ESCAPE_BYTES].copy_from_slice(br"\ufffd");
    }
    flatten(&repaired).map_or(repaired, Cow::Owned)
}

/// Replaces each array or object that is nested too deeply to parse with a string that holds its
/// JSON. `None` if there is none.
pub fn flatten(json: &[u8]) -> Option<Vec<u8>> {
    let mut flat = Vec::new();
    let mut copied = 0;
    for part in unreadable_parts(json) {
        flat.extend_from_slice(&json[copied..part.start]);
        copied = part.end;
        let as_string = Value::from(String::from_utf8_lossy(&json[part]));
        flat.extend(as_string.to_string().into_bytes());
    }
    (copied > 0).then(|| [&flat, &json[copied..]].concat())
}

fn unreadable_parts(json: &[u8]) -> impl Iterator<Item = Range<usize>> {
    // At any one level, opening and closing brackets alternate.
    let mut edges = brackets(json).filter(|bracket| bracket.level == READABLE_DEPTH + 1);
    std::iter::from_fn(move || Some(edges.next()?.at..edges.next()?.at + 1))
}

struct Bracket {
    at: usize,
    /// The depth of the array or object that it opens or closes. The outermost is 1.
    level: usize,
}

/// Each bracket and brace that is not inside a string.
fn brackets(json: &[u8]) -> impl Iterator<Item = Bracket> {
    let mut level = 0_usize;
    outside_strings(json).filter_map(move |(at, byte)| match byte {
        b'[' | b'{' => {
            level += 1;
            Some(Bracket { at, level })
        }
        b']' | b'}' => {
            let closed = level;
            level = level.saturating_sub(1);
            Some(Bracket { at, level: closed })
        }
        _ => None,
    })
}

/// Each byte that is no part of a string, with its position.
fn outside_strings(json: &[u8]) -> impl Iterator<Item = (usize, u8)> {
    let mut in_string = false;
    let mut is_escaped = false;
    json.iter().copied().enumerate().filter(move |(_, byte)| {
        match byte {
            _ if is_escaped => is_escaped = false,
            b'\\' => is_escaped = in_string,
            b'"' => in_string = !in_string,
            _ => return !in_string,
        }
        false
    })
}

/// Where each escape starts that is one half of a UTF-16 pair, without the other. JavaScript writes
/// one when it cuts a string inside an emoji.
fn lone_surrogates(json: &[u8]) -> Vec<usize> {
    let mut lone = Vec::new();
    let mut at = 0;
    while let Some(offset) = json
        .get(at..)
        .and_then(|rest| rest.iter().position(|byte| *byte == b'\\'))
    {
        at += offset;
        at += match (code_unit(json, at), code_unit(json, at + ESCAPE_BYTES)) {
            (Some(0xD800..=0xDBFF), Some(0xDC00..=0xDFFF)) => 2 * ESCAPE_BYTES,
            (Some(0xD800..=0xDFFF), _) => {
                lone.push(at);
                ESCAPE_BYTES
            }
            // The escaped character may itself be a backslash.
            _ => 2,
        };
    }
    lone
}

fn code_unit(json: &[u8], at: usize) -> Option<u16> {
    let digits = json.get(at..at + ESCAPE_BYTES)?.strip_prefix(br"\u")?;
    u16::from_str_radix(std::str::from_utf8(digits).ok()?, 16).ok()
}

#[cfg(test)]
mod tests {
    use serde_json::json;

    use super::*;

    fn nested(levels: usize) -> String {
        format!(r#"{}"a\"]"{}"#, "[".repeat(levels), "]".repeat(levels))
    }

    fn repaired(json: &[u8]) -> Value {
        serde_json::from_slice(&repair(json)).unwrap()
    }

    #[test]
    fn the_limit_is_the_same_for_a_text_and_a_value() {
        assert!(!is_too_deep(&parse(nested(64).as_bytes()).unwrap()));
        assert!(is_too_deep(&serde_json::from_str(&nested(65)).unwrap()));
        for levels in [65, 100_000] {
            let refusal = parse::<Value>(nested(levels).as_bytes()).unwrap_err();
            assert_eq!(refusal.to_string(), "JSON may be at most 64 levels deep");
        }
        assert!(!is_text_too_deep(
            json!(["\\", "[".repeat(100)]).to_string().as_bytes()
        ));
    }

    #[test]
    fn a_number_is_kept_exactly_or_refused() {
        let exact = r#"[0, -0.0, 1.50, 1e3, 0.1, 18446744073709551615, -9223372036854775808,
            0.30000000000000004, true, false, "123456789012345678901234567890"]"#;
        parse::<Value>(exact.as_bytes()).unwrap();
        for number in [
            "18446744073709551617",
            "-9223372036854775809",
            "9007199254740993.0",
            "0.1234567890123456789",
            "1e-400",
        ] {
            let refusal = parse::<Value>(format!(r#"{{"id":{number}}}"#).as_bytes()).unwrap_err();
            assert!(refusal.to_string().contains(number), "{refusal}");
        }
    }

    #[test]
    fn half_a_character_is_replaced_and_a_whole_one_is_kept() {
        assert_eq!(
            repaired(br#"["a\ud83d", "\uDE80\ud83d\ud83d\ude80", "\\ud83d"]"#),
            json!(["a\u{fffd}", "\u{fffd}\u{fffd}🚀", "\\ud83d"])
        );
        assert_eq!(repaired(b"\"a\xf0\x9f\""), json!("a\u{fffd}"));
        assert_eq!(&*repair(b"\"\\"), b"\"\\");
    }

    #[test]
    fn what_is_too_deep_to_parse_is_kept_as_text() {
        let value = repaired(format!("[{0},{0},1]", nested(500)).as_bytes());
        let innermost = std::iter::successors(Some(&value[1]), |value| value.get(0))
            .last()
            .unwrap();
        assert_eq!(innermost, &json!(nested(500 + 1 - READABLE_DEPTH)));
        assert!(is_too_deep(&value) && value[2] == 1);
    }
}
