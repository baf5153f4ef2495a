//! The gateway as an adapter sees it: where its events go, and where it keeps a few values.

use std::sync::Arc;

use assent_adapter::{
    AccountId, Error as AdapterError, ErrorKind, Health, Host, Inbound, RoomId, Sharing,
};
use assent_base::error::{Error, Result};
use assent_store::{Store, Tx};
use async_trait::async_trait;
use tokio::sync::watch;

use super::{RunningBot, RunningBots, bots};
use crate::tenancy::{Account, BotId, identity, links, rooms, shared_rooms::SharingRecorder};

/// Takes the events of every bot.
#[async_trait]
pub trait Intake: Send + Sync {
    /// The platform gets its acknowledgement after this returns `Ok`, so an event that matters
    /// must be on the disk by then.
    async fn receive(&self, from: &RunningBot, event: Inbound) -> Result<()>;

    /// See [`Host::is_answer`].
    fn is_answer(&self, text: &str) -> bool;

    /// See [`Host::account_deactivated`].
    async fn account_deactivated(&self, on: &RunningBot, account: &Account) -> Result<()>;

    /// Moves what is kept of each conversation in a room to the room's new id.
    async fn move_room(&self, tx: &mut Tx, bot: BotId, from: &RoomId, to: &RoomId) -> Result<()>;
}

/// The [`Host`] of one bot.
pub struct BotHost {
    pub store: Store,
    pub running_bots: RunningBots,
    pub intake: Arc<dyn Intake>,
    pub bot: BotId,
    pub sharing: SharingRecorder,
    pub health: watch::Sender<Health>,
}

/// Tells an adapter that the gateway failed, and not the platform.
pub fn not_stored(error: Error) -> AdapterError {
    AdapterError::new(ErrorKind::NotStored, error)
}

impl BotHost {
    fn running(&self) -> Result<Arc<RunningBot>> {
        let running = self.running_bots.get(self.bot);
        running.ok_or_else(|| Error::invalid("the bot is not running"))
    }

    /// Makes every node reload the secrets that it removes from tools' results.
    async fn announce_secret(&self) -> Result<()> {
        let mut tx = self.store.begin().await?;
        tx.signal_credentials_of(self.bot).await?;
        tx.commit().await
    }

    async fn move_room(&self, from: &RoomId, to: &RoomId) -> Result<()> {
        let mut tx = self.store.begin().await?;
        links::move_pin(&mut tx, self.bot, from, to).await?;
        rooms::move_room(&mut tx, self.bot, from, to).await?;
        identity::move_room(&mut tx, self.bot, from, to).await?;
        self.intake.move_room(&mut tx, self.bot, from, to).await?;
        tx.commit().await
    }
}

#[async_trait]
impl Host for BotHost {
    async fn receive(&self, event: Inbound) -> assent_adapter::Result<()> {
        let running = self.running().map_err(not_stored)?;
        self.intake
            .receive(&running, event)
            .await
            .map_err(not_stored)
    }

    fn is_answer(&self, text: &str) -> bool {
        self.intake.is_answer(text)
    }

    async fn recall(&self, key: &str) -> assent_adapter::Result<Option<String>> {
        bots::recall(&self.store, self.bot, key)
            .await
            .map_err(not_stored)
    }

    async fn remember(&self, key: &str, value: &str) -> assent_adapter::Result<()> {
        bots::remember(&self.store, self.bot, key, value)
            .await
            .map_err(not_stored)
    }

    async fn remember_secret(&self, key: &str, value: &str) -> assent_adapter::Result<()> {
        self.remember(key, value).await?;
        self.announce_secret().await.map_err(not_stored)
    }

    async fn room_moved(&self, from: RoomId, to: RoomId) -> assent_adapter::Result<()> {
        self.move_room(&from, &to).await.map_err(not_stored)
    }

    async fn account_deactivated(&self, id: AccountId) -> assent_adapter::Result<()> {
        let running = self.running().map_err(not_stored)?;
        let account = Account { bot: self.bot, id };
        let unlinking = self.intake.account_deactivated(&running, &account);
        unlinking.await.map_err(not_stored)
    }

    async fn room_sharing(&self, room: &RoomId, sharing: Sharing) -> assent_adapter::Result<()> {
        self.sharing.record(room, sharing).await.map_err(not_stored)
    }

    fn connected(&self) {
        self.health.send_if_modified(|health| {
            std::mem::replace(health, Health::Connected) != Health::Connected
        });
    }

    fn credentials_revoked(&self, cause: String) {
        self.health.send_replace(Health::BadCredentials(cause));
    }
}
