//! Schedules as people type them: `weekday 9:00`, `mon,thu 5pm`, `month on the 1st 8am`, `15m`, or
//! a cron line.

use std::{collections::BTreeSet, time::Duration};

use assent_base::{
    clock::parse_duration,
    error::{Error, Result},
    text::clip,
};
use jiff::{
    Timestamp,
    civil::{Time, Weekday},
    tz::TimeZone,
};
use unicode_normalization::UnicodeNormalization;

use super::{
    schedule::{CronLine, Schedule},
    vocabulary::translations,
    when,
};
use crate::say;

const MAX_WORDS: usize = 12;
const SHOWN_CHARS: usize = 60;
const CRON_FIELDS: usize = 5;
const SHORTEST_PERIOD: Duration = Duration::from_mins(1);
const LONGEST_PERIOD: Duration = Duration::from_hours(366 * 24);
/// Words that add nothing between a schedule's days and times.
const FILLERS: [&str; 7] = ["at", "on", "and", "&", "the", "of", "every"];

/// Reads a schedule. An interval starts one period from `now`.
pub fn parse(typed: &str, now: Timestamp, zone: &TimeZone) -> Result<Schedule> {
    let shown = format!("{:?}", clip(typed.trim(), SHOWN_CHARS));
    let unread = || Error::invalid(say::time::not_a_schedule(&shown));
    let schedule = read(typed, now).ok_or_else(unread)??;
    match schedule.next(now, zone) {
        Some(_) => Ok(schedule),
        None => Err(Error::invalid(say::time::never_due(&shown))),
    }
}

/// Splits `weekday 9am Report` into the schedule that it starts with, if any, and the rest.
pub fn split(text: &str, now: Timestamp) -> Option<(&str, &str)> {
    let candidates: Vec<_> = when::splits(text, MAX_WORDS)
        .filter_map(|split| Some((split, read(split.0, now)?.is_ok())))
        .collect();
    // In `day 9am 5 worst errors`, the 5 is no unclear second time.
    let clear = candidates.iter().find(|(_, is_clear)| *is_clear);
    Some(clear.or(candidates.first())?.0)
}

/// Whether a schedule has its own word for "every", in any language.
pub fn says_every(schedule: &str) -> bool {
    let mut forms = std::iter::once(schedule.to_lowercase()).chain(translations(schedule));
    forms.any(|form| form.starts_with("every "))
}

/// Returns `None` if the words are no schedule at all, and an error if they are an unclear one.
fn read(typed: &str, now: Timestamp) -> Option<Result<Schedule>> {
    let translated = |english: String| read_english(&english, Some(typed.trim()), now);
    read_english(typed, None, now).or_else(|| translations(typed).find_map(translated))
}

/// If the words are a translation, an error quotes their `original`.
fn read_english(typed: &str, original: Option<&str>, now: Timestamp) -> Option<Result<Schedule>> {
    let typed: String = typed.nfkc().collect();
    let typed = typed
        .trim()
        .trim_matches(['"', '\'', '`', '“', '”', '‘', '’']);
    // A language's rule may give a cron line, after the "every" that marks a schedule.
    let after_every = typed.strip_prefix("every ");
    let line = after_every.filter(|it| it.ends_with('*')).unwrap_or(typed);
    if is_cron_line(line) {
        return Some(CronLine::parse(line).map(Schedule::Cron));
    }
    let words = when::words(&typed.replace('–', "-"));
    let words = match &words[..] {
        [first, rest @ ..] if first == "every" => rest,
        all => all,
    };
    if words.len() > MAX_WORDS || FILLERS.contains(&words.last()?.as_str()) {
        return None;
    }
    let text = words.join(" ");
    if let Some(period) = read_period(&text) {
        return Some(interval(period, now));
    }
    Some(Calendar::read(words)?.and_then(|calendar| calendar.schedule(original.unwrap_or(&text))))
}

fn is_cron_line(typed: &str) -> bool {
    let fields: Vec<_> = typed.split_whitespace().collect();
    let is_numeric = |field: &&str| {
        field
            .chars()
            .all(|c| c.is_ascii_digit() || "*/,-".contains(c))
    };
    match &fields[..] {
        [nickname] => nickname.starts_with('@'),
        all => all.len() == CRON_FIELDS && all.iter().take(2).all(is_numeric),
    }
}

fn read_period(text: &str) -> Option<Duration> {
    match text {
        "minute" => Some(Duration::from_mins(1)),
        "hour" | "hourly" => Some(Duration::from_hours(1)),
        // A length of time can also be written `9:00`, which here is a time of day.
        _ if text.contains(':') => None,
        _ => parse_duration(text).ok(),
    }
}

fn interval(period: Duration, now: Timestamp) -> Result<Schedule> {
    if period < SHORTEST_PERIOD {
        return Err(Error::invalid(say::time::too_often()));
    }
    if period > LONGEST_PERIOD {
        return Err(Error::invalid(say::time::too_seldom()));
    }
    let period = Duration::from_secs(period.as_secs());
    let whole_second = Timestamp::from_second(now.as_second()).map_err(Error::invalid)?;
    Ok(Schedule::Interval {
        first: whole_second + period,
        period,
    })
}

/// The days and times that a schedule in words names.
#[derive(Default)]
struct Calendar {
    /// Sunday is 0, as in cron.
    weekdays: BTreeSet<i8>,
    days_of_month: BTreeSet<i8>,
    /// It says `week` or `month`, so it must name a day.
    needs_day: bool,
    times: Vec<Time>,
}

impl Calendar {
    fn read(words: &[String]) -> Option<Result<Self>> {
        let mut calendar = Self::default();
        let mut unclear = None;
        let mut starts_with_days = false;
        let mut rest = words;
        while let [word, later @ ..] = rest {
            rest = later;
            if FILLERS.contains(&word.as_str()) {
                continue;
            }
            // In `friday 5pm weekly summary`, the schedule ends with its time.
            let is_past_days = starts_with_days && !calendar.times.is_empty();
            if !is_past_days && calendar.add_days(word).is_some() {
                starts_with_days = calendar.times.is_empty();
                continue;
            }
            let mut time = when::read_time(word)?;
            // The `am` of `9 am` is a word of its own.
            if let [half, later @ ..] = rest
                && let Some(with_half) = when::read_time(&format!("{word} {half}"))
            {
                time = with_half;
                rest = later;
            }
            match time {
                Ok(time) => calendar.times.push(time),
                Err(question) => unclear = Some(question),
            }
        }
        Some(unclear.map_or(Ok(calendar), Err))
    }

    /// Returns `None` if the word names no day.
    fn add_days(&mut self, word: &str) -> Option<()> {
        match word.strip_suffix('s').unwrap_or(word) {
            "day" | "daily" => {}
            "weekday" | "workday" => self.weekdays.extend(1..=5),
            "weekend" => self.weekdays.extend([0, 6]),
            "week" | "weekly" | "month" | "monthly" => self.needs_day = true,
            singular => match day_of_month(word) {
                Some(day) => self.days_of_month.extend([day]),
                None => self.weekdays.extend(weekdays(singular)?),
            },
        }
        Some(())
    }

    fn schedule(&self, typed: &str) -> Result<Schedule> {
        if self.needs_day && self.weekdays.is_empty() && self.days_of_month.is_empty() {
            return Err(Error::invalid(say::time::needs_day()));
        }
        // `1st monday` is one day a month, and cron would take it for five.
        if !self.weekdays.is_empty() && !self.days_of_month.is_empty() {
            return Err(Error::invalid(say::time::not_a_schedule(&format!(
                "{typed:?}"
            ))));
        }
        let Some(minute) = self.times.first().map(|time| time.minute()) else {
            return Err(Error::invalid(say::time::needs_time_of_day(typed)));
        };
        if self.times.iter().any(|time| time.minute() != minute) {
            return Err(Error::invalid(say::time::different_minutes()));
        }
        let hours = cron_field(&self.times.iter().map(|time| time.hour()).collect());
        let days = cron_field(&self.days_of_month);
        let weekdays = cron_field(&self.weekdays);
        CronLine::parse(&format!("{minute} {hours} {days} * {weekdays}")).map(Schedule::Cron)
    }
}

/// Reads `1st` to `31st`.
fn day_of_month(word: &str) -> Option<i8> {
    let endings = ["st", "nd", "rd", "th"];
    let number = endings
        .iter()
        .find_map(|ending| word.strip_suffix(ending))?;
    number.parse().ok().filter(|day| (1..=31).contains(day))
}

/// Reads `tue`, or a range such as `mon-fri`.
fn weekdays(word: &str) -> Option<Vec<i8>> {
    let (first, last) = word.split_once('-').unwrap_or((word, word));
    let first = when::weekday(first)?;
    let days = first.until(when::weekday(last)?);
    let range = (0..=days).map(|offset| first.wrapping_add(offset));
    Some(range.map(Weekday::to_sunday_zero_offset).collect())
}

fn cron_field(values: &BTreeSet<i8>) -> String {
    if values.is_empty() {
        return "*".to_owned();
    }
    let values: Vec<_> = values.iter().map(i8::to_string).collect();
    values.join(",")
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Monday 1 March 2027, 09:00 in Berlin.
    fn monday() -> (Timestamp, TimeZone) {
        let zone = TimeZone::get("Europe/Berlin").unwrap();
        ("2027-03-01T08:00:00.25Z".parse().unwrap(), zone)
    }

    #[test]
    fn schedules_are_read_as_typed() {
        let (now, zone) = monday();
        for (typed, first_two) in [
            ("weekday 9:00", "Tue 02 09:00, Wed 03 09:00"),
            ("Every  Weekdays at 9 A.M.", "Tue 02 09:00, Wed 03 09:00"),
            ("ｄａｙ　１７：３０", "Mon 01 17:30, Tue 02 17:30"),
            ("9:30", "Mon 01 09:30, Tue 02 09:30"),
            ("Mon, Thu 5pm", "Mon 01 17:00, Thu 04 17:00"),
            ("noon on tues and fridays", "Tue 02 12:00, Fri 05 12:00"),
            ("sat–sun 10am", "Sat 06 10:00, Sun 07 10:00"),
            ("weekend 10am", "Sat 06 10:00, Sun 07 10:00"),
            ("day 8:15 and 20:15", "Mon 01 20:15, Tue 02 08:15"),
            ("month on the 15th 8am", "Mon 15 08:00, Thu 15 08:00"),
            ("1h", "Mon 01 10:00, Mon 01 11:00"),
            ("15 Minutes", "Mon 01 09:15, Mon 01 09:30"),
            ("“*/20 9 * * MON”", "Mon 01 09:20, Mon 01 09:40"),
            ("@daily", "Tue 02 00:00, Wed 03 00:00"),
        ] {
            let schedule = parse(typed, now, &zone).unwrap_or_else(|it| panic!("{typed}: {it}"));
            let show = |at| zone.to_datetime(at).strftime("%a %d %H:%M").to_string();
            let times: Vec<_> = schedule.upcoming(now, &zone).take(2).map(show).collect();
            assert_eq!(times.join(", "), first_two, "{typed}");
            let stored = serde_json::to_string(&schedule).unwrap();
            assert_eq!(serde_json::from_str::<Schedule>(&stored).unwrap(), schedule);
        }
    }

    #[test]
    fn an_unclear_schedule_is_refused_with_its_cause() {
        let (now, zone) = monday();
        for (typed, cause) in [
            ("", "can't read"),
            ("now and then", "can't read"),
            ("1st monday 9am", "can't read"),
            ("weekday", "at what time"),
            ("day 9", "09:00 or 21:00"),
            ("week 9am", "which day"),
            ("day 9:00 and 17:30", "same minute"),
            ("10s", "once a minute"),
            ("400d", "once a year"),
            ("61 9 * * *", "cron line"),
            ("0 9 30 2 *", "never comes"),
        ] {
            let refusal = parse(typed, now, &zone).unwrap_err().to_string();
            assert!(refusal.contains(cause), "{typed}: {refusal}");
        }
    }

    #[test]
    fn a_schedule_is_split_from_the_text_that_follows() {
        let (now, _) = monday();
        for (schedule, text) in [
            ("weekday 9am", "the worst errors"),
            ("day 9am", "5 worst errors"),
            ("friday 5pm", "weekly summary"),
            ("0 9 * * 1-5", "report"),
            ("2 hours", "check the queue"),
            ("weekday", "report"),
        ] {
            let typed = format!("{schedule} {text}");
            assert_eq!(split(&typed, now), Some((schedule, text)));
        }
    }
}
