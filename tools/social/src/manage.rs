//! What an admin or the operator does to channels, each with its entry in the audit log.

use assent_base::error::Result;
use assent_core::{audit, audit::Actor};
use assent_store::{Store, Tx};
use jiff::civil::Time;
use serde_json::json;

use super::{
    Social,
    channels::{self, Channel, NewChannel},
    networks::{ChannelSetup, NetworkAccount, SocialNetwork},
};

/// Proves the credentials, and learns whose they are.
pub async fn check(
    network: &dyn SocialNetwork,
    setup: ChannelSetup<'_>,
) -> assent_adapter::Result<NetworkAccount> {
    setup
        .credentials
        .refuse_unknown(network.info().credentials)?;
    network.check(setup).await
}

/// Adds a channel whose credentials passed [`check`]. With no `name`, it takes its network's.
pub async fn add(
    social: &Social,
    by: Actor<'_>,
    network: &'static dyn SocialNetwork,
    setup: ChannelSetup<'_>,
    account: NetworkAccount,
    name: Option<&str>,
) -> Result<Channel> {
    let name = name.or(account.platform).unwrap_or(network.info().label);
    let new = NewChannel {
        org: setup.org,
        name,
        network,
        account,
        credentials: setup.credentials,
        given_by: setup.given_by,
    };
    let mut tx = setup.store.begin().await?;
    let channel = social.add_channel(&mut tx, new).await?;
    record(&mut tx, by, &channel, "channel.added").await?;
    tx.commit().await.map(|()| channel)
}

pub async fn set_times(
    store: &Store,
    by: Actor<'_>,
    channel: &Channel,
    times: &[Time],
) -> Result<()> {
    let mut tx = store.begin().await?;
    record(&mut tx, by, channel, "channel.changed").await?;
    channels::set_posting_times(&mut tx, channel, times).await?;
    tx.commit().await
}

pub async fn set_disabled(
    store: &Store,
    by: Actor<'_>,
    channel: &Channel,
    disabled: bool,
) -> Result<()> {
    let mut tx = store.begin().await?;
    let event = if disabled {
        "channel.disabled"
    } else {
        "channel.enabled"
    };
    record(&mut tx, by, channel, event).await?;
    channels::set_disabled(&mut tx, channel, disabled).await?;
    tx.commit().await
}

pub async fn remove(tx: &mut Tx, by: Actor<'_>, channel: &Channel) -> Result<()> {
    record(tx, by, channel, "channel.removed").await?;
    channels::remove(tx, channel).await
}

async fn record(tx: &mut Tx, by: Actor<'_>, channel: &Channel, event: &str) -> Result<()> {
    let detail = json!({ "channel": channel.name, "kind": channel.kind, "handle": channel.handle });
    audit::record(tx, channel.org_id, by, event, detail).await
}

impl Social {
    /// Stores a channel, and keeps its comments and figures in step with its network from now on.
    pub async fn add_channel(&self, tx: &mut Tx, new: NewChannel<'_>) -> Result<Channel> {
        let reactions = new.network.info().reactions;
        let channel = channels::save(tx, new).await?;
        if reactions {
            self.keep_synced(tx, &channel).await?;
        }
        Ok(channel)
    }
}
