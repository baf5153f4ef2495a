//! The rooms that an org has named. Settings refer to a room by its id, so they outlast a new name.

use assent_adapter::RoomId;
use assent_base::error::{Error, Result};
use assent_store::{Reader, Tx, id, record};

use super::{BotId, OrgId, links, name_key};

id!(NamedRoomId);

record! {
    /// A group that is pinned to an org, and has a name there.
    #[derive(Clone, Debug)]
    pub struct NamedRoom {
        pub id: NamedRoomId,
        pub org_id: OrgId,
        pub bot_id: BotId,
        /// The platform's own id for it.
        pub room: RoomId,
        /// In lower case, with no `#`.
        pub name: String,
    }
}

/// Pins a group to an org, and names it.
pub async fn name(
    tx: &mut Tx,
    org: OrgId,
    bot: BotId,
    room: &RoomId,
    name: &str,
) -> Result<NamedRoom> {
    if !links::pin(tx, bot, room, org).await? {
        return Err(Error::invalid("another org has pinned this room"));
    }
    let upsert = tx.sql(
        "INSERT INTO named_rooms (id, org_id, bot_id, room, name) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (bot_id, room) DO UPDATE SET name = $5
         RETURNING *",
    );
    let upsert = upsert.bind(NamedRoomId::generate()).bind(org).bind(bot);
    upsert.bind(room).bind(key(name)).one().await
}

/// Finds a room by its name, with or without `#`, in any letter case.
pub async fn named(db: &mut impl Reader, org: OrgId, typed: &str) -> Result<NamedRoom> {
    let select = db.sql("SELECT * FROM named_rooms WHERE org_id = $1 AND name = $2");
    let found = select.bind(org).bind(key(typed)).optional().await?;
    found.ok_or_else(|| Error::not_found(format!("there is no room named {}", key(typed))))
}

pub async fn get(db: &mut impl Reader, org: OrgId, id: NamedRoomId) -> Result<Option<NamedRoom>> {
    let select = db.sql("SELECT * FROM named_rooms WHERE org_id = $1 AND id = $2");
    select.bind(org).bind(id).optional().await
}

/// The org's named room that this group is, if it is one.
pub async fn at(
    db: &mut impl Reader,
    org: OrgId,
    bot: BotId,
    room: &RoomId,
) -> Result<Option<NamedRoom>> {
    let select =
        db.sql("SELECT * FROM named_rooms WHERE org_id = $1 AND bot_id = $2 AND room = $3");
    select.bind(org).bind(bot).bind(room).optional().await
}

fn key(typed: &str) -> String {
    name_key(typed.trim().trim_start_matches('#'))
}
