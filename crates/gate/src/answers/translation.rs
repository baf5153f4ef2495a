//! Puts another language's words for an answer into English, by its file's `words-answers`. Every
//! language's count for everyone.

use std::{cmp::Reverse, sync::LazyLock};

use assent_base::language::Language;

static ALL: LazyLock<Vec<AnswerWords>> =
    LazyLock::new(|| Language::others().map(AnswerWords::of).collect());

/// What to replace with what, longest first.
struct AnswerWords(Vec<(String, String)>);

impl AnswerWords {
    fn of(language: Language) -> Self {
        // In a language with spaces, only whole words count.
        let edge = if language.has_spaces() { " " } else { "" };
        let mut rows = Vec::new();
        for (word, english) in language.table("words-answers") {
            let word = word.to_lowercase();
            rows.push((format!("{edge}{word}{edge}"), format!(" {english} ")));
        }
        rows.sort_by_key(|(word, _)| Reverse(word.len()));
        Self(rows)
    }

    fn replace_in(&self, mut text: String) -> String {
        for (word, english) in &self.0 {
            if text.contains(word.as_str()) {
                text = text.replace(word.as_str(), english);
            }
        }
        text
    }
}

/// The words with spaces between them, and those that a language has for an answer in English.
pub fn in_english(words: &[&str]) -> String {
    let text = format!(" {} ", words.join(" "));
    ALL.iter().fold(text, |text, it| it.replace_in(text))
}

#[test]
fn a_further_language_needs_only_its_words() {
    use assent_base::language::Messages;
    static GERMAN: Messages = Messages::new("de", "words-answers =\n    Ja = yes\n    für = for\n");
    let words = AnswerWords::of(Language::of(&GERMAN));
    assert_eq!(words.replace_in(" ja für jahre ".into()), " yes for jahre ");
}
