//! The text that stands in a chat while an action runs.

use std::time::Duration;

use assent_base::text::{clip, last_words, one_line};
use assent_core::{catalogue::Phrase, say};

use crate::action::Action;

/// An action that is over sooner shows no progress, and its receipt gives no time.
pub const SLOW_AFTER: Duration = Duration::from_secs(2);
const LINE_CHARS: usize = 120;
/// A longer line may have lost its start, so its end is shown.
const LONGEST_WHOLE_LINE_BYTES: usize = 1000;

/// The step at this position, how long the action has run, and the last line of `latest`.
pub fn running(action: &Action, step: usize, elapsed: Duration, latest: &str) -> String {
    let mut what = action.steps[step].summary();
    if action.steps.len() > 1 {
        what = say::runs::step_of(step + 1, action.steps.len(), &what).into();
    }
    let line = latest.trim().lines().next_back().unwrap_or_default().trim();
    let line = match line.len() {
        0 => return say::runs::running(&what, spell_time(elapsed)).into(),
        1..=LONGEST_WHOLE_LINE_BYTES => clip(line, LINE_CHARS),
        _ => last_words(line, LINE_CHARS),
    };
    say::runs::running_with_line(&what, spell_time(elapsed), &one_line(&line)).into()
}

/// What that text becomes. The receipt says how it ended.
pub fn ended(action: &Action) -> String {
    say::runs::ended(&action.summary()).into()
}

pub fn spell_time(time: Duration) -> Phrase {
    match time.as_secs() {
        seconds @ ..60 => say::runs::seconds(seconds),
        seconds @ 60..3600 => say::runs::minutes(seconds / 60),
        seconds => say::runs::hours(seconds / 3600, seconds % 3600 / 60),
    }
}
