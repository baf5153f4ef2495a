//! Names for the files that the pack makes.

const MAX_WORDS: usize = 6;
const MAX_CHARS: usize = 60;

/// The first words of a text as a file name with no extension, such as `a-red-fox-in-the-snow`.
pub fn file_stem(text: &str, fallback: &str) -> String {
    let words: Vec<_> = text
        .split(|c: char| !c.is_alphanumeric())
        .filter(|word| !word.is_empty())
        .take(MAX_WORDS)
        .collect();
    if words.is_empty() {
        return fallback.to_owned();
    }
    words
        .join("-")
        .to_lowercase()
        .chars()
        .take(MAX_CHARS)
        .collect()
}
