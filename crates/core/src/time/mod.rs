//! Times and schedules, with no I/O. [`timers`](crate::jobs::timers) runs work on a schedule.
//!
//! [`when`] and [`recurrence`] read what people type, and are all that knows English.

mod period;
pub mod recurrence;
mod schedule;
pub mod when;

pub use period::Period;
pub use schedule::{CronLine, Schedule};
