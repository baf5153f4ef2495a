//! The one source of time. Tests hand in a clock that they move.

use std::{sync::Arc, time::Duration};

use jiff::Timestamp;
use tokio::sync::watch;

/// Tells the time and sleeps, by the system's clock or by one that a test moves. Clones share their
/// time.
#[derive(Clone, Debug)]
pub struct Clock(Option<Arc<watch::Sender<Timestamp>>>);

impl Clock {
    pub fn system() -> Self {
        Self(None)
    }

    /// A clock that moves when told to, and by a microsecond at each reading so that events keep
    /// their order.
    pub fn manual(start: Timestamp) -> Self {
        Self(Some(Arc::new(watch::Sender::new(start))))
    }

    pub fn now(&self) -> Timestamp {
        let Some(manual) = &self.0 else {
            return Timestamp::now();
        };
        let mut now = Timestamp::MIN;
        manual.send_if_modified(|time| {
            *time += Duration::from_micros(1);
            now = *time;
            false
        });
        now
    }

    /// The time that is `wait` from now, or the latest possible one.
    pub fn after(&self, wait: Duration) -> Timestamp {
        self.now().saturating_add(wait).unwrap_or(Timestamp::MAX)
    }

    /// The time that was `age` before now, or the earliest possible one.
    pub fn ago(&self, age: Duration) -> Timestamp {
        self.now().saturating_sub(age).unwrap_or(Timestamp::MIN)
    }

    /// Moves a manual clock. The system's clock ignores it.
    pub fn advance(&self, by: Duration) {
        if let Some(manual) = &self.0 {
            manual.send_modify(|time| *time += by);
        }
    }

    pub async fn sleep(&self, wait: Duration) {
        self.sleep_until(self.after(wait)).await;
    }

    pub async fn sleep_until(&self, deadline: Timestamp) {
        match &self.0 {
            Some(manual) => drop(manual.subscribe().wait_for(|now| *now >= deadline).await),
            None => {
                let left = self.now().duration_until(deadline);
                tokio::time::sleep(left.try_into().unwrap_or_default()).await;
            }
        }
    }

    /// Runs `work`, or drops it and returns `None` once `limit` has passed.
    pub async fn timeout<T>(&self, limit: Duration, work: impl Future<Output = T>) -> Option<T> {
        let deadline = self.after(limit);
        tokio::select! {
            biased;
            done = work => Some(done),
            () = self.sleep_until(deadline) => None,
        }
    }
}

/// A pause that doubles with each failure, from `first` up to `longest`.
pub fn backoff(failures: u32, first: Duration, longest: Duration) -> Duration {
    first
        .saturating_mul(2u32.saturating_pow(failures.saturating_sub(1)))
        .min(longest)
}

/// Reads a length of time as people write it: `90s`, `15m`, `1h 30m`, `2 days`.
pub fn parse_duration(text: &str) -> Result<Duration, String> {
    let wrong = || format!("{text:?} is not a length of time; write it like 30s, 15m, 4h or 7d");
    let span: jiff::Span = text.trim().to_lowercase().parse().map_err(|_| wrong())?;
    let duration = span
        .to_duration(jiff::SpanRelativeTo::days_are_24_hours())
        .map_err(|_| wrong())?;
    match Duration::try_from(duration) {
        Ok(duration) if !duration.is_zero() => Ok(duration),
        _ => Err(wrong()),
    }
}

/// A length of time in English, in its largest whole unit: `15 minutes`, `1 hour`.
pub fn spell_duration(duration: Duration) -> String {
    let (count, unit) = in_largest_unit(duration);
    format!("{count} {unit}{}", if count == 1 { "" } else { "s" })
}

/// How many of its largest whole unit a length of time has, and which that is: `day`, `hour`,
/// `minute` or `second`.
pub fn in_largest_unit(duration: Duration) -> (u64, &'static str) {
    let seconds = duration.as_secs();
    let units = [(86_400, "day"), (3_600, "hour"), (60, "minute")];
    let whole = units
        .into_iter()
        .find(|(size, _)| seconds >= *size && seconds.is_multiple_of(*size));
    let (size, unit) = whole.unwrap_or((1, "second"));
    (seconds / size, unit)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn durations_are_read_as_typed() {
        for (text, seconds) in [
            ("2s", 2),
            (" 15M ", 900),
            ("1h 30m", 5400),
            ("2 days", 172_800),
        ] {
            assert_eq!(
                parse_duration(text),
                Ok(Duration::from_secs(seconds)),
                "{text}"
            );
        }
        for text in ["15", "soon", "0s", "-1h", "1 month"] {
            assert!(
                parse_duration(text).unwrap_err().contains("write it like"),
                "{text}"
            );
        }
    }

    #[test]
    fn durations_are_spelt_in_their_largest_whole_unit() {
        let spelt =
            [1, 90, 900, 3600, 172_800].map(|seconds| spell_duration(Duration::from_secs(seconds)));
        assert_eq!(
            spelt,
            ["1 second", "90 seconds", "15 minutes", "1 hour", "2 days"]
        );
    }
}
