//! A small in-process cache of the lists that providers return, such as models and stock results.

use std::{collections::HashMap, time::Duration};

use assent_ai::ProviderError;
use assent_store::Store;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::json;

use super::client::ProviderClient;

const MAX_ENTRIES: usize = 256;

/// Lists by provider, credentials and query, so that no account is shown another's list.
pub struct ListCache<T>(Mutex<HashMap<String, Entry<T>>>);

struct Entry<T> {
    expires_at: Timestamp,
    items: Vec<T>,
}

impl<T> Default for ListCache<T> {
    fn default() -> Self {
        Self(Mutex::default())
    }
}

impl<T: Clone> ListCache<T> {
    /// The cached list for `query`, or else what `fetch` returns. An empty list is never cached.
    pub async fn get(
        &self,
        store: &Store,
        client: &ProviderClient,
        query: &str,
        lifetime: Duration,
        fetch: impl Future<Output = Result<Vec<T>, ProviderError>>,
    ) -> Result<Vec<T>, ProviderError> {
        let key = json!([client.vendor.id, client.credentials, query]).to_string();
        let key = store.vault().hash("media memo", key);
        let now = store.clock().now();
        if let Some(entry) = self.0.lock().get(&key)
            && now < entry.expires_at
        {
            return Ok(entry.items.clone());
        }
        let items = fetch.await?;
        let mut entries = self.0.lock();
        entries.retain(|_, entry| now < entry.expires_at);
        if !items.is_empty() && entries.len() < MAX_ENTRIES {
            let entry = Entry {
                expires_at: now + lifetime,
                items: items.clone(),
            };
            entries.insert(key, entry);
        }
        Ok(items)
    }
}
