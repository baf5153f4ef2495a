//! The networks that posts go to: one trait, and a file for each.
//!
//! Failures use the chat adapters' vocabulary, because the question is the same: did it surely not
//! happen?

mod api;
mod bluesky;
mod facets;
pub mod feed;
mod info;
pub mod manual;
mod mastodon;
mod rate_limit;
mod room;
mod webhook;

use std::collections::BTreeMap;

use assent_adapter::{Error, ErrorKind, File, Result, Settings};
use assent_base::egress::GivenBy;
use assent_core::{
    delivery::RunningBots,
    tenancy::{BotId, OrgId},
};
use assent_store::Store;
use async_trait::async_trait;
pub use info::{Lookup, NetworkInfo, PostSetting};
use jiff::Timestamp;
use serde::{Deserialize, Serialize};
use sha2::{Digest, Sha256};
use url::Url;

use crate::metric::Metric;

/// Every network that this build can publish to.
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
    &feed::FeedNetwork,
    &manual::Manual,
];

/// Finds a network by its kind, in any case.
pub fn named(kind: &str) -> assent_base::error::Result<&'static dyn SocialNetwork> {
    let is_meant =
        |network: &&dyn SocialNetwork| network.info().kind.eq_ignore_ascii_case(kind.trim());
    if let Some(network) = ALL.iter().copied().find(is_meant) {
        return Ok(network);
    }
    let mut kinds: Vec<_> = ALL.iter().map(|network| network.info().kind).collect();
    kinds.extend(manual::platforms());
    Err(assent_base::error::Error::not_found(format!(
        "there is no platform {kind:?}; there are {}",
        kinds.join(", ")
    )))
}

/// One way of publishing. A network implements the optional methods that its [`NetworkInfo`]
/// promises.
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
        item: &OutgoingItem<'_>,
    ) -> Result<NetworkReceipt>;

    /// Finds out what became of a send whose outcome was never learnt. It returns the receipt if
    /// the item arrived, `None` if sending it again cannot post it twice, and an error if there is
    /// no telling.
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

    /// Reads a post's likes, shares and comments, given its items' receipts.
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
    ) -> Result<FoundAccount> {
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

/// What was given to add a channel, before its network has checked it.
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
    /// Set where the account's limit differs from the network's usual one.
    pub max_length: Option<u32>,
    /// The platform that a manual channel stands in for.
    pub platform: Option<&'static str>,
    /// The chat bot that posts for it.
    pub bot: Option<BotId>,
}

/// What a network needs to act as one channel, with its credentials unsealed.
pub struct ChannelSession<'a> {
    pub(crate) store: &'a Store,
    pub(crate) running_bots: &'a RunningBots,
    pub(crate) channel_id: String,
    pub(crate) channel_name: &'a str,
    /// The [`NetworkAccount::id`] that the channel was added with.
    pub(crate) account: &'a str,
    pub(crate) bot: Option<BotId>,
    pub(crate) given_by: GivenBy,
    pub(crate) credentials: Settings,
}

/// One item of a post, or a reply to a comment, on its way out.
pub struct OutgoingItem<'a> {
    pub post_id: String,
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

/// An attachment with its bytes, ready to upload.
pub struct PostPicture {
    pub file: File,
    pub alt: String,
}

impl OutgoingItem<'_> {
    /// The same for every try that might repeat an earlier one.
    fn idempotency_key(&self) -> u128 {
        let hash = Sha256::digest(format!(
            "{} {} {}",
            self.post_id,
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

/// What a network reports about one post.
#[derive(Debug, Default)]
pub struct Reactions {
    /// Lifetime totals, over all of the post's items.
    pub totals: Vec<(Metric, i64)>,
    pub comments: Vec<RemotePost>,
}

/// A post as the network reports it: one of a thread's own items, or a comment.
#[derive(Debug)]
pub struct RemotePost {
    pub sent: NetworkReceipt,
    /// The network's id of what it answers.
    pub parent: Option<String>,
    pub author_name: String,
    pub username: String,
    pub text: String,
    pub likes: i64,
    pub shares: i64,
    pub replies: i64,
    /// Whether the channel's own account wrote it.
    pub is_own: bool,
    pub at: Timestamp,
}

impl Reactions {
    /// Sorts a whole conversation into the post's own items, which are counted, and the comments on
    /// it.
    fn of(conversation: Vec<RemotePost>, thread: &[NetworkReceipt]) -> Self {
        let is_item = |post: &RemotePost| thread.iter().any(|sent| sent.id == post.sent.id);
        let (items, comments): (Vec<_>, Vec<_>) = conversation.into_iter().partition(is_item);
        let total = |of: fn(&RemotePost) -> i64| items.iter().map(of).fold(0, i64::saturating_add);
        let from_others = comments.iter().filter(|comment| !comment.is_own).count();
        let totals = vec![
            (Metric::Likes, total(|item| item.likes)),
            (Metric::Comments, from_others as i64),
            (Metric::Shares, total(|item| item.shares)),
        ];
        Self { totals, comments }
    }
}

/// What anyone can read of an account.
#[derive(Debug)]
pub struct PublicProfile {
    pub display_name: String,
    pub followers: i64,
}

/// What a look-up found, which is the result of `triggerTool`.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct FoundAccount {
    /// What to write in a post to mention the account.
    pub mention: String,
    pub name: String,
    pub followers: i64,
}
