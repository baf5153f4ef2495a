//! `watchlist`

use assent_gate::{Caller, ToolResult};
use schemars::JsonSchema;
use serde::Deserialize;
use serde_json::{Value, json};

use crate::{Social, watchlist::all};

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Args {
    enabled_only: Option<bool>,
}

pub async fn list(social: Social, caller: Caller, args: Args) -> ToolResult<Value> {
    let mut rows = Vec::new();
    for watch in all(&mut &social.store, caller.org()).await? {
        if watch.enabled || args.enabled_only != Some(true) {
            rows.push(watch.describe(&social.store).await?);
        }
    }
    Ok(
        json!({ "watchlist": rows, "note": rows.is_empty().then_some("Nobody is watched; `assent watch add` adds a profile.") }),
    )
}
