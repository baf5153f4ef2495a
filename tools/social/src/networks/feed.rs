//! The org's own Atom feed and page. They are drawn from the published posts, so there is nothing
//! to send.

use assent_adapter::Result;
use assent_store::random_token;
use async_trait::async_trait;

use super::{
    ChannelSession, ChannelSetup, NetworkAccount, NetworkInfo, NetworkReceipt, OutgoingItem,
    SocialNetwork,
};

/// The kind of a feed channel.
pub const KIND: &str = "feed";

static INFO: NetworkInfo = NetworkInfo {
    idempotent: true,
    retracts: true,
    ..NetworkInfo::basic(KIND, "Feed", 20_000)
};

/// Where the feed with this account id is served, under the gateway's address.
pub fn path(account: &str) -> String {
    format!("feed/{account}")
}

pub(super) struct FeedNetwork;

#[async_trait]
impl SocialNetwork for FeedNetwork {
    fn info(&self) -> &NetworkInfo {
        &INFO
    }

    async fn check(&self, _: ChannelSetup<'_>) -> Result<NetworkAccount> {
        Ok(NetworkAccount {
            id: random_token(),
            ..NetworkAccount::default()
        })
    }

    async fn publish(
        &self,
        session: &ChannelSession<'_>,
        item: &OutgoingItem<'_>,
    ) -> Result<NetworkReceipt> {
        let url = Some(format!("{}/{}", path(session.account), item.post_id));
        Ok(NetworkReceipt {
            id: item.post_id.clone(),
            detail: None,
            url,
        })
    }
}
