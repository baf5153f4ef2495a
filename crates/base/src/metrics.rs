//! What this process counts, for `/metrics`. No label names an org, a person or a tool.

use std::{sync::LazyLock, time::Duration};

use prometheus_client::{
    metrics::{
        counter::Counter,
        family::Family,
        histogram::{Histogram, exponential_buckets},
    },
    registry::Registry,
};

pub static TURNS: Count<1> = Count::new("turns", "Turns begun", ["platform"]);
pub static REFUSED: Count<2> = Count::new(
    "messages_refused",
    "Messages skipped at a limit",
    ["platform", "limit"],
);
pub static DECISIONS: Count<2> =
    Count::new("decisions", "Answers that counted", ["platform", "verdict"]);
pub static ACTIONS: Count<2> = Count::new("actions", "Actions that ended", ["platform", "state"]);
pub static SENDS: Count<1> = Count::new(
    "sends",
    "Sends and edits that a platform accepted",
    ["platform"],
);
pub static SEND_FAILURES: Count<2> = Count::new(
    "send_failures",
    "Sends and edits that failed",
    ["platform", "cause"],
);
pub static DROPPED: Count<1> = Count::new(
    "messages_dropped",
    "Outgoing messages that were given up",
    ["cause"],
);
pub static JOB_FAILURES: Count<1> =
    Count::new("job_failures", "Tries of a job that failed", ["kind"]);
pub static SET_ASIDE: Count<1> = Count::new(
    "jobs_set_aside",
    "Jobs given up after repeated failures",
    ["kind"],
);

/// The names and values of a series' labels.
pub type Labels<const N: usize> = [(&'static str, String); N];

type Durations = Family<Labels<1>, Histogram, fn() -> Histogram>;

static JOB_SECONDS: LazyLock<Durations> = LazyLock::new(|| {
    Family::new_with_constructor(|| Histogram::new(exponential_buckets(0.005, 4.0, 9)))
});

/// A counter with `N` labels.
pub struct Count<const N: usize> {
    name: &'static str,
    help: &'static str,
    labels: [&'static str; N],
    family: LazyLock<Family<Labels<N>, Counter>>,
}

impl<const N: usize> Count<N> {
    const fn new(name: &'static str, help: &'static str, labels: [&'static str; N]) -> Self {
        Self {
            name,
            help,
            labels,
            family: LazyLock::new(Family::default),
        }
    }

    /// Adds one to the series with these label values.
    pub fn add(&self, values: [&str; N]) {
        let labels = std::array::from_fn(|n| (self.labels[n], values[n].to_owned()));
        self.family.get_or_create(&labels).inc();
    }

    fn register(&self, registry: &mut Registry) {
        registry.register(self.name, self.help, self.family.clone());
    }
}

/// Records how long one attempt at a job took.
pub fn time_job(kind: &str, took: Duration) {
    JOB_SECONDS
        .get_or_create(&[("kind", kind.to_owned())])
        .observe(took.as_secs_f64());
}

/// Returns a registry of all the metrics in this module.
pub fn registry() -> Registry {
    let mut registry = Registry::with_prefix("assent");
    for count in [&TURNS, &SENDS, &DROPPED, &JOB_FAILURES, &SET_ASIDE] {
        count.register(&mut registry);
    }
    for count in [&REFUSED, &DECISIONS, &ACTIONS, &SEND_FAILURES] {
        count.register(&mut registry);
    }
    registry.register(
        "job_seconds",
        "How long a try of a job took",
        JOB_SECONDS.clone(),
    );
    registry
}
