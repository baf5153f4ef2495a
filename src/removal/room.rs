//! The removal of a named room.

use assent_base::error::Result;
use assent_core::{
    audit::{self, Actor},
    say,
    tenancy::rooms::{self, NamedRoom},
};
use assent_gate::pack::Removable;
use assent_store::Tx;
use serde_json::json;

use super::removals::Removals;

impl Removals {
    /// A policy that allows a tool only in this room then allows it nowhere.
    pub async fn room(&self, by: Actor<'_>, room: &NamedRoom) -> Result<Vec<String>> {
        let mut tx = self.store.begin().await?;
        let ended = self.room_in(&mut tx, by, room).await?;
        tx.commit_durably().await?;
        Ok(ended)
    }

    pub async fn room_in(
        &self,
        tx: &mut Tx,
        by: Actor<'_>,
        room: &NamedRoom,
    ) -> Result<Vec<String>> {
        let org = room.org_id;
        let cause = say::rooms::room_was_removed(&room.name);
        let thing = Removable::Room(room.clone());
        let removal = self.begin_in(tx, by, &[org], thing, cause).await?;
        let detail = json!({ "id": room.id, "name": room.name, "room": room.room });
        audit::record(removal.tx, org, by, "room.removed", detail).await?;
        rooms::remove(removal.tx, room).await?;
        let mut ended = Vec::new();
        // What packs keep for a room is deleted for good, which one word in chat must not do.
        if matches!(by, Actor::Operator) {
            for pack in &self.packs {
                ended.extend(pack.forget_room(removal.tx, room).await?);
            }
        }
        let (_, work) = self.finish_in(removal).await?;
        ended.extend(work);
        Ok(ended)
    }
}
