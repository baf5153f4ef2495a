//! Adding a bot, once its platform has accepted it.

use std::{sync::Arc, time::Duration};

use assent_adapter::{Error as AdapterError, ErrorKind, Platform, Profile, Settings, Transport};
use assent_base::error::{Error, Result};
use assent_store::Store;
use serde_json::json;
use url::Url;

use super::bots::{self, NewBot};
use crate::{audit, audit::Actor, tenancy::clean_handle};

const CHECK_TIMEOUT: Duration = Duration::from_secs(25);

pub fn platform<'a>(platforms: &'a [Arc<dyn Platform>], typed: &str) -> Result<&'a dyn Platform> {
    let found = platforms
        .iter()
        .find(|platform| platform.name().eq_ignore_ascii_case(typed.trim()));
    found.map(|platform| &**platform).ok_or_else(|| {
        let names = Vec::from_iter(platforms.iter().map(|platform| platform.name()));
        Error::not_found(format!(
            "there is no platform {typed:?}; this build has {}",
            names.join(", ")
        ))
    })
}

/// Proves the settings against the platform, which may add some of its own.
pub async fn check(
    store: &Store,
    platform: &dyn Platform,
    settings: &mut Settings,
) -> Result<Profile, AdapterError> {
    settings.refuse_unknown(platform.settings().iter().chain([&bots::PACE]))?;
    bots::pace(settings)?;
    platform.transport(settings)?;
    let silence = || {
        AdapterError::new(
            ErrorKind::Unknown,
            format!("{} did not answer in time", platform.name()),
        )
    };
    store
        .clock()
        .timeout(CHECK_TIMEOUT, platform.check(settings))
        .await
        .ok_or_else(silence)?
}

/// What is left to do on the platform's side.
pub fn next_steps(
    platform: &dyn Platform,
    bot: &NewBot<'_>,
    public_url: Option<&Url>,
) -> Vec<String> {
    let has_webhook = platform
        .transport(bot.settings)
        .is_ok_and(|transport| transport == Transport::Webhook);
    let webhook = has_webhook.then(|| match public_url {
        Some(url) => format!("Its webhook is {url}hooks/{}", bot.name),
        None => format!(
            "Set ASSENT_PUBLIC_URL, so that the platform can reach its webhook at /hooks/{}",
            bot.name
        ),
    });
    bot.profile
        .next_steps
        .iter()
        .cloned()
        .chain(webhook)
        .collect()
}

/// A bot that serves every org is in no org's audit log.
pub async fn add(store: &Store, by: Actor<'_>, new: NewBot<'_>) -> Result<()> {
    let mut tx = store.begin().await?;
    // New credentials leave a bot in the org that it has.
    let name = clean_handle("bot", new.name)?;
    let known = bots::all(&mut tx).await?;
    if let Some(org) = new
        .org
        .or_else(|| known.iter().find(|bot| bot.name == name)?.org_id)
    {
        audit::record(
            &mut tx,
            org,
            by,
            "bot.added",
            json!({ "name": name, "handle": new.profile.handle }),
        )
        .await?;
    }
    bots::save(&mut tx, new).await?;
    tx.commit().await
}
