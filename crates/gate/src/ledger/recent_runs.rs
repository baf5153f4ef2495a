//! When each exact call last ran, so that a prompt can warn of a repeat. Only a keyed hash of the
//! call is kept.

use std::time::Duration;

use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_store::{Reader, Store, Tx};
use jiff::Timestamp;

use crate::action::Step;

/// A prompt warns if the same call ran within this long.
pub const REPEAT_WINDOW: Duration = Duration::from_hours(1);

pub async fn note(tx: &mut Tx, org: OrgId, step: &Step) -> Result<()> {
    let fingerprint = fingerprint(tx.store(), step);
    let now = tx.now();
    let insert = tx.sql(
        "INSERT INTO recent_runs (org_id, fingerprint, ran_at) VALUES ($1, $2, $3) \
         ON CONFLICT (org_id, fingerprint) DO UPDATE SET ran_at = $3",
    );
    insert.bind(org).bind(fingerprint).bind(now).defer().await
}

/// When the same call last ran, if that was within the [`REPEAT_WINDOW`].
pub async fn last_run(db: &mut impl Reader, org: OrgId, step: &Step) -> Result<Option<Timestamp>> {
    let fingerprint = fingerprint(db.store(), step);
    let since = db.store().clock().ago(REPEAT_WINDOW);
    let select = db.sql(
        "SELECT ran_at FROM recent_runs WHERE org_id = $1 AND fingerprint = $2 AND ran_at > $3",
    );
    select
        .bind(org)
        .bind(fingerprint)
        .bind(since)
        .optional()
        .await
}

fn fingerprint(store: &Store, step: &Step) -> String {
    let mut args = step.prepared.args.clone();
    args.sort_all_objects();
    store.vault().hash("call", format!("{} {args}", step.tool))
}
