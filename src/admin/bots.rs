//! Adding bots, giving them new credentials, and removing them.
//!
//! A bot serves one org, or every org. An org's admins change only the org's own bots.

use assent_adapter::{Platform, Settings};
use assent_base::egress;
use assent_core::{
    audit::Actor,
    delivery::{
        bot_setup, bots,
        bots::{Bot, NewBot},
    },
    tenancy::{OrgId, links, orgs},
};
use assent_gate::{ToolError, seconders};
use assent_store::Store;
use url::Url;

use super::{context::Admin, error::AdminResult};
use crate::removal::Removals;

/// The key of the setting that holds the platform's address.
pub const ADDRESS_KEY: &str = "api_url";

/// A bot to add, or new settings for the one of the same name.
pub struct BotRequest<'a> {
    pub platform: &'a dyn Platform,
    /// Defaults to the platform's name.
    pub name: Option<&'a str>,
    pub settings: Settings,
    /// Where platforms reach the gateway, for the address of the bot's webhook.
    pub public_url: Option<&'a Url>,
}

/// A bot that its platform has accepted.
pub struct AddedBot {
    pub name: String,
    /// What the platform calls it.
    pub handle: String,
    /// What is left to do on the platform's side.
    pub next_steps: Vec<String>,
    /// It was there already, and has only been given new settings.
    pub replaced: bool,
}

impl BotRequest<'_> {
    fn name(&self) -> String {
        let name = self.name.unwrap_or(self.platform.name());
        name.trim().to_lowercase()
    }

    /// The bot whose settings this would replace.
    pub async fn existing(&self, mut store: &Store) -> AdminResult<Option<Bot>> {
        let name = self.name();
        let all = bots::all(&mut store).await?;
        Ok(all.into_iter().find(|bot| bot.name == name))
    }
}

/// Whom a bot serves: `every org`, or its org's name.
pub async fn served_by(mut store: &Store, bot: &Bot) -> AdminResult<String> {
    Ok(match bot.org_id {
        Some(org) => orgs::get(&mut store, org).await?.name,
        None => "every org".to_owned(),
    })
}

/// Adds a bot for the org. A known bot keeps the orgs that it serves, and each of its settings that
/// is no secret and is not given. `serve_every_org` counts only for the operator.
pub async fn add(
    admin: &Admin<'_>,
    mut request: BotRequest<'_>,
    serve_every_org: bool,
) -> AdminResult<AddedBot> {
    let by = admin.authorize()?;
    let store = admin.store;
    let known = request.existing(store).await?;
    let mut stored_settings = Settings::default();
    if let Some(bot) = &known {
        require_may_replace(admin, bot).await?;
        if bot.platform == request.platform.name() {
            stored_settings = bot.settings(store)?;
        }
    }
    let keys = request.platform.settings().iter().chain([&bots::PACE]);
    request.settings.inherit(&stored_settings, keys);
    guard_address(admin, &mut request.settings, stored_settings)?;
    let org = match known {
        Some(bot) => bot.org_id,
        None if serve_every_org && admin.is_operator() => None,
        None => Some(admin.org.id),
    };
    check_and_store(store, by, org, request).await
}

/// Adds a bot with exactly these settings. With no `org`, a new bot serves every org. The caller
/// must know that it is the operator who asks.
pub async fn add_as_operator(
    store: &Store,
    org: Option<OrgId>,
    request: BotRequest<'_>,
) -> AdminResult<AddedBot> {
    check_and_store(store, Actor::Operator, org, request).await
}

/// Returns a line for each piece of work that waited on the bot, and has now ended.
pub async fn remove(admin: &Admin<'_>, removals: &Removals, bot: &Bot) -> AdminResult<Vec<String>> {
    let by = admin.authorize()?;
    if !may_change(admin, bot) {
        return Err(not_the_orgs_own().into());
    }
    Ok(removals.bot(by, bot).await?)
}

/// Removes any bot. The caller must know that it is the operator who asks.
pub async fn remove_as_operator(removals: &Removals, bot: &Bot) -> AdminResult<Vec<String>> {
    Ok(removals.bot(Actor::Operator, bot).await?)
}

/// A bot that serves every org is the operator's to change.
pub fn may_change(admin: &Admin<'_>, bot: &Bot) -> bool {
    admin.is_operator() || bot.org_id == Some(admin.org.id)
}

/// The one answer for a bot that is missing and for one that is another org's.
pub fn not_the_orgs_own() -> ToolError {
    ToolError::not_found("this org has no such bot of its own")
}

/// Whoever sets a bot's address or webhook secret can speak as each account on it, and so could be
/// their own second person.
async fn require_may_replace(admin: &Admin<'_>, bot: &Bot) -> AdminResult<()> {
    if !may_change(admin, bot) {
        let refusal = format!(
            "another bot is named {}; choose a name under More options",
            bot.name
        );
        return Err(ToolError::invalid(refusal).into());
    }
    let Some(member) = admin.acting_member().filter(|_| !admin.is_operator()) else {
        return Ok(());
    };
    let mut store = admin.store;
    let links = links::list(&mut store, admin.org.id, None).await?;
    let carries_others = links
        .iter()
        .any(|link| link.bot_id == bot.id && link.member_id != member.id);
    if carries_others && seconders(&mut store, admin.org.id).await?.is_some() {
        let refusal = format!(
            "policy needs a second person and others speak through {}, \
             so only the operator can change its settings",
            bot.name
        );
        return Err(ToolError::forbidden(refusal).into());
    }
    Ok(())
}

/// A member's new address must be public. An unchanged one keeps the rule that it had.
fn guard_address(admin: &Admin<'_>, settings: &mut Settings, stored: Settings) -> AdminResult<()> {
    let Some(url) = settings.url(ADDRESS_KEY)? else {
        return Ok(());
    };
    if settings.get(ADDRESS_KEY) == stored.get(ADDRESS_KEY) {
        settings.network = stored.network;
    } else if !admin.is_operator() {
        egress::check_public(&url).map_err(ToolError::invalid)?;
        settings.network = egress::public_only();
    }
    Ok(())
}

async fn check_and_store(
    store: &Store,
    by: Actor<'_>,
    org: Option<OrgId>,
    mut request: BotRequest<'_>,
) -> AdminResult<AddedBot> {
    let name = request.name();
    let platform = request.platform;
    let replaced = request.existing(store).await?.is_some();
    let profile = bot_setup::check(store, platform, &mut request.settings).await?;
    let new = NewBot {
        name: &name,
        platform: platform.name(),
        org,
        profile: &profile,
        settings: &request.settings,
    };
    let next_steps = bot_setup::next_steps(platform, &new, request.public_url);
    bot_setup::add(store, by, new).await?;
    Ok(AddedBot {
        name,
        handle: profile.handle,
        next_steps,
        replaced,
    })
}
