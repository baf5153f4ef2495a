//! One row of a language's `words-times`, such as `<hour>時半 = <hour>:30`.

use assent_base::language::Language;

use crate::{say, spell};

/// No number in a time is longer than a year.
const MAX_DIGITS: usize = 4;

/// A pattern, and the English for what matches it.
pub struct Rule {
    pattern: Vec<Part>,
    english: String,
}

enum Part {
    Words(String),
    /// White space, or nothing.
    Space,
    /// A name in angle brackets, which stands for a number or a weekday.
    Slot(String),
}

/// The words that can fill a slot.
pub struct SlotWords {
    /// The words for 1, 2, 3 and so on.
    numbers: Vec<String>,
    weekdays: Vec<String>,
    english_weekdays: Vec<String>,
    english_months: Vec<String>,
}

impl Rule {
    pub fn new(written: &str, english: &str) -> Self {
        let mut pattern = Vec::new();
        for (position, word) in written.to_lowercase().split_whitespace().enumerate() {
            if position > 0 {
                pattern.push(Part::Space);
            }
            for piece in word.split_inclusive('>') {
                let (words, slot) = piece.split_at(piece.find('<').unwrap_or(piece.len()));
                if !words.is_empty() {
                    pattern.push(Part::Words(words.to_owned()));
                }
                if !slot.is_empty() {
                    pattern.push(Part::Slot(slot.to_owned()));
                }
            }
        }
        Self {
            pattern,
            english: english.to_owned(),
        }
    }

    /// If `text` starts with the pattern, returns the English for that, and the rest of the text.
    pub fn apply<'a>(&self, text: &'a str, words: &SlotWords) -> Option<(String, &'a str)> {
        let mut rest = text;
        let mut values = Vec::new();
        for part in &self.pattern {
            rest = match part {
                Part::Words(wanted) => rest.trim_start().strip_prefix(wanted.as_str())?,
                Part::Space => rest.trim_start(),
                Part::Slot(name) => {
                    let (value, after) = words.read(name, rest)?;
                    values.push((name, value));
                    after
                }
            };
        }
        let mut english = self.english.clone();
        for (name, value) in values {
            english = english.replace(name.as_str(), &value);
        }
        (rest.len() < text.len()).then_some((english, rest))
    }
}

impl SlotWords {
    pub fn of(language: Language) -> Self {
        let in_lower_case = |language: Language, list| -> Vec<String> {
            let items = language.scope(|| spell::items_of(list));
            items.iter().map(|item| item.to_lowercase()).collect()
        };
        Self {
            numbers: language.list("words-numbers"),
            weekdays: in_lower_case(language, say::time::weekday_names()),
            english_weekdays: in_lower_case(Language::ENGLISH, say::time::weekday_names()),
            english_months: in_lower_case(Language::ENGLISH, say::time::month_names()),
        }
    }

    /// Reads the value that `text` starts with. Returns it as English writes it, and the rest.
    fn read<'a>(&self, slot: &str, text: &'a str) -> Option<(String, &'a str)> {
        if slot == "<weekday>" {
            let (position, rest) = longest_word(&self.weekdays, text)?;
            return Some((self.english_weekdays.get(position)?.clone(), rest));
        }
        let (digits, rest) = self.read_number(text)?;
        let value = match slot {
            "<minute>" => format!("{digits:0>2}"),
            "<month>" => {
                let position = digits.parse::<usize>().ok()?.checked_sub(1)?;
                self.english_months.get(position)?.clone()
            }
            _ => digits,
        };
        Some((value, rest))
    }

    fn read_number<'a>(&self, text: &'a str) -> Option<(String, &'a str)> {
        let rest = text.trim_start_matches(|c: char| c.is_ascii_digit());
        let digits = text.strip_suffix(rest)?;
        if digits.is_empty() {
            let (position, rest) = longest_word(&self.numbers, text)?;
            return Some(((position + 1).to_string(), rest));
        }
        (digits.len() <= MAX_DIGITS).then(|| (digits.to_owned(), rest))
    }
}

/// The position of the longest of the words that `text` starts with, and what follows it.
fn longest_word<'a>(words: &[String], text: &'a str) -> Option<(usize, &'a str)> {
    let words = words.iter().enumerate();
    words
        .filter_map(|(position, word)| Some((position, text.strip_prefix(word.as_str())?)))
        .min_by_key(|(_, rest)| rest.len())
}
