//! How many turns may be with the agent at once, on this node and for each org. The rest wait, in
//! order.

use std::{collections::HashMap, sync::Arc};

use assent_base::config::LimitsConfig;
use assent_core::tenancy::OrgId;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

pub struct Crowd {
    node: Arc<Semaphore>,
    orgs: Mutex<HashMap<OrgId, Arc<Semaphore>>>,
    per_org: usize,
}

/// Held for as long as a turn is with the agent.
pub struct Seat {
    _permits: [Option<OwnedSemaphorePermit>; 2],
}

impl Crowd {
    pub fn new(limits: LimitsConfig) -> Self {
        let node = Arc::new(Semaphore::new(limits.turns_at_once.get().into()));
        Self {
            node,
            orgs: Mutex::default(),
            per_org: limits.turns_at_once_per_org.get().into(),
        }
    }

    /// An org's own share comes first, so that its backlog does not queue in front of other orgs.
    pub async fn seat(&self, org: OrgId) -> Seat {
        let share = self
            .orgs
            .lock()
            .entry(org)
            .or_insert_with(|| Arc::new(Semaphore::new(self.per_org)))
            .clone();
        Seat {
            _permits: [
                share.acquire_owned().await.ok(),
                self.node.clone().acquire_owned().await.ok(),
            ],
        }
    }
}
