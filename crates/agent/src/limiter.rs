//! How many turns may run at once, on this node and for each org. The rest wait, in order.

use std::{collections::HashMap, sync::Arc};

use assent_base::config::LimitsConfig;
use assent_core::tenancy::OrgId;
use parking_lot::Mutex;
use tokio::sync::{OwnedSemaphorePermit, Semaphore};

/// Makes a turn wait until both its org and the node have room for it.
pub struct TurnLimiter {
    node: Arc<Semaphore>,
    orgs: Mutex<HashMap<OrgId, Arc<Semaphore>>>,
    per_org: usize,
}

/// A turn holds this for as long as it runs.
pub struct TurnPermit {
    _of_org: Option<OwnedSemaphorePermit>,
    _of_node: Option<OwnedSemaphorePermit>,
}

impl TurnLimiter {
    pub fn new(limits: LimitsConfig) -> Self {
        Self {
            node: Arc::new(Semaphore::new(limits.turns_at_once.get().into())),
            orgs: Mutex::default(),
            per_org: limits.turns_at_once_per_org.get().into(),
        }
    }

    /// The org's own share is waited for first, so that its backlog does not queue in front of
    /// other orgs.
    pub async fn acquire(&self, org: OrgId) -> TurnPermit {
        let new_share = || Arc::new(Semaphore::new(self.per_org));
        let share = self
            .orgs
            .lock()
            .entry(org)
            .or_insert_with(new_share)
            .clone();
        TurnPermit {
            _of_org: share.acquire_owned().await.ok(),
            _of_node: self.node.clone().acquire_owned().await.ok(),
        }
    }
}
