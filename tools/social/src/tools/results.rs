//! The parts that several tools' results are made of.

use assent_base::text::clip;
use jiff::{Timestamp, civil::DateTime, tz::TimeZone};
use serde::{Deserialize, Serialize};

use crate::{
    channels::{Channel, ChannelId},
    posts::Post,
    when::rfc3339,
};

const PREVIEW_CHARS: usize = 120;

/// An instant in RFC 3339, written at the offset of the caller's time zone.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(transparent)]
pub struct OffsetTime(String);

impl OffsetTime {
    pub(crate) fn new(at: Timestamp, zone: &TimeZone) -> Self {
        Self(rfc3339(at, zone))
    }

    pub fn instant(&self) -> Option<Timestamp> {
        self.0.parse().ok()
    }

    /// The date and time on the caller's own clock.
    pub fn local(&self) -> Option<DateTime> {
        self.0.parse().ok()
    }
}

/// The channel that a post belongs to.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct PostChannel {
    pub id: ChannelId,
    /// `None` if the channel's record cannot be read.
    pub name: Option<String>,
}

impl PostChannel {
    pub(crate) fn of(post: &Post, channels: &[Channel]) -> Self {
        let channel = channels
            .iter()
            .find(|channel| channel.id == post.channel_id);
        Self {
            id: post.channel_id,
            name: channel.map(|channel| channel.name.clone()),
        }
    }
}

/// The start of a post's text, for a row of a list.
pub(crate) fn content_preview(post: &Post) -> String {
    clip(post.text(), PREVIEW_CHARS)
}
