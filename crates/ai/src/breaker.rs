//! Circuit breakers, which stop calls to a provider that keeps failing.
//!
//! - Each of an org's providers has its own, so one org's bad key never affects another org.
//! - Five failed calls in a row open it. Every 30 seconds after that, one call is let through.
//! - Its state is in each node's memory. A provider's last failure is also stored, from the first
//!   one on, but only to be shown.

use std::{collections::HashMap, time::Duration};

use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_store::{Reader, Store, record};
use jiff::Timestamp;
use parking_lot::Mutex;

use crate::settings::{AiSettings, Provider};

const FAILURES_TO_OPEN: u32 = 5;
const OPEN_FOR: Duration = Duration::from_secs(30);
/// How long a node goes by the health that it last stored. Another process may have changed it.
const STORED_HOLDS_FOR: Duration = Duration::from_mins(10);
const FAILED_CHECK: &str = "failed_check";

/// This node's breakers, for all orgs.
pub struct Breakers {
    store: Store,
    /// By org and [`Provider::revision`].
    states: Mutex<HashMap<(OrgId, u64), State>>,
}

#[derive(Default)]
struct State {
    failures: u32,
    open_until: Option<Timestamp>,
    stored: Option<StoredHealth>,
}

/// What this node last stored, so that another call with the same outcome needs no write.
#[derive(Clone, Copy)]
struct StoredHealth {
    failure: Option<&'static str>,
    holds_until: Timestamp,
}

/// Whether a breaker lets a call through.
#[derive(Debug, PartialEq)]
pub enum Admission {
    Allowed,
    /// This is the one call that finds out whether the provider is back.
    Probe,
    Denied,
}

record! {
    /// A provider whose last call failed.
    #[derive(Debug)]
    pub struct Outage {
        pub provider: String,
        pub since: Timestamp,
        /// The kind of its last error, such as `unreachable`.
        pub cause: String,
    }
}

impl Breakers {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            states: Mutex::default(),
        }
    }

    pub fn is_open(&self, org: OrgId, provider: &Provider) -> bool {
        self.with_state(org, provider, |state, now| {
            state.open_until.is_some_and(|until| now < until)
        })
    }

    /// Admitting a probe restarts the pause. So if that call is cancelled and never reports back,
    /// another probe still follows.
    pub fn admit(&self, org: OrgId, provider: &Provider) -> Admission {
        self.with_state(org, provider, |state, now| match &mut state.open_until {
            None => Admission::Allowed,
            Some(until) if now < *until => Admission::Denied,
            Some(until) => {
                *until = now + OPEN_FOR;
                Admission::Probe
            }
        })
    }

    /// Closes the breaker.
    pub async fn record_success(&self, org: OrgId, provider: &Provider) {
        self.record_answer(org, provider, None).await;
    }

    /// Closes the breaker, since the provider is up. `failure` is why its answer was of no use.
    pub async fn record_answer(
        &self,
        org: OrgId,
        provider: &Provider,
        failure: Option<&'static str>,
    ) {
        self.with_state(org, provider, |state, _| {
            state.failures = 0;
            state.open_until = None;
        });
        self.show(org, provider, failure).await;
    }

    pub async fn record_failure(&self, org: OrgId, provider: &Provider, cause: &'static str) {
        let has_opened = self.with_state(org, provider, |state, now| {
            state.failures = state.failures.saturating_add(1);
            if state.failures >= FAILURES_TO_OPEN {
                state.open_until = Some(now + OPEN_FOR);
            }
            state.failures == FAILURES_TO_OPEN
        });
        if has_opened {
            tracing::warn!(%org, provider = provider.name, "a provider's breaker opened");
        }
        self.show(org, provider, Some(cause)).await;
    }

    /// Has the next call's outcome stored, whatever this node stored before.
    pub fn forget_stored(&self, org: OrgId, provider: &Provider) {
        self.with_state(org, provider, |state, now| {
            // No call goes through an open breaker, so its cause would be lost.
            if state.open_until.is_none_or(|until| until <= now) {
                state.stored = None;
            }
        });
    }

    /// Shows that a check failed, unless one of its calls has shown why.
    pub async fn record_failed_check(&self, org: OrgId, provider: &Provider) {
        let stored = self.with_state(org, provider, |state, _| state.stored);
        if stored.is_none_or(|stored| stored.failure.is_none()) {
            self.show(org, provider, Some(FAILED_CHECK)).await;
        }
    }

    /// Stores the outcome of a call, unless that is stored already.
    async fn show(&self, org: OrgId, provider: &Provider, failure: Option<&'static str>) {
        let is_news = self.with_state(org, provider, |state, now| {
            let is_stored = |it: StoredHealth| it.failure == failure && now < it.holds_until;
            if state.stored.is_some_and(is_stored) {
                return false;
            }
            state.stored = Some(StoredHealth {
                failure,
                holds_until: now + STORED_HOLDS_FOR,
            });
            true
        });
        if is_news {
            Box::pin(self.store_outage(org, provider, failure)).await;
        }
    }

    /// Stores the provider's outage, or with no `cause` deletes it.
    async fn store_outage(&self, org: OrgId, provider: &Provider, cause: Option<&str>) {
        let write = async {
            let mut tx = self.store.begin().await?;
            let now = tx.now();
            let Some(cause) = cause else {
                let delete = tx.sql("DELETE FROM ai_outages WHERE org_id = $1 AND provider = $2");
                delete.bind(org).bind(&provider.name).run().await?;
                return tx.commit().await;
            };
            // New credentials that fail their check say nothing of those that are stored.
            let settings = AiSettings::load(&mut tx, org).await?;
            let stored = settings.provider(&provider.name);
            if stored.is_ok_and(|stored| stored.revision == provider.revision) {
                let upsert = tx.sql(
                    "INSERT INTO ai_outages (org_id, provider, since, cause)
                     VALUES ($1, $2, $3, $4)
                     ON CONFLICT (org_id, provider) DO UPDATE SET cause = $4",
                );
                let upsert = upsert.bind(org).bind(&provider.name).bind(now).bind(cause);
                upsert.run().await?;
            }
            tx.commit().await
        };
        if let Err(error) = write.await {
            tracing::warn!(%error, "a provider's health could not be recorded");
        }
    }

    fn with_state<T>(
        &self,
        org: OrgId,
        provider: &Provider,
        access: impl FnOnce(&mut State, Timestamp) -> T,
    ) -> T {
        let mut states = self.states.lock();
        let state = states.entry((org, provider.revision)).or_default();
        access(state, self.store.clock().now())
    }
}

/// The org's current outages.
pub async fn outages(store: &Store, org: OrgId) -> Result<Vec<Outage>> {
    let select = store.read("SELECT * FROM ai_outages WHERE org_id = $1");
    select.bind(org).all().await
}

impl Outage {
    /// Its cause, as a sentence without a full stop.
    pub fn in_words(&self) -> &'static str {
        match self.cause.as_str() {
            "denied" => "It refused the credentials",
            "out_of_credit" => "The account has no credit left",
            "not_found" => "It has no such model, or the address is wrong",
            "no_tools" => "The model cannot call tools",
            "busy" => "It is overloaded, or has an error of its own",
            "unreachable" => "It cannot be reached",
            "broken" => "Its answer broke off",
            "silent" => "It did not answer in time",
            FAILED_CHECK => "It failed its check",
            _ => "Its last call failed",
        }
    }
}

impl Provider {
    /// `on`, `off`, or `failing since …` with the cause.
    pub fn state(&self, outages: &[Outage]) -> String {
        if !self.enabled {
            return "off".to_owned();
        }
        match outages.iter().find(|outage| outage.provider == self.name) {
            Some(Outage { since, cause, .. }) => format!("failing since {since:.0} ({cause})"),
            None => "on".to_owned(),
        }
    }
}
