//! Discord's Markdown, in which a backslash escapes any punctuation.

use assent_adapter::{
    Part,
    markdown::{Dialect, Style, utf16_len},
};
use linkify::{LinkFinder, LinkKind};

const MESSAGE_LIMIT: usize = 2000;
/// Nothing can be escaped in code, so a zero-width space keeps backticks there from closing it.
const SEPARATED_BACKTICKS: &str = "`\u{200b}`\u{200b}";

pub struct Markup;

impl Dialect for Markup {
    fn fits(&self, part: &Part) -> bool {
        utf16_len(&part.markup) <= MESSAGE_LIMIT
    }

    /// Discord finds addresses before escapes, so a backslash inside one would be shown. They go in
    /// brackets instead.
    fn text(&self, text: &str) -> String {
        let write = |span: linkify::Span<'_>| match span.as_str() {
            url if span.kind().is_some() && url.starts_with("http") => self.link(url, None),
            words => escape(words),
        };
        LinkFinder::new()
            .kinds(&[LinkKind::Url])
            .spans(text)
            .map(write)
            .collect()
    }

    fn styled(&self, style: Style, markup: &str) -> String {
        let mark = match style {
            Style::Bold => "**",
            Style::Italic => "*",
            Style::Strike => "~~",
        };
        format!("{mark}{markup}{mark}")
    }

    /// Discord will not put a link behind a label that holds brackets or looks like an address.
    fn link(&self, url: &str, label: Option<&str>) -> String {
        match label {
            None => format!("<{url}>"),
            Some(label) if label.contains(['[', ']']) || label.contains("://") => {
                format!("{} (<{url}>)", escape(label))
            }
            Some(label) => format!(
                "[{}](<{}>)",
                escape(label),
                url.replace('(', "%28").replace(')', "%29")
            ),
        }
    }

    fn code(&self, code: &str) -> String {
        if code.contains('`') {
            format!("`` {} ``", code.replace("``", SEPARATED_BACKTICKS))
        } else {
            format!("`{code}`")
        }
    }

    fn code_block(&self, language: &str, code: &str) -> String {
        let code = if code.contains("```") {
            &code.replace("``", SEPARATED_BACKTICKS)
        } else {
            code
        };
        format!("```{language}\n{code}\n```")
    }

    fn quote(&self, markup: &str) -> String {
        format!("> {}", markup.replace('\n', "\n> "))
    }
}

/// A piece of text may follow a line break, so its start counts as the start of a line.
fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for line in text.split_inclusive('\n') {
        let indented = line.trim_start_matches(' ');
        let first = line.len() - indented.len();
        let after_number = line.len()
            - indented
                .trim_start_matches(|c: char| c.is_ascii_digit())
                .len();
        for (at, c) in line.char_indices() {
            let rest = &line[at + c.len_utf8()..];
            let is_markup = match c {
                '\\' | '*' | '_' | '~' | '`' | '|' | '[' | '<' => true,
                '#' | '>' | '-' | '+' => at == first,
                '.' => at == after_number && at > first,
                ':' => rest.starts_with('/') || names_emoji(rest),
                _ => false,
            };
            if is_markup {
                escaped.push('\\');
            }
            escaped.push(c);
        }
    }
    escaped
}

fn names_emoji(after_colon: &str) -> bool {
    let after_name =
        after_colon.trim_start_matches(|c: char| c.is_alphanumeric() || "_+-".contains(c));
    after_name.len() < after_colon.len() && after_name.starts_with(':')
}
