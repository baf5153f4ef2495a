//! `bestTime`: the hours of the week at which posts did best.

use assent_base::text::count;
use assent_core::{files::FileId, tenancy::parse_zone};
use assent_gate::{Caller, ToolResult};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use crate::{
    Social,
    analytics::{
        chart,
        hours::{self, HourSlot},
    },
    channels, say,
};

const MAX_SLOTS: usize = 10;

#[derive(Deserialize, JsonSchema)]
#[serde(rename_all = "camelCase", deny_unknown_fields)]
pub struct Args {
    integration_ids: Option<Vec<String>>,
    /// IANA name; default the org's
    timezone: Option<String>,
}

/// The result of `bestTime`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct BestTimes {
    pub timezone: String,
    pub best_slots: Vec<HourSlot>,
    /// Says why there are no slots.
    pub note: Option<String>,
    /// The chart, if the caller is in a chat.
    #[serde(default, skip_serializing_if = "Vec::is_empty")]
    pub files_sent_to_chat: Vec<FileId>,
}

pub(super) async fn read(social: Social, caller: Caller, args: Args) -> ToolResult<BestTimes> {
    let mut store = &social.store;
    let zone = match &args.timezone {
        Some(name) => parse_zone(name)?,
        None => caller.member.org.timezone.clone(),
    };
    let channels =
        channels::several(&mut store, caller.org(), args.integration_ids.as_deref()).await?;
    let slots = hours::ranked(store, caller.org(), &channels, &zone).await?;
    let zone = zone.iana_name().unwrap_or("UTC");
    let mut result = BestTimes {
        timezone: zone.to_owned(),
        best_slots: slots.iter().take(MAX_SLOTS).cloned().collect(),
        note: None,
        files_sent_to_chat: Vec::new(),
    };
    if slots.is_empty() {
        result.note = Some(say::no_figures_for_best_time().to_string());
        return Ok(result);
    }
    let posts: i64 = slots.iter().map(|slot| slot.post_count).sum();
    let subtitle = format!("Average engagement of {} · {zone}", count(posts, "post"));
    let chart = chart::heatmap("Best times to post", &subtitle, &slots);
    result.files_sent_to_chat = social
        .chart_for_chat(&caller, "best-times.png", chart)
        .await?;
    Ok(result)
}
