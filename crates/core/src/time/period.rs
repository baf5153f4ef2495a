//! A stretch of the past, as people type its two ends.

use assent_base::{
    clock::parse_duration,
    error::{Error, Result},
    text::narrow,
};
use jiff::{
    SignedDuration, Timestamp, ToSpan,
    civil::{Date, DateTime},
    tz::TimeZone,
};

use super::when;

const DATE_SEPARATORS: [char; 7] = ['-', '/', '.', ' ', '年', '月', '日'];

/// From `start` up to, and not including, `end`. The default is all time.
#[derive(Clone, Copy, Debug, PartialEq)]
pub struct Period {
    pub start: Timestamp,
    pub end: Timestamp,
}

impl Default for Period {
    fn default() -> Self {
        Self {
            start: Timestamp::UNIX_EPOCH,
            end: Timestamp::MAX,
        }
    }
}

impl Period {
    /// Reads both ends, and includes the whole month, day or second that each names. A weekday, or
    /// a date with no year, is the latest one that has come.
    pub fn read(
        since: Option<&str>,
        until: Option<&str>,
        now: Timestamp,
        zone: &TimeZone,
    ) -> Result<Self> {
        let mut period = Self::default();
        if let Some(typed) = since {
            period.start = Self::named_by(typed, now, zone)?.start;
        }
        if let Some(typed) = until {
            period.end = Self::named_by(typed, now, zone)?.end;
        }
        if since.is_some() && period.end <= period.start {
            let start = zone.to_datetime(period.start).date();
            let last_second = period.end.saturating_sub(1.second());
            let last = zone
                .to_datetime(last_second.map_err(Error::invalid)?)
                .date();
            return Err(Error::invalid(format!(
                "that period would start on {start}, which is after its end on {last}"
            )));
        }
        Ok(period)
    }

    fn named_by(typed: &str, now: Timestamp, zone: &TimeZone) -> Result<Self> {
        let text: String = typed.trim().chars().map(narrow).collect();
        if let Some(at) = instant(&text, now, zone) {
            let end = at.checked_add(1.second()).map_err(Error::invalid)?;
            return Ok(Self { start: at, end });
        }
        let (first, last) = match year_first(&text) {
            Some(days) => days?,
            None => past_day(&text, now, zone).map(|day| (day, day))?,
        };
        // People write 9999-12-31 for "no end", and no day follows that one.
        let after = last.tomorrow().unwrap_or(last);
        let start_of = |day| when::start_of(day, zone).unwrap_or(Timestamp::MAX);
        Ok(Self {
            start: start_of(first),
            end: start_of(after),
        })
    }
}

/// Reads `2027-03-02 09:00`, with or without an offset, and `7 days ago` or `7d`.
fn instant(text: &str, now: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
    if text.contains(':') {
        let local = || zone.to_timestamp(text.parse::<DateTime>().ok()?).ok();
        return text.parse().ok().or_else(local);
    }
    let text = text.to_lowercase();
    let ago = parse_duration(text.trim_end_matches("ago")).ok()?;
    now.checked_sub(SignedDuration::try_from(ago).ok()?).ok()
}

/// The first and last day of `2027-3-2`, `2027/03/02`, `2027年3月2日` or the month `2027-03`.
fn year_first(text: &str) -> Option<Result<(Date, Date)>> {
    let mut parts = text.split(DATE_SEPARATORS).filter(|part| !part.is_empty());
    let year = parts.next().filter(|year| year.len() == 4)?.parse().ok()?;
    let rest: Option<Vec<i8>> = parts.map(|part| part.parse().ok()).collect();
    let days = match rest?[..] {
        [month] => Date::new(year, month, 1).map(|first| (first, first.last_of_month())),
        [month, day] => Date::new(year, month, day).map(|day| (day, day)),
        _ => return None,
    };
    Some(days.map_err(|_| Error::invalid(format!("there is no day {text}"))))
}

/// [`when::day`] looks ahead where a day could be past or to come, so it is told which is meant.
fn past_day(text: &str, now: Timestamp, zone: &TimeZone) -> Result<Date> {
    let today = zone.to_datetime(now).date();
    let text = text.to_lowercase();
    let name = text.strip_prefix("last ").unwrap_or(&text);
    if let Some(weekday) = when::weekday(name.trim()) {
        let is_today = weekday == today.weekday() && name == text;
        if is_today {
            return Ok(today);
        }
        return today.nth_weekday(-1, weekday).map_err(Error::invalid);
    }
    for year in [today.year(), today.year() - 1] {
        let in_that_year = when::day(&format!("{text} {year}"), now, zone).ok();
        if let Some(day) = in_that_year.filter(|day| *day <= today) {
            return Ok(day);
        }
    }
    when::day(&text, now, zone)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Reads a period on Wednesday 30 June 2027, at noon in Berlin.
    fn read(since: Option<&str>, until: Option<&str>) -> Result<String> {
        let zone = TimeZone::get("Europe/Berlin").unwrap();
        let now = "2027-06-30T10:00Z".parse().unwrap();
        let period = Period::read(since, until, now, &zone)?;
        let [start, end] = [period.start, period.end].map(|at| when::rfc3339(at, &zone));
        Ok(format!("{start} {end}"))
    }

    #[test]
    fn a_day_is_whole_however_it_is_spelt() {
        for typed in [
            "2027-03-28",
            " 2027/3/28 ",
            "2027.03.28",
            "20270328",
            "２０２７－０３－２８",
            "2027年3月28日",
            "28 Mar",
            "Sun 28 March",
            "March 28th, 2027",
        ] {
            assert_eq!(
                read(Some(typed), Some(typed)).unwrap(),
                "2027-03-28T00:00:00+01:00 2027-03-29T00:00:00+02:00",
                "{typed}"
            );
        }
    }

    #[test]
    fn what_could_be_past_or_to_come_is_past() {
        for (typed, start) in [
            ("Friday", "2027-06-25T00:00"),
            ("wed", "2027-06-30T00:00"),
            ("last Wednesday", "2027-06-23T00:00"),
            ("1 Jul", "2026-07-01T00:00"),
            ("yesterday", "2027-06-29T00:00"),
            ("7 days ago", "2027-06-23T12:00"),
            ("2h", "2027-06-30T10:00"),
            ("2027-03-02 09:00", "2027-03-02T09:00"),
            ("2027-03-02T09:00Z", "2027-03-02T10:00"),
        ] {
            let period = read(Some(typed), Some("today")).unwrap();
            assert!(period.starts_with(start), "{typed}: {period}");
        }
        assert_eq!(
            read(Some("2027-01"), Some("2027-02")).unwrap(),
            "2027-01-01T00:00:00+01:00 2027-03-01T00:00:00+01:00"
        );
        assert!(read(Some("today"), Some("9999-12-31")).is_ok());
    }

    #[test]
    fn a_doubtful_or_impossible_period_is_refused_with_its_cause() {
        for (since, until, cause) in [
            ("3/2/2027", "today", "which is the month"),
            ("2027-02-30", "today", "there is no day"),
            ("soon", "today", "as a date"),
            ("2027-03-02", "2027-03-01", "after its end on 2027-03-01"),
        ] {
            let refusal = read(Some(since), Some(until)).unwrap_err().to_string();
            assert!(refusal.contains(cause), "{since}: {refusal}");
        }
    }
}
