//! Circuit breakers, which stop calls to a provider that keeps failing.
//!
//! - Each of an org's providers has its own, so one org's bad key never affects another org.
//! - Five failed calls in a row open it. Every 30 seconds after that, one call is let through.
//! - Its state is in each node's memory. An outage is also stored, but only to be shown.

use std::{collections::HashMap, time::Duration};

use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_store::{Reader, Store, record};
use jiff::Timestamp;
use parking_lot::Mutex;

use crate::settings::Provider;

const FAILURES_TO_OPEN: u32 = 5;
const OPEN_FOR: Duration = Duration::from_secs(30);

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
    /// Any stored outage has been deleted, so the next success needs no write.
    outage_cleared: bool,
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
    /// A provider whose breaker opened, and that has not answered since.
    #[derive(Debug)]
    pub struct Outage {
        pub provider: String,
        pub since: Timestamp,
        /// The kind of the error that opened the breaker, such as `unreachable`.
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
        let closed = State {
            outage_cleared: true,
            ..State::default()
        };
        let before = self.with_state(org, provider, |state, _| std::mem::replace(state, closed));
        if !before.outage_cleared {
            Box::pin(self.store_outage(org, provider, None)).await;
        }
    }

    pub async fn record_failure(&self, org: OrgId, provider: &Provider, cause: &str) {
        let has_opened = self.with_state(org, provider, |state, now| {
            state.failures = state.failures.saturating_add(1);
            if state.failures >= FAILURES_TO_OPEN {
                state.open_until = Some(now + OPEN_FOR);
                state.outage_cleared = false;
            }
            state.failures == FAILURES_TO_OPEN
        });
        if has_opened {
            tracing::warn!(%org, provider = provider.name, "a provider's breaker opened");
            Box::pin(self.store_outage(org, provider, Some(cause))).await;
        }
    }

    /// Replaces the provider's stored outage, or with no `cause` deletes it.
    async fn store_outage(&self, org: OrgId, provider: &Provider, cause: Option<&str>) {
        let write = async {
            let mut tx = self.store.begin().await?;
            let now = tx.now();
            let delete = tx.sql("DELETE FROM ai_outages WHERE org_id = $1 AND provider = $2");
            delete.bind(org).bind(&provider.name).run().await?;
            if let Some(cause) = cause {
                tx.sql(
                    "INSERT INTO ai_outages (org_id, provider, since, cause)
                     VALUES ($1, $2, $3, $4)
                     ON CONFLICT DO NOTHING",
                )
                .bind(org)
                .bind(&provider.name)
                .bind(now)
                .bind(cause)
                .run()
                .await?;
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
