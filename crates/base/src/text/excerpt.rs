//! Shortening a tool's output without cutting a word.
//!
//! Secrets are struck out later, by their whole text. Half of one would not be recognised, and
//! would be shown.

/// The first words, in at most `limit` characters and an ellipsis.
pub fn first_words(text: &str, limit: usize) -> String {
    match text.char_indices().nth(limit) {
        Some((end, _)) => format!("{}…", up_to_a_break(text, end)),
        None => text.to_owned(),
    }
}

/// The last words, in an ellipsis and at most `limit` characters.
pub fn last_words(text: &str, limit: usize) -> String {
    match text.char_indices().nth_back(limit) {
        Some((before, _)) => format!("…{}", from_a_break(text, before)),
        None => text.to_owned(),
    }
}

/// A little of the start and all the rest from the end, which is where a failure's cause usually
/// is.
pub fn first_and_last_words(text: &str, limit: usize) -> String {
    if text.chars().nth(limit).is_none() {
        return text.to_owned();
    }
    let first = first_words(text, limit / 5);
    let last = last_words(text, limit - limit / 5);
    format!("{first} {}", last.trim_start_matches('…'))
}

/// What comes before the last break that starts at or before `end`.
fn up_to_a_break(text: &str, end: usize) -> &str {
    let head = &text[..text.ceil_char_boundary(end + 1)];
    let cut = head
        .rfind(char::is_whitespace)
        .filter(|cut| *cut >= end / 2)
        .or_else(|| head.rfind(is_break));
    head[..cut.unwrap_or(0)].trim_end()
}

/// What comes after the first break that starts at or after `start`.
fn from_a_break(text: &str, start: usize) -> &str {
    let tail = &text[start..];
    let cut = tail
        .find(char::is_whitespace)
        .filter(|cut| *cut <= tail.len() / 2)
        .or_else(|| tail.find(is_break));
    cut.map_or("", |cut| {
        tail[tail.ceil_char_boundary(cut + 1)..].trim_start()
    })
}

/// For text with few spaces, such as JSON or Japanese: a character that no key or token holds.
fn is_break(c: char) -> bool {
    c.is_whitespace() || !c.is_ascii() || c == '"'
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn no_cut_falls_inside_a_word() {
        const SECRET: &str = "ZZ-ZZZ/ZZ+ZZ_ZZ.ZZZ";
        for text in [
            format!("a {SECRET} b ").repeat(9),
            format!("\"{SECRET}\",").repeat(9),
            format!("鍵{SECRET}").repeat(9),
        ] {
            for limit in 0..text.len() {
                for shorten in [first_words, last_words, first_and_last_words] {
                    let short = shorten(&text, limit);
                    assert!(!short.replace(SECRET, "").contains('Z'), "{short}");
                    assert!(short.chars().count() <= limit + 2, "{short}");
                }
            }
        }
    }

    #[test]
    fn the_end_is_kept() {
        assert_eq!(
            first_and_last_words("one two three four five six seven eight", 20),
            "one… six seven eight"
        );
        assert_eq!(first_and_last_words("one two", 7), "one two");
        assert_eq!(last_words("とても長い出力の最後に原因", 5), "…最後に原因");
    }
}
