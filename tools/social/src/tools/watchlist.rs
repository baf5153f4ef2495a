//! `watchlist`: the follower counts of the profiles that the org watches.

use assent_gate::{Caller, ToolResult};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Social,
    watchlist::{WatchSummary, all},
};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Args {
    enabled_only: Option<bool>,
}

/// The result of `watchlist`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct WatchedProfiles {
    pub watchlist: Vec<WatchSummary>,
    /// Says how to add a profile, if the list is empty.
    pub note: Option<String>,
}

pub(super) async fn list(
    social: Social,
    caller: Caller,
    args: Args,
) -> ToolResult<WatchedProfiles> {
    let mut rows = Vec::new();
    for watch in all(&mut &social.store, caller.org()).await? {
        if watch.enabled || args.enabled_only != Some(true) {
            rows.push(watch.describe(&social.store).await?);
        }
    }
    let note = "Nobody is watched; `assent watch add` adds a profile.";
    Ok(WatchedProfiles {
        note: rows.is_empty().then(|| note.to_owned()),
        watchlist: rows,
    })
}
