//! The day of a time, as English writes it.

use std::sync::LazyLock;

use assent_base::error::{Error, Result};
use jiff::{
    ToSpan,
    civil::{Date, DateTime, Time, Weekday},
};
use regex::{Captures, Regex};

use super::patterns::{number, pattern};
use crate::{say, spell};

/// A date with no year that went by longer ago than this means next year's.
const RECENT_DAYS: i64 = 60;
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

/// `+2d`, `next-week fri` and `after-today fri` are for languages that have an exact word for such a
/// day.
static DAY: LazyLock<Regex> = LazyLock::new(|| {
    pattern(
        r"(?x)^(?:on\ )?(?:
            (?<near>today|tonight|tomorrow|yesterday)
          | \+(?<ahead>[0-9]{1,3})d
          | next-week\ (?<of_next_week>[a-z]+)
          | (?<iso>[0-9]{4}[-/][0-9]{2}[-/][0-9]{2})
          | (?<numeric>[0-9]{1,2}(?:/[0-9]{1,2}(?:/[0-9]{2,4})?|\.[0-9]{1,2}\.(?:[0-9]{2,4})?))
          | (?:(?<which>this|next|after-today)\ )?(?<weekday>[a-z]+)
          | (?:(?<named>[a-z]+)\ )?
            (?:(?<day>[0-9]{1,2})(?:st|nd|rd|th|\.)?\ (?:of\ )?(?<month>[a-z]+)
              | (?<month_first>[a-z]+)\ (?<day_last>[0-9]{1,2})(?:st|nd|rd|th)?)
            (?:\ (?<year>[0-9]{4}))?
        )$",
    )
});

/// `time` decides whether today's weekday means today. An error quotes `typed`.
pub fn read_day(text: &str, typed: &str, now: DateTime, time: Time) -> Option<Result<Date>> {
    let found = DAY.captures(text)?;
    let today = now.date();
    let group = |name| found.name(name).map(|group| group.as_str());
    let no_such_day = |_| Error::invalid(say::time::no_such_day(typed));
    if let Some(near) = group("near") {
        let days: i64 = match near {
            "today" | "tonight" => 0,
            "tomorrow" => 1,
            _ => -1,
        };
        return Some(Ok(today.saturating_add(days.days())));
    }
    if let Some(days) = number::<i64>(&found, "ahead") {
        return Some(Ok(today.saturating_add(days.days())));
    }
    if let Some(name) = group("of_next_week") {
        let days =
            7 - today.weekday().to_monday_zero_offset() + weekday(name)?.to_monday_zero_offset();
        let day = today.saturating_add(days.days());
        // To some, a Sunday is the first day of its week.
        if today.weekday() == Weekday::Sunday {
            return Some(Err(which_week(typed, day)));
        }
        return Some(Ok(day));
    }
    if let Some(iso) = group("iso") {
        return Some(iso.replace('/', "-").parse().map_err(no_such_day));
    }
    if let Some(numeric) = group("numeric") {
        return Some(Err(Error::invalid(say::time::which_month(numeric))));
    }
    if let Some(name) = group("weekday") {
        let wanted = weekday(name)?;
        let next = group("which") == Some("next");
        let may_be_today = !next && group("which") != Some("after-today");
        if wanted == today.weekday() && time > now.time() && may_be_today {
            return Some(Ok(today));
        }
        let coming = today.nth_weekday(1, wanted).ok()?;
        if next && wanted.to_monday_zero_offset() > today.weekday().to_monday_zero_offset() {
            return Some(Err(which_week(typed, coming)));
        }
        return Some(Ok(coming));
    }
    read_day_of_month(typed, &found, today)
}

/// Asks whether this day is meant, or the same day a week later.
fn which_week(typed: &str, day: Date) -> Error {
    let [earlier, later] = [day, day.saturating_add(7.days())]
        .map(|day| spell::in_format(say::time::day_of_month_format(), day.into()));
    Error::invalid(say::time::which_week(typed, &earlier, &later))
}

/// Reads a day such as `2 Mar` or `tue march 2nd 2027`, and checks its weekday if it names one.
fn read_day_of_month(typed: &str, found: &Captures, today: Date) -> Option<Result<Date>> {
    let group = |name| found.name(name).map(|group| group.as_str());
    let no_such_day = |_| Error::invalid(say::time::no_such_day(typed));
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
                    let shown = spell::in_format(say::time::date_format(), date.into());
                    let weekday = spell::weekday(date.weekday());
                    Err(Error::invalid(say::time::other_weekday(&shown, &weekday)))
                }
                _ => Ok(date),
            }),
    )
}

pub fn weekday(typed: &str) -> Option<Weekday> {
    Weekday::from_monday_zero_offset(position_by_prefix(&WEEKDAYS, typed)?).ok()
}

fn position_by_prefix(names: &[&str], typed: &str) -> Option<i8> {
    (0..)
        .zip(names)
        .find(|(_, name)| typed.len() >= 3 && name.starts_with(typed))
        .map(|(position, _)| position)
}
