//! A circuit breaker for each of an org's providers, so that one tenant's bad key trips no other.
//! Each node keeps its own; an outage is also written down, for `assent provider list`.

use std::{collections::HashMap, time::Duration};

use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_store::{Reader, Store, record};
use jiff::Timestamp;
use parking_lot::Mutex;

use super::Provider;

const FAILURES_TO_OPEN: u32 = 5;
const OPEN_FOR: Duration = Duration::from_secs(30);

pub struct Breakers {
    store: Store,
    states: Mutex<HashMap<(OrgId, u64), State>>,
}

#[derive(Default)]
struct State {
    failures: u32,
    open_until: Option<Timestamp>,
    /// No outage can be on record.
    known_well: bool,
}

#[derive(Debug, PartialEq)]
pub enum Entry {
    Closed,
    /// The one call that finds out whether the provider is back.
    Probe,
    Open,
}

record! {
    #[derive(Debug)]
    pub struct Outage {
        pub provider: String,
        pub since: Timestamp,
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
        self.with(org, provider, |state, now| {
            state.open_until.is_some_and(|until| now < until)
        })
    }

    /// A probe starts the pause again, so that one that is cancelled holds nothing up for good.
    pub fn enter(&self, org: OrgId, provider: &Provider) -> Entry {
        self.with(org, provider, |state, now| match &mut state.open_until {
            None => Entry::Closed,
            Some(until) if now < *until => Entry::Open,
            Some(until) => {
                *until = now + OPEN_FOR;
                Entry::Probe
            }
        })
    }

    pub async fn answered(&self, org: OrgId, provider: &Provider) {
        let well = State {
            known_well: true,
            ..State::default()
        };
        if !self.with(org, provider, |state, _| {
            std::mem::replace(state, well).known_well
        }) {
            Box::pin(self.note(org, provider, None)).await;
        }
    }

    pub async fn failed(&self, org: OrgId, provider: &Provider, cause: &str) {
        let opened = self.with(org, provider, |state, now| {
            state.failures = state.failures.saturating_add(1);
            if state.failures >= FAILURES_TO_OPEN {
                state.open_until = Some(now + OPEN_FOR);
                state.known_well = false;
            }
            state.failures == FAILURES_TO_OPEN
        });
        if opened {
            tracing::warn!(%org, provider = provider.name, "a provider's breaker opened");
            Box::pin(self.note(org, provider, Some(cause))).await;
        }
    }

    async fn note(&self, org: OrgId, provider: &Provider, cause: Option<&str>) {
        let write = async {
            let mut tx = self.store.begin().await?;
            let now = tx.now();
            tx.sql("DELETE FROM ai_outages WHERE org_id = $1 AND provider = $2")
                .bind(org)
                .bind(&provider.name)
                .run()
                .await?;
            if let Some(cause) = cause {
                let sql = "INSERT INTO ai_outages (org_id, provider, since, cause) VALUES ($1, \
                           $2, $3, $4) ON CONFLICT DO NOTHING";
                tx.sql(sql)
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

    fn with<T>(
        &self,
        org: OrgId,
        provider: &Provider,
        look: impl FnOnce(&mut State, Timestamp) -> T,
    ) -> T {
        look(
            self.states
                .lock()
                .entry((org, provider.revision))
                .or_default(),
            self.store.clock().now(),
        )
    }
}

/// The providers whose breaker opened, and that have not answered since.
pub async fn outages(store: &Store, org: OrgId) -> Result<Vec<Outage>> {
    store
        .read("SELECT * FROM ai_outages WHERE org_id = $1")
        .bind(org)
        .all()
        .await
}
