//! The queue job that embeds an org's chunks.

use assent_base::error::Result;
use assent_core::{
    jobs::{Job, Placement, Queue},
    tenancy::OrgId,
};
use assent_store::Tx;
use serde::{Deserialize, Serialize};

/// One job that is running, and one for whatever is saved meanwhile.
const JOBS_PER_ORG: u32 = 2;

#[derive(Serialize, Deserialize)]
pub struct EmbedChunks {
    pub org: OrgId,
}

impl Job for EmbedChunks {
    const KIND: &'static str = "embed";
}

/// The name under which an org's embedding jobs run in order. Whatever changes the org's chunks
/// also takes the lock of this name.
pub fn lane(org: OrgId) -> String {
    format!("knowledge:{org}")
}

/// Asks for an org's chunks to be embedded, unless enough jobs are queued for that already.
pub async fn enqueue(tx: &mut Tx, queue: &Queue, org: OrgId) -> Result<()> {
    let placement = Placement {
        lane: Some(lane(org)),
        ..Placement::default()
    };
    queue
        .offer(tx, placement, &EmbedChunks { org }, JOBS_PER_ORG)
        .await
        .map(drop)
}
