//! The catalogue of what code says in chat, in [Fluent](https://projectfluent.org).
//!
//! - A sentence is written once, in a `.ftl` file, and declared with [`messages!`](crate::messages)
//!   as a function whose parameters are its variables. So a message cannot be said without its
//!   arguments, or with the wrong types.
//! - An argument is inserted as it is. Nothing in it is read as Fluent.
//! - A test holds each file against its declarations, and fails on a message that is missing or
//!   that nothing says.

use std::{fmt, sync::OnceLock};

use fluent_bundle::{FluentArgs, FluentResource, FluentValue, concurrent::FluentBundle};

/// The variable that holds the reader's [`Locale::command_prefix`]. Any message may use it without
/// declaring it.
pub const PREFIX_VARIABLE: &str = "prefix";

/// What a message's wording depends on, besides its arguments.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub struct Locale {
    /// What a command starts with where the reader is: `/`, or `!` where the client keeps `/` for
    /// itself.
    pub command_prefix: char,
}

impl Default for Locale {
    fn default() -> Self {
        Self {
            command_prefix: '/',
        }
    }
}

/// The messages of one `.ftl` file. It is parsed when the first of them is said.
pub struct Catalogue {
    source: &'static str,
    bundle: OnceLock<FluentBundle<FluentResource>>,
}

impl Catalogue {
    pub const fn new(source: &'static str) -> Self {
        Self {
            source,
            bundle: OnceLock::new(),
        }
    }

    fn bundle(&self) -> &FluentBundle<FluentResource> {
        self.bundle.get_or_init(|| {
            let english = "en".parse().unwrap_or_default();
            let mut bundle = FluentBundle::new_concurrent(vec![english]);
            // The marks that isolate a variable are hidden characters, which a prompt must not
            // hold.
            bundle.set_use_isolating(false);
            // A test has parsed the file, so there is no error to pass over.
            let resource = FluentResource::try_new(self.source.to_owned())
                .unwrap_or_else(|(parsed, _)| parsed);
            bundle.add_resource_overriding(resource);
            bundle
        })
    }
}

/// A message with its arguments. It displays in the default [`Locale`].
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
        let mut arguments = FluentArgs::new();
        arguments.set(PREFIX_VARIABLE, locale.command_prefix.to_string());
        for (name, argument) in &self.arguments {
            let value = match argument {
                Argument::Text(text) => FluentValue::from(text.as_str()),
                Argument::Count(count) => FluentValue::from(*count),
                Argument::Phrase(phrase) => FluentValue::from(phrase.text(locale)),
            };
            arguments.set(*name, value);
        }
        let bundle = self.catalogue.bundle();
        let Some(pattern) = bundle
            .get_message(self.id)
            .and_then(|message| message.value())
        else {
            return self.id.to_owned();
        };
        bundle
            .format_pattern(pattern, Some(&arguments), &mut Vec::new())
            .into_owned()
    }
}

impl fmt::Display for Phrase {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.text(Locale::default()))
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

/// The value of a message's variable.
#[derive(Clone)]
pub enum Argument {
    Text(String),
    /// A whole number, by which a message may choose its plural form.
    Count(f64),
    Phrase(Phrase),
}

impl From<&str> for Argument {
    fn from(text: &str) -> Self {
        Self::Text(text.to_owned())
    }
}

/// For an id, an amount or a time, each of which has a spelling of its own.
impl From<&dyn fmt::Display> for Argument {
    fn from(value: &dyn fmt::Display) -> Self {
        Self::Text(value.to_string())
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
/// A parameter is a `&str`, a whole number, a `&dyn Display` or another `Phrase`.
#[macro_export]
macro_rules! messages {
    (
        from $file:literal;
        $(fn $id:ident($($variable:ident: $type:ty),* $(,)?);)+
    ) => {
        static CATALOGUE: $crate::catalogue::Catalogue = $crate::catalogue::Catalogue::new(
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
