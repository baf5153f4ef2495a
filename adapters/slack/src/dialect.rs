//! mrkdwn, the markup of a section block. It carries what code writes, and a model's text where the
//! `markdown` block is refused. It can escape `&`, `<` and `>`, which prevents every ping. It
//! cannot escape its own marks, so invisible characters are put beside those instead.

use assent_adapter::{
    Part, Text,
    markdown::{self, Dialect, Style, escape_html, utf16_len},
};
use linkify::{LinkFinder, LinkKind};

/// The longest text of a section block, after escaping.
const SECTION_LIMIT: usize = 3000;
/// It is invisible and is no word boundary, so a mark after it opens no style.
const SOFT_HYPHEN: char = '\u{ad}';
/// It is invisible and is a word boundary, which Slack needs on the outside of a style.
const ZERO_WIDTH_SPACE: char = '\u{200b}';

pub fn render(text: &Text) -> Vec<Part> {
    match text {
        Text::Plain(_) => markdown::render(&Literal, text),
        Text::WithOutput(_) => markdown::render(&Mrkdwn, text),
        Text::Markdown(_) => {
            let tidy = |part: Part| Part {
                markup: drop_needless_spaces(&part.markup),
                ..part
            };
            markdown::render(&Mrkdwn, text)
                .into_iter()
                .map(tidy)
                .collect()
        }
    }
}

/// Whether the part has no markup, but mrkdwn would find some in it.
pub fn needs_plain_text(part: &Part) -> bool {
    !is_inert(&part.plain) && part.markup == escape_html(&part.plain)
}

fn fits(part: &Part) -> bool {
    utf16_len(&part.markup) <= SECTION_LIMIT
}

/// Text that must stay as it is, so nothing unseen is added to it. A `plain_text` block shows
/// anything faithfully but has no links, so addresses become links only where the words around them
/// are safe as mrkdwn.
struct Literal;

impl Dialect for Literal {
    fn fits(&self, part: &Part) -> bool {
        fits(part)
    }

    fn text(&self, text: &str) -> String {
        let is_link = |span: &linkify::Span<'_>| {
            span.kind().is_some()
                && span.as_str().starts_with("http")
                && !span.as_str().contains('|')
        };
        let spans: Vec<_> = LinkFinder::new()
            .kinds(&[LinkKind::Url])
            .spans(text)
            .collect();
        if !spans
            .iter()
            .all(|span| is_link(span) || is_inert(span.as_str()))
        {
            return escape_html(text);
        }
        let write = |span: &linkify::Span<'_>| {
            if is_link(span) {
                Mrkdwn.link(span.as_str(), None)
            } else {
                escape_html(span.as_str())
            }
        };
        spans.iter().map(write).collect()
    }
}

struct Mrkdwn;

impl Dialect for Mrkdwn {
    fn fits(&self, part: &Part) -> bool {
        fits(part)
    }

    fn text(&self, text: &str) -> String {
        let mut protected = String::with_capacity(text.len());
        for (at, c) in text.char_indices() {
            if opens_markup(text, at) {
                protected.push(SOFT_HYPHEN);
            }
            protected.push(c);
        }
        escape_html(&protected)
    }

    fn styled(&self, style: Style, markup: &str) -> String {
        let mark = match style {
            Style::Bold => '*',
            Style::Italic => '_',
            Style::Strike => '~',
        };
        format!("{ZERO_WIDTH_SPACE}{mark}{markup}{mark}{ZERO_WIDTH_SPACE}")
    }

    fn link(&self, url: &str, label: Option<&str>) -> String {
        match label {
            Some(label) => format!("<{}|{}>", escape_html(url), escape_html(label)),
            None => format!("<{}>", escape_html(url)),
        }
    }

    fn code(&self, code: &str) -> String {
        if code.contains('`') {
            self.text(code)
        } else {
            format!(
                "{ZERO_WIDTH_SPACE}`{}`{ZERO_WIDTH_SPACE}",
                escape_html(code)
            )
        }
    }

    /// Slack would show a language as the first line of the code.
    fn code_block(&self, _language: &str, code: &str) -> String {
        format!(
            "```\n{}\n```",
            escape_html(code).replace("``", &format!("`{SOFT_HYPHEN}`{SOFT_HYPHEN}"))
        )
    }

    fn quote(&self, markup: &str) -> String {
        format!("> {}", markup.replace('\n', "\n> "))
    }
}

/// Whether mrkdwn shows the text as it is.
fn is_inert(text: &str) -> bool {
    text.char_indices()
        .all(|(at, _)| !opens_markup(text, at) && !opens_emoji(text, at))
}

/// Marks inside a word or before a space, as in `snake_case` and `2 * 3`, are left alone.
fn opens_markup(text: &str, at: usize) -> bool {
    let before = text[..at].chars().next_back();
    let mut rest = text[at..].chars();
    match rest.next() {
        Some('`') => true,
        Some('>') => before.is_none_or(|c| c == '\n'),
        Some('*' | '_' | '~') => {
            !before.is_some_and(char::is_alphanumeric)
                && !rest.next().is_some_and(char::is_whitespace)
        }
        _ => false,
    }
}

fn opens_emoji(text: &str, at: usize) -> bool {
    let Some(rest) = text[at..].strip_prefix(':') else {
        return false;
    };
    let after = rest.trim_start_matches(|c: char| c.is_alphanumeric() || "_+-".contains(c));
    after.len() < rest.len() && after.starts_with(':')
}

/// Keeps a zero-width space only where a style touches a word, as it always does in a script
/// without spaces.
fn drop_needless_spaces(markup: &str) -> String {
    let wordlike = |c: char| c.is_alphanumeric() || !(c.is_ascii() || c.is_whitespace());
    let mut tidy = String::with_capacity(markup.len());
    for piece in markup.split(ZERO_WIDTH_SPACE) {
        if !tidy.is_empty()
            && !piece.is_empty()
            && (tidy.ends_with(wordlike) || piece.starts_with(wordlike))
        {
            tidy.push(ZERO_WIDTH_SPACE);
        }
        tidy += piece;
    }
    tidy
}
