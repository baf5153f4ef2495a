//! Text with its markup held beside it, so that any stretch of it can be rendered on its own.

use std::ops::Range;

use super::dialect::{Dialect, Style};

/// Parsed text: the characters that are shown, and a tree of the markup over them.
pub(super) struct Document {
    pub text: String,
    pub spans: Vec<Span>,
}

/// A range of the text that has some markup. Siblings are in order and do not overlap.
pub(super) struct Span {
    pub kind: Kind,
    pub range: Range<usize>,
    pub children: Vec<Span>,
}

#[derive(PartialEq)]
pub(super) enum Kind {
    Styled(Style),
    Quote,
    /// Its text has a line for each row, with tabs between the cells.
    Table,
    Link {
        url: String,
        bare: bool,
    },
    Code,
    CodeBlock {
        language: String,
    },
}

impl Kind {
    /// Whether it can hold only text, and no other span.
    pub fn is_leaf(&self) -> bool {
        !matches!(self, Self::Styled(_) | Self::Quote | Self::Table)
    }
}

/// The link or code that a cut at this offset would fall inside.
pub(super) fn leaf_around(spans: &[Span], at: usize) -> Option<&Kind> {
    let span = overlapping(spans, at..at).next()?;
    if span.kind.is_leaf() {
        Some(&span.kind)
    } else {
        leaf_around(&span.children, at)
    }
}

fn overlapping(spans: &[Span], range: Range<usize>) -> impl Iterator<Item = &Span> {
    let first = spans.partition_point(|span| span.range.end <= range.start);
    spans[first..]
        .iter()
        .take_while(move |span| span.range.start < range.end)
}

/// Renders a stretch of `text`, with as much of each span as lies in it.
pub(super) fn write(
    dialect: &impl Dialect,
    text: &str,
    spans: &[Span],
    range: Range<usize>,
) -> String {
    let mut markup = String::new();
    let mut at = range.start;
    for span in overlapping(spans, range.clone()) {
        let inside = span.range.start.max(range.start)..span.range.end.min(range.end);
        markup += &dialect.text(&text[at..inside.start]);
        at = inside.end;
        markup += &write_span(dialect, text, span, inside);
    }
    markup + &dialect.text(&text[at..range.end])
}

fn write_span(dialect: &impl Dialect, text: &str, span: &Span, range: Range<usize>) -> String {
    let words = &text[range.clone()];
    match &span.kind {
        _ if words.trim().is_empty() => dialect.text(words),
        Kind::Styled(style) => write_styled(dialect, text, *style, &span.children, range),
        Kind::Quote => dialect.quote(&write(dialect, text, &span.children, range)),
        Kind::Table => {
            let markup = write(dialect, text, &span.children, range);
            let rows = markup.lines().map(|row| row.split('\t').collect());
            dialect.table(&rows.collect::<Vec<_>>())
        }
        Kind::Link { url, bare: false } => dialect.link(url, Some(words)),
        Kind::Link { url, bare: true } if range == span.range => dialect.link(url, None),
        Kind::Link { .. } => dialect.text(words),
        Kind::Code => dialect.code(words),
        Kind::CodeBlock { language } => dialect.code_block(language, words),
    }
}

/// Markdown-like dialects lose a style that spans lines or starts or ends with a space.
fn write_styled(
    dialect: &impl Dialect,
    text: &str,
    style: Style,
    spans: &[Span],
    range: Range<usize>,
) -> String {
    let mut markup = String::new();
    let mut at = range.start;
    for line in text[range].split_inclusive('\n') {
        let start = at + line.len() - line.trim_start().len();
        let end = start + line.trim().len();
        markup += &dialect.text(&text[at..start]);
        if start < end {
            markup += &dialect.styled(style, &write(dialect, text, spans, start..end));
        }
        at += line.len();
        markup += &dialect.text(&text[end..at]);
    }
    markup
}
