//! The accounts that an org publishes to. Tools call them integrations.

use assent_adapter::{Health, Settings};
use assent_base::{
    egress::GivenBy,
    error::{Error, Result},
    text::clip,
};
use assent_core::{
    catalogue::Phrase,
    spell,
    tenancy::{BotId, OrgId, clean_name, name_key, orgs},
};
use assent_store::{Json, Reader, Sealed, Store, Tx, id, record};
use jiff::civil::Time;
use serde::{Deserialize, Serialize};

pub use crate::channel_problem::ChannelProblem;
use crate::{
    Social,
    networks::{self, ChannelSession, NetworkAccount, SocialNetwork, feed},
    say,
};

const DEFAULT_POSTING_TIMES: [Time; 3] = [
    Time::constant(9, 0, 0, 0),
    Time::constant(13, 0, 0, 0),
    Time::constant(17, 0, 0, 0),
];

/// A statement that reads [`Channel`]s.
macro_rules! select_channels {
    ($rest:literal) => {
        concat!(
            "SELECT *, (SELECT health FROM bots WHERE bots.id = channels.bot_id) AS bot_health \
             FROM channels ",
            $rest
        )
    };
}

id!(ChannelId);

record! {
    /// An account on a network that the org publishes to.
    #[derive(Clone, Debug)]
    pub struct Channel {
        pub id: ChannelId,
        pub org_id: OrgId,
        pub name: String,
        /// Names the [`SocialNetwork`] that publishes for it.
        pub kind: String,
        /// Where people read it: its kind, or the network that a manual channel stands in for.
        pub platform: String,
        /// The network's id for the account.
        pub account: String,
        pub handle: Option<String>,
        pub max_length: u32,
        credentials: Sealed,
        /// Who gave its server's address, which decides whether that may be a private one.
        pub given_by: Json<GivenBy>,
        /// The chat bot that posts for it, if it is a room.
        pub bot_id: Option<BotId>,
        /// The last that any node stored of that bot.
        bot_health: Option<Json<Health>>,
        /// The times of day, in the org's zone, from which the next free time is chosen.
        pub posting_times: Json<Vec<Time>>,
        pub disabled: bool,
        /// The network refused its credentials.
        pub refresh_needed: bool,
    }
}

impl Channel {
    pub fn network(&self) -> Result<&'static dyn SocialNetwork> {
        networks::named(&self.kind)
    }

    pub fn credentials(&self, store: &Store) -> Result<Settings> {
        store
            .vault()
            .open(&seal_context(self.id), &self.credentials)
    }

    /// Its name as one word.
    pub fn typed_name(&self) -> String {
        key(&self.name)
    }

    /// Its name and who it posts as: `Bluesky (@acme.example)`.
    pub fn title(&self) -> String {
        self.handle.as_ref().map_or_else(
            || self.name.clone(),
            |handle| format!("{} ({handle})", self.name),
        )
    }

    /// Why it cannot publish, if it cannot.
    pub fn problem(&self) -> Option<ChannelProblem> {
        let needs_bot = self.network().is_ok_and(|network| network.info().needs_bot);
        if self.disabled {
            Some(ChannelProblem::Disabled)
        } else if needs_bot && self.bot_id.is_none() {
            Some(ChannelProblem::BotRemoved)
        } else if self.refresh_needed {
            Some(ChannelProblem::NeedsCredentials)
        } else {
            let is_refused = matches!(self.bot_health, Some(Json(Health::BadCredentials(_))));
            is_refused.then_some(ChannelProblem::BotRefused)
        }
    }

    /// Like [`check_usable`](Self::check_usable), but a post may [wait](ChannelProblem::posts_wait)
    /// for its bot.
    pub fn check_takes_posts(&self) -> Result<()> {
        if self.problem().is_some_and(ChannelProblem::posts_wait) {
            return Ok(());
        }
        self.check_usable()
    }

    /// Fails, saying what to do, if the channel has a [problem](Self::problem).
    pub fn check_usable(&self) -> Result<()> {
        match self.problem() {
            Some(problem) => Err(Error::invalid(problem.explain(&self.name, &self.kind))),
            None => Ok(()),
        }
    }
}

/// A channel to store, whose credentials its network has accepted.
pub struct NewChannel<'a> {
    pub org: OrgId,
    pub name: &'a str,
    pub network: &'static dyn SocialNetwork,
    pub account: NetworkAccount,
    pub credentials: &'a Settings,
    pub given_by: GivenBy,
}

/// All that may be shown of a channel.
#[derive(Clone, Debug, Serialize, Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct ChannelSummary {
    pub id: ChannelId,
    pub name: String,
    pub platform: String,
    /// Who it posts as or, for a feed, its address.
    pub handle: Option<String>,
    pub max_length: u32,
    pub disabled: bool,
    pub refresh_needed: bool,
    #[serde(skip_serializing_if = "Option::is_none")]
    pub problem: Option<ChannelProblem>,
}

impl Social {
    pub fn describe(&self, channel: &Channel) -> ChannelSummary {
        let feed_address =
            (channel.kind == feed::KIND).then(|| self.absolute(&feed::path(&channel.account)));
        ChannelSummary {
            id: channel.id,
            name: channel.name.clone(),
            platform: channel.platform.clone(),
            handle: channel.handle.clone().or(feed_address),
            max_length: channel.max_length,
            disabled: channel.disabled,
            refresh_needed: channel.refresh_needed,
            problem: channel.problem(),
        }
    }

    /// Unseals a channel's credentials, for a call to its network.
    pub(crate) fn session<'a>(&'a self, channel: &'a Channel) -> Result<ChannelSession<'a>> {
        Ok(ChannelSession {
            store: &self.store,
            running_bots: &self.running_bots,
            channel_id: channel.id.to_string(),
            channel_name: &channel.name,
            account: &channel.account,
            bot: channel.bot_id,
            given_by: channel.given_by.0,
            credentials: channel.credentials(&self.store)?,
        })
    }
}

/// Adds a channel, or gives new credentials to the same account under the same name, which keeps
/// its posts.
pub(super) async fn save(tx: &mut Tx, new: NewChannel<'_>) -> Result<Channel> {
    let NewChannel {
        org,
        network,
        account,
        ..
    } = new;
    let name = clean_name(new.name)?;
    let info = network.info();
    orgs::lock(tx, org).await?;
    let mut id = ChannelId::generate();
    for other in all(tx, org).await? {
        let same_name = key(&other.name) == key(&name);
        let same_account = other.kind == info.kind && other.account == account.id;
        match (same_name, same_account) {
            (true, true) => id = other.id,
            (true, false) => {
                return Err(Error::invalid(format!(
                    "another channel is named {name}; give this one another name"
                )));
            }
            (false, true) => {
                return Err(Error::invalid(format!(
                    "that account was already added, as {}",
                    other.name
                )));
            }
            (false, false) => {}
        }
    }
    let sealed = tx
        .store()
        .vault()
        .seal(&seal_context(id), new.credentials)?;
    tx.signal_credentials_of(org).await?;
    let now = tx.now();
    let upsert = tx.sql(
        "INSERT INTO channels (id, org_id, name, name_key, kind, platform, account, handle, \
           max_length, credentials, given_by, posting_times, created_at, bot_id) \
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8, $9, $10, $11, $12, $13, $14) \
         ON CONFLICT (id) DO UPDATE \
         SET handle = $8, max_length = $9, credentials = $10, given_by = $11, bot_id = $14, \
           refresh_needed = FALSE",
    );
    upsert
        .bind(id)
        .bind(org)
        .bind(&name)
        .bind(key(&name))
        .bind(info.kind)
        .bind(account.platform.unwrap_or(info.kind))
        .bind(account.id)
        .bind(account.handle)
        .bind(account.max_length.unwrap_or(info.max_length))
        .bind(sealed)
        .bind(Json(new.given_by))
        .bind(Json(DEFAULT_POSTING_TIMES))
        .bind(now)
        .bind(account.bot)
        .run()
        .await?;
    get(tx, org, id).await
}

fn seal_context(id: ChannelId) -> String {
    format!("channel:{id}")
}

/// The form in which names are compared. A hyphen stands for a space, so that a name can be typed
/// as one word.
pub fn key(name: &str) -> String {
    name_key(name).replace(' ', "-")
}

pub async fn all(db: &mut impl Reader, org: OrgId) -> Result<Vec<Channel>> {
    db.sql(select_channels!("WHERE org_id = $1 ORDER BY name_key"))
        .bind(org)
        .all_readable()
        .await
}

pub async fn get(db: &mut impl Reader, org: OrgId, id: ChannelId) -> Result<Channel> {
    find(db, org, &id.to_string()).await
}

/// Finds a channel by id or name.
pub async fn find(db: &mut impl Reader, org: OrgId, typed: &str) -> Result<Channel> {
    let select = db.sql(select_channels!(
        "WHERE org_id = $1 AND (id = $2 OR name_key = $2) ORDER BY id <> $2 LIMIT 1"
    ));
    match select.bind(org).bind(key(typed)).optional().await? {
        Some(channel) => Ok(channel),
        None => {
            let known = all(db, org).await?;
            Err(Error::not_found(say::refusals::no_such_channel(
                &clip(typed, 64),
                choices(&known),
            )))
        }
    }
}

/// Finds the feed, of any org, whose address has this token, unless it is disabled.
pub(crate) async fn feed_at(store: &Store, token: &str) -> Result<Option<Channel>> {
    let select = store.read(select_channels!(
        "WHERE kind = $1 AND account = $2 AND NOT disabled"
    ));
    select.bind(feed::KIND).bind(token).optional().await
}

/// Finds the channel that is named, or else the org's only one.
pub async fn choose(db: &mut impl Reader, org: OrgId, typed: Option<&str>) -> Result<Channel> {
    if let Some(typed) = typed {
        return find(db, org, typed).await;
    }
    match <[Channel; 1]>::try_from(all(db, org).await?) {
        Ok([only]) => Ok(only),
        Err(none) if none.is_empty() => Err(Error::invalid(choices(&none))),
        Err(several) => Err(Error::invalid(say::refusals::which_channel(choices(
            &several,
        )))),
    }
}

fn choices(channels: &[Channel]) -> Phrase {
    if channels.is_empty() {
        return say::refusals::no_channel_yet();
    }
    let names: Vec<_> = channels
        .iter()
        .map(|channel| channel.name.as_str())
        .collect();
    say::refusals::channels_are(&spell::list(&names))
}

pub async fn set_disabled(tx: &mut Tx, channel: &Channel, disabled: bool) -> Result<()> {
    let update = tx.sql("UPDATE channels SET disabled = $3 WHERE org_id = $1 AND id = $2");
    update
        .bind(channel.org_id)
        .bind(channel.id)
        .bind(disabled)
        .run()
        .await
        .map(drop)
}

pub async fn set_posting_times(tx: &mut Tx, channel: &Channel, times: &[Time]) -> Result<()> {
    let update = tx.sql("UPDATE channels SET posting_times = $3 WHERE org_id = $1 AND id = $2");
    update
        .bind(channel.org_id)
        .bind(channel.id)
        .bind(Json(times))
        .run()
        .await
        .map(drop)
}

pub(super) async fn set_refresh_needed(tx: &mut Tx, channel: &Channel) -> Result<()> {
    let update = tx.sql("UPDATE channels SET refresh_needed = TRUE WHERE org_id = $1 AND id = $2");
    update
        .bind(channel.org_id)
        .bind(channel.id)
        .run()
        .await
        .map(drop)
}

/// For a bot that is being removed: its channels take no post until they are added again, with
/// another.
pub async fn detach_bot(tx: &mut Tx, bot: BotId) -> Result<()> {
    tx.sql("UPDATE channels SET refresh_needed = TRUE WHERE bot_id = $1")
        .bind(bot)
        .run()
        .await
        .map(drop)
}

/// Finds the channels that are named, or else all of them.
pub async fn several(
    db: &mut impl Reader,
    org: OrgId,
    typed: Option<&[String]>,
) -> Result<Vec<Channel>> {
    let Some(typed) = typed.filter(|typed| !typed.is_empty()) else {
        return all(db, org).await;
    };
    let mut found: Vec<Channel> = Vec::new();
    for typed in typed {
        let channel = find(db, org, typed).await?;
        if !found.iter().any(|other| other.id == channel.id) {
            found.push(channel);
        }
    }
    Ok(found)
}

pub async fn post_count(db: &mut impl Reader, channel: &Channel) -> Result<i64> {
    db.sql("SELECT COUNT(*) FROM posts WHERE channel_id = $1 AND deleted_at IS NULL")
        .bind(channel.id)
        .one()
        .await
}

/// Deletes a channel and our record of its posts. What is on the network stays.
pub async fn remove(tx: &mut Tx, channel: &Channel) -> Result<()> {
    let delete = tx.sql("DELETE FROM channels WHERE org_id = $1 AND id = $2");
    delete.bind(channel.org_id).bind(channel.id).run().await?;
    tx.signal_settings_of(channel.org_id).await
}
