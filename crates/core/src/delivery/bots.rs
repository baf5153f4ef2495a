//! The bots that the operator added, as they are stored.

use std::{
    path::{Path, PathBuf},
    sync::Arc,
};

use assent_adapter::{
    Error as AdapterError, ErrorKind, Health, Platform, Profile, Setting, Settings,
};
use assent_base::{
    egress,
    error::{Error, Result},
    language::Language,
};
use assent_store::{Json, Reader, Sealed, Signal, Store, Tx, record};
use jiff::Timestamp;

use crate::{
    catalogue::Locale,
    jobs::{NodeId, Queue},
    tenancy::{BotId, OrgId, clean_handle},
};

/// The setting that every bot takes, beside its platform's own.
pub const PACE: Setting = Setting {
    key: "sends_per_second",
    about: "The most messages to send a second; 0 for no pacing",
    secret: false,
};

record! {
    /// An account on a chat platform through which the gateway speaks.
    #[derive(Clone, Debug)]
    pub struct Bot {
        pub id: BotId,
        pub name: String,
        pub platform: String,
        /// The one org that it serves, if it does not serve all.
        pub org_id: Option<OrgId>,
        pub profile: Json<Profile>,
        settings: Sealed,
        /// Whether a tenant gave its address, so that it may only reach public ones.
        is_guarded: bool,
        command_prefix: char,
        pub updated_at: Timestamp,
        /// `None` while no live node runs it.
        live_health: Option<Json<Health>>,
        /// The last health that any node stored.
        health: Option<Json<Health>>,
    }
}

impl Bot {
    /// Unseals the bot's settings, which hold its credentials.
    pub fn settings(&self, store: &Store) -> Result<Settings> {
        let mut settings: Settings = store.vault().open(&binding(self.id), &self.settings)?;
        if self.is_guarded {
            settings.network = egress::public_only();
        }
        Ok(settings)
    }

    pub fn serves(&self, org: OrgId) -> bool {
        self.org_id.is_none_or(|only| only == org)
    }

    /// The bot's health now. One that no node runs is stopped, unless its credentials were refused.
    pub fn health(&self) -> Health {
        match (&self.live_health, &self.health) {
            (Some(Json(health)), _) | (_, Some(Json(health @ Health::BadCredentials(_)))) => {
                health.clone()
            }
            _ => Health::Stopped,
        }
    }
}

/// Where a bot keeps its own files on a node.
pub fn folder(data_dir: &Path, bot: BotId) -> PathBuf {
    data_dir.join("bots").join(bot.to_string())
}

/// Deletes a removed bot's folder on this node.
pub async fn remove_folder(data_dir: &Path, bot: BotId) -> Result<()> {
    let folder = folder(data_dir, bot);
    if !folder.exists() {
        return Ok(());
    }
    tokio::fs::remove_dir_all(&folder).await.map_err(|cause| {
        let folder = folder.display();
        Error::invalid(format!("removed the bot, but not {folder}: {cause}"))
    })
}

/// Deletes this node's folders of bots that were removed on another node.
pub async fn prune_folders(store: &Store, data_dir: &Path) -> Result<()> {
    let Ok(entries) = std::fs::read_dir(data_dir.join("bots")) else {
        return Ok(());
    };
    // Listed first, so that a bot which is added meanwhile keeps its folder.
    let folders: Vec<_> = entries
        .flatten()
        .map(|entry| entry.path())
        .filter(|path| path.is_dir())
        .collect();
    let bots: Vec<BotId> = store.read("SELECT id FROM bots").all().await?;
    for path in folders {
        let is_in_use = bots.iter().any(|bot| folder(data_dir, *bot) == path);
        if !is_in_use && let Err(error) = tokio::fs::remove_dir_all(&path).await {
            let path = path.display();
            tracing::warn!(%error, %path, "could not delete a removed bot's folder");
        }
    }
    Ok(())
}

/// Reads the [`PACE`] setting. `None` leaves the pace to the platform.
pub fn pace(settings: &Settings) -> Result<Option<u32>, AdapterError> {
    let wrong = |_| {
        AdapterError::new(
            ErrorKind::BadSettings,
            format!("{} must be a whole number", PACE.key),
        )
    };
    settings
        .get(PACE.key)
        .map(str::parse)
        .transpose()
        .map_err(wrong)
}

/// A bot to [`save`], whose settings its platform has accepted.
pub struct NewBot<'a> {
    pub name: &'a str,
    pub platform: &'a str,
    pub org: Option<OrgId>,
    pub profile: &'a Profile,
    pub settings: &'a Settings,
}

/// Adds a bot, or gives new settings to the same bot under the same name, which keeps its links.
pub async fn save(tx: &mut Tx, new: NewBot<'_>) -> Result<BotId> {
    let name = clean_handle("bot", new.name)?;
    tx.lock("bots").await?;
    let mut id = BotId::for_new_bot();
    for bot in all(tx).await? {
        let same_bot = bot.platform == new.platform && bot.profile.0.account == new.profile.account;
        match (bot.name == name, same_bot) {
            (true, true) => id = bot.id,
            (true, false) => {
                return Err(Error::invalid(format!(
                    "another bot is named {name}; give this one another name"
                )));
            }
            (false, true) => {
                return Err(Error::invalid(format!(
                    "that bot was already added, as {}",
                    bot.name
                )));
            }
            (false, false) => {}
        }
    }
    let sealed = tx.store().vault().seal(&binding(id), new.settings)?;
    let now = tx.now();
    let upsert = tx.sql(
        "INSERT INTO bots (id, name, platform, org_id, profile, settings, updated_at, is_guarded)
         VALUES ($1, $2, $3, $4, $5, $6, $7, $8)
         ON CONFLICT (id)
         DO UPDATE SET org_id = COALESCE($4, bots.org_id), profile = $5, settings = $6,
           updated_at = $7, is_guarded = $8, health = NULL",
    );
    upsert
        .bind(id)
        .bind(name)
        .bind(new.platform)
        .bind(new.org)
        .bind(Json(new.profile))
        .bind(sealed)
        .bind(now)
        .bind(new.settings.network.guard.is_some())
        .run()
        .await?;
    tx.signal_credentials_of(id).await?;
    Ok(id)
}

/// Every bot, by name. A damaged row is left out, so that it stops no other bot.
pub async fn all(db: &mut impl Reader) -> Result<Vec<Bot>> {
    let now = db.store().clock().now();
    let sql = "SELECT b.*, CASE WHEN n.expires_at > $1 THEN b.health END AS live_health
               FROM bots b
               LEFT JOIN nodes n ON n.id = b.node_id
               ORDER BY b.name";
    db.sql(sql).bind(now).all_readable().await
}

pub async fn named(db: &mut impl Reader, name: &str) -> Result<Bot> {
    let found = all(db)
        .await?
        .into_iter()
        .find(|bot| bot.name.eq_ignore_ascii_case(name.trim()));
    found.ok_or_else(|| {
        Error::not_found(format!(
            "there is no bot named {name}; `assent bot list` shows them"
        ))
    })
}

/// How to word a message for a bot's readers. It works in a process that does not run the bot. A
/// bot that has been removed gets the default prefix.
pub async fn locale(db: &mut impl Reader, bot: BotId, language: Language) -> Result<Locale> {
    let select = db.sql("SELECT command_prefix FROM bots WHERE id = $1");
    let stored: Option<char> = select.bind(bot).optional().await?;
    Ok(Locale {
        command_prefix: stored.unwrap_or(Locale::default().command_prefix),
        language,
    })
}

/// Stores the prefix that a starting bot's adapter reports, for [`locale`]. Nobody can link an
/// account before the bot has started, so no message is worded before this.
pub(super) async fn store_command_prefix(store: &Store, bot: &Bot, prefix: char) -> Result<()> {
    if bot.command_prefix == prefix {
        return Ok(());
    }
    let mut tx = store.begin().await?;
    let update = tx.sql("UPDATE bots SET command_prefix = $2 WHERE id = $1");
    update.bind(bot.id).bind(prefix).run().await?;
    tx.commit().await
}

/// Deletes a bot, with its links and the jobs that are queued for it.
pub async fn remove(tx: &mut Tx, queue: &Queue, bot: BotId) -> Result<()> {
    let delete = tx.sql("DELETE FROM bots WHERE id = $1 RETURNING org_id");
    let served: Option<Option<OrgId>> = delete.bind(bot).optional().await?;
    queue.forget_host(tx, &bot.to_string()).await?;
    match served.flatten() {
        Some(org) => tx.signal_credentials_of(org).await,
        None => tx.signal(Signal::Settings).await,
    }
}

/// Claims a bot for `node`, unless another live node has it. Returns whether `node` has it now.
pub(super) async fn claim(store: &Store, bot: BotId, node: NodeId) -> Result<bool> {
    let holder =
        store.read("SELECT n.id FROM bots b JOIN nodes n ON n.id = b.node_id WHERE b.id = $1");
    let holder: Option<NodeId> = holder.bind(bot).optional().await?;
    if let Some(holder) = holder {
        return Ok(holder == node);
    }
    let mut tx = store.begin().await?;
    tx.lock("bots").await?;
    // Another of this node's tasks may have taken it since the read.
    let update = tx.sql(
        "UPDATE bots
         SET node_id = $2
         WHERE id = $1 AND COALESCE(node_id, '') NOT IN (SELECT id FROM nodes WHERE id <> $2)",
    );
    let taken = update.bind(bot).bind(node).run().await? == 1;
    tx.commit().await?;
    Ok(taken)
}

pub(super) async fn set_health(store: &Store, bot: BotId, health: &Health) -> Result<()> {
    let mut tx = store.begin().await?;
    tx.sql("UPDATE bots SET health = $2 WHERE id = $1")
        .bind(bot)
        .bind(Json(health))
        .run()
        .await?;
    tx.commit().await
}

/// Reads a value that the bot's adapter stored with [`remember`].
pub(super) async fn recall(store: &Store, bot: BotId, key: &str) -> Result<Option<String>> {
    let select = store
        .read("SELECT value FROM bot_memory WHERE bot_id = $1 AND key = $2")
        .bind(bot)
        .bind(key);
    let sealed: Option<Sealed> = select.optional().await?;
    sealed
        .map(|sealed| store.vault().open(&memory_binding(bot, key), &sealed))
        .transpose()
}

/// Seals and stores a value for the bot's adapter, and flushes it to the disk.
pub(super) async fn remember(store: &Store, bot: BotId, key: &str, value: &str) -> Result<()> {
    let sealed = store.vault().seal(&memory_binding(bot, key), &value)?;
    let mut tx = store.begin().await?;
    let sql = "INSERT INTO bot_memory (bot_id, key, value)
               VALUES ($1, $2, $3)
               ON CONFLICT (bot_id, key)
               DO UPDATE SET value = $3";
    tx.sql(sql).bind(bot).bind(key).bind(sealed).run().await?;
    // The value may be the only key to what the bot then writes to its own folder.
    tx.commit_durably().await
}

/// Makes each bot forget how far it has read, so that it goes on from the present. A restored
/// backup would otherwise answer old messages again.
pub async fn forget_cursors(tx: &mut Tx, platforms: &[Arc<dyn Platform>]) -> Result<()> {
    for bot in all(tx).await? {
        let platform = platforms
            .iter()
            .find(|platform| platform.name() == bot.platform);
        if let Some(key) = platform.and_then(|platform| platform.cursor_key(&bot.profile.0)) {
            tx.sql("DELETE FROM bot_memory WHERE bot_id = $1 AND key = $2")
                .bind(bot.id)
                .bind(key)
                .run()
                .await?;
        }
    }
    Ok(())
}

fn binding(bot: BotId) -> String {
    format!("bot:{bot}")
}

fn memory_binding(bot: BotId, key: &str) -> String {
    format!("{}:{key}", binding(bot))
}
