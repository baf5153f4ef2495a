//! Each org's lane of embedding jobs.

use assent_base::error::Result;
use assent_core::{
    jobs::{Job, Placement, Queue},
    tenancy::OrgId,
};
use assent_store::Tx;
use serde::{Deserialize, Serialize};

/// One that runs, and one for whatever is saved meanwhile.
const JOBS_PER_ORG: u32 = 2;

#[derive(Serialize, Deserialize)]
pub struct Embed {
    pub org: OrgId,
}

impl Job for Embed {
    const KIND: &'static str = "embed";
}

/// Its lock is also held by whatever changes the org's chunks.
pub fn lane(org: OrgId) -> String {
    format!("knowledge:{org}")
}

pub async fn ask_for(tx: &mut Tx, queue: &Queue, org: OrgId) -> Result<()> {
    let route = Placement {
        lane: Some(lane(org)),
        ..Placement::default()
    };
    queue
        .offer(tx, route, &Embed { org }, JOBS_PER_ORG)
        .await
        .map(drop)
}
