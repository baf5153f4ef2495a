//! Plain text with a program's output in it.

use super::document::{Document, Kind, Span};
use crate::outbound::OUTPUT_GUTTER;

/// Makes a block of code of each run of lines behind a gutter. Nothing else is markup.
pub(super) fn parse(source: &str) -> Document {
    let mut text = String::new();
    let mut spans: Vec<Span> = Vec::new();
    for (number, line) in source.split('\n').enumerate() {
        let end_of_previous = text.len();
        if number > 0 {
            text.push('\n');
        }
        let start = text.len();
        let Some(code) = line.strip_prefix(OUTPUT_GUTTER) else {
            text.push_str(line);
            continue;
        };
        text.push_str(code);
        match spans.last_mut() {
            Some(block) if block.range.end == end_of_previous => block.range.end = text.len(),
            _ => spans.push(Span {
                kind: Kind::CodeBlock {
                    language: String::new(),
                },
                range: start..text.len(),
                children: Vec::new(),
            }),
        }
    }
    Document { text, spans }
}
