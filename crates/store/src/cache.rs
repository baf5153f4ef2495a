//! A cache for settings, which every process empties when one of them changes a setting.

use std::{collections::HashMap, hash::Hash, sync::Arc};

use parking_lot::Mutex;

use super::{Signal, Store};

/// Settings kept in memory until any process raises [`Signal::Settings`].
pub struct SettingsCache<K, V> {
    store: Store,
    state: Mutex<State<K, V>>,
}

struct State<K, V> {
    /// How often the signal had been raised when these entries were loaded.
    generation: u64,
    entries: HashMap<K, Arc<V>>,
}

impl<K: Eq + Hash, V> SettingsCache<K, V> {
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
    /// that was still loading when the settings changed.
    pub async fn get<E, F: Future<Output = Result<V, E>>>(
        &self,
        key: K,
        load: impl FnOnce() -> F,
    ) -> Result<Arc<V>, E> {
        let generation = self.store.times_raised(Signal::Settings);
        {
            let mut state = self.state.lock();
            if state.generation < generation {
                *state = State {
                    generation,
                    entries: HashMap::new(),
                };
            }
            if let Some(value) = state.entries.get(&key) {
                return Ok(value.clone());
            }
        }
        // Boxed, so that callers' futures stay small for the common case of a hit.
        let value = Arc::new(Box::pin(load()).await?);
        let mut state = self.state.lock();
        if state.generation == generation {
            state.entries.insert(key, value.clone());
        }
        Ok(value)
    }
}
