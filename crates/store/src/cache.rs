use std::{collections::HashMap, hash::Hash, sync::Arc};

use parking_lot::Mutex;

use super::{Signal, Store};

/// Settings kept in memory until any process raises [`Signal::Settings`].
pub struct SettingsCache<K, V> {
    store: Store,
    /// The entries, and the signal's count when they were loaded.
    loaded: Mutex<(u64, HashMap<K, Arc<V>>)>,
}

impl<K: Eq + Hash, V> SettingsCache<K, V> {
    pub fn new(store: &Store) -> Self {
        Self {
            store: store.clone(),
            loaded: Mutex::default(),
        }
    }

    pub async fn get<E, F: Future<Output = Result<V, E>>>(
        &self,
        key: K,
        load: impl FnOnce() -> F,
    ) -> Result<Arc<V>, E> {
        let count = self.store.count(Signal::Settings);
        {
            let mut loaded = self.loaded.lock();
            if loaded.0 < count {
                *loaded = (count, HashMap::new());
            }
            if let Some(value) = loaded.1.get(&key) {
                return Ok(value.clone());
            }
        }
        // Boxed, so that callers' futures stay small for the common case of a hit.
        let value = Arc::new(Box::pin(load()).await?);
        let mut loaded = self.loaded.lock();
        if loaded.0 == count {
            loaded.1.insert(key, value.clone());
        }
        Ok(value)
    }
}
