//! Spells a value so that it stays one segment of a path, one query value or one header's value.

use assent_gate::{ToolError, ToolResult};
use percent_encoding::{AsciiSet, NON_ALPHANUMERIC, percent_decode_str, utf8_percent_encode};

use crate::{
    say,
    template::{Template, Values, require_within},
};

/// All but the characters that mean nothing anywhere in an address.
const RESERVED: &AsciiSet = &NON_ALPHANUMERIC
    .remove(b'-')
    .remove(b'.')
    .remove(b'_')
    .remove(b'~');
const MAX_HEADER_KB: usize = 8;

pub fn encode(text: &str) -> String {
    utf8_percent_encode(text, RESERVED).to_string()
}

/// A query, or a form.
pub fn fill_pairs(pairs: &Template, values: &Values) -> ToolResult<String> {
    pairs.fill(values, |_, text| Ok(encode(&text)))
}

/// No spelling keeps `.`, `..` or nothing a segment of its own, so those are refused.
pub fn fill_segment(segment: &Template, values: &Values) -> ToolResult<String> {
    let refusal = |name: &str| ToolError::invalid(say::value_is_no_segment(name));
    let filled = segment.fill(values, |name, text| {
        if text.is_empty() {
            return Err(refusal(name));
        }
        Ok(encode(&text))
    })?;
    let is_dots = matches!(
        &*percent_decode_str(&filled).decode_utf8_lossy(),
        "." | ".."
    );
    match segment.placeholders().next() {
        Some(name) if is_dots => Err(refusal(name)),
        _ => Ok(filled),
    }
}

/// A server drops the space around a header's value, so it would get another value than was shown.
pub fn fill_header(value: &Template, values: &Values) -> ToolResult<String> {
    let filled = value.fill(values, |name, text| {
        if text.contains(char::is_control) || text.trim() != text {
            return Err(ToolError::invalid(say::value_unfit_for_header(name)));
        }
        Ok(text)
    })?;
    require_within(&filled, MAX_HEADER_KB, say::part_header)?;
    Ok(filled)
}
