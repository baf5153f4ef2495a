//! A cache for settings. When a process changes someone's settings, every process forgets theirs.

use std::{collections::HashMap, hash::Hash, sync::Arc};

use parking_lot::Mutex;

use super::{Signal, Store};

/// The key of a cached value.
pub trait SettingsKey: Eq + Hash {
    /// Whose setting the value is, as [`Tx::signal_settings_of`](super::Tx::signal_settings_of)
    /// names them.
    fn owner(&self) -> String;
}

/// Something of the whole gateway's is its own owner.
impl SettingsKey for &'static str {
    fn owner(&self) -> String {
        (*self).to_owned()
    }
}

impl<A: SettingsKey, B: Eq + Hash> SettingsKey for (A, B) {
    fn owner(&self) -> String {
        self.0.owner()
    }
}

impl<A: SettingsKey, B: Eq + Hash, C: Eq + Hash> SettingsKey for (A, B, C) {
    fn owner(&self) -> String {
        self.0.owner()
    }
}

/// Settings kept in memory until any process raises [`Signal::Settings`] for their owner, or for
/// everyone.
pub struct SettingsCache<K, V> {
    store: Store,
    state: Mutex<State<K, V>>,
}

struct State<K, V> {
    /// How often the signal had been raised when the entries were last known to be current.
    generation: u64,
    entries: HashMap<K, Arc<V>>,
}

impl<K: SettingsKey, V> SettingsCache<K, V> {
    pub fn new(store: &Store) -> Self {
        let state = State {
            generation: 0,
            entries: HashMap::new(),
        };
        Self {
            store: store.clone(),
            state: Mutex::new(state),
        }
    }

    /// Returns the cached value, or calls `load`. An error is not cached, and neither is a value
    /// that was still loading when its owner's settings changed.
    pub async fn get<E, F: Future<Output = Result<V, E>>>(
        &self,
        key: K,
        load: impl FnOnce() -> F,
    ) -> Result<Arc<V>, E> {
        let generation = self.store.times_raised(Signal::Settings);
        if let Some(value) = self.find(&key, generation) {
            return Ok(value);
        }
        // Boxed, so that callers' futures stay small for the common case of a hit.
        let value = Arc::new(Box::pin(load()).await?);
        let mut state = self.state.lock();
        if !self.store.settings_changed_since(&key.owner(), generation) {
            state.entries.insert(key, value.clone());
        }
        Ok(value)
    }

    fn find(&self, key: &K, generation: u64) -> Option<Arc<V>> {
        let mut state = self.state.lock();
        let before = state.generation;
        if before < generation {
            let is_stale = |key: &K| self.store.settings_changed_since(&key.owner(), before);
            state.entries.retain(|key, _| !is_stale(key));
            state.generation = generation;
        }
        state.entries.get(key).cloned()
    }
}
