//! The trait that describes a platform's markup, and helpers for implementing it.

use crate::outbound::Part;

/// A platform's markup. An argument named `markup` is already rendered; every other one is raw, and
/// the dialect must escape it. The defaults write plain text.
pub trait Dialect {
    /// Whether the platform takes this as one message.
    fn fits(&self, part: &Part) -> bool;

    /// Escapes text, newlines included, so that it shows as it is and pings nobody.
    fn text(&self, text: &str) -> String;

    /// Applies a style. `markup` is on one line, and neither starts nor ends with a space. A
    /// heading arrives as a bold line.
    fn styled(&self, _style: Style, markup: &str) -> String {
        markup.to_owned()
    }

    /// Writes a link, which shows its address if it has no label. `url` holds no space, control
    /// character, backtick or any of `<>"|\`.
    fn link(&self, url: &str, label: Option<&str>) -> String {
        match label {
            Some(label) => self.text(&format!("{label} ({url})")),
            None => self.text(url),
        }
    }

    /// Writes inline code, which is on one line.
    fn code(&self, code: &str) -> String {
        self.text(code)
    }

    /// Writes a block of code, which stands on lines of its own. `language` may be empty, and holds
    /// only ASCII letters, digits and `+#_-`.
    fn code_block(&self, _language: &str, code: &str) -> String {
        self.text(code)
    }

    /// Writes a block quote, which stands on lines of its own. It may hold code blocks, but no
    /// other quote.
    fn quote(&self, markup: &str) -> String {
        let mark = self.text("> ");
        format!("{mark}{}", markup.replace('\n', &format!("\n{mark}")))
    }

    /// Whether the platform draws tables. If not, they are rewritten as paragraphs.
    fn has_tables(&self) -> bool {
        false
    }

    /// Writes a table, which stands on lines of its own. Each cell is markup on one line. In a
    /// table that was split, rows may differ in length.
    fn table(&self, rows: &[Vec<&str>]) -> String {
        let lines: Vec<_> = rows.iter().map(|cells| cells.join(" | ")).collect();
        lines.join("\n")
    }
}

/// An inline style.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Style {
    Bold,
    Italic,
    Strike,
}

/// The dialect of [`Part::plain`].
pub(super) struct Unmarked;

impl Dialect for Unmarked {
    fn fits(&self, _part: &Part) -> bool {
        true
    }

    fn text(&self, text: &str) -> String {
        text.to_owned()
    }
}

/// Counts UTF-16 units. Use it where a platform's limit is in "characters", since no other way of
/// counting those gives more.
pub fn utf16_len(text: &str) -> usize {
    text.chars().map(char::len_utf16).sum()
}

/// Escapes `&`, `<` and `>`. That is also enough for a link's URL inside double quotes.
pub fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
