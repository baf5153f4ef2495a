//! An error, and the key in the file that it is about.

use std::fmt;

use assent_base::error::Error;

use crate::admin::AdminError;

pub type Result<T> = std::result::Result<T, Fault>;

/// The path to a value, such as `tools.deploy.timeout`. The default is the file as a whole.
#[derive(Clone, Debug, Default, PartialEq)]
pub struct Key(pub Vec<Step>);

#[derive(Clone, Debug, PartialEq)]
pub enum Step {
    Name(String),
    /// A place in a list, from 0.
    Item(usize),
}

#[derive(Debug)]
pub struct Fault {
    pub key: Key,
    pub words: String,
}

impl Key {
    pub fn of(section: &str) -> Self {
        Self::default().join(section)
    }

    pub fn join(&self, name: &str) -> Self {
        self.with(Step::Name(name.to_owned()))
    }

    pub fn item(&self, position: usize) -> Self {
        self.with(Step::Item(position))
    }

    pub fn extended(&self, rest: &Self) -> Self {
        Self([&self.0[..], &rest.0[..]].concat())
    }

    pub fn fault(&self, words: impl ToString) -> Fault {
        Fault {
            key: self.clone(),
            words: words.to_string(),
        }
    }

    fn with(&self, step: Step) -> Self {
        let mut key = self.clone();
        key.0.push(step);
        key
    }
}

/// Without places in lists, which a line's number tells better.
impl fmt::Display for Key {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let names = self.0.iter().filter_map(|step| match step {
            Step::Name(name) => Some(spell_key(name)),
            Step::Item(_) => None,
        });
        f.write_str(&names.collect::<Vec<_>>().join("."))
    }
}

/// One name as TOML has it: bare where it may be, and otherwise in quotes.
pub fn spell_key(name: &str) -> String {
    let is_bare = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    if !name.is_empty() && name.chars().all(is_bare) {
        return name.to_owned();
    }
    // TOML's own writer would spread a name with a line break over two lines, which no key may be.
    let quoted = serde_json::Value::from(name).to_string();
    quoted.replace('\u{7f}', "\\u007f")
}

/// A failure of the store is about no key.
impl From<Error> for Fault {
    fn from(error: Error) -> Self {
        Key::default().fault(error)
    }
}

impl From<AdminError> for Fault {
    fn from(error: AdminError) -> Self {
        Key::default().fault(error)
    }
}

/// Says which key an error is about.
pub trait At<T> {
    fn at(self, key: &Key) -> Result<T>;
}

impl<T, E: fmt::Display> At<T> for std::result::Result<T, E> {
    fn at(self, key: &Key) -> Result<T> {
        self.map_err(|cause| key.fault(cause))
    }
}
