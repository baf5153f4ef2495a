//! Times, lengths of time and lists, as a chat shows them in each language.

use std::{fmt::Write, time::Duration};

use assent_base::{
    clock::in_largest_unit,
    language::{Language, Localized},
};
use jiff::{
    Timestamp,
    civil::{Date, DateTime, Weekday},
    tz::TimeZone,
};

use crate::{catalogue::Phrase, say};

/// `Tue 2 Mar 2027, 09:00 (Europe/Berlin)`.
pub fn instant(at: Timestamp, zone: &TimeZone) -> Phrase {
    let time = in_format(say::time::instant_format(), zone.to_datetime(at));
    let zoned = at.to_zoned_datetime(zone.clone());
    say::time::in_zone(&time, &zoned.strftime("%Q").to_string())
}

/// `Tue 2 Mar 2027`.
pub fn day(day: Date) -> Localized {
    in_format(say::time::day_format(), day.into())
}

/// `Tue 2 Mar, 09:00`, for a list.
pub fn short_time(at: DateTime) -> Localized {
    in_format(say::time::short_time_format(), at)
}

/// `Tuesday`.
pub fn weekday(day: Weekday) -> Localized {
    let position = day.to_monday_zero_offset();
    Localized::from_fn(|| name_at(say::time::long_weekday_names(), position))
}

/// A length of time in its largest whole unit: `15 minutes`, `1 hour`.
pub fn duration(duration: Duration) -> Phrase {
    let (count, unit) = in_largest_unit(duration);
    say::time::duration(count, unit)
}

/// `ana, bo, cy`.
pub fn list(items: &[impl ToString]) -> Localized {
    Localized::from_fn(|| {
        let items: Vec<_> = items.iter().map(|item| item.to_string()).collect();
        items.join(&say::chat::list_separator().to_string())
    })
}

/// How a command's arguments are written, such as `ID [NOTE]`. Its words in capitals are replaced
/// as the language's `words-usage` says.
pub fn usage(english: &str) -> Localized {
    Localized::from_fn(|| {
        let table = Language::current().table("words-usage");
        let mut usage = String::new();
        for piece in english.split_inclusive(|c: char| !c.is_ascii_uppercase()) {
            let word = piece.trim_end_matches(|c: char| !c.is_ascii_uppercase());
            match table.iter().find(|(left, _)| left == word) {
                Some((_, translated)) => usage.push_str(&piece.replacen(word, translated, 1)),
                None => usage.push_str(piece),
            }
        }
        usage
    })
}

/// Writes a time in a `strftime` format of the catalogue, in which `%a` and `%b` are the
/// language's own names for its weekday and its month.
pub(crate) fn in_format(format: Phrase, at: DateTime) -> Localized {
    Localized::from_fn(|| {
        let weekday = at.weekday().to_monday_zero_offset();
        let format = format
            .to_string()
            .replace("%a", &name_at(say::time::weekday_names(), weekday))
            .replace("%b", &name_at(say::time::month_names(), at.month() - 1));
        let mut written = String::new();
        // A fault in a language's format cuts the text short, and must not panic.
        let _ = write!(written, "{}", at.strftime(format.as_str()));
        written
    })
}

/// The items of a message that is a list with commas, in the current language.
pub fn items_of(list: Phrase) -> Vec<String> {
    let list = list.to_string();
    list.split(',').map(|item| item.trim().to_owned()).collect()
}

fn name_at(names: Phrase, position: i8) -> String {
    let position = usize::from(position.unsigned_abs());
    items_of(names).get(position).cloned().unwrap_or_default()
}
