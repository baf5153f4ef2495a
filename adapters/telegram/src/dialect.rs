//! Telegram's HTML.

use std::ops::Range;

use assent_adapter::{
    Part,
    markdown::{Dialect, Style, escape_html, utf16_len},
};

const MAX_TEXT_UNITS: usize = 4096;
const MAX_MARKUP_BYTES: usize = 32_768;
/// Telegram drops any formatting past this many pieces.
const MAX_ENTITIES: usize = 100;

pub struct Html;

impl Dialect for Html {
    /// The limit is on the text as shown, which is never longer than the plain fallback.
    fn fits(&self, part: &Part) -> bool {
        utf16_len(&part.plain) <= MAX_TEXT_UNITS
            && part.markup.len() <= MAX_MARKUP_BYTES
            && part.markup.matches("</").count() <= MAX_ENTITIES
    }

    fn text(&self, text: &str) -> String {
        if !text.contains('@') {
            return escape_html(text);
        }
        let word = |word: &str| {
            let end = word.trim_end().trim_end_matches(['.', ',', ')']).len();
            let (url, rest) = word.split_at(end);
            // Showing the name in `https://example.org/@acme` as code would break the link, and
            // inside a link it pings nobody.
            if url.contains("/@") && is_site(url) {
                anchor(url, url) + rest
            } else {
                without_pings(word)
            }
        };
        text.split_inclusive(char::is_whitespace)
            .map(word)
            .collect()
    }

    fn styled(&self, style: Style, markup: &str) -> String {
        let tag = match style {
            Style::Bold => 'b',
            Style::Italic => 'i',
            Style::Strike => 's',
        };
        format!("<{tag}>{markup}</{tag}>")
    }

    fn link(&self, url: &str, label: Option<&str>) -> String {
        let shown = label.unwrap_or(url);
        // Telegram drops a link that it does not like, which would leave a name in its label live.
        if usernames(shown).next().is_some() && !is_site(url) {
            without_pings(shown)
        } else {
            anchor(url, shown)
        }
    }

    fn code(&self, code: &str) -> String {
        format!("<code>{}</code>", escape_html(code))
    }

    fn code_block(&self, language: &str, code: &str) -> String {
        match language {
            "" => format!("<pre>{}</pre>", escape_html(code)),
            _ => format!(
                "<pre><code class=\"language-{language}\">{}</code></pre>",
                escape_html(code)
            ),
        }
    }

    fn quote(&self, markup: &str) -> String {
        format!("<blockquote>{markup}</blockquote>")
    }
}

fn anchor(url: &str, label: &str) -> String {
    format!(
        "<a href=\"{}\">{}</a>",
        escape_html(url),
        escape_html(label)
    )
}

/// A web address that Telegram keeps as a link.
fn is_site(url: &str) -> bool {
    let host = url
        .strip_prefix("https://")
        .or(url.strip_prefix("http://"))
        .and_then(|rest| rest.split('/').next());
    let is_label = |label: &str| {
        !label.is_empty() && label.chars().all(|c| c.is_ascii_alphanumeric() || c == '-')
    };
    host.is_some_and(|host| host.contains('.') && host.split('.').all(is_label))
        && !url.contains('"')
}

/// Escapes text, and shows each `@name` in it as code, so that it pings nobody.
fn without_pings(text: &str) -> String {
    let mut markup = String::new();
    let mut at = 0;
    for name in usernames(text) {
        markup += &escape_html(&text[at..name.start]);
        at = name.end;
        markup += &Html.code(&text[name]);
    }
    markup + &escape_html(&text[at..])
}

/// Each `@name` that could ping someone unless it is shown as code. An `@` at the very end counts
/// too, as the name may follow in another style.
pub fn usernames(text: &str) -> impl Iterator<Item = Range<usize>> {
    let mut last_end = 0;
    text.match_indices('@').filter_map(move |(at, _)| {
        let after = &text[at + 1..];
        let name = after
            .bytes()
            .take_while(|&byte| byte.is_ascii_alphanumeric() || byte == b'_')
            .count();
        let in_email = text[last_end..at].ends_with(|c: char| c.is_ascii_alphanumeric());
        (!in_email && (name > 0 || after.is_empty())).then(|| {
            last_end = at + 1 + name;
            at..last_end
        })
    })
}
