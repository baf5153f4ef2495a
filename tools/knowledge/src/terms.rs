//! Cuts a text into the terms that keyword search stores and looks for.

use unicode_normalization::{UnicodeNormalization, char::is_combining_mark};
use unicode_segmentation::UnicodeSegmentation;

/// A text's words, without case or accents. Scripts that have no spaces are cut into single
/// characters, which neither database would do itself.
pub fn terms(text: &str) -> Vec<String> {
    let is_accent = |c: &char| ('\u{300}'..='\u{36f}').contains(c);
    let mut plain = String::new();
    for c in text.nfkd().filter(|c| !is_accent(c)).nfc() {
        // Korean has spaces, but joins its particles to the word.
        if ('가'..='힣').contains(&c) {
            plain.extend([' ', c, ' '])
        } else {
            plain.push(c)
        }
    }
    let plain = plain.to_lowercase();
    let parts = plain
        .unicode_words()
        .flat_map(|word| word.split(|c: char| !c.is_alphanumeric() && !is_combining_mark(c)));
    parts
        .filter(|part| !part.is_empty())
        .map(str::to_owned)
        .collect()
}

#[test]
fn a_korean_word_shares_its_terms_with_its_inflected_forms() {
    assert_eq!(terms("환불은 Café"), ["환", "불", "은", "cafe"]);
}
