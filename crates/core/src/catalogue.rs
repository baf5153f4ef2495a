//! The catalogue of what code says in chat, in [Fluent](https://projectfluent.org).
//!
//! - A sentence is written once, in a `.ftl` file, and declared with [`messages!`](crate::messages)
//!   as a function whose parameters are its variables. So a message cannot be said without its
//!   arguments, or with the wrong types.
//! - An argument is inserted as it is. Nothing in it is read as Fluent.
//! - A test holds each file against its declarations, and fails on a message that is missing or
//!   that nothing says.
//! - Each other language has all its messages in one file of `languages/`, under ids of the form
//!   `CRATE-FILE-ID`. One that it lacks is said in English.

use std::fmt;

use assent_base::language::{Language, Localized, Messages};
use fluent_bundle::{FluentArgs, FluentValue};

/// The variable that holds the reader's [`Locale::command_prefix`]. Any message may use it without
/// declaring it.
pub const PREFIX_VARIABLE: &str = "prefix";

/// What a message's wording depends on, besides its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Locale {
    /// What a command starts with where the reader is: `/`, or `!` where the client keeps `/` for
    /// itself.
    pub command_prefix: char,
    pub language: Language,
}

impl Default for Locale {
    fn default() -> Self {
        Self {
            command_prefix: '/',
            language: Language::ENGLISH,
        }
    }
}

/// The messages of one English `.ftl` file.
pub struct Catalogue {
    package: &'static str,
    file: &'static str,
    english: Messages,
}

impl Catalogue {
    pub const fn new(package: &'static str, file: &'static str, source: &'static str) -> Self {
        Self {
            package,
            file,
            english: Messages::new("en", source),
        }
    }

    fn format(&self, id: &str, arguments: &FluentArgs<'_>) -> Option<String> {
        let language = Language::current();
        if language != Language::ENGLISH {
            let package = self.package.trim_start_matches("assent-");
            let file = self.file.trim_end_matches(".ftl");
            let translated = language.message(&format!("{package}-{file}-{id}"), arguments);
            if translated.is_some() {
                return translated;
            }
        }
        self.english.format(id, arguments)
    }
}

/// A message with its arguments. It displays in the [current](Language::current) language, with
/// commands that start with `/`.
#[derive(Clone)]
#[must_use]
pub struct Phrase {
    catalogue: &'static Catalogue,
    id: &'static str,
    arguments: Vec<(&'static str, Argument)>,
}

impl Phrase {
    /// For [`messages!`](crate::messages), which is the only way to make one that a test has
    /// checked.
    #[doc(hidden)]
    pub fn new(
        catalogue: &'static Catalogue,
        id: &'static str,
        arguments: Vec<(&'static str, Argument)>,
    ) -> Self {
        Self {
            catalogue,
            id,
            arguments,
        }
    }

    /// The words for one reader.
    pub fn text(&self, locale: Locale) -> String {
        locale.language.scope(|| self.render(locale.command_prefix))
    }

    /// The words in every language, for a reader whose commands start with this.
    pub fn with_prefix(&self, command_prefix: char) -> Localized {
        Localized::from_fn(|| self.render(command_prefix))
    }

    fn render(&self, command_prefix: char) -> String {
        let mut arguments = FluentArgs::new();
        arguments.set(PREFIX_VARIABLE, command_prefix.to_string());
        for (name, argument) in &self.arguments {
            let value = match argument {
                Argument::Text(text) => FluentValue::from(text.as_str()),
                Argument::Count(count) => FluentValue::from(*count),
                Argument::Phrase(phrase) => FluentValue::from(phrase.render(command_prefix)),
            };
            arguments.set(*name, value);
        }
        let words = self.catalogue.format(self.id, &arguments);
        words.unwrap_or_else(|| self.id.to_owned())
    }
}

impl fmt::Display for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.render(Locale::default().command_prefix))
    }
}

impl fmt::Debug for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(self.id)
    }
}

impl From<Phrase> for String {
    fn from(phrase: Phrase) -> Self {
        phrase.to_string()
    }
}

impl From<Phrase> for Localized {
    fn from(phrase: Phrase) -> Self {
        Self::new(phrase)
    }
}

/// An argument that may itself be in the reader's language, such as a cause or a time: a
/// [`Phrase`], a [`Localized`], or a string.
pub trait Words: Into<Argument> {}

impl<T: Into<Argument>> Words for T {}

/// The value of a message's variable.
#[derive(Clone)]
pub enum Argument {
    Text(Localized),
    /// A whole number, by which a message may choose its plural form.
    Count(f64),
    Phrase(Phrase),
}

impl From<&str> for Argument {
    fn from(text: &str) -> Self {
        Self::Text(Localized::from(text))
    }
}

impl From<&String> for Argument {
    fn from(text: &String) -> Self {
        Self::from(text.as_str())
    }
}

impl From<&Localized> for Argument {
    fn from(text: &Localized) -> Self {
        Self::Text(text.clone())
    }
}

impl From<Localized> for Argument {
    fn from(text: Localized) -> Self {
        Self::Text(text)
    }
}

impl From<&Phrase> for Argument {
    fn from(phrase: &Phrase) -> Self {
        Self::Phrase(phrase.clone())
    }
}

/// For an id, an amount or a time, each of which has a spelling of its own.
impl From<&dyn fmt::Display> for Argument {
    fn from(value: &dyn fmt::Display) -> Self {
        Self::Text(Localized::new(value))
    }
}

impl From<Phrase> for Argument {
    fn from(phrase: Phrase) -> Self {
        Self::Phrase(phrase)
    }
}

macro_rules! counts {
    ($($type:ty),+) => {
        $(impl From<$type> for Argument {
            fn from(count: $type) -> Self {
                Self::Count(count as f64)
            }
        })+
    };
}

counts!(u32, u64, usize, i64);

/// Declares the messages of one `.ftl` file, each as a function that returns its [`Phrase`].
///
/// A parameter is a `&str`, a whole number, a `&dyn Display`, another `Phrase`, or `impl Words`.
/// A `&str` is the same in every language.
#[macro_export]
macro_rules! messages {
    (
        from $file:literal;
        $(fn $id:ident($($variable:ident: $type:ty),* $(,)?);)+
    ) => {
        static CATALOGUE: $crate::catalogue::Catalogue = $crate::catalogue::Catalogue::new(
            env!("CARGO_PKG_NAME"),
            $file,
            include_str!(concat!(env!("CARGO_MANIFEST_DIR"), "/catalogue/en/", $file)),
        );

        $(pub fn $id($($variable: $type),*) -> $crate::catalogue::Phrase {
            let arguments = vec![$((stringify!($variable), $variable.into())),*];
            $crate::catalogue::Phrase::new(&CATALOGUE, stringify!($id), arguments)
        })+
    };
}

#[cfg(test)]
mod tests {
    use super::*;

    static SAMPLE: Catalogue = Catalogue::new(
        "assent-core",
        "sample.ftl",
        "waits = { $name } waits for { $count ->\n [one] one answer\n *[other] { $count } \
         answers\n}. { $hint }\nhint = Send { $prefix }pending.\n",
    );

    fn waits(name: &str, count: u32) -> Phrase {
        let hint = Phrase::new(&SAMPLE, "hint", Vec::new());
        Phrase::new(
            &SAMPLE,
            "waits",
            vec![
                ("name", name.into()),
                ("count", count.into()),
                ("hint", hint.into()),
            ],
        )
    }

    #[test]
    fn a_count_chooses_its_form_and_a_command_takes_the_readers_prefix() {
        assert_eq!(
            waits("ana", 1).to_string(),
            "ana waits for one answer. Send /pending."
        );
        let on_slack = Locale {
            command_prefix: '!',
            ..Locale::default()
        };
        assert_eq!(
            waits("ana", 1200).text(on_slack),
            "ana waits for 1200 answers. Send !pending."
        );
    }

    #[test]
    fn an_argument_stays_text() {
        assert!(
            waits("{ $prefix }\n{ hint }", 1)
                .to_string()
                .starts_with("{ $prefix }\n{ hint } waits")
        );
    }
}
