//! Times as people type them. What could mean two instants is asked about, never guessed.

use std::{sync::LazyLock, time::Duration};

use assent_base::{
    clock::parse_duration,
    error::{Error, Result},
    text::clip,
};
use jiff::{
    Timestamp, ToSpan,
    civil::{Date, DateTime, Time, Weekday},
    tz::{AmbiguousOffset, TimeZone},
};
use regex::{Captures, Regex};

use crate::say;

const EXAMPLES: &str = "tomorrow 9am, fri 17:30, 2 Mar 09:00, in 2 hours or 2027-03-02 09:00";
const MAX_WORDS: usize = 7;
const HORIZON: Duration = Duration::from_hours(5 * 366 * 24);
/// A date with no year that went by longer ago than this means next year's.
const RECENT_DAYS: i64 = 60;
/// `5:30` is more often meant for the afternoon than `05:30` is.
const DOUBTFUL_HOURS: std::ops::RangeInclusive<i8> = 1..=6;
const WEEKDAYS: [&str; 7] = [
    "monday",
    "tuesday",
    "wednesday",
    "thursday",
    "friday",
    "saturday",
    "sunday",
];

const MONTHS: [&str; 12] = [
    "january",
    "february",
    "march",
    "april",
    "may",
    "june",
    "july",
    "august",
    "september",
    "october",
    "november",
    "december",
];

static DAY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)^(?:on\ )?(?:
            (?<near>today|tonight|tomorrow|yesterday)
          | (?<iso>[0-9]{4}[-/][0-9]{2}[-/][0-9]{2})
          | (?<numeric>[0-9]{1,2}(?:/[0-9]{1,2}(?:/[0-9]{2,4})?|\.[0-9]{1,2}\.(?:[0-9]{2,4})?))
          | (?:(?<which>this|next)\ )?(?<weekday>[a-z]+)
          | (?:(?<named>[a-z]+)\ )?
            (?:(?<day>[0-9]{1,2})(?:st|nd|rd|th|\.)?\ (?:of\ )?(?<month>[a-z]+)
              | (?<month_first>[a-z]+)\ (?<day_last>[0-9]{1,2})(?:st|nd|rd|th)?)
            (?:\ (?<year>[0-9]{4}))?
        )$",
    )
});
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
            Self::At(at) if at <= now => Err(Error::invalid(format!(
                "{} is in the past; give a later time, or say now",
                local_time(at, zone)
            ))),
            Self::At(at) if at > now + HORIZON => Err(Error::invalid(format!(
                "{} is more than five years away",
                local_time(at, zone)
            ))),
            when => Ok(when),
        }
    }

    /// Reads any time, a past one too.
    pub fn parse(typed: &str, now: Timestamp, zone: &TimeZone) -> Result<Self> {
        let unread = || {
            Error::invalid(format!(
                "I can't read {:?} as a time; write it like {EXAMPLES}",
                clip(typed, 60)
            ))
        };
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

    /// The form that a prompt shows.
    pub fn shown(self, zone: &TimeZone) -> String {
        match self {
            Self::Now => say::time::right_now().to_string(),
            Self::At(at) => local_time(at, zone),
        }
    }
}

/// An instant as prompts show it: `Tue 2 Mar 2027, 09:00 (Europe/Berlin)`.
pub fn local_time(at: Timestamp, zone: &TimeZone) -> String {
    at.to_zoned_datetime(zone.clone())
        .strftime("%a %-d %b %Y, %H:%M (%Q)")
        .to_string()
}

/// An instant as tools give it: to the second, at the reader's own offset.
pub fn rfc3339(at: Timestamp, zone: &TimeZone) -> String {
    format!("{:.0}", at.display_with_offset(zone.to_offset(at)))
}

/// Splits `tomorrow 9am Hello` into the time that it starts with, if any, and the rest.
pub fn split<'a>(text: &'a str, now: Timestamp, zone: &TimeZone) -> Option<(&'a str, &'a str)> {
    splits(text, MAX_WORDS).find(|(time, _)| read(time, now, zone).is_some())
}

/// Each way to split a text after one of the first words of its first line, longest first.
pub(super) fn splits(text: &str, max_words: usize) -> impl Iterator<Item = (&str, &str)> {
    let text = text.trim_start();
    let first_line = text.lines().next().unwrap_or_default();
    let ends = first_line
        .split_inclusive(char::is_whitespace)
        .scan(0, |end, word| {
            *end += word.len();
            Some((*end, word))
        });
    let ends: Vec<_> = ends
        .filter(|(_, word)| !word.trim().is_empty())
        .take(max_words)
        .collect();
    ends.into_iter()
        .rev()
        .filter_map(move |(end, _)| text.split_at_checked(end))
        .map(|(time, rest)| (time.trim(), rest.trim()))
}

/// Refuses what [`split`] left of `typed`, if it runs on from the time and reads as more of it.
pub fn refuse_sequel(typed: &str, rest: &str) -> Result<()> {
    let before = typed.trim().strip_suffix(rest).unwrap_or_default();
    let Some(continuation) = TIME_CONTINUATION
        .find(rest)
        .filter(|_| !before.contains('\n'))
    else {
        return Ok(());
    };
    Err(Error::invalid(format!(
        "I can't read {:?} as part of the time; write it in your own time zone, like {EXAMPLES}. \
         If it is part of the text, start the text on a new line",
        clip(continuation.as_str(), 60)
    )))
}

/// Reads a calendar day, for the ends of a range.
pub fn day(typed: &str, now: Timestamp, zone: &TimeZone) -> Result<Date> {
    if let Ok(at) = typed.trim().parse::<Timestamp>() {
        return Ok(zone.to_datetime(at).date());
    }
    let unread = || {
        Error::invalid(format!(
            "I can't read {:?} as a date; write it like 2027-03-02",
            clip(typed, 60)
        ))
    };
    let read = read_day(&words(typed).join(" "), zone.to_datetime(now), Time::MAX);
    read.or_else(|| typed.trim().parse().ok().map(Ok))
        .ok_or_else(unread)?
}

pub fn time_of_day(typed: &str) -> Result<Time> {
    let unread = || {
        Error::invalid(format!(
            "I can't read {:?} as a time of day; write it like 09:00",
            clip(typed, 60)
        ))
    };
    read_time(&words(typed).join(" ")).ok_or_else(unread)?
}

/// The first instant of a day.
pub fn start_of(day: Date, zone: &TimeZone) -> Result<Timestamp> {
    zone.to_timestamp(day.into()).map_err(Error::invalid)
}

/// Compiles a constant pattern. It panics on an invalid one, so a test must use each.
fn pattern(source: &'static str) -> Regex {
    Regex::new(source).expect("a valid pattern")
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
        _ => read_local(&words, zone.to_datetime(now))?,
    };
    Some(local.and_then(|local| in_zone(local, zone)).map(When::At))
}

fn read_local(words: &[String], now: DateTime) -> Option<Result<DateTime>> {
    let text = words.join(" ");
    if read_day(&text, now, Time::MAX).is_some() {
        return Some(Err(Error::invalid(format!(
            "what time on {text:?}? Write it like {text} 9am"
        ))));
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
            let day = read_day(&day, now, time.as_ref().copied().unwrap_or(Time::MAX))?;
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
            let question = format!(
                "is that {morning:02}:{minute:02} or {}:{minute:02}? Write one of those",
                morning + 12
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
    Some(time.map_err(|_| Error::invalid(format!("there is no time of day {text}"))))
}

/// `time` decides whether today's weekday means today.
fn read_day(text: &str, now: DateTime, time: Time) -> Option<Result<Date>> {
    let found = DAY.captures(text)?;
    let today = now.date();
    let group = |name| found.name(name).map(|group| group.as_str());
    let no_such_day = |_| Error::invalid(format!("there is no day {text}"));
    if let Some(near) = group("near") {
        let days: i64 = match near {
            "today" | "tonight" => 0,
            "tomorrow" => 1,
            _ => -1,
        };
        return Some(Ok(today.saturating_add(days.days())));
    }
    if let Some(iso) = group("iso") {
        return Some(iso.replace('/', "-").parse().map_err(no_such_day));
    }
    if let Some(numeric) = group("numeric") {
        return Some(Err(Error::invalid(format!(
            "which is the month in {numeric}? Write it like 2 Mar or 2027-03-02"
        ))));
    }
    if let Some(name) = group("weekday") {
        let wanted = weekday(name)?;
        let next = group("which") == Some("next");
        if wanted == today.weekday() && time > now.time() && !next {
            return Some(Ok(today));
        }
        let coming = today.nth_weekday(1, wanted).ok()?;
        if next && wanted.to_monday_zero_offset() > today.weekday().to_monday_zero_offset() {
            let [this, that] = [coming, coming.saturating_add(7.days())]
                .map(|day| day.strftime("%-d %b").to_string());
            return Some(Err(Error::invalid(format!(
                "is {text} {this} or {that}? Write one of those"
            ))));
        }
        return Some(Ok(coming));
    }
    read_day_of_month(text, &found, today)
}

/// Reads a day such as `2 Mar` or `tue march 2nd 2027`, and checks its weekday if it names one.
fn read_day_of_month(text: &str, found: &Captures, today: Date) -> Option<Result<Date>> {
    let group = |name| found.name(name).map(|group| group.as_str());
    let no_such_day = |_| Error::invalid(format!("there is no day {text}"));
    let month = position_by_prefix(&MONTHS, group("month").or(group("month_first"))?)? + 1;
    let day = number(found, "day").or(number(found, "day_last"))?;
    let named = match group("named") {
        Some(name) => Some(weekday(name)?),
        None => None,
    };
    let long_gone = Date::new(today.year(), month, day)
        .is_ok_and(|date| date < today.saturating_sub(RECENT_DAYS.days()));
    let year = number(found, "year").unwrap_or(today.year() + i16::from(long_gone));
    Some(
        Date::new(year, month, day)
            .map_err(no_such_day)
            .and_then(|date| match named {
                Some(named) if named != date.weekday() => {
                    Err(Error::invalid(date.strftime("%-d %b %Y is a %A")))
                }
                _ => Ok(date),
            }),
    )
}

fn number<N: std::str::FromStr>(found: &Captures, group: &str) -> Option<N> {
    found.name(group)?.as_str().parse().ok()
}

pub(super) fn weekday(typed: &str) -> Option<Weekday> {
    Weekday::from_monday_zero_offset(position_by_prefix(&WEEKDAYS, typed)?).ok()
}

fn position_by_prefix(names: &[&str], typed: &str) -> Option<i8> {
    (0..)
        .zip(names)
        .find(|(_, name)| typed.len() >= 3 && name.starts_with(typed))
        .map(|(position, _)| position)
}

fn in_zone(local: DateTime, zone: &TimeZone) -> Result<Timestamp> {
    let candidates = zone.to_ambiguous_timestamp(local);
    let name = zone.iana_name().unwrap_or("your time zone");
    let shown = local.strftime("%H:%M on %a %-d %b %Y");
    match candidates.offset() {
        AmbiguousOffset::Unambiguous { .. } => candidates.unambiguous().map_err(Error::invalid),
        AmbiguousOffset::Gap { .. } => Err(Error::invalid(format!(
            "there is no {shown} in {name}: the clocks skip it. Pick another time"
        ))),
        AmbiguousOffset::Fold { .. } => {
            let [first, second] =
                [candidates.earlier(), candidates.later()].map(|at| at.map_err(Error::invalid));
            Err(Error::invalid(format!(
                "{shown} comes twice in {name}, as the clocks go back. Write {} for the first or \
                 {} for the second",
                rfc3339(first?, zone),
                rfc3339(second?, zone)
            )))
        }
    }
}

#[cfg(test)]
mod tests;
