//! Times as people type them. What could mean two instants is asked about, never guessed.

mod days;
mod patterns;

use std::{sync::LazyLock, time::Duration};

use assent_base::{
    clock::parse_duration,
    error::{Error, Result},
    language::Localized,
    text::clip,
};
use days::read_day;
pub(super) use days::weekday;
use jiff::{
    Timestamp, ToSpan,
    civil::{Date, DateTime, Time},
    tz::{AmbiguousOffset, TimeZone},
};
use patterns::{number, pattern};
use regex::Regex;

use super::vocabulary::{Vocabulary, translations};
use crate::{say, spell};

const SHOWN_CHARS: usize = 60;
const MAX_WORDS: usize = 7;
const HORIZON: Duration = Duration::from_hours(5 * 366 * 24);
/// `5:30` is more often meant for the afternoon than `05:30` is.
const DOUBTFUL_HOURS: std::ops::RangeInclusive<i8> = 1..=6;
static HOUR: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"^(?:at )?(?:noon|(?<hour>[0-9]{1,2})(?:[:.](?<minute>[0-9]{2})(?::(?<second>[0-9]{2}))?)?(?: ?(?<half>[ap])\.?m\.?)?)$",
    )
});

/// Words that, after a time, most likely belong to it.
static TIME_CONTINUATION: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)^(?:
            UTC|GMT|[ECMP][SD]?T|CES?T|BST|IST|JST|AE[SD]T
          | (?:Africa|America|Asia|Australia|Europe|Pacific)/\w+
          | [+-][0-9]{2}:[0-9]{2}
          | (?i:at\ [0-9]{1,2}(?::[0-9]{2}|\ ?[ap]m)|(?:in|and)\ [0-9]+\ (?:min|minute|hour|day|week)s?|next\ (?:week|month))
        )\b",
    )
});

/// When a post goes out.
#[derive(Clone, Copy, Debug, PartialEq)]
pub enum When {
    Now,
    At(Timestamp),
}

impl When {
    /// Reads a time that is still to come.
    pub fn future(typed: &str, now: Timestamp, zone: &TimeZone) -> Result<Self> {
        match Self::parse(typed, now, zone)? {
            Self::At(at) if at <= now => Err(Error::invalid(say::time::in_the_past(
                spell::instant(at, zone),
            ))),
            Self::At(at) if at > now + HORIZON => Err(Error::invalid(say::time::too_far_away(
                spell::instant(at, zone),
            ))),
            when => Ok(when),
        }
    }

    /// Reads any time, a past one too.
    pub fn parse(typed: &str, now: Timestamp, zone: &TimeZone) -> Result<Self> {
        let unread =
            || Error::invalid(say::time::not_a_time(&quoted(typed), say::time::examples()));
        read(typed, now, zone).ok_or_else(unread)?
    }

    pub fn instant(self, now: Timestamp) -> Timestamp {
        match self {
            Self::Now => now,
            Self::At(at) => at,
        }
    }

    /// The form that means the same whenever and wherever it is read again.
    pub fn exact(self, zone: &TimeZone) -> String {
        match self {
            Self::Now => "now".to_owned(),
            Self::At(at) => rfc3339(at, zone),
        }
    }

    /// The form that a prompt shows, in the current language.
    pub fn shown(self, zone: &TimeZone) -> String {
        match self {
            Self::Now => say::time::right_now().to_string(),
            Self::At(at) => local_time(at, zone),
        }
    }
}

/// An instant as [`spell::instant`] shows it, in the current language.
pub fn local_time(at: Timestamp, zone: &TimeZone) -> String {
    spell::instant(at, zone).to_string()
}

/// An instant as tools give it: to the second, at the reader's own offset.
pub fn rfc3339(at: Timestamp, zone: &TimeZone) -> String {
    format!("{:.0}", at.display_with_offset(zone.to_offset(at)))
}

/// Splits `tomorrow 9am Hello` into the time that it starts with, if any, and the rest.
pub fn split<'a>(text: &'a str, now: Timestamp, zone: &TimeZone) -> Option<(&'a str, &'a str)> {
    splits(text, MAX_WORDS).find(|(time, _)| read(time, now, zone).is_some())
}

/// Each way to split a text after one of the first words of its first line, longest first. In a
/// language that has no spaces, that is wherever a time could end.
pub(super) fn splits(text: &str, max_words: usize) -> impl Iterator<Item = (&str, &str)> {
    let text = text.trim_start();
    let first_line = text.lines().next().unwrap_or_default();
    let ends = first_line
        .split_inclusive(char::is_whitespace)
        .scan(0, |end, word| {
            *end += word.len();
            Some((*end, word))
        });
    let mut ends: Vec<_> = ends
        .filter(|(_, word)| !word.trim().is_empty())
        .take(max_words)
        .map(|(end, _)| end)
        .collect();
    for vocabulary in Vocabulary::all() {
        ends.extend(vocabulary.ends_in(first_line));
    }
    ends.sort_unstable();
    ends.into_iter()
        .rev()
        .filter_map(move |end| text.split_at_checked(end))
        .map(|(time, rest)| (without_ending(time), rest.trim()))
}

fn without_ending(time: &str) -> &str {
    let vocabularies = Vocabulary::all().iter();
    vocabularies.fold(time.trim(), |time, it| it.without_ending(time))
}

/// Refuses what [`split`] left of `typed`, if it runs on from the time and reads as more of it.
pub fn refuse_sequel(typed: &str, rest: &str) -> Result<()> {
    let before = typed.trim().strip_suffix(rest).unwrap_or_default();
    match TIME_CONTINUATION.find(rest) {
        Some(sequel) if !before.contains('\n') => Err(not_part_of_time(sequel.as_str())),
        _ => refuse_translated_sequel(typed, rest),
    }
}

/// The same for a time, or a schedule, that is not in English.
pub fn refuse_translated_sequel(typed: &str, rest: &str) -> Result<()> {
    let before = typed.trim().strip_suffix(rest).unwrap_or_default();
    let is_english = before.is_ascii() && before.ends_with(char::is_whitespace);
    let mut vocabularies = Vocabulary::all().iter();
    match vocabularies.find_map(|vocabulary| vocabulary.sequel(before, rest)) {
        Some(sequel) if !is_english && !before.contains('\n') => Err(not_part_of_time(sequel)),
        _ => Ok(()),
    }
}

fn not_part_of_time(sequel: &str) -> Error {
    let examples = say::time::examples();
    Error::invalid(say::time::not_part_of_time(&quoted(sequel), examples))
}

fn quoted(typed: &str) -> String {
    format!("{:?}", clip(typed, SHOWN_CHARS))
}

/// Reads a calendar day, for the ends of a range.
pub fn day(typed: &str, now: Timestamp, zone: &TimeZone) -> Result<Date> {
    if let Ok(at) = typed.trim().parse::<Timestamp>() {
        return Ok(zone.to_datetime(at).date());
    }
    let now = zone.to_datetime(now);
    let text = words(typed).join(" ");
    read_day(&text, &text, now, Time::MAX)
        .or_else(|| typed.trim().parse().ok().map(Ok))
        .or_else(|| translations(typed).find_map(|it| read_day(&it, typed, now, Time::MAX)))
        .ok_or_else(|| Error::invalid(say::time::not_a_date(&quoted(typed))))?
}

pub fn time_of_day(typed: &str) -> Result<Time> {
    read_time(&words(typed).join(" "))
        .or_else(|| translations(typed).find_map(|english| read_time(&english)))
        .ok_or_else(|| Error::invalid(say::time::not_a_time_of_day(&quoted(typed))))?
}

/// The first instant of a day.
pub fn start_of(day: Date, zone: &TimeZone) -> Result<Timestamp> {
    zone.to_timestamp(day.into()).map_err(Error::invalid)
}

pub(super) fn words(typed: &str) -> Vec<String> {
    let typed = typed.trim().trim_end_matches(':').to_lowercase();
    typed
        .split(|c: char| c.is_whitespace() || c == ',')
        .filter(|word| !word.is_empty())
        .map(str::to_owned)
        .collect()
}

/// Returns `None` if the words are no time at all, and an error if they are an unclear one.
fn read(typed: &str, now: Timestamp, zone: &TimeZone) -> Option<Result<When>> {
    let translated = |english: String| read_english(&english, Some(typed.trim()), now, zone);
    read_english(typed, None, now, zone).or_else(|| translations(typed).find_map(translated))
}

/// If the words are a translation, an error quotes their `original`.
fn read_english(
    typed: &str,
    original: Option<&str>,
    now: Timestamp,
    zone: &TimeZone,
) -> Option<Result<When>> {
    let words = words(typed);
    if words.len() > MAX_WORDS {
        return None;
    }
    let text = words.join(" ");
    if text == "now" {
        return Some(Ok(When::Now));
    }
    if let Some(wait) = text.strip_prefix("in ") {
        let one = wait
            .strip_prefix("an ")
            .or(wait.strip_prefix("a "))
            .map(|unit| format!("1 {unit}"));
        let wait = one.as_deref().unwrap_or(wait);
        let whole_second = Timestamp::from_second(now.as_second()).ok()?;
        return Some(Ok(When::At(
            whole_second.checked_add(parse_duration(wait).ok()?).ok()?,
        )));
    }
    if let Ok(at) = typed.trim().parse::<Timestamp>() {
        return Some(Ok(When::At(Timestamp::from_second(at.as_second()).ok()?)));
    }
    let local = match text.parse::<DateTime>() {
        Ok(local) if text.contains(':') => Ok(local),
        _ => read_local(&words, original, zone.to_datetime(now))?,
    };
    Some(local.and_then(|local| in_zone(local, zone)).map(When::At))
}

fn read_local(words: &[String], original: Option<&str>, now: DateTime) -> Option<Result<DateTime>> {
    let text = words.join(" ");
    if read_day(&text, &text, now, Time::MAX).is_some() {
        let question = say::time::what_time(original.unwrap_or(&text));
        return Some(Err(Error::invalid(question)));
    }
    if !text.chars().all(|c| c.is_ascii_digit())
        && let Some(time) = read_time(&text)
    {
        let day = |time| {
            if time > now.time() {
                now.date()
            } else {
                now.date().saturating_add(1.day())
            }
        };
        return Some(time.map(|time| day(time).to_datetime(time)));
    }
    let halves = (1..words.len())
        .map(|at| words.split_at(at))
        .map(|(left, right)| (left.join(" "), right.join(" ")));
    halves
        .flat_map(|(left, right)| [(left.clone(), right.clone()), (right, left)])
        .find_map(|(day, time)| {
            let time = read_time(&time)?;
            let hour = time.as_ref().copied().unwrap_or(Time::MAX);
            let day = read_day(&day, original.unwrap_or(&day), now, hour)?;
            Some(day.and_then(|day| Ok(day.to_datetime(time?))))
        })
}

pub(super) fn read_time(text: &str) -> Option<Result<Time>> {
    let found = HOUR.captures(text)?;
    let Some(typed_hour) = found.name("hour") else {
        return Some(Ok(Time::constant(12, 0, 0, 0)));
    };
    let hour: i8 = number(&found, "hour")?;
    let minute: Option<i8> = number(&found, "minute");
    let hour = match found.name("half").map(|half| half.as_str()) {
        Some(half) if (1..=12).contains(&hour) => hour % 12 + if half == "p" { 12 } else { 0 },
        Some(_) => -1,
        None if minute.is_none() || (typed_hour.len() == 1 && DOUBTFUL_HOURS.contains(&hour)) => {
            let morning = hour % 12;
            let minute = minute.unwrap_or(0);
            let question = say::time::which_hour(
                &format!("{morning:02}:{minute:02}"),
                &format!("{}:{minute:02}", morning + 12),
            );
            return (hour < 24).then(|| Err(Error::invalid(question)));
        }
        None => hour,
    };
    let time = Time::new(
        hour,
        minute.unwrap_or(0),
        number(&found, "second").unwrap_or(0),
        0,
    );
    Some(time.map_err(|_| Error::invalid(say::time::no_such_time(text))))
}

fn in_zone(local: DateTime, zone: &TimeZone) -> Result<Timestamp> {
    let candidates = zone.to_ambiguous_timestamp(local);
    let name = || match zone.iana_name() {
        Some(name) => Localized::from(name),
        None => Localized::new(say::time::your_zone()),
    };
    let shown = || spell::in_format(say::time::clock_change_format(), local);
    match candidates.offset() {
        AmbiguousOffset::Unambiguous { .. } => candidates.unambiguous().map_err(Error::invalid),
        AmbiguousOffset::Gap { .. } => {
            let refusal = say::time::skipped_by_clocks(shown(), name());
            Err(Error::invalid(refusal))
        }
        AmbiguousOffset::Fold { .. } => {
            let [first, second] =
                [candidates.earlier(), candidates.later()].map(|at| at.map_err(Error::invalid));
            let first = rfc3339(first?, zone);
            let second = rfc3339(second?, zone);
            let question = say::time::comes_twice(shown(), name(), &first, &second);
            Err(Error::invalid(question))
        }
    }
}

#[cfg(test)]
mod tests;
