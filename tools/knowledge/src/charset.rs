//! Decodes a document in the character set that it declares.

use std::{borrow::Cow, sync::LazyLock};

use assent_base::text;
use encoding_rs::Encoding;
use regex::bytes::Regex;

/// Browsers also honour a declaration that comes after long scripts or styles.
const HEAD_BYTES: usize = 1 << 20;
const LABEL: &str = r#"\s*=\s*["']?\s*([\w.:-]+)"#;

static IN_MEDIA_TYPE: LazyLock<Regex> = LazyLock::new(|| pattern("charset"));
/// A comment is matched too, so that a declaration inside it is passed over.
static IN_PAGE: LazyLock<Regex> =
    LazyLock::new(|| pattern(r"<!--(?s:.*?)(?:-->|$)|(?:<meta[^<>]+charset|<\?xml[^<>]+encoding)"));

fn pattern(before: &str) -> Regex {
    Regex::new(&format!("(?i-u){before}{LABEL}")).expect("the pattern is valid")
}

/// The character set that a `Content-Type` header names.
pub fn of_media_type(media_type: &str) -> Option<&'static Encoding> {
    Encoding::for_label(&IN_MEDIA_TYPE.captures(media_type.as_bytes())?[1])
}

/// The character set that a page's `<meta>` tag or XML declaration names.
pub fn of_page(html: &[u8]) -> Option<&'static Encoding> {
    let named = IN_PAGE
        .captures_iter(html.get(..HEAD_BYTES).unwrap_or(html))
        .find_map(|found| Encoding::for_label(found.get(1)?.as_bytes()))?;
    // A declaration that could be read a byte at a time is not in UTF-16, whatever it says.
    Some(named.output_encoding())
}

/// Decodes by the first declaration that fits the bytes. UTF-8 comes before them all, since servers
/// often declare an older default, and other text is almost never valid UTF-8.
pub fn decode(bytes: &[u8], declared: &[&'static Encoding]) -> Option<String> {
    // ISO-2022-JP is written in ASCII's bytes, so it would pass for UTF-8.
    let as_utf8 = text::decode(bytes).filter(|_| !declared.contains(&encoding_rs::ISO_2022_JP));
    as_utf8.or_else(|| {
        let mut readings = declared.iter().map(|charset| charset.decode(bytes).0);
        readings.find(|text| is_readable(text)).map(Cow::into_owned)
    })
}

/// A few broken characters do not spoil a page, but a wrong character set breaks most that are not
/// ASCII.
fn is_readable(text: &str) -> bool {
    let beyond_ascii = text.chars().filter(|c| !c.is_ascii()).count();
    let broken = text.matches(char::REPLACEMENT_CHARACTER).count();
    broken * 10 <= beyond_ascii && !text.contains('\0')
}

#[test]
fn a_text_is_read_in_the_character_set_that_it_declares() {
    let latin = [of_media_type("text/plain; Charset=\"ISO-8859-1\"").unwrap()];
    assert_eq!(decode(b"caf\xe9", &latin).as_deref(), Some("café"));
    assert_eq!(decode("café".as_bytes(), &latin).as_deref(), Some("café"));
    assert_eq!(of_media_type("text/plain"), None);
    assert_eq!(decode(b"caf\xe9", &[]), None);

    for head in [
        "<META http-equiv=Content-Type content='text/html; charset=Shift_JIS'>",
        "<?xml version='1.0' encoding='Shift_JIS'?>",
        "<!-- <meta charset=koi8-r> --><meta charset=sjis>",
        &format!("<style>{}</style><meta charset=sjis>", " ".repeat(50_000)),
    ] {
        let page = [head.as_bytes(), b"\x93\xfa\x96\x7b"].concat();
        let declared = [of_page(&page).unwrap()];
        assert!(decode(&page, &declared).unwrap().ends_with("日本"));
    }
}

#[test]
fn a_declaration_that_does_not_fit_is_not_believed() {
    use encoding_rs::{UTF_8, WINDOWS_1252};
    assert_eq!(decode(b"caf\xe9", &[UTF_8]), None);
    let second = decode(b"caf\xe9", &[UTF_8, WINDOWS_1252]);
    assert_eq!(second.as_deref(), Some("café"));
}
