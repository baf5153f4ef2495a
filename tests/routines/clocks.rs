//! A seeded property test: across zones, clock changes, downtime and restarts, each due time runs
//! once. Of the times that go by during one downtime, the latest runs, and says that it is late.
//!
//! The expected times are found by walking the clock minute by minute, with no cron crate.

use std::time::Duration;

use assent_core::tenancy::members;
use assent_routines::{Definition, Trigger, log::Outcome};
use assent_testkit::store::Database;
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use rand::{Rng, SeedableRng, rngs::StdRng};

use crate::fixture::{HOUR, MINUTE, Team, saying};

const MOVES: usize = 30;
/// A zone, an instant at which its clocks change, and an hour that this skips or repeats.
const CHANGES: [(&str, &str, i8); 8] = [
    ("Europe/Berlin", "2027-03-28T01:00:00Z", 2),
    ("Europe/Berlin", "2027-10-31T01:00:00Z", 2),
    ("America/New_York", "2027-03-14T07:00:00Z", 2),
    ("America/New_York", "2027-11-07T06:00:00Z", 1),
    // These two move by half an hour.
    ("Australia/Lord_Howe", "2027-04-03T15:00:00Z", 1),
    ("Australia/Lord_Howe", "2027-10-02T15:30:00Z", 2),
    // These two change at midnight.
    ("America/Santiago", "2027-04-04T03:00:00Z", 23),
    ("America/Santiago", "2027-09-05T04:00:00Z", 0),
];

enum Rule {
    Daily { hour: i8, minute: i8 },
    Hourly { minute: i8 },
    Interval { from: Timestamp, minutes: i64 },
}

impl Rule {
    fn typed(&self) -> String {
        match self {
            Self::Daily { hour, minute } => format!("day {hour:02}:{minute:02}"),
            Self::Hourly { minute } => format!("{minute} * * * *"),
            Self::Interval { minutes, .. } => format!("{minutes}m"),
        }
    }

    /// Its times in `from..to`, with `from` left out.
    fn due(&self, from: Timestamp, to: Timestamp, zone: &TimeZone) -> Vec<Timestamp> {
        let minutes = (from.as_second() / 60 + 1)..=(to.as_second() / 60);
        let instants = minutes.map(|minute| Timestamp::from_second(60 * minute).unwrap());
        instants.filter(|at| self.is_due(*at, zone)).collect()
    }

    fn is_due(&self, at: Timestamp, zone: &TimeZone) -> bool {
        let shows = |at| zone.to_datetime(at);
        match *self {
            Self::Hourly { minute } => shows(at).minute() == minute,
            Self::Interval { from, minutes } => {
                (at.as_second() - from.as_second()) % (60 * minutes) == 0
            }
            // It is due when the clock first reaches or passes that time.
            Self::Daily { hour, minute } => {
                let wanted: DateTime = shows(at).date().at(hour, minute, 0, 0);
                shows(at) >= wanted && (1..=120).all(|back| shows(at - back * MINUTE) < wanted)
            }
        }
    }
}

#[derive(Default)]
struct Coverage {
    runs: usize,
    late_runs: usize,
    times_passed_over: usize,
}

async fn play(mut team: Team, seed: u64, coverage: &mut Coverage) {
    let mut rng = StdRng::seed_from_u64(seed);
    let (zone, change, hour) = CHANGES[seed as usize % CHANGES.len()];
    let zone = TimeZone::get(zone).unwrap();
    let change: Timestamp = change.parse().unwrap();
    assert_ne!(zone.to_offset(change - MINUTE), zone.to_offset(change));
    let ana = team.named("ana").await;
    team.change(async |tx| members::set_timezone(tx, &ana, Some(&zone)).await)
        .await;
    let clock = team.store.clock().clone();
    let start = change - rng.random_range(90..240) * MINUTE;
    let lead = start.as_second() - clock.now().as_second();
    team.pass(Duration::from_secs(lead as u64)).await;

    // Lord Howe repeats the second half of its hour, and skips the first.
    let minute = rng.random_range(0..30) + if hour == 1 { 30 } else { 0 };
    let rules = [
        Rule::Daily { hour, minute },
        Rule::Hourly {
            minute: rng.random_range(0..60),
        },
        Rule::Interval {
            from: start,
            minutes: rng.random_range(30..100),
        },
    ];
    for (n, rule) in rules.iter().enumerate() {
        let trigger = Trigger::timed(Some(&rule.typed()), None, clock.now(), &zone).unwrap();
        let name = format!("r{n}");
        team.add_as("ana", &name, Definition::new(trigger, saying(&name)))
            .await;
    }

    let mut expected = [const { Vec::new() }; 3];
    for step in 0..MOVES {
        let from = clock.now();
        let said = team.in_ops().len();
        let is_down = rng.random_bool(0.15);
        if is_down {
            team.stop().await;
            // Long downtimes come late, so that the clock change is met in small steps too.
            let longest = if from > change + HOUR { 3000 } else { 90 };
            clock.advance(rng.random_range(1..longest) * MINUTE);
            team.start().await;
        } else {
            clock.advance(rng.random_range(1..30) * MINUTE);
            if rng.random_bool(0.2) {
                // The node dies somewhere in the middle of what has just fallen due.
                for _ in 0..rng.random_range(0..200) {
                    tokio::task::yield_now().await;
                }
                team.crash().await;
            }
        }
        team.pass(Duration::ZERO).await;

        for (n, rule) in rules.iter().enumerate() {
            let mut due = rule.due(from, clock.now(), &zone);
            let latest = due.pop();
            expected[n].extend(latest.map(|at| at.to_string()));
            coverage.times_passed_over += due.len();
            let log = team.log_of(&format!("r{n}")).await;
            let ran: Vec<_> = log.iter().map(|entry| entry.subject.clone()).collect();
            assert_eq!(
                ran,
                expected[n],
                "seed {seed}, move {step}, {}",
                rule.typed()
            );
            assert!(log.iter().all(|entry| entry.outcome == Outcome::Answered));

            let is_its = |text: &&String| text.ends_with(&format!("r{n}"));
            let messages = team.said_in_ops().split_off(said);
            assert_eq!(messages.iter().any(|it| is_its(&it)), latest.is_some());
            if let Some(message) = messages.iter().find(is_its).filter(|_| is_down) {
                assert!(message.contains("is late"), "seed {seed}: {message}");
                coverage.late_runs += 1;
            }
        }
    }
    coverage.runs += expected.iter().map(Vec::len).sum::<usize>();
}

async fn each_due_time_runs_once(seeds: std::ops::Range<u64>, database: Database) {
    let mut coverage = Coverage::default();
    for seed in seeds {
        play(Team::on(database).await, seed, &mut coverage).await;
    }
    let counts = [
        coverage.runs,
        coverage.late_runs,
        coverage.times_passed_over,
    ];
    assert!(counts.iter().all(|count| *count >= 5), "{counts:?}");
}

#[tokio::test]
async fn each_due_time_runs_once_on_sqlite() {
    each_due_time_runs_once(0..16, Database::Sqlite).await;
}

#[tokio::test]
#[ignore = "needs TEST_POSTGRES_URL and TEST_REDIS_URL"]
async fn each_due_time_runs_once_on_postgres() {
    each_due_time_runs_once(16..19, Database::Postgres).await;
}
