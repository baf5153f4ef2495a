use crate::Part;

/// A platform's markup. An argument named `markup` is already rendered; every other one is raw, and
/// the dialect must escape it. The defaults write plain text.
pub trait Dialect {
    /// Whether the platform takes this as one message.
    fn fits(&self, part: &Part) -> bool;

    /// Escapes text, newlines included, so that it shows as it is and pings nobody.
    fn text(&self, text: &str) -> String;

    /// `markup` is on one line, and neither starts nor ends with a space. A heading is a bold line.
    fn styled(&self, _style: Style, markup: &str) -> String {
        markup.to_owned()
    }

    /// `url` holds no space, control character, backtick or any of `<>"|\`. With no label, it is
    /// shown itself.
    fn link(&self, url: &str, label: Option<&str>) -> String {
        match label {
            Some(label) => self.text(&format!("{label} ({url})")),
            None => self.text(url),
        }
    }

    /// `code` is on one line.
    fn code(&self, code: &str) -> String {
        self.text(code)
    }

    /// It has its lines to itself. `language` may be empty, and holds only ASCII letters, digits
    /// and `+#_-`.
    fn code_block(&self, _language: &str, code: &str) -> String {
        self.text(code)
    }

    /// It has its lines to itself, and may hold code blocks but no other quote.
    fn quote(&self, markup: &str) -> String {
        let mark = self.text("> ");
        format!("{mark}{}", markup.replace('\n', &format!("\n{mark}")))
    }
}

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

/// The safe way to count where a platform's limit is in "characters": no other count of them is
/// higher.
pub fn utf16_len(text: &str) -> usize {
    text.chars().map(char::len_utf16).sum()
}

/// Escapes `&`, `<` and `>`. That is also enough for a link's URL inside double quotes.
pub fn escape_html(text: &str) -> String {
    text.replace('&', "&amp;")
        .replace('<', "&lt;")
        .replace('>', "&gt;")
}
