//! The groups that their platform marks as shared with another organisation.

use std::collections::HashSet;

use assent_adapter::{RoomId, Sharing};
use assent_base::error::Result;
use assent_store::{Reader, SettingsCache, Signal, Store};

use super::BotId;

/// Whether a group is shared with another organisation. It is one read by a primary key.
pub async fn is_shared(db: &mut impl Reader, bot: BotId, room: &RoomId) -> Result<bool> {
    let select =
        db.sql("SELECT EXISTS (SELECT 1 FROM shared_rooms WHERE bot_id = $1 AND room = $2)");
    select.bind(bot).bind(room).one().await
}

/// Stores what a platform says of one bot's groups. The usual news, that a group is still not
/// shared, costs no statement.
pub struct SharingRecorder {
    store: Store,
    bot: BotId,
    shared: SettingsCache<&'static str, HashSet<RoomId>>,
}

impl SharingRecorder {
    pub fn new(store: &Store, bot: BotId) -> Self {
        Self {
            store: store.clone(),
            bot,
            shared: SettingsCache::new(store),
        }
    }

    pub async fn record(&self, room: &RoomId, sharing: Sharing) -> Result<()> {
        let sql = if sharing.is_shared {
            // Not from the cache, which may be a moment behind: a room must close at once.
            if is_shared(&mut &self.store, self.bot, room).await? {
                return Ok(());
            }
            "INSERT INTO shared_rooms (bot_id, room, since) VALUES ($1, $2, $3)
             ON CONFLICT DO NOTHING"
        } else {
            let shared = self.shared.get("shared rooms", || self.load()).await?;
            if !shared.contains(room) {
                return Ok(());
            }
            // An event from before the room was shared may be delivered late.
            "DELETE FROM shared_rooms WHERE bot_id = $1 AND room = $2 AND since < $3"
        };
        let mut tx = self.store.begin().await?;
        let change = tx.sql(sql).bind(self.bot).bind(room).bind(sharing.at);
        if change.run().await? > 0 {
            tx.signal(Signal::Settings).await?;
        }
        tx.commit().await
    }

    async fn load(&self) -> Result<HashSet<RoomId>> {
        let sql = "SELECT room FROM shared_rooms WHERE bot_id = $1";
        let rooms: Vec<RoomId> = self.store.read(sql).bind(self.bot).all().await?;
        Ok(rooms.into_iter().collect())
    }
}
