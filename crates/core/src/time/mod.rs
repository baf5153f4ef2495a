//! Times and schedules, with no I/O. [`timers`](crate::jobs::timers) runs work on a schedule.
//!
//! [`when`] and [`recurrence`] read what people type in English. A [`Vocabulary`] first puts
//! another language's words into English, by the rules in that language's file.

mod period;
pub mod recurrence;
mod schedule;
mod vocabulary;
pub mod when;

pub use period::Period;
pub use schedule::{CronLine, Schedule};
pub use vocabulary::Vocabulary;
