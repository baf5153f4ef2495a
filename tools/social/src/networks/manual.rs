//! A stand-in for a network that assent does not publish to. Its limits apply, and the publisher
//! hands each due post to its author, to paste.

use assent_adapter::{Error, ErrorKind, Result, Setting};
use async_trait::async_trait;
use unicode_segmentation::UnicodeSegmentation;

use super::{
    ChannelSession, ChannelSetup, NetworkAccount, NetworkInfo, NetworkReceipt, OutgoingItem,
    SocialNetwork,
};
use crate::text::split_links;

/// The kind of a manual channel.
pub const KIND: &str = "manual";
const X_PREMIUM: u32 = 4000;
const X_LINK_LENGTH: usize = 23;
const LIMITS: [(&str, u32); 9] = [
    ("x", 280),
    ("threads", 500),
    ("pinterest", 500),
    ("tiktok", 2000),
    ("instagram", 2200),
    ("linkedin", 3000),
    ("youtube", 5000),
    ("reddit", 10_000),
    ("facebook", 63_206),
];

static INFO: NetworkInfo = NetworkInfo {
    credentials: &[
        Setting {
            key: "network",
            about: "x, threads, pinterest, tiktok, instagram, linkedin, youtube, reddit or \
                    facebook",
            secret: false,
        },
        Setting {
            key: "handle",
            about: "The account's name there",
            secret: false,
        },
        Setting {
            key: "premium",
            about: "true, for an X account with long posts",
            secret: false,
        },
    ],
    rules: "Plain text, handed to its author to paste when it is due. On X a link counts as 23, \
            and emoji and CJK as 2.",
    idempotent: true,
    ..NetworkInfo::basic(KIND, "Manual", 280)
};

/// The platforms that a manual channel can stand in for.
pub fn platforms() -> impl Iterator<Item = &'static str> {
    LIMITS.into_iter().map(|(platform, _)| platform)
}

/// The usual spelling of such a platform's name, and its limit on length.
pub fn limit(platform: &str, premium: bool) -> Option<(&'static str, u32)> {
    let (platform, limit) = LIMITS
        .into_iter()
        .find(|(known, _)| known.eq_ignore_ascii_case(platform.trim()))?;
    Some((
        platform,
        if premium && platform == "x" {
            X_PREMIUM
        } else {
            limit
        },
    ))
}

fn weight_on_x(cluster: &str) -> usize {
    let light = |c| {
        matches!(
            c,
            '\0'..='\u{10ff}'
                | '\u{2000}'..='\u{200d}'
                | '\u{2010}'..='\u{201f}'
                | '\u{2032}'..='\u{2037}'
        )
    };
    if cluster.chars().all(light) {
        cluster.chars().count()
    } else {
        2
    }
}

pub(super) struct Manual;

#[async_trait]
impl SocialNetwork for Manual {
    fn info(&self) -> &NetworkInfo {
        &INFO
    }

    fn length(&self, platform: &str, text: &str) -> usize {
        if platform != "x" {
            return text.chars().count();
        }
        let weigh = |(piece, is_link): (&str, bool)| {
            if is_link {
                X_LINK_LENGTH
            } else {
                piece.graphemes(true).map(weight_on_x).sum()
            }
        };
        split_links(text).into_iter().map(weigh).sum()
    }

    async fn check(
        &self,
        ChannelSetup { credentials, .. }: ChannelSetup<'_>,
    ) -> Result<NetworkAccount> {
        let premium = credentials.choice("premium", &["false", "true"])? == "true";
        let unknown = || {
            Error::new(
                ErrorKind::BadSettings,
                format!(
                    "network must be one of {}",
                    platforms().collect::<Vec<_>>().join(", ")
                ),
            )
        };
        let (platform, max_length) =
            limit(credentials.require("network")?, premium).ok_or_else(unknown)?;
        let handle = credentials.get("handle").map(str::to_owned);
        let id = format!("{platform} {}", handle.as_deref().unwrap_or_default());
        Ok(NetworkAccount {
            id,
            handle,
            max_length: Some(max_length),
            platform: Some(platform),
            bot: None,
        })
    }

    async fn publish(
        &self,
        _: &ChannelSession<'_>,
        _: &OutgoingItem<'_>,
    ) -> Result<NetworkReceipt> {
        Ok(NetworkReceipt::default())
    }
}
