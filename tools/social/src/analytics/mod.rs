//! Figures, computed from synced data alone. Where there is none, the answer says so.

mod best_time;
mod chart;
mod overview;
mod post;
mod recommendations;
pub(super) mod snapshots;

use assent_base::error::{Error, Result};
use assent_core::files;
use assent_gate::{Caller, Owner, Tool};
use assent_store::stored_as_text;
use serde::Serialize;
use serde_json::Value;

use super::Social;

#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    strum::Display,
    strum::EnumString,
    strum::EnumIter,
)]
#[serde(rename_all = "lowercase")]
#[strum(serialize_all = "lowercase")]
pub enum Metric {
    Impressions,
    Likes,
    Comments,
    Shares,
    /// The one level among them: it is never summed over days.
    Followers,
}

stored_as_text!(Metric);

impl Metric {
    fn label(self) -> &'static str {
        match self {
            Self::Impressions => "Impressions",
            Self::Likes => "Likes",
            Self::Comments => "Comments",
            Self::Shares => "Shares",
            Self::Followers => "Followers",
        }
    }
}

pub(super) fn tools(social: &Social) -> Vec<Result<Tool>> {
    let owner = Owner::Analytics;
    vec![
        social.read_tool(
            "analyticsOverview",
            owner,
            "Totals for a range of days, against the range before.",
            overview::read,
        ),
        social.read_tool(
            "bestTime",
            owner,
            "The weekdays and hours at which posts did best in the last 90 days.",
            best_time::read,
        ),
        social.read_tool(
            "recommendations",
            owner,
            "What the figures suggest doing, most urgent first.",
            recommendations::read,
        ),
        social.read_tool(
            "analyticsPost",
            owner,
            "One post's lifetime totals, day by day.",
            post::read,
        ),
    ]
}

impl Social {
    /// Sends a chart with the result, if the caller is in a chat.
    async fn illustrate(
        &self,
        caller: &Caller,
        result: Value,
        name: &str,
        chart: chart::Chart,
    ) -> Result<Value> {
        if caller.conversation().is_none() {
            return Ok(result);
        }
        let png = tokio::task::spawn_blocking(move || chart.png())
            .await
            .map_err(Error::unreadable)??;
        Ok(files::attach(
            result,
            &self.files.keep(&caller.file_access(), name, &png).await?,
        ))
    }
}
