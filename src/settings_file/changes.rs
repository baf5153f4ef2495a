//! What applying a file changes, and how that is shown.

use std::fmt;

use assent_base::text::{one_line, visible};
use serde::Serialize;
use serde_json::Value;

use super::{
    fault::{Fault, Key, spell_key},
    write::{assignment, to_json},
};

/// One entry that is added, changed or removed. It holds no secret.
#[derive(Serialize)]
pub struct Change {
    /// `add`, `change` or `remove`.
    pub action: &'static str,
    pub section: &'static str,
    /// Empty for a section that has one entry.
    pub name: String,
    /// The entry as the file has it, or null.
    pub old: Value,
    pub new: Value,
    /// What else there is to know, which `old` and `new` do not show.
    pub notes: Vec<String>,
    /// The work that a removal ends.
    pub ended: Vec<String>,
}

/// The changes and warnings so far.
#[derive(Default)]
pub struct Log {
    pub org: String,
    pub changes: Vec<Change>,
    pub warnings: Vec<Fault>,
    /// The sections in which the org has entries that the file lacks.
    pub unpruned: Vec<&'static str>,
}

impl Log {
    pub fn record<T: Serialize>(
        &mut self,
        section: &'static str,
        name: &str,
        old: Option<&T>,
        new: Option<&T>,
    ) -> &mut Change {
        let action = match (old, new) {
            (_, None) => "remove",
            (None, Some(_)) => "add",
            (Some(_), Some(_)) => "change",
        };
        let position = self.changes.len();
        self.changes.push(Change {
            action,
            section,
            name: name.to_owned(),
            old: to_json(&old),
            new: to_json(&new),
            notes: Vec::new(),
            ended: Vec::new(),
        });
        &mut self.changes[position]
    }

    pub fn warn(&mut self, key: &Key, warnings: impl IntoIterator<Item = impl ToString>) {
        let at_key = warnings.into_iter().map(|words| key.fault(words));
        self.warnings.extend(at_key);
    }
}

/// A heading, and then each line that goes and each that comes.
impl fmt::Display for Change {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let heading = format!("{} {} {}", self.action, self.section, self.name);
        f.write_str(&one_line(heading.trim_end()))?;
        let own_key = if self.name.is_empty() {
            self.section.to_owned()
        } else {
            spell_key(&self.name)
        };
        let old = assignments(&own_key, "", &self.old);
        let new = assignments(&own_key, "", &self.new);
        for (key, text) in &old {
            let later = new.iter().find(|(other, _)| other == key);
            write_difference(f, text, later.map_or("", |(_, text)| text))?;
        }
        for (key, text) in &new {
            if !old.iter().any(|(other, _)| other == key) {
                write_difference(f, "", text)?;
            }
        }
        for note in &self.notes {
            write!(f, "\n  Note: {}", one_line(note))?;
        }
        for work in &self.ended {
            write!(f, "\n  Ends: {}", one_line(work))?;
        }
        Ok(())
    }
}

/// Each key of an entry, with its `key = value`. `own_key` is for an entry that is one value.
fn assignments(own_key: &str, prefix: &str, value: &Value) -> Vec<(String, String)> {
    match value {
        Value::Null => Vec::new(),
        Value::Object(fields) => {
            let mut all = Vec::new();
            for (name, field) in fields {
                let key = format!("{prefix}{}", spell_key(name));
                all.extend(assignments(&key, &format!("{key}."), field));
            }
            all
        }
        one => vec![(own_key.to_owned(), assignment(own_key, one))],
    }
}

/// Of a value of many lines, it leaves out those that are the same at its start and its end.
fn write_difference(f: &mut fmt::Formatter<'_>, old: &str, new: &str) -> fmt::Result {
    if old == new {
        return Ok(());
    }
    let mut old: Vec<_> = old.lines().collect();
    let mut new: Vec<_> = new.lines().collect();
    while !old.is_empty() && old.last() == new.last() {
        old.pop();
        new.pop();
    }
    let same = old.iter().zip(&new).take_while(|(a, b)| a == b).count();
    if same > 0 {
        write!(f, "\n    {}", visible(old[0]))?;
    }
    for line in &old[same..] {
        write!(f, "\n  - {}", visible(line))?;
    }
    for line in &new[same..] {
        write!(f, "\n  + {}", visible(line))?;
    }
    Ok(())
}
