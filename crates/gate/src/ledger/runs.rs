//! Lists of the actions that run, or have run. Each has the newest first.

use std::time::Duration;

use assent_base::error::Result;
use assent_core::tenancy::OrgId;
use assent_store::Store;

use super::actions::{self, open_readable};
use crate::action::{Action, ActionId};

/// For how long a failure counts as recent.
pub const FAILED_LATELY: Duration = Duration::from_hours(7 * 24);
/// How many successes [`any_succeeded`] looks at.
const SUCCESSES_SEARCHED: u32 = 100;

pub async fn running(store: &Store, org: OrgId) -> Result<Vec<Action>> {
    let select = store.read(
        "SELECT id, body FROM actions WHERE org_id = $1 AND state = 'running' \
         ORDER BY created_at DESC, id DESC",
    );
    Ok(open_readable(store, &select.bind(org).all().await?))
}

pub async fn failed_lately(store: &Store, org: OrgId, limit: u32) -> Result<Vec<Action>> {
    let select = store.read(
        "SELECT id, body FROM actions \
         WHERE org_id = $1 AND state IN ('failed', 'unknown') AND created_at > $2 \
         ORDER BY created_at DESC, id DESC LIMIT $3",
    );
    let since = store.clock().ago(FAILED_LATELY);
    let rows = select.bind(org).bind(since).bind(limit).all().await?;
    Ok(open_readable(store, &rows))
}

/// Whether one of the latest successes passes the test. They are loaded one at a time.
pub async fn any_succeeded(
    mut store: &Store,
    org: OrgId,
    is_wanted: impl Fn(&Action) -> bool,
) -> Result<bool> {
    let select = store.read(
        "SELECT id FROM actions WHERE org_id = $1 AND state = 'succeeded' \
         ORDER BY created_at DESC, id DESC LIMIT $2",
    );
    let ids: Vec<ActionId> = select.bind(org).bind(SUCCESSES_SEARCHED).all().await?;
    for id in ids {
        let action = actions::load_if_readable(&mut store, org, id).await?;
        if action.as_ref().is_some_and(&is_wanted) {
            return Ok(true);
        }
    }
    Ok(false)
}
