//! Names and time zones, as people type them.

use std::{fmt, str::FromStr};

use assent_base::{
    error::{Error, Result},
    text::visible,
};
use assent_store::stored_as_text;
use jiff::tz::TimeZone;
use serde::{Deserialize, Serialize};
use unicode_normalization::UnicodeNormalization;

use crate::say;

const MAX_NAME_CHARS: usize = 64;
const NAME_SIGNS: &str = " -_.'&";
/// The longest address that mail can be sent to.
const MAX_EMAIL_CHARS: usize = 254;

/// Checks a name, and returns it as it is stored and shown. Prompts show names, so one may hold
/// nothing that could pass for other text.
pub fn clean_name(typed: &str) -> Result<String> {
    name_of(typed, NAME_SIGNS).ok_or_else(|| {
        Error::invalid(say::tenancy::bad_name(
            MAX_NAME_CHARS,
            &format!("{typed:?}"),
        ))
    })
}

/// Like [`clean_name`], but with commas too, as in `Acme, Inc.` Other names go in lists that commas
/// divide.
pub(super) fn clean_org_name(typed: &str) -> Result<String> {
    name_of(typed, &format!("{NAME_SIGNS},，、")).ok_or_else(|| {
        let typed = format!("{typed:?}");
        Error::invalid(say::tenancy::bad_org_name(MAX_NAME_CHARS, &typed))
    })
}

/// The name as it is stored, if it is of a fit length and has only letters, digits and `signs`.
fn name_of(typed: &str, signs: &str) -> Option<String> {
    let name: String = join_words(typed, " ")
        .trim_start_matches('@')
        .nfc()
        .collect();
    let has_fit_length = (1..=MAX_NAME_CHARS).contains(&name.chars().count());
    let is_plain = name
        .chars()
        .all(|c| is_part_of_word(c) || signs.contains(c));
    (has_fit_length && is_plain).then_some(name)
}

/// Like [`clean_name`], but a member may also go by an email address.
pub fn clean_member_name(typed: &str) -> Result<String> {
    let name: String = typed.trim().trim_start_matches('@').nfc().collect();
    if is_email_address(&name) {
        return Ok(name);
    }
    clean_name(typed).map_err(|_| {
        let typed = format!("{typed:?}");
        Error::invalid(say::tenancy::bad_member_name(MAX_NAME_CHARS, &typed))
    })
}

/// It takes no quoted form and none of the rare signs, which could pass for markup or split a list.
fn is_email_address(text: &str) -> bool {
    let is_made_of = |part: &str, signs: &str| {
        !part.is_empty()
            && part
                .chars()
                .all(|c| is_part_of_word(c) || signs.contains(c))
    };
    let Some((mailbox, domain)) = text.split_once('@') else {
        return false;
    };
    text.chars().count() <= MAX_EMAIL_CHARS
        && is_made_of(mailbox, "-_.'&+=")
        && domain.contains('.')
        && domain.split('.').all(|label| is_made_of(label, "-"))
}

pub(super) fn is_part_of_word(c: char) -> bool {
    c.is_alphanumeric() || unicode_normalization::char::is_combining_mark(c)
}

/// The nearest thing to a display name that a member may be called. It is empty if nothing of the
/// name is left, and has room for a number after it.
pub fn name_like(display_name: &str) -> String {
    const ROOM_FOR_NUMBER: usize = 8;
    let is_allowed = |c: char| {
        let text = c.to_string();
        (is_part_of_word(c) || "-_.'&".contains(c)) && visible(&text) == text
    };
    let straight = display_name.replace('’', "'");
    let kept = straight.nfkc().map(|c| if is_allowed(c) { c } else { ' ' });
    let words = join_words(&kept.collect::<String>(), " ");
    let from_first_letter = words.trim_start_matches(|c: char| !c.is_alphanumeric());
    let name: String = from_first_letter
        .chars()
        .take(MAX_NAME_CHARS - ROOM_FOR_NUMBER)
        .collect();
    name.trim_end().to_owned()
}

/// The name of a group of members: one word in lower case. It displays without its `@`.
#[derive(Clone, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize)]
#[serde(transparent)]
pub struct GroupName(String);

impl FromStr for GroupName {
    type Err = Error;

    /// Reads it in any case or width, with or without `@`.
    fn from_str(typed: &str) -> Result<Self> {
        let name = name_key(&typed.nfkc().collect::<String>());
        let allowed = |c: char| is_part_of_word(c) || "-_".contains(c);
        let has_fit_length = (1..=MAX_NAME_CHARS).contains(&name.chars().count());
        if !has_fit_length || !name.chars().all(allowed) || visible(&name) != name {
            let refusal = say::people::bad_group_name(MAX_NAME_CHARS, &format!("{typed:?}"));
            return Err(Error::invalid(refusal));
        }
        Ok(Self(name))
    }
}

impl fmt::Display for GroupName {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        f.write_str(&self.0)
    }
}

stored_as_text!(GroupName);

/// Checks a name that goes into paths and commands, and returns it in lower case. `thing` says what
/// is being named, for the error.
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

/// The form in which names are compared. It ignores case, width, extra spaces and a leading `@`.
pub fn name_key(typed: &str) -> String {
    let normalized: String = join_words(typed, " ")
        .trim_start_matches('@')
        .nfkc()
        .collect();
    normalized.to_lowercase()
}

/// Reads an IANA time zone, such as `Europe/Berlin` or `America/New York`.
pub fn parse_zone(typed: &str) -> Result<TimeZone> {
    match TimeZone::get(&join_words(typed, "_")) {
        Ok(zone) if zone.iana_name().is_some() => Ok(zone),
        _ => Err(Error::invalid(say::tenancy::not_a_time_zone(&format!(
            "{typed:?}"
        )))),
    }
}

fn join_words(text: &str, separator: &str) -> String {
    text.split_whitespace().collect::<Vec<_>>().join(separator)
}
