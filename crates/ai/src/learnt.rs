//! What a model has turned out not to take, so that later calls do not try it again.
//!
//! It is kept for each org apart, in each node's memory. It is forgotten after a day, or when the
//! provider's credentials or stated context change, since the server may have changed too.

use std::{collections::HashMap, sync::Arc, time::Duration};

use assent_base::clock::Clock;
use assent_core::tenancy::OrgId;
use jiff::Timestamp;
use parking_lot::Mutex;

const KEPT_FOR: Duration = Duration::from_hours(24);

/// What has been learnt of one model.
#[derive(Clone, Debug, Default)]
pub struct Learnt {
    /// Its context, if that is smaller than was assumed.
    pub context: Option<u32>,
    /// The names of the tools whose schemas it refused.
    pub refused_schemas: Vec<String>,
    /// Its vendor has the Responses API, but this address or this model does not.
    pub lacks_responses: bool,
}

/// One model of one org, as it is now set up.
#[derive(Clone, PartialEq, Eq, Hash)]
pub struct ModelKey {
    pub org: OrgId,
    pub provider_revision: u64,
    pub model: String,
    pub stated_context: u32,
}

/// All that this node has learnt.
pub struct LearntByModel {
    clock: Clock,
    entries: Mutex<HashMap<ModelKey, Entry>>,
}

struct Entry {
    learnt: Arc<Learnt>,
    expires_at: Timestamp,
}

impl LearntByModel {
    pub fn new(clock: &Clock) -> Self {
        Self {
            clock: clock.clone(),
            entries: Mutex::default(),
        }
    }

    pub fn get(&self, key: &ModelKey) -> Arc<Learnt> {
        match self.entries.lock().get(key) {
            Some(entry) if self.clock.now() < entry.expires_at => entry.learnt.clone(),
            _ => Arc::default(),
        }
    }

    pub fn update(&self, key: ModelKey, change: impl FnOnce(&mut Learnt)) {
        let now = self.clock.now();
        let mut entries = self.entries.lock();
        entries.retain(|_, entry| now < entry.expires_at);
        let entry = entries.entry(key).or_insert_with(|| Entry {
            learnt: Arc::default(),
            expires_at: now + KEPT_FOR,
        });
        change(Arc::make_mut(&mut entry.learnt));
    }
}
