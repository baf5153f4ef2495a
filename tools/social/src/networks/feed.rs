//! The org's own Atom feed and page. They are drawn from the published posts, so there is nothing
//! to send.

use assent_adapter::Result;
use assent_store::random_token;
use async_trait::async_trait;

use super::{
    ChannelSession, ChannelSetup, NetworkAccount, NetworkInfo, NetworkReceipt, OutgoingItem,
    SocialNetwork,
};
use crate::feed;

static INFO: NetworkInfo = NetworkInfo {
    idempotent: true,
    retracts: true,
    ..NetworkInfo::basic(feed::KIND, "Feed", 20_000)
};

pub struct Feed;

#[async_trait]
impl SocialNetwork for Feed {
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
        part: &OutgoingItem<'_>,
    ) -> Result<NetworkReceipt> {
        let url = Some(format!("{}/{}", feed::path(session.channel), part.post));
        Ok(NetworkReceipt {
            id: part.post.to_string(),
            detail: None,
            url,
        })
    }
}
