//! Names and time zones, as people type them.

use assent_base::error::{Error, Result};
use jiff::tz::TimeZone;
use unicode_normalization::UnicodeNormalization;

const MAX_NAME_CHARS: usize = 64;

/// A name as it is kept and shown. Prompts show names, so one holds nothing that could pass for
/// other text.
pub fn clean_name(typed: &str) -> Result<String> {
    let name: String = typed
        .split_whitespace()
        .collect::<Vec<_>>()
        .join(" ")
        .trim_start_matches('@')
        .nfc()
        .collect();
    let allowed = |c: char| {
        c.is_alphanumeric()
            || unicode_normalization::char::is_combining_mark(c)
            || " -_.'&".contains(c)
    };
    if name.is_empty() || name.chars().count() > MAX_NAME_CHARS || !name.chars().all(allowed) {
        return Err(Error::invalid(format!(
            "a name is 1 to {MAX_NAME_CHARS} letters, digits, spaces and - _ . ' &, which \
             {typed:?} is not"
        )));
    }
    Ok(name)
}

/// The name of a `thing` that goes into paths and commands.
pub fn clean_handle(thing: &str, typed: &str) -> Result<String> {
    let name = typed.trim().to_lowercase();
    let allowed = |c: char| c.is_ascii_alphanumeric() || "-_".contains(c);
    if !(1..=MAX_NAME_CHARS).contains(&name.len()) || !name.chars().all(allowed) {
        return Err(Error::invalid(format!(
            "a {thing}'s name is 1 to {MAX_NAME_CHARS} of a-z, 0-9, - and _"
        )));
    }
    Ok(name)
}

/// What names are compared by.
pub fn name_key(typed: &str) -> String {
    let spaced = typed.split_whitespace().collect::<Vec<_>>().join(" ");
    spaced
        .trim_start_matches('@')
        .nfkc()
        .collect::<String>()
        .to_lowercase()
}

pub fn parse_zone(typed: &str) -> Result<TimeZone> {
    let name = typed.split_whitespace().collect::<Vec<_>>().join("_");
    let zone = TimeZone::get(&name)
        .ok()
        .filter(|zone| zone.iana_name().is_some());
    zone.ok_or_else(|| {
        Error::invalid(format!(
            "{typed:?} is not a time zone; write one like Europe/Berlin or UTC"
        ))
    })
}
