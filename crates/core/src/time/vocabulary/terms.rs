//! The English that a time's words have been put into, one term for each rule that matched.

use std::ops::RangeInclusive;

/// The English for one stretch of a time.
pub struct Term {
    /// It is empty for a word that only joins others.
    pub english: String,
    /// If not, it was typed in digits or in English.
    pub is_by_rule: bool,
}

impl Term {
    pub fn is_time_of_day(&self) -> bool {
        self.english.contains(':')
    }

    /// Whether a time may be complete with it, as with `9:00`, `in 5 minutes` or `every 2 hours`.
    pub fn can_end_a_time(&self) -> bool {
        let counted = ["in ", "every "]
            .iter()
            .find_map(|word| self.english.strip_prefix(word));
        self.is_time_of_day()
            || self.english == "now"
            || counted.is_some_and(|rest| rest.starts_with(|c: char| c.is_ascii_digit()))
    }
}

/// Joins terms into one English time. A part of the day, such as `[12-23]`, decides the hour of the
/// times that follow it. Returns `None` if it comes after them all.
pub fn join(terms: &[Term]) -> Option<String> {
    let mut words = Vec::new();
    let mut part_of_day = None;
    let mut is_part_unused = false;
    let mut has_time_of_day = false;
    for word in terms
        .iter()
        .flat_map(|term| term.english.split_whitespace())
    {
        if let Some(hours) = read_hours(word) {
            part_of_day = Some(hours);
            is_part_unused = true;
            continue;
        }
        let Some((hour, minute)) = word.split_once(':') else {
            words.push(word.to_owned());
            continue;
        };
        let settled = part_of_day.as_ref().and_then(|hours| settle(hour, hours));
        words.push(match settled {
            Some(hour) => format!("{hour:02}:{minute}"),
            // English asks which half of the day a bare hour is in.
            None if is_part_unused => format!("at {hour}"),
            None => word.to_owned(),
        });
        is_part_unused = false;
        has_time_of_day = true;
    }
    if words.is_empty() || (is_part_unused && has_time_of_day) {
        return None;
    }
    Some(words.join(" ").replace(" - ", "-"))
}

fn read_hours(word: &str) -> Option<RangeInclusive<u8>> {
    let (first, last) = word.strip_prefix('[')?.strip_suffix(']')?.split_once('-')?;
    Some(first.parse().ok()?..=last.parse().ok()?)
}

/// The hour as it was typed, or twelve hours later, whichever is in that part of the day.
fn settle(hour: &str, hours: &RangeInclusive<u8>) -> Option<u8> {
    let hour: u8 = hour.parse().ok()?;
    [hour, hour.checked_add(12)?]
        .into_iter()
        .find(|hour| hours.contains(hour))
}
