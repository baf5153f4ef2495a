//! The figures that networks report.

use assent_store::stored_as_text;
use serde::{Deserialize, Serialize};

/// A figure that is tracked for a post or a channel.
#[derive(
    Clone,
    Copy,
    Debug,
    PartialEq,
    Eq,
    PartialOrd,
    Ord,
    Serialize,
    Deserialize,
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
    /// A level and not an amount, so it is never summed over days.
    Followers,
}

stored_as_text!(Metric);

impl Metric {
    pub fn label(self) -> &'static str {
        match self {
            Self::Impressions => "Impressions",
            Self::Likes => "Likes",
            Self::Comments => "Comments",
            Self::Shares => "Shares",
            Self::Followers => "Followers",
        }
    }
}
