//! The accounts that an org publishes its posts to.

use assent_adapter::Settings;
use assent_base::{egress::GivenBy, error::Result};
use assent_social::{
    Social, channels,
    channels::Channel,
    manage,
    networks::{ChannelSetup, SocialNetwork},
};
use jiff::civil::Time;

use super::{context::Admin, error::AdminResult};
use crate::removal::Removals;

/// A channel to add, or new credentials for the one of the same name.
pub struct ChannelRequest<'a> {
    pub network: &'static dyn SocialNetwork,
    /// Defaults to the network's name.
    pub name: Option<&'a str>,
    pub credentials: Settings,
}

impl ChannelRequest<'_> {
    /// The channel whose credentials this would replace.
    pub async fn existing(&self, admin: &Admin<'_>) -> Result<Option<Channel>> {
        let mut store = admin.store;
        let about = self.network.info();
        let key = channels::key(self.name.unwrap_or(about.label));
        let all = channels::all(&mut store, admin.org.id).await?;
        let is_it = |it: &Channel| it.kind == about.kind && channels::key(&it.name) == key;
        Ok(all.into_iter().find(is_it))
    }
}

/// Checks the credentials with their network, and stores them.
///
/// A member's change keeps each stored setting that is no secret and is not given. The operator's
/// replaces them all.
pub async fn add(
    admin: &Admin<'_>,
    social: &Social,
    mut request: ChannelRequest<'_>,
) -> AdminResult<Channel> {
    let by = admin.authorize()?;
    let mut given_by = admin.given_by();
    if admin.acting_member().is_some() {
        let stored = stored_credentials(admin, &request).await?;
        let stored = stored.as_ref().map(|(settings, by)| (settings, *by));
        let keys = request.network.info().credentials;
        given_by = given_by.inherit(&mut request.credentials, stored, keys);
    }
    let applicant = ChannelSetup {
        store: admin.store,
        org: admin.org.id,
        credentials: &request.credentials,
        given_by,
    };
    let account = manage::check(request.network, applicant).await?;
    Ok(manage::add(
        social,
        by,
        request.network,
        applicant,
        account,
        request.name,
    )
    .await?)
}

/// The credentials of the channel that `request` would replace, and who gave them.
async fn stored_credentials(
    admin: &Admin<'_>,
    request: &ChannelRequest<'_>,
) -> Result<Option<(Settings, GivenBy)>> {
    match request.existing(admin).await? {
        Some(channel) => Ok(Some((
            channel.credentials(admin.store)?,
            channel.given_by.0,
        ))),
        None => Ok(None),
    }
}

/// Sets the times of day that the queue fills, in the org's time zone.
pub async fn set_times(admin: &Admin<'_>, channel: &Channel, times: &[Time]) -> AdminResult<()> {
    Ok(manage::set_times(admin.store, admin.authorize()?, channel, times).await?)
}

pub async fn set_disabled(admin: &Admin<'_>, channel: &Channel, disabled: bool) -> AdminResult<()> {
    Ok(manage::set_disabled(admin.store, admin.authorize()?, channel, disabled).await?)
}

/// Returns a line for each piece of work that this ended. A channel's posts go with it, so one that
/// has any is removed only `with_posts`.
pub async fn remove(
    admin: &Admin<'_>,
    removals: &Removals,
    channel: &Channel,
    with_posts: bool,
) -> AdminResult<Vec<String>> {
    Ok(removals
        .channel(admin.authorize()?, channel, with_posts)
        .await?)
}
