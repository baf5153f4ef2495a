//! Decodes a document in the character set that it declares.

use std::sync::LazyLock;

use assent_base::text;
use encoding_rs::Encoding;
use regex::bytes::Regex;

/// Browsers look for a page's own declaration in its first 1,024 bytes. Many pages have it a little
/// later.
const HEAD_BYTES: usize = 4096;
const CHARSET: &str = r#"charset\s*=\s*["']?([\w.:-]+)"#;

static IN_MEDIA_TYPE: LazyLock<Regex> = LazyLock::new(|| pattern(""));
static IN_META_TAG: LazyLock<Regex> = LazyLock::new(|| pattern("<meta[^>]+"));

fn pattern(before: &str) -> Regex {
    Regex::new(&format!("(?i-u){before}{CHARSET}")).expect("the pattern is valid")
}

/// The character set that a `Content-Type` header names.
pub fn of_media_type(media_type: &str) -> Option<&'static Encoding> {
    Encoding::for_label(&IN_MEDIA_TYPE.captures(media_type.as_bytes())?[1])
}

/// The character set that a page's `<meta>` tag names.
pub fn of_page(html: &[u8]) -> Option<&'static Encoding> {
    Encoding::for_label(&IN_META_TAG.captures(html.get(..HEAD_BYTES).unwrap_or(html))?[1])
}

/// UTF-8 comes first, since servers often declare an older default, and other text is almost never
/// valid UTF-8.
pub fn decode(bytes: &[u8], declared: Option<&'static Encoding>) -> Option<String> {
    // ISO-2022-JP is written in ASCII's bytes, so it would pass for UTF-8.
    let as_utf8 = text::decode(bytes).filter(|_| declared != Some(encoding_rs::ISO_2022_JP));
    as_utf8.or_else(|| {
        Some(declared?.decode(bytes).0.into_owned()).filter(|text| !text.contains('\0'))
    })
}

#[test]
fn a_text_is_read_in_the_character_set_that_it_declares() {
    let latin = of_media_type("text/plain; Charset=\"ISO-8859-1\"");
    assert_eq!(decode(b"caf\xe9", latin).as_deref(), Some("café"));
    assert_eq!(decode("café".as_bytes(), latin).as_deref(), Some("café"));
    assert_eq!(decode(b"caf\xe9", of_media_type("text/plain")), None);

    let page =
        b"<META http-equiv=Content-Type content='text/html; charset=Shift_JIS'>\x93\xfa\x96\x7b";
    assert!(decode(page, of_page(page)).unwrap().ends_with("日本"));
}
