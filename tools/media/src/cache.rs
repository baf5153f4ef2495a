//! Providers' answers that are worth keeping for a while, in this process.

use std::{collections::HashMap, time::Duration};

use assent_ai::ProviderError;
use jiff::Timestamp;
use parking_lot::Mutex;
use serde_json::Value;

use super::{Media, connection::Connection};

const MAX_ENTRIES: usize = 256;

#[derive(Default)]
pub struct ListCache(Mutex<HashMap<String, (Timestamp, Vec<Value>)>>);

impl Media {
    /// What `ask` gave for the same `question` with the same credentials, within `lifetime`.
    /// Nothing is never kept.
    pub(super) async fn remembered(
        &self,
        (of, question): (&Connection, &str),
        lifetime: Duration,
        ask: impl Future<Output = Result<Vec<Value>, ProviderError>>,
    ) -> Result<Vec<Value>, ProviderError> {
        let key = serde_json::json!([of.vendor.id, of.credentials, question]).to_string();
        let key = self.store.vault().hash("media memo", key);
        let now = self.store.clock().now();
        if let Some((_, known)) = self
            .memo
            .0
            .lock()
            .get(&key)
            .filter(|(until, _)| now < *until)
        {
            return Ok(known.clone());
        }
        let answer = ask.await?;
        let mut entries = self.memo.0.lock();
        entries.retain(|_, (until, _)| now < *until);
        if !answer.is_empty() && entries.len() < MAX_ENTRIES {
            entries.insert(key, (now + lifetime, answer.clone()));
        }
        Ok(answer)
    }
}
