//! Reads a file of settings, and finds the line that an error is about. No line is quoted, since it
//! may hold a secret.

use std::path::Path;

use assent_base::{
    error::{Error, Result},
    text::{one_line, read_file},
};
use toml::{
    Spanned,
    de::{DeTable, DeValue},
};

use super::{
    fault::{Fault, Key, Step},
    format::Settings,
};

const MAX_FILE_MB: u64 = 4;
/// How alike a key must be to a right one, from 0 to 1, to be taken for a misspelling of it.
const MIN_LIKENESS: f64 = 0.5;

/// The text of a file of settings.
pub struct Source {
    name: String,
    text: String,
}

type Node<'a> = Spanned<DeValue<'a>>;

impl Source {
    pub fn read(path: &Path) -> Result<Self> {
        let name = path.display().to_string();
        let text = read_within(path, MAX_FILE_MB);
        let text = text.map_err(|cause| Error::invalid(format!("cannot read {name}: {cause}")))?;
        Ok(Self { name, text })
    }

    pub fn parse(&self) -> Result<Settings> {
        toml::from_str(&self.text).map_err(|error| {
            let offset = error.span().map_or(0, |span| span.start);
            let words = reword(error.message());
            Error::invalid(match self.root() {
                Some(root) => {
                    let key = key_at(&root, offset, &Key::default()).unwrap_or_default();
                    self.at(offset, &key, &words)
                }
                None => self.describe_syntax(offset, &words),
            })
        })
    }

    /// Each fault, after the file's name, its line and its key.
    pub fn describe(&self, faults: &[Fault]) -> Vec<String> {
        let root = self.root();
        let describe = |fault: &Fault| match &root {
            Some(root) if !fault.key.0.is_empty() => {
                self.at(offset_of(root, &fault.key), &fault.key, &fault.words)
            }
            _ => fault.words.clone(),
        };
        faults.iter().map(describe).collect()
    }

    fn root(&self) -> Option<Node<'_>> {
        let table = DeTable::parse(&self.text).ok()?.into_inner();
        Some(Spanned::new(0..0, DeValue::Table(table)))
    }

    /// There is no key to be had from a file that is no TOML, but its line may start with one.
    fn describe_syntax(&self, offset: usize, words: &str) -> String {
        let line = self.text.lines().nth(self.line_at(offset) - 1);
        let line = line.unwrap_or_default();
        let name = line.split_once('=').map(|(name, _)| name.trim());
        let is_word = |name: &&str| name.chars().all(|c| c.is_alphanumeric() || c == '_');
        let key = name.filter(is_word).map(Key::of).unwrap_or_default();
        let hint = if line.contains(['“', '”', '‘', '’']) {
            "; this line has curly quotes, and TOML takes only straight ones"
        } else if line.starts_with("```") {
            "; this line is a Markdown fence, which was copied along with the settings"
        } else if line.contains(['\u{a0}', '\u{3000}', '\u{200b}']) {
            "; this line has a space that is not a plain one"
        } else {
            ""
        };
        self.at(offset, &key, &format!("this is not TOML: {words}{hint}"))
    }

    fn at(&self, offset: usize, key: &Key, words: &str) -> String {
        let place = format!("{}, line {}", self.name, self.line_at(offset));
        if key.0.is_empty() {
            return format!("{place}: {words}");
        }
        format!("{place}, {}: {words}", one_line(&key.to_string()))
    }

    fn line_at(&self, offset: usize) -> usize {
        let before = self.text.get(..offset).unwrap_or(&self.text);
        before.matches('\n').count() + 1
    }
}

/// Reads a text file, unless it is too large or is a device, which may never end.
pub fn read_within(path: &Path, max_mb: u64) -> std::io::Result<String> {
    let file = path.metadata()?;
    if !file.is_file() {
        return Err(std::io::Error::other("it is not a regular file"));
    }
    if file.len() > max_mb << 20 {
        return Err(std::io::Error::other(format!("it is over {max_mb} MB")));
    }
    read_file(path)
}

/// Where the key is written, or else the nearest one above it that is.
fn offset_of(root: &Node<'_>, key: &Key) -> usize {
    let mut node = root;
    for step in &key.0 {
        let child = match step {
            Step::Name(name) => node.get_ref().get(name.as_str()),
            Step::Item(position) => node.get_ref().get(*position),
        };
        let Some(child) = child else { break };
        node = child;
    }
    node.span().start
}

/// The innermost key under `node` whose name or value is at this offset.
fn key_at(node: &Node<'_>, offset: usize, key: &Key) -> Option<Key> {
    let inner = match node.get_ref() {
        DeValue::Table(table) => table.iter().find_map(|(name, child)| {
            let key = key.join(name.get_ref());
            let found = key_at(child, offset, &key);
            found.or(name.span().contains(&offset).then_some(key))
        }),
        DeValue::Array(items) => items.iter().find_map(|item| key_at(item, offset, key)),
        _ => None,
    };
    inner.or_else(|| node.span().contains(&offset).then(|| key.clone()))
}

/// Rewords serde's messages, such as "unknown field `x`, expected one of `a`, `b`".
fn reword(message: &str) -> String {
    let mut quoted = message.split('`').skip(1).step_by(2);
    let typed = quoted.next().unwrap_or_default();
    let known: Vec<_> = quoted.collect();
    let problem = if message.starts_with("unknown field") {
        "there is no such key".to_owned()
    } else if message.starts_with("unknown variant") {
        format!("it cannot be {typed:?}")
    } else if message.starts_with("missing field") {
        return format!("the key {typed} is missing");
    } else if let Some((_, expected)) = message.rsplit_once(", expected ") {
        return match expected {
            "a sequence" => "this must be a list, in [ ]".to_owned(),
            "a boolean" => "this must be true or false, with no quotes".to_owned(),
            "a string" => "this must be a text, in quotes".to_owned(),
            _ if expected == "a map" || expected.starts_with("struct ") => {
                "this must be a table, such as { key = \"value\" }".to_owned()
            }
            _ => one_line(message),
        };
    } else {
        return one_line(message);
    };
    let typed = typed.to_lowercase();
    let likeness = |name: &&str| strsim::normalized_damerau_levenshtein(&typed, name);
    let nearest = known
        .iter()
        .max_by(|one, other| likeness(one).total_cmp(&likeness(other)));
    match nearest.filter(|name| likeness(name) >= MIN_LIKENESS) {
        Some(meant) => format!("{problem}; did you mean {meant}?"),
        None => format!("{problem}; the choices are {}", known.join(", ")),
    }
}
