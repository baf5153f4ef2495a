//! Outside text: read from a file, and made fit to show.

mod excerpt;

use std::{borrow::Cow, fmt::Write, io, path::Path};

pub use excerpt::{first_and_last_words, first_words, last_words};
use icu_properties::{
    CodePointMapData, CodePointSetData,
    props::{DefaultIgnorableCodePoint, ExtendedPictographic, GeneralCategory},
};
use unicode_segmentation::UnicodeSegmentation;

/// It passes for a space.
const BLANK_BRAILLE_CELL: char = '\u{2800}';

/// Decodes a file as UTF-8, or as UTF-16 if its byte-order mark says so. Returns `None` if it is
/// not text.
pub fn decode(bytes: &[u8]) -> Option<String> {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (!malformed && !text.contains('\0')).then(|| text.into_owned())
}

/// Like [`decode`], but what cannot be read becomes U+FFFD. Also returns whether there was any.
pub fn decode_lossy(bytes: &[u8]) -> (Cow<'_, str>, bool) {
    let (text, _, malformed) = encoding_rs::UTF_8.decode(bytes);
    (text, malformed)
}

/// Reads a text file, in any encoding that [`decode`] takes and with any system's line ends.
pub fn read_file(path: &Path) -> io::Result<String> {
    let text = decode(&std::fs::read(path)?)
        .ok_or_else(|| io::Error::other("it is not plain UTF-8 text; save it as that"))?;
    Ok(with_unix_line_ends(&text))
}

/// The ASCII character of which this is the full-width form, or else the character itself.
pub fn narrow(c: char) -> char {
    const OFFSET: u32 = '！' as u32 - '!' as u32;
    match c {
        '！'..='～' => char::from_u32(u32::from(c) - OFFSET).unwrap_or(c),
        '\u{3000}' => ' ',
        _ => c,
    }
}

pub fn with_unix_line_ends(text: &str) -> String {
    text.replace("\r\n", "\n").replace('\r', "\n")
}

/// The first `limit` characters, with an ellipsis if there were more.
pub fn clip(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", &text[..end]),
        None => text.to_owned(),
    }
}

/// Makes outside text [`visible`] and keeps it on one line, so that it cannot pass for the next
/// line of a prompt.
pub fn one_line(text: &str) -> String {
    visible(text).replace('\n', " ↵ ")
}

/// Spells out each character that would not be seen, or that would change how others are. An emoji
/// keeps its joiners.
pub fn visible(text: &str) -> String {
    let mut shown = String::with_capacity(text.len());
    for cluster in text.graphemes(true) {
        let mut before = None;
        let mut characters = cluster.chars().peekable();
        while let Some(c) = characters.next() {
            let in_emoji = match c {
                '\u{fe0f}' => before.is_some_and(is_pictograph),
                '\u{200d}' => characters.peek().copied().is_some_and(is_pictograph),
                _ => false,
            };
            if is_hidden(c) && !in_emoji {
                let _ = write!(shown, "⟨U+{:04X}⟩", u32::from(c));
            } else {
                shown.push(c);
            }
            before = Some(c);
        }
    }
    shown
}

fn is_pictograph(c: char) -> bool {
    CodePointSetData::new::<ExtendedPictographic>().contains(c)
}

fn is_hidden(c: char) -> bool {
    use GeneralCategory::{
        Control, Format, LineSeparator, ParagraphSeparator, PrivateUse, Unassigned,
    };
    if c.is_ascii() {
        return c.is_ascii_control() && c != '\n' && c != '\t';
    }
    let category = CodePointMapData::<GeneralCategory>::new().get(c);
    let has_no_glyph = matches!(
        category,
        Control | Format | LineSeparator | ParagraphSeparator | PrivateUse | Unassigned
    );
    let is_ignorable = CodePointSetData::new::<DefaultIgnorableCodePoint>().contains(c);
    has_no_glyph || is_ignorable || c == BLANK_BRAILLE_CELL
}

/// Writes a number with commas between its thousands, as in `12,345`.
pub fn with_thousands(number: u64) -> String {
    let digits = number.to_string();
    let groups = digits.as_bytes().rchunks(3).rev();
    let groups: Vec<_> = groups.map(String::from_utf8_lossy).collect();
    groups.join(",")
}

/// Writes `1 file` or `2 files`, for text that is not in the catalogue.
pub fn count<N: std::fmt::Display>(number: N, noun: &str) -> String {
    let number = number.to_string();
    format!("{number} {noun}{}", if number == "1" { "" } else { "s" })
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_file_is_read_as_editors_and_shells_save_it() {
        for saved in [
            &b"k\xc3\xa9y"[..],
            b"\xef\xbb\xbfk\xc3\xa9y",
            b"\xff\xfek\0\xe9\0y\0",
            b"\xfe\xff\0k\0\xe9\0y",
        ] {
            assert_eq!(decode(saved).as_deref(), Some("kéy"));
        }
        assert_eq!([decode(b"k\xe9y"), decode(b"k\0e\0y\0")], [None, None]);
    }

    #[test]
    fn hidden_characters_are_spelt_out_and_emoji_are_not() {
        assert_eq!(
            visible("a\u{202e}b\u{200b}\r\u{e0041}\u{3164}"),
            "a⟨U+202E⟩b⟨U+200B⟩⟨U+000D⟩⟨U+E0041⟩⟨U+3164⟩"
        );
        assert_eq!(visible("👩‍👩‍👧 ❤️ für 皆さん"), "👩‍👩‍👧 ❤️ für 皆さん");
        assert_eq!(
            visible("a\u{200d}b ❤\u{fe0f}\u{fe0f}"),
            "a⟨U+200D⟩b ❤\u{fe0f}⟨U+FE0F⟩"
        );
    }
}
