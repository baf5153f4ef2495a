//! The rooms that an org has named. Settings refer to a room by its id, so they outlast a new name.

use assent_adapter::RoomId;
use assent_base::{
    error::{Error, Result},
    text::{clip, one_line},
};
use assent_store::{Reader, Signal, Tx, id, record};

pub use super::shared_rooms::is_shared;
use super::{BotId, OrgId, ToolLimit, links, name_key, names::is_part_of_word};
use crate::say;

pub const MAX_ROOMS: usize = 500;
pub const MAX_INSTRUCTIONS_CHARS: usize = 4000;
const MAX_NAME_CHARS: usize = 80;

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
        pub tools: ToolLimit,
        /// Standing guidance for the agent there.
        pub instructions: Option<String>,
    }
}

record! {
    /// What holds for an org in one group, whether or not that has a name.
    #[derive(Clone, Debug)]
    pub struct GroupSettings {
        /// `None` if the org has not named it.
        pub id: Option<NamedRoomId>,
        pub name: Option<String>,
        /// As an admin has set them. Ask [`permits`](Self::permits) about a tool.
        pub tools: ToolLimit,
        pub instructions: Option<String>,
        /// Its platform marks it as shared with another organisation.
        pub is_shared: bool,
    }
}

impl GroupSettings {
    /// A shared group has no tools until an admin lists some.
    pub fn is_closed(&self) -> bool {
        self.is_shared && self.tools.is_unlimited()
    }

    /// Whether it lacks some of the org's tools, or may.
    pub fn limits_tools(&self) -> bool {
        self.is_shared || !self.tools.is_unlimited()
    }

    pub fn permits(&self, tool: &str) -> bool {
        !self.is_closed() && self.tools.permits(tool)
    }
}

/// Pins a group to an org, and names it. A group that has a name keeps its id and settings. A name
/// that another room has is refused. `tx` should hold the org's lock.
pub async fn name(
    tx: &mut Tx,
    org: OrgId,
    bot: BotId,
    room: &RoomId,
    name: &str,
) -> Result<NamedRoom> {
    let name = free_name(tx, org, bot, room, name).await?;
    if !links::pin(tx, bot, room, org).await? {
        return Err(Error::invalid(say::commands::pinned_by_another_org()));
    }
    tx.signal_settings_of(org).await?;
    let upsert = tx.sql(
        "INSERT INTO named_rooms (id, org_id, bot_id, room, name) VALUES ($1, $2, $3, $4, $5)
         ON CONFLICT (bot_id, room) DO UPDATE SET name = $5
         RETURNING *",
    );
    let upsert = upsert.bind(NamedRoomId::generate()).bind(org).bind(bot);
    upsert.bind(room).bind(name).one().await
}

/// A name as it would be stored. Fails unless the group may have it.
pub async fn free_name(
    db: &mut impl Reader,
    org: OrgId,
    bot: BotId,
    room: &RoomId,
    typed: &str,
) -> Result<String> {
    let name = clean_name(typed)?;
    let mut others = all(db, org).await?;
    others.retain(|other| other.bot_id != bot || other.room != *room);
    if others.iter().any(|other| other.name == name) {
        return Err(Error::invalid(say::rooms::name_is_taken(&name)));
    }
    if others.len() >= MAX_ROOMS {
        return Err(Error::invalid(say::rooms::too_many_rooms(MAX_ROOMS)));
    }
    Ok(name)
}

/// Finds a room by its name, with or without `#`, in any letter case.
pub async fn named(db: &mut impl Reader, org: OrgId, typed: &str) -> Result<NamedRoom> {
    let select = db.sql("SELECT * FROM named_rooms WHERE org_id = $1 AND name = $2");
    let found = select.bind(org).bind(key(typed)).optional().await?;
    found.ok_or_else(|| Error::not_found(say::rooms::no_such_room(&shown(&key(typed)))))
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

/// The org's rooms, by name.
pub async fn all(db: &mut impl Reader, org: OrgId) -> Result<Vec<NamedRoom>> {
    let select = db.sql("SELECT * FROM named_rooms WHERE org_id = $1 ORDER BY name");
    select.bind(org).all().await
}

/// Those of the org's rooms that are [shared](is_shared) with another organisation.
pub async fn shared_ids(db: &mut impl Reader, org: OrgId) -> Result<Vec<NamedRoomId>> {
    let select = db.sql(
        "SELECT r.id FROM named_rooms r
         JOIN shared_rooms s ON s.bot_id = r.bot_id AND s.room = r.room
         WHERE r.org_id = $1",
    );
    select.bind(org).all().await
}

/// What holds for the org in a group at this moment. It is one statement.
pub async fn settings_at(
    db: &mut impl Reader,
    org: OrgId,
    bot: BotId,
    room: &RoomId,
) -> Result<GroupSettings> {
    let select = db.sql(
        "SELECT r.id, r.name, r.tools, r.instructions,
           EXISTS (SELECT 1 FROM shared_rooms WHERE bot_id = $2 AND room = $3) AS is_shared
         FROM (SELECT 1) AS always
         LEFT JOIN named_rooms r ON r.org_id = $1 AND r.bot_id = $2 AND r.room = $3",
    );
    select.bind(org).bind(bot).bind(room).one().await
}

/// Stores a room's tools and instructions.
pub async fn save_settings(tx: &mut Tx, room: &NamedRoom) -> Result<()> {
    let update = tx
        .sql("UPDATE named_rooms SET tools = $3, instructions = $4 WHERE org_id = $1 AND id = $2");
    let update = update.bind(room.org_id).bind(room.id);
    update
        .bind(&room.tools)
        .bind(&room.instructions)
        .run()
        .await?;
    tx.signal_settings_of(room.org_id).await
}

/// Deletes a room's name and settings, and unpins it. A policy that names it keeps its id, which no
/// room has again.
pub async fn remove(tx: &mut Tx, room: &NamedRoom) -> Result<()> {
    let delete = tx.sql("DELETE FROM named_rooms WHERE org_id = $1 AND id = $2");
    delete.bind(room.org_id).bind(room.id).run().await?;
    links::unpin(tx, room.bot_id, &room.room, room.org_id).await?;
    tx.signal_settings_of(room.org_id).await
}

/// Keeps a room's name and settings when its platform gives it a new id. Call it once the pin has
/// moved: they follow only where the new id is the same org's, and has no name yet.
pub async fn move_room(tx: &mut Tx, bot: BotId, from: &RoomId, to: &RoomId) -> Result<()> {
    let update = tx.sql(
        "UPDATE named_rooms
         SET room = $3
         WHERE bot_id = $1 AND room = $2
           AND org_id IN (SELECT org_id FROM pinned_rooms WHERE bot_id = $1 AND room = $3)
           AND NOT EXISTS (SELECT 1 FROM named_rooms WHERE bot_id = $1 AND room = $3)",
    );
    if update.bind(bot).bind(from).bind(to).run().await? > 0 {
        tx.signal(Signal::Settings).await?;
    }
    Ok(())
}

/// A name has no space or comma, so that several can be listed, and nothing that could pass for
/// other text.
fn clean_name(typed: &str) -> Result<String> {
    let name = key(typed);
    let is_fit = name.starts_with(char::is_alphanumeric)
        && name.chars().count() <= MAX_NAME_CHARS
        && name.chars().all(|c| is_part_of_word(c) || "-_".contains(c));
    if !is_fit {
        let refusal = say::rooms::bad_room_name(MAX_NAME_CHARS, &shown(typed));
        return Err(Error::invalid(refusal));
    }
    Ok(name)
}

/// The form in which rooms' names are stored and compared.
pub fn key(typed: &str) -> String {
    name_key(typed).trim_start_matches('#').to_owned()
}

fn shown(typed: &str) -> String {
    one_line(&clip(typed, MAX_NAME_CHARS))
}
