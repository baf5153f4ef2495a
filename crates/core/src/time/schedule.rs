//! When work is due.
//!
//! A time of day that a clock change skips is due as the clocks go forward, and one that comes
//! twice is due the first time. A cron line with `*` or a step for its hour or minute, and an
//! interval, keep their pace through the change.

use std::time::Duration;

use assent_base::{
    error::{Error, Result},
    text::clip,
};
use croner::{
    Cron,
    parser::{CronParser, FixedTimeRule, Seconds, Year},
};
use jiff::{Timestamp, tz::TimeZone};
use serde::{Deserialize, Serialize};

use crate::say;

const SHOWN_CHARS: usize = 60;

/// The times at which something is due. It is stored, so its variants keep their names.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub enum Schedule {
    Once(Timestamp),
    /// At `first`, and after each further `period`.
    Interval {
        first: Timestamp,
        period: Duration,
    },
    /// By the clock of a time zone.
    Cron(CronLine),
}

/// A cron line of five fields.
#[derive(Clone, Debug, PartialEq, Serialize, Deserialize)]
#[serde(into = "String", try_from = "String")]
pub struct CronLine {
    line: String,
    cron: Box<Cron>,
}

impl CronLine {
    pub fn parse(line: &str) -> Result<Self> {
        let parser = CronParser::builder()
            .seconds(Seconds::Disallowed)
            .year(Year::Disallowed)
            .sloppy_ranges(true)
            .fixed_time_rule(FixedTimeRule::NoWildcard)
            .build();
        match parser.parse(line) {
            Ok(cron) => Ok(Self {
                line: line.to_owned(),
                cron: Box::new(cron),
            }),
            Err(cause) => {
                let typed = format!("{:?}", clip(line, SHOWN_CHARS));
                Err(Error::invalid(say::time::bad_cron_line(&typed, &cause)))
            }
        }
    }
}

impl From<CronLine> for String {
    fn from(cron: CronLine) -> Self {
        cron.line
    }
}

impl TryFrom<String> for CronLine {
    type Error = Error;

    fn try_from(line: String) -> Result<Self> {
        Self::parse(&line)
    }
}

impl Schedule {
    /// The instant that it counts from, if it has one.
    pub fn start(&self) -> Option<Timestamp> {
        match self {
            Self::Once(at) | Self::Interval { first: at, .. } => Some(*at),
            Self::Cron(_) => None,
        }
    }

    /// The first due time that is later than `after`, if there is one.
    pub fn next(&self, after: Timestamp, zone: &TimeZone) -> Option<Timestamp> {
        match self {
            Self::Once(at) => Some(*at).filter(|at| *at > after),
            Self::Interval { first, .. } if *first > after => Some(*first),
            Self::Interval { first, period } => {
                let passed = first.duration_until(after).unsigned_abs().as_secs();
                let periods = passed.checked_div(period.as_secs())? + 1;
                let offset = Duration::from_secs(periods.checked_mul(period.as_secs())?);
                first.checked_add(offset).ok()
            }
            Self::Cron(CronLine { cron, .. }) => {
                let whole_second = Timestamp::from_second(after.as_second()).ok()?;
                let local = whole_second.to_zoned_datetime(zone.clone());
                Some(cron.find_next_occurrence(&local, false).ok()?.timestamp())
            }
        }
    }

    /// Every due time that is later than `after`.
    pub fn upcoming(&self, after: Timestamp, zone: &TimeZone) -> impl Iterator<Item = Timestamp> {
        std::iter::successors(self.next(after, zone), move |last| self.next(*last, zone))
    }

    /// The latest due time up to `now`, given that `known` is one.
    pub fn latest(&self, known: Timestamp, now: Timestamp, zone: &TimeZone) -> Timestamp {
        // It looks back ever further, so that a long downtime costs few steps.
        let mut look_back = Duration::from_mins(1);
        loop {
            let from = now.saturating_sub(look_back).unwrap_or(known).max(known);
            match self.upcoming(from, zone).take_while(|at| *at <= now).last() {
                Some(latest) => return latest,
                None if from == known => return known,
                None => look_back = look_back.saturating_mul(2),
            }
        }
    }
}
