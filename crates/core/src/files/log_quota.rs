//! Keeps an org's logs within their quota, by deleting the oldest.
//!
//! Adding them up reads a row for each, so a node does that only once for each batch of logs that
//! it stores, and leaves room for the next batch.

use std::collections::HashMap;

use assent_base::error::Result;
use assent_store::{Reader, Store};
use parking_lot::Mutex;

use super::FileId;
use crate::tenancy::OrgId;

const QUOTA: Amount = Amount {
    logs: 10_000,
    bytes: 2 << 30,
};
const BATCH: Amount = Amount {
    logs: 100,
    bytes: 32 << 20,
};

#[derive(Clone, Copy, Default)]
struct Amount {
    logs: i64,
    bytes: i64,
}

/// What this node has stored for each org since it last added up that org's logs.
#[derive(Default)]
pub struct LogQuota(Mutex<HashMap<OrgId, Amount>>);

impl LogQuota {
    /// Counts a log that has just been stored. Deletes the rows of those that must make room, and
    /// returns their ids.
    pub async fn make_room(&self, store: &Store, org: OrgId, size: u64) -> Result<Vec<FileId>> {
        if self.fits_in_batch(org, size) {
            return Ok(Vec::new());
        }
        let removed = remove_oldest(store, org).await?;
        self.0.lock().insert(org, Amount::default());
        Ok(removed)
    }

    fn fits_in_batch(&self, org: OrgId, size: u64) -> bool {
        let mut by_org = self.0.lock();
        let Some(stored) = by_org.get_mut(&org) else {
            return false;
        };
        stored.logs += 1;
        stored.bytes = stored.bytes.saturating_add_unsigned(size);
        stored.logs <= BATCH.logs && stored.bytes <= BATCH.bytes
    }
}

async fn remove_oldest(store: &Store, org: OrgId) -> Result<Vec<FileId>> {
    let select = store.read(
        "SELECT id
         FROM (SELECT id,
                 CAST(SUM(size) OVER newest_first AS BIGINT) AS bytes,
                 ROW_NUMBER() OVER newest_first AS logs
               FROM files
               WHERE org_id = $1 AND log_of IS NOT NULL
               WINDOW newest_first AS (ORDER BY created_at DESC, id)) so_far
         WHERE bytes > $2 OR logs > $3
         ORDER BY id",
    );
    let select = select.bind(org).bind(QUOTA.bytes - BATCH.bytes);
    let ids: Vec<FileId> = select.bind(QUOTA.logs - BATCH.logs).all().await?;
    if ids.is_empty() {
        return Ok(ids);
    }
    let mut tx = store.begin().await?;
    for id in &ids {
        let delete = tx.sql("DELETE FROM files WHERE org_id = $1 AND id = $2");
        delete.bind(org).bind(*id).run().await?;
    }
    tx.commit().await?;
    Ok(ids)
}
