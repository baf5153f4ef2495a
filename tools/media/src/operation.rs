//! What a media provider can be asked to do.

use assent_ai::Usd;
use assent_core::{catalogue::Phrase, files::FileKind};
use schemars::JsonSchema;
use serde::{Deserialize, Serialize};

use super::say;

// One kind of work that a provider can do. A doc comment here would enter the tools' schemas.
#[derive(
    Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord, Hash, Serialize, Deserialize, JsonSchema,
)]
#[serde(rename_all = "camelCase")]
#[derive(strum::Display, strum::EnumIter, strum::EnumString, strum::VariantNames)]
#[strum(serialize_all = "camelCase", ascii_case_insensitive)]
pub enum Operation {
    Image,
    Video,
    ImageToVideo,
    Audio,
    Avatar,
    Tts,
    Stt,
    Upscale,
    BgRemove,
    Inpaint,
}

impl Operation {
    /// The kind of file that it produces.
    pub fn makes(self) -> FileKind {
        match self {
            Self::Image | Self::Upscale | Self::BgRemove | Self::Inpaint => FileKind::Image,
            Self::Video | Self::ImageToVideo | Self::Avatar => FileKind::Video,
            Self::Audio | Self::Tts => FileKind::Audio,
            Self::Stt => FileKind::Document,
        }
    }

    /// Whether it takes minutes, so that its caller does not wait for the result.
    pub(super) fn is_slow(self) -> bool {
        self == Self::Audio || self.makes() == FileKind::Video
    }

    /// The inputs that it needs at any provider.
    pub(super) fn needs(self) -> &'static [&'static str] {
        match self {
            Self::Image | Self::Video | Self::Audio | Self::Tts => &["prompt"],
            Self::ImageToVideo | Self::Upscale | Self::BgRemove => &["image"],
            Self::Inpaint => &["image", "mask", "prompt"],
            Self::Stt => &["audio"],
            Self::Avatar => &[],
        }
    }

    /// How long a result its price pays for, and the unit of that length. A longer one costs more
    /// in proportion.
    pub fn priced_length(self) -> Option<(u32, &'static str)> {
        match self {
            Self::Image | Self::Upscale | Self::BgRemove | Self::Inpaint => None,
            Self::Video | Self::ImageToVideo | Self::Avatar => Some((5, "seconds")),
            Self::Audio => Some((30, "seconds")),
            Self::Tts => Some((1_000, "characters")),
            Self::Stt => Some((60, "seconds")),
        }
    }

    /// What its price pays for, in words: `one`, or `5 seconds`.
    pub fn priced_per(self) -> String {
        self.priced_length().map_or_else(
            || "one".to_owned(),
            |(length, unit)| format!("{length} {unit}"),
        )
    }

    /// The price assumed for one result of the [priced length](Self::priced_length), unless the org
    /// has set its own.
    pub fn usual_price(self) -> Usd {
        Usd::from_thousandths(match self {
            Self::Image => 40,
            Self::Video | Self::ImageToVideo | Self::Avatar => 500,
            Self::Audio => 100,
            Self::Tts => 15,
            Self::Stt | Self::Upscale | Self::BgRemove => 10,
            Self::Inpaint => 20,
        })
    }

    pub(super) fn headline(self) -> Phrase {
        match self {
            Self::Image => say::generate_picture(),
            Self::Video => say::generate_video(),
            Self::ImageToVideo => say::generate_video_from_picture(),
            Self::Audio => say::generate_audio(),
            Self::Avatar => say::generate_avatar(),
            Self::Tts => say::speak_text(),
            Self::Stt => say::transcribe_recording(),
            Self::Upscale => say::upscale_picture(),
            Self::BgRemove => say::remove_background(),
            Self::Inpaint => say::repaint_picture(),
        }
    }
}
