//! The languages that chat can be in: English, and one for each file in `languages/`.
//!
//! - Whatever is displayed is in the *current* language. That is English, except inside
//!   [`Language::scope`]. A scope is a plain function call, so it cannot span an `await` or reach
//!   another task. Models, logs, the console and the command line therefore get English.
//! - Text that is made before its reader is known, such as an error or a preview, is a
//!   [`Localized`], which holds it in every language.

mod localized;
mod messages;

use std::{cell::Cell, fmt, str::FromStr, sync::LazyLock};

use fluent_bundle::FluentArgs;
use include_dir::{Dir, File, include_dir};
pub use localized::Localized;
pub use messages::Messages;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

static FOLDER: Dir<'static> = include_dir!("$CARGO_MANIFEST_DIR/../../languages");
static FILES: LazyLock<Vec<Messages>> =
    LazyLock::new(|| FOLDER.files().filter_map(messages_in).collect());

thread_local! {
    static CURRENT: Cell<Language> = const { Cell::new(Language::ENGLISH) };
    /// How often the current language has been read. Text that never reads it is the same in all.
    static READS: Cell<u64> = const { Cell::new(0) };
}

fn messages_in(file: &'static File<'static>) -> Option<Messages> {
    let tag = file.path().to_str()?.strip_suffix(".ftl")?;
    Some(Messages::new(tag, file.contents_utf8()?))
}

/// A language. It is displayed and stored as its tag, such as `ja`. The default is English.
#[derive(Clone, Copy, Default)]
pub struct Language(Option<&'static Messages>);

impl Language {
    pub const ENGLISH: Self = Self(None);

    /// The language whose file this is.
    pub const fn of(file: &'static Messages) -> Self {
        Self(Some(file))
    }

    /// Every language, English first.
    pub fn all() -> impl Iterator<Item = Self> {
        std::iter::once(Self::ENGLISH).chain(Self::others())
    }

    /// Every language but English.
    pub fn others() -> impl Iterator<Item = Self> {
        FILES.iter().map(Self::of)
    }

    /// The language with a tag that was stored. It is English if this build lacks that language.
    pub fn stored(tag: &str) -> Self {
        Self::others()
            .find(|language| language.tag() == tag)
            .unwrap_or_default()
    }

    pub fn current() -> Self {
        READS.set(READS.get().wrapping_add(1));
        CURRENT.get()
    }

    /// Calls `work` with this as the current language.
    pub fn scope<T>(self, work: impl FnOnce() -> T) -> T {
        let _restore = Restore(CURRENT.replace(self));
        work()
    }

    /// Displays something in this language.
    pub fn show(self, text: impl ToString) -> String {
        self.scope(|| text.to_string())
    }

    pub fn tag(self) -> &'static str {
        self.0.map_or("en", |file| file.tag)
    }

    /// What its speakers call it.
    pub fn name(self) -> String {
        self.entry("language-name")
            .unwrap_or_else(|| self.english_name())
    }

    pub fn english_name(self) -> String {
        match self.0 {
            None => "English".to_owned(),
            Some(file) => self
                .entry("language-english_name")
                .unwrap_or_else(|| file.tag.to_owned()),
        }
    }

    /// Whether it is written with spaces between its words.
    pub fn has_spaces(self) -> bool {
        self.entry("language-has_spaces").as_deref() != Some("no")
    }

    /// A message of its file. English has no such file.
    pub fn message(self, id: &str, arguments: &FluentArgs<'_>) -> Option<String> {
        self.0?.format(id, arguments)
    }

    /// The items of an entry in its file, which has ASCII commas between them.
    pub fn list(self, id: &str) -> Vec<String> {
        let entry = self.entry(id).unwrap_or_default();
        let items = entry.split(',').map(str::trim);
        let items = items.filter(|item| !item.is_empty());
        items.map(str::to_owned).collect()
    }

    /// The rows of an entry in its file, which has one `LEFT = RIGHT` on each line.
    pub fn table(self, id: &str) -> Vec<(String, String)> {
        let entry = self.entry(id).unwrap_or_default();
        let rows = entry.lines().filter_map(|line| line.split_once('='));
        rows.map(|(left, right)| (left.trim().to_owned(), right.trim().to_owned()))
            .collect()
    }

    fn entry(self, id: &str) -> Option<String> {
        self.message(id, &FluentArgs::new())
    }
}

/// Makes a language current again when it is dropped, also by a panic.
struct Restore(Language);

impl Drop for Restore {
    fn drop(&mut self) {
        CURRENT.set(self.0);
    }
}

/// What was typed names no language of this build.
#[derive(Debug, thiserror::Error)]
#[error("{typed:?} is not a language that assent has; it has {}", tags())]
pub struct UnknownLanguage {
    typed: String,
}

fn tags() -> String {
    let tags: Vec<_> = Language::all().map(Language::tag).collect();
    tags.join(", ")
}

impl FromStr for Language {
    type Err = UnknownLanguage;

    /// Reads a tag, with or without a region, or a language's name.
    fn from_str(typed: &str) -> Result<Self, Self::Err> {
        let narrow: String = typed.trim().chars().map(crate::text::narrow).collect();
        let wanted = narrow.to_lowercase().replace('_', "-");
        let with_tag = |tag: &str| Self::all().find(|it| it.tag().eq_ignore_ascii_case(tag));
        let is_named = |it: &Self| {
            it.name().to_lowercase() == wanted || it.english_name().to_lowercase() == wanted
        };
        with_tag(&wanted)
            .or_else(|| with_tag(wanted.split_once('-')?.0))
            .or_else(|| Self::all().find(is_named))
            .ok_or_else(|| UnknownLanguage {
                typed: typed.to_owned(),
            })
    }
}

impl PartialEq for Language {
    fn eq(&self, other: &Self) -> bool {
        self.tag() == other.tag()
    }
}

impl Eq for Language {}

impl fmt::Display for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.tag())
    }
}

impl fmt::Debug for Language {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.tag())
    }
}

impl Serialize for Language {
    fn serialize<S: Serializer>(&self, serializer: S) -> Result<S::Ok, S::Error> {
        serializer.serialize_str(self.tag())
    }
}

/// This is for stored data, as [`Language::stored`] is. Parse what a person wrote.
impl<'de> Deserialize<'de> for Language {
    fn deserialize<D: Deserializer<'de>>(deserializer: D) -> Result<Self, D::Error> {
        Ok(Self::stored(&String::deserialize(deserializer)?))
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_language_is_read_by_its_tag_or_its_name() {
        for typed in ["ja", " JA ", "ｊａ", "ja-JP", "ja_JP", "日本語", "japanese"] {
            assert_eq!(typed.parse::<Language>().unwrap().tag(), "ja", "{typed}");
        }
        assert_eq!("English".parse::<Language>().unwrap(), Language::ENGLISH);
        let refusal = "jp".parse::<Language>().unwrap_err().to_string();
        assert!(refusal.contains("it has en, "), "{refusal}");
        assert_eq!(Language::stored("tlh"), Language::ENGLISH);
    }

    #[test]
    fn a_scope_ends_also_with_a_panic() {
        let japanese = Language::stored("ja");
        assert_eq!(japanese.scope(Language::current), japanese);
        let failing = || -> u8 { japanese.scope(|| panic!("on purpose")) };
        assert!(std::panic::catch_unwind(std::panic::AssertUnwindSafe(failing)).is_err());
        assert_eq!(Language::current(), Language::ENGLISH);
    }
}
