//! The networks that posts go to: one trait, and a file for each.
//!
//! Failures use the chat adapters' vocabulary, because the question is the same: did it surely not
//! happen?

mod api;
mod bluesky;
mod facets;
mod feed;
mod info;
pub mod manual;
mod mastodon;
mod room;
mod webhook;

use std::collections::BTreeMap;

use assent_adapter::{Error, ErrorKind, File, Result, Settings};
use assent_base::egress::GivenBy;
use assent_core::tenancy::{BotId, OrgId};
use assent_store::Store;
use async_trait::async_trait;
pub use info::{Lookup, NetworkInfo, PostSetting};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use serde_json::Value;
use sha2::{Digest, Sha256};
use url::Url;

use super::{Social, channels::Channel, metric::Metric, posts::PostId};

pub static ALL: &[&dyn SocialNetwork] = &[
    &bluesky::Bluesky,
    &mastodon::Mastodon,
    #[cfg(feature = "telegram")]
    &room::Room::new("telegram", "Telegram", 4096),
    #[cfg(feature = "discord")]
    &room::Room::new("discord", "Discord", 2000),
    #[cfg(feature = "slack")]
    &room::Room::new("slack", "Slack", 3000),
    #[cfg(feature = "matrix")]
    &room::Room::new("matrix", "Matrix", 8000),
    &webhook::Webhook,
    &feed::Feed,
    &manual::Manual,
];

pub fn named(kind: &str) -> assent_base::error::Result<&'static dyn SocialNetwork> {
    ALL.iter()
        .copied()
        .find(|network| network.info().kind.eq_ignore_ascii_case(kind.trim()))
        .ok_or_else(|| {
            let kinds = ALL
                .iter()
                .map(|network| network.info().kind)
                .chain(manual::platforms());
            assent_base::error::Error::not_found(format!(
                "there is no platform {kind:?}; there are {}",
                Vec::from_iter(kinds).join(", ")
            ))
        })
}

#[async_trait]
pub trait SocialNetwork: Send + Sync {
    fn info(&self) -> &NetworkInfo;

    /// The length of a text, as the platform counts it.
    fn length(&self, _platform: &str, text: &str) -> usize {
        text.chars().count()
    }

    /// Proves the credentials, and learns whose they are.
    async fn check(&self, setup: ChannelSetup<'_>) -> Result<NetworkAccount>;

    /// Makes one try at sending one item, or one reply to a comment.
    async fn publish(
        &self,
        session: &ChannelSession<'_>,
        part: &OutgoingItem<'_>,
    ) -> Result<NetworkReceipt>;

    /// Settles a send whose outcome was never learnt. `None`: sending the same part again cannot
    /// post it twice.
    async fn recover(
        &self,
        _session: &ChannelSession<'_>,
        _part: &OutgoingItem<'_>,
    ) -> Result<Option<NetworkReceipt>> {
        let cause = "no answer came back, and there is no way to ask whether it arrived";
        if self.info().idempotent {
            Ok(None)
        } else {
            Err(Error::new(ErrorKind::Unknown, cause))
        }
    }

    /// Takes an item down. One that is already gone is no error.
    async fn retract(&self, _session: &ChannelSession<'_>, _sent: &NetworkReceipt) -> Result<()> {
        Err(self.info().cannot("take a post down"))
    }

    /// What people made of a post, given its items' receipts.
    async fn reactions(
        &self,
        _session: &ChannelSession<'_>,
        _thread: &[NetworkReceipt],
    ) -> Result<Reactions> {
        Err(self.info().cannot("report likes or comments"))
    }

    async fn followers(&self, _session: &ChannelSession<'_>) -> Result<i64> {
        Err(self.info().cannot("report followers"))
    }

    /// Runs one of its [`NetworkInfo::lookups`].
    async fn look_up(
        &self,
        _session: &ChannelSession<'_>,
        _method: &str,
        _argument: &str,
    ) -> Result<Value> {
        Err(self.info().cannot("look anything up"))
    }

    /// Reads anyone's public profile, with no account.
    async fn public_profile(
        &self,
        _server: &Url,
        _given_by: GivenBy,
        _handle: &str,
    ) -> Result<PublicProfile> {
        Err(self.info().cannot("be watched"))
    }
}

/// A channel that is being added.
#[derive(Clone, Copy)]
pub struct ChannelSetup<'a> {
    pub store: &'a Store,
    pub org: OrgId,
    pub credentials: &'a Settings,
    pub given_by: GivenBy,
}

/// Who a channel is on its network.
#[derive(Debug, Default)]
pub struct NetworkAccount {
    pub id: String,
    pub handle: Option<String>,
    /// Where these differ from the network's own.
    pub max_length: Option<u32>,
    pub platform: Option<&'static str>,
    /// The chat bot that posts for it.
    pub bot: Option<BotId>,
}

/// A channel with its credentials unsealed.
pub struct ChannelSession<'a> {
    social: &'a Social,
    channel: &'a Channel,
    credentials: Settings,
}

impl Social {
    pub(super) fn session<'a>(
        &'a self,
        channel: &'a Channel,
    ) -> assent_base::error::Result<ChannelSession<'a>> {
        Ok(ChannelSession {
            social: self,
            channel,
            credentials: channel.credentials(&self.store)?,
        })
    }
}

/// One item of a post, or a reply to a comment, on its way out.
pub struct OutgoingItem<'a> {
    pub post: PostId,
    pub text: &'a str,
    pub pictures: Vec<PostPicture>,
    pub settings: &'a BTreeMap<String, String>,
    /// The post's items that are already out.
    pub thread: &'a [NetworkReceipt],
    /// What it answers: the item before it, or a comment.
    pub parent: Option<&'a NetworkReceipt>,
    /// When its send first began. It stays the same while the outcome is in doubt.
    pub since: Timestamp,
}

pub struct PostPicture {
    pub file: File,
    pub alt: String,
}

impl OutgoingItem<'_> {
    /// The same for every try that might repeat an earlier one.
    fn key(&self) -> u128 {
        let hash = Sha256::digest(format!(
            "{} {} {}",
            self.post,
            self.thread.len(),
            self.since.as_microsecond()
        ));
        hash.iter()
            .take(16)
            .fold(0, |key, byte| key << 8 | u128::from(*byte))
    }
}

/// A network's receipt for an item. Only the network that gave it may look inside `id` and
/// `detail`.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub struct NetworkReceipt {
    pub id: String,
    /// What else a reply to it needs.
    pub detail: Option<String>,
    pub url: Option<String>,
}

#[derive(Debug, Default)]
pub struct Reactions {
    /// Lifetime totals, over all of the post's items.
    pub totals: Vec<(Metric, i64)>,
    pub remarks: Vec<RemotePost>,
}

/// A post as the network reports it: one of a thread's own items, or a comment.
#[derive(Debug)]
pub struct RemotePost {
    pub sent: NetworkReceipt,
    pub parent: Option<String>,
    pub author_name: String,
    pub username: String,
    pub text: String,
    pub likes: i64,
    pub shares: i64,
    pub replies: i64,
    pub is_own: bool,
    pub at: Timestamp,
}

impl Reactions {
    /// Sorts a whole conversation into the post's own items, which are counted, and the comments on
    /// it.
    fn of(conversation: Vec<RemotePost>, thread: &[NetworkReceipt]) -> Self {
        let is_item = |remark: &RemotePost| thread.iter().any(|sent| sent.id == remark.sent.id);
        let (items, remarks): (Vec<_>, Vec<_>) = conversation.into_iter().partition(is_item);
        let total = |of: fn(&RemotePost) -> i64| items.iter().map(of).fold(0, i64::saturating_add);
        let totals = vec![
            (Metric::Likes, total(|item| item.likes)),
            (
                Metric::Comments,
                remarks.iter().map(|remark| i64::from(!remark.is_own)).sum(),
            ),
            (Metric::Shares, total(|item| item.shares)),
        ];
        Self { totals, remarks }
    }
}

#[derive(Debug)]
pub struct PublicProfile {
    pub display_name: String,
    pub followers: i64,
}
