//! Text that is made before its reader is known.

use std::{collections::BTreeMap, fmt, ops::Deref};

use serde::{Deserialize, Serialize};

use super::{Language, READS};

/// Finished text in every language. It displays, and reads as a `str`, in the current one.
///
/// Text that is the same in all is stored as a plain string, so a string that was stored before a
/// field had this type still opens.
#[derive(Clone, Default, PartialEq, Eq, Serialize, Deserialize)]
#[serde(from = "Stored", into = "Stored")]
pub struct Localized {
    english: String,
    /// By tag. A language that is missing here gets the English.
    others: BTreeMap<String, String>,
}

#[derive(Serialize, Deserialize)]
#[serde(untagged)]
enum Stored {
    Same(String),
    ByTag(BTreeMap<String, String>),
}

impl Localized {
    /// Displays something in every language.
    pub fn new(text: impl ToString) -> Self {
        Self::from_fn(|| text.to_string())
    }

    /// Calls `write` in the scope of each language, or only once if the language plays no part.
    pub fn from_fn<T: Into<String>>(write: impl Fn() -> T) -> Self {
        let write_in = |language: Language| -> String { language.scope(|| write().into()) };
        let reads_before = READS.get();
        let english = write_in(Language::ENGLISH);
        let mut others = BTreeMap::new();
        if READS.get() != reads_before {
            for language in Language::others() {
                let text = write_in(language);
                if text != english {
                    others.insert(language.tag().to_owned(), text);
                }
            }
        }
        Self { english, others }
    }

    pub fn english(&self) -> &str {
        &self.english
    }

    /// The text in the current language.
    pub fn as_str(&self) -> &str {
        if self.others.is_empty() {
            return &self.english;
        }
        let translated = self.others.get(Language::current().tag());
        translated.unwrap_or(&self.english)
    }

    /// Makes the same change to the text of every language.
    #[must_use]
    pub fn map(self, change: impl Fn(String) -> String) -> Self {
        let others = self.others.into_iter();
        Self {
            english: change(self.english),
            others: others.map(|(tag, text)| (tag, change(text))).collect(),
        }
    }
}

impl Deref for Localized {
    type Target = str;

    fn deref(&self) -> &str {
        self.as_str()
    }
}

impl fmt::Display for Localized {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.as_str())
    }
}

impl fmt::Debug for Localized {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        fmt::Debug::fmt(&self.english, f)
    }
}

impl From<String> for Localized {
    fn from(english: String) -> Self {
        Self {
            english,
            others: BTreeMap::new(),
        }
    }
}

impl From<&str> for Localized {
    fn from(text: &str) -> Self {
        Self::from(text.to_owned())
    }
}

impl From<Localized> for String {
    fn from(text: Localized) -> Self {
        text.as_str().to_owned()
    }
}

impl PartialEq<str> for Localized {
    fn eq(&self, other: &str) -> bool {
        self.as_str() == other
    }
}

impl PartialEq<&str> for Localized {
    fn eq(&self, other: &&str) -> bool {
        self.as_str() == *other
    }
}

impl From<Stored> for Localized {
    fn from(stored: Stored) -> Self {
        match stored {
            Stored::Same(text) => Self::from(text),
            Stored::ByTag(mut others) => Self {
                english: others.remove(Language::ENGLISH.tag()).unwrap_or_default(),
                others,
            },
        }
    }
}

impl From<Localized> for Stored {
    fn from(text: Localized) -> Self {
        let mut by_tag = text.others;
        if by_tag.is_empty() {
            return Self::Same(text.english);
        }
        by_tag.insert(Language::ENGLISH.tag().to_owned(), text.english);
        Self::ByTag(by_tag)
    }
}

#[cfg(test)]
mod tests {
    use serde_json::{from_value, json};

    use super::*;

    #[test]
    fn text_keeps_its_languages_when_it_is_nested_changed_and_stored() {
        let name = Localized::from_fn(|| Language::current().english_name());
        let sentence = Localized::from_fn(|| format!("in {name}")).map(|it| it.to_uppercase());
        let reopened: Localized = from_value(json!(sentence)).unwrap();
        assert_eq!(reopened.to_string(), "IN ENGLISH");
        assert_eq!(Language::stored("ja").show(reopened), "IN JAPANESE");
    }

    #[test]
    fn text_that_is_the_same_in_all_is_made_once_and_stored_as_a_string() {
        let calls = std::cell::Cell::new(0);
        let text = Localized::from_fn(|| calls.replace(calls.get() + 1).to_string());
        assert_eq!((calls.get(), json!(text)), (1, json!("0")));
        let reopened: Localized = from_value(json!("old")).unwrap();
        assert_eq!(Language::stored("ja").show(reopened), "old");
    }
}
