//! Adding a bot: find its platform, check its settings there, and store it.

use std::{sync::Arc, time::Duration};

use assent_adapter::{Error as AdapterError, ErrorKind, Platform, Profile, Settings, Transport};
use assent_base::error::{Error, Result};
use assent_store::Store;
use serde_json::json;
use url::Url;

use super::bots::{self, NewBot};
use crate::{audit, audit::Actor, tenancy::clean_handle};

const CHECK_TIMEOUT: Duration = Duration::from_secs(25);

/// Finds a platform by its name, in any case.
pub fn platform<'a>(platforms: &'a [Arc<dyn Platform>], typed: &str) -> Result<&'a dyn Platform> {
    let found = platforms
        .iter()
        .find(|platform| platform.name().eq_ignore_ascii_case(typed.trim()));
    found.map(|platform| &**platform).ok_or_else(|| {
        let names: Vec<_> = platforms.iter().map(|platform| platform.name()).collect();
        Error::not_found(format!(
            "there is no platform {typed:?}; this build has {}",
            names.join(", ")
        ))
    })
}

/// Checks the settings with the platform, which may add some of its own, and learns who the bot is.
pub async fn check(
    store: &Store,
    platform: &dyn Platform,
    settings: &mut Settings,
) -> Result<Profile, AdapterError> {
    settings.refuse_unknown(platform.settings().iter().chain([&bots::PACE]))?;
    bots::pace(settings)?;
    platform.transport(settings)?;
    let checking = platform.check(settings);
    store
        .clock()
        .timeout(CHECK_TIMEOUT, checking)
        .await
        .unwrap_or_else(|| {
            let cause = format!("{} did not answer in time", platform.name());
            Err(AdapterError::new(ErrorKind::Unknown, cause))
        })
}

/// What the operator has left to do on the platform's side.
pub fn next_steps(
    platform: &dyn Platform,
    bot: &NewBot<'_>,
    public_url: Option<&Url>,
) -> Vec<String> {
    let has_webhook = platform
        .transport(bot.settings)
        .is_ok_and(|transport| transport == Transport::Webhook);
    let mut steps = bot.profile.next_steps.clone();
    if has_webhook {
        steps.push(match public_url {
            Some(url) => format!("Its webhook is {url}hooks/{}", bot.name),
            None => format!(
                "Set ASSENT_PUBLIC_URL, so that the platform can reach its webhook at /hooks/{}",
                bot.name
            ),
        });
    }
    steps
}

/// Stores a bot, and records that in its org's audit log. A bot that serves every org is in no
/// org's log.
pub async fn add(store: &Store, by: Actor<'_>, new: NewBot<'_>) -> Result<()> {
    let mut tx = store.begin().await?;
    let name = clean_handle("bot", new.name)?;
    // A bot that only gets new credentials stays in the org that it has.
    let existing = bots::all(&mut tx)
        .await?
        .into_iter()
        .find(|bot| bot.name == name);
    if let Some(org) = new.org.or(existing.and_then(|bot| bot.org_id)) {
        let detail = json!({ "name": name, "handle": new.profile.handle });
        audit::record(&mut tx, org, by, "bot.added", detail).await?;
    }
    bots::save(&mut tx, new).await?;
    tx.commit().await
}
