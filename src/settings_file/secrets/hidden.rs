//! An entry whose secrets are known, and told apart from its plain text.

use std::{collections::BTreeSet, ops::Range};

use super::{
    detect::{self, Kind, is_trivial},
    fields::HasSecrets,
    references::References,
};
use crate::settings_file::{
    fault::{At, Key, Result},
    format::{Part, SecretText},
};

/// A shorter secret is hidden only where it is a word of its own.
const MIN_HIDDEN_ANYWHERE: usize = 8;

const NONE_STORED: &str = "a secret is left out here, and none is stored in its place; write \
                           [secret env:NAME] or [secret @FILE]";
pub const MOVED: &str = "a secret is left out here, and a stored one is kept only while its host \
                         or program is unchanged; give it again as [secret env:NAME] or \
                         [secret @FILE]";

/// An entry with each secret's value in it. Written out, it has `[secret]` for each.
pub struct Hidden<E> {
    pub entry: E,
    /// The values that were given as secrets, and are hidden whatever they look like.
    pub marked: Vec<String>,
    /// The first key at which a stored secret was kept.
    pub kept_at: Option<Key>,
}

/// Where a secret stands: its key, and the last plain word before it, such as an option's name.
type Place = (String, String);

impl<E: HasSecrets> Hidden<E> {
    /// Hides the `marked` values, and whatever else may be a secret, wherever the entry has them.
    pub fn new(mut entry: E, marked: &[String]) -> Self {
        let found = suspects(&mut entry, |kind| kind);
        let found = found.into_iter().map(|(_, secret)| secret);
        let mut secrets: BTreeSet<_> = found.chain(marked.iter().cloned()).collect();
        secrets.retain(|secret| !is_trivial(secret));
        let mut in_use = BTreeSet::new();
        for field in entry.fields() {
            let text = field.text.reveal();
            in_use.extend(marked.iter().filter(|it| text.contains(it.as_str())));
            *field.text = hide(&text, &secrets);
        }
        Self {
            entry,
            marked: in_use.into_iter().cloned().collect(),
            kept_at: None,
        }
    }

    /// Reads each reference of the entry at `key`, and takes each secret that it leaves out from
    /// the `stored` entry.
    pub fn resolve(
        mut entry: E,
        stored: Option<&Self>,
        references: &References,
        key: &Key,
    ) -> Result<Self> {
        let mut in_store = stored.map(Self::secrets).unwrap_or_default();
        let mut marked = stored.map(|it| it.marked.clone()).unwrap_or_default();
        let mut kept_at = None;
        for (field, place, part) in secret_parts(&mut entry) {
            let key = key.extended(&field);
            let position = in_store.iter().position(|(other, _)| *other == place);
            let earlier = position.map(|position| in_store.remove(position).1);
            let value = if let Part::Reference(reference) = &*part {
                let value = references.secret(reference).at(&key)?;
                marked.push(value.clone());
                value
            } else {
                let value = earlier.ok_or(NONE_STORED).at(&key)?;
                kept_at = kept_at.or(Some(key));
                value
            };
            *part = Part::Secret(value);
        }
        if let (Some(key), Some(stored)) = (&kept_at, stored)
            && !entry.destinations().is_within(&stored.entry.destinations())
        {
            return Err(key.fault(MOVED));
        }
        let hidden = Self::new(entry, &marked);
        Ok(Self { kept_at, ..hidden })
    }

    /// Fails if a value that `given` marks would be plain text in this form of it, which is the
    /// stored one.
    pub fn require_hiding(&self, given: &Self, key: &Key) -> Result<()> {
        let secrets = self.secrets();
        let is_hidden = |value: &String| {
            is_trivial(value) || secrets.iter().any(|(_, it)| it.contains(value.as_str()))
        };
        if given.marked.iter().all(is_hidden) {
            return Ok(());
        }
        Err(key.fault(
            "one of its secrets would be stored in a form that an export could not hide. In an \
             address, a secret must be percent-encoded, and one of under 8 characters must stand \
             apart from other letters. In a pattern, it must look like a generated key",
        ))
    }

    /// A note for the list of changes, which shows no secret, if one is new since `old`.
    pub fn note_since(&self, old: Option<&Self>) -> Option<String> {
        let before = old?.secrets();
        let is_new = |secret: &(Place, String)| {
            let has_same_place = before.iter().any(|(place, _)| *place == secret.0);
            has_same_place && !before.contains(secret)
        };
        let ((key, _), _) = self.secrets().into_iter().find(is_new)?;
        Some(format!("the secret in {key} has a new value"))
    }

    fn secrets(&self) -> Vec<(Place, String)> {
        let mut entry = self.entry.clone();
        let mut secrets = Vec::new();
        for (_, place, part) in secret_parts(&mut entry) {
            if let Part::Secret(value) = part {
                secrets.push((place, value.clone()));
            }
        }
        secrets
    }
}

/// A warning for each key at which the file itself seems to hold a secret.
pub fn written_out<E: HasSecrets>(entry: &E) -> Vec<String> {
    const MARK: &str = "\u{e000}";
    let mut entry = entry.clone();
    for (_, _, part) in secret_parts(&mut entry) {
        *part = Part::Plain(MARK.to_owned());
    }
    let only_if_likely = |kind| match kind {
        Kind::ServerHeader => Kind::Value,
        Kind::Address => Kind::Line,
        other => other,
    };
    let mut keys = BTreeSet::new();
    for (key, secret) in suspects(&mut entry, only_if_likely) {
        if !secret.contains(MARK) && !secret.contains("%EE%80%80") && !is_trivial(&secret) {
            keys.insert(key.to_string());
        }
    }
    let warning = |key| {
        format!("{key} seems to hold a secret; if so, write [secret env:NAME] or [secret @FILE]")
    };
    keys.into_iter().map(warning).collect()
}

/// What may be a secret in each of the entry's texts, less the placeholders in that.
fn suspects<E: HasSecrets>(entry: &mut E, as_kind: fn(Kind) -> Kind) -> Vec<(Key, String)> {
    let placeholders = entry.placeholders();
    let mut all = Vec::new();
    let mut word_before = String::new();
    for field in entry.fields() {
        let text = field.text.reveal();
        let name = match field.kind {
            Kind::Argument => word_before.as_str(),
            _ => field.name,
        };
        for mut secret in detect::secrets(as_kind(field.kind), name, &text) {
            for placeholder in &placeholders {
                secret = secret.replace(placeholder.as_str(), "\0");
            }
            let pieces = secret.split('\0').map(|piece| piece.trim().to_owned());
            all.extend(pieces.map(|piece| (field.key.clone(), piece)));
        }
        word_before = text;
    }
    all
}

/// Each part that is no plain text, with its key and its place.
fn secret_parts<E: HasSecrets>(entry: &mut E) -> Vec<(Key, Place, &mut Part)> {
    let mut all = Vec::new();
    let mut place = Place::default();
    for field in entry.fields() {
        let key = field.key.to_string();
        if key != place.0 {
            place = (key, String::new());
        }
        let parts = &mut field.text.0;
        for part in parts {
            let Part::Plain(text) = &*part else {
                all.push((field.key.clone(), place.clone(), part));
                continue;
            };
            let mut words = text.rsplit(|c: char| !c.is_alphanumeric() && !"-_".contains(c));
            if let Some(word) = words.find(|word| !word.is_empty()) {
                place.1 = word.to_owned();
            }
        }
    }
    all
}

fn hide(text: &str, secrets: &BTreeSet<String>) -> SecretText {
    let mut spans: Vec<Range<usize>> = Vec::new();
    for secret in secrets {
        for (start, _) in text.match_indices(secret.as_str()) {
            let span = start..start + secret.len();
            if span.len() >= MIN_HIDDEN_ANYWHERE || stands_apart(text, &span) {
                spans.push(span);
            }
        }
    }
    spans.sort_by_key(|span| span.start);
    let mut parts = Vec::new();
    let mut done = 0;
    for span in spans {
        let unread = &text[done.max(span.start)..done.max(span.end)];
        if let Some(Part::Secret(earlier)) = parts.last_mut()
            && span.start <= done
        {
            earlier.push_str(unread);
        } else {
            parts.push(Part::Plain(text[done..span.start].to_owned()));
            parts.push(Part::Secret(unread.to_owned()));
        }
        done = done.max(span.end);
    }
    parts.push(Part::Plain(text[done..].to_owned()));
    SecretText(parts)
}

fn stands_apart(text: &str, span: &Range<usize>) -> bool {
    let before = &text[..span.start];
    let after = &text[span.end..];
    let is_placeholder = before.ends_with('{') && after.starts_with('}');
    !before.ends_with(char::is_alphanumeric)
        && !after.starts_with(char::is_alphanumeric)
        && !is_placeholder
}
