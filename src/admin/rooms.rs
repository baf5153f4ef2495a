//! Naming rooms, changing their tools and instructions, and removing them.

use assent_adapter::RoomId;
use assent_base::{
    error::{Error, Result},
    text::with_unix_line_ends,
};
use assent_core::{
    audit,
    delivery::bots::Bot,
    say,
    tenancy::{
        Member, Org, OrgId, ToolLimit, links, orgs,
        rooms::{self, MAX_INSTRUCTIONS_CHARS, NamedRoom, NamedRoomId},
    },
};
use assent_gate::{Preview, ToolError};
use assent_store::{Reader, Tx};
use async_trait::async_trait;
use serde::{Deserialize, Serialize};
use serde_json::json;

use super::{
    context::Admin,
    error::AdminResult,
    given::given,
    second_person::{self, ApplyContext, Outcome, Review, SettingsChange},
};
use crate::removal::Removals;

/// What to set in a room. The rest stays as it is.
#[derive(Default, Serialize, Deserialize)]
pub struct RoomChange {
    /// From [`read_limit`](assent_gate::rule_check::read_limit), or the default to lift the limit.
    #[serde(
        default,
        deserialize_with = "given",
        skip_serializing_if = "Option::is_none"
    )]
    pub tools: Option<ToolLimit>,
    /// An empty text clears them.
    pub instructions: Option<String>,
}

/// Pins a group to the org and names it, or renames it. A name gives no rights, so nobody waits.
pub async fn name_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    bot: &Bot,
    room: &RoomId,
    name: &str,
) -> AdminResult<NamedRoom> {
    let by = admin.authorize()?;
    let org = &admin.org;
    require_serves(bot, org)?;
    orgs::lock(tx, org.id).await?;
    let named = rooms::name(tx, org.id, bot.id, room, name).await?;
    let detail = json!({ "id": named.id, "name": named.name, "bot": bot.name, "room": room });
    audit::record(tx, org.id, by, "room.named", detail).await?;
    Ok(named)
}

/// Refuses what [`name_in`] would, but for another org's pin, and changes nothing.
pub async fn check_name(
    admin: &Admin<'_>,
    db: &mut impl Reader,
    bot: &Bot,
    room: &RoomId,
    name: &str,
) -> AdminResult<()> {
    require_serves(bot, &admin.org)?;
    rooms::free_name(db, admin.org.id, bot.id, room, name).await?;
    Ok(())
}

fn require_serves(bot: &Bot, org: &Org) -> Result<()> {
    if bot.serves(org.id) {
        return Ok(());
    }
    let refusal = format!("the bot {} does not serve {}", bot.name, org.name);
    Err(Error::invalid(refusal))
}

/// Undoes `!org pin` in a group that has no name.
pub async fn unpin_in(admin: &Admin<'_>, tx: &mut Tx, bot: &Bot, room: &RoomId) -> AdminResult<()> {
    let by = admin.authorize()?;
    let org = admin.org.id;
    let detail = json!({ "bot": bot.name, "room": room, "pinned": false });
    audit::record(tx, org, by, "room.pinned", detail).await?;
    let is_named = rooms::at(tx, org, bot.id, room).await?.is_some();
    if is_named || !links::unpin(tx, bot.id, room, org).await? {
        return Err(ToolError::invalid(say::commands::not_pinned()).into());
    }
    Ok(())
}

/// A change that lets the room use a further tool may wait for a second person.
pub async fn set(
    admin: &Admin<'_>,
    room: &NamedRoom,
    change: RoomChange,
) -> AdminResult<Outcome<NamedRoom>> {
    let room = room.id;
    second_person::submit(admin, SetRoom { room, to: change }).await
}

pub async fn set_in(
    admin: &Admin<'_>,
    tx: &mut Tx,
    room: &NamedRoom,
    change: RoomChange,
) -> AdminResult<Outcome<NamedRoom>> {
    let room = room.id;
    second_person::submit_in(admin, tx, SetRoom { room, to: change }).await
}

/// Removes a room's name and settings, and unpins it. Returns a line for each piece of work that
/// waited on it, and has now ended.
///
/// That lifts the limit on its tools, so a member must first lift it with [`set`], which may wait
/// for a second person.
pub async fn remove(
    admin: &Admin<'_>,
    removals: &Removals,
    room: &NamedRoom,
) -> AdminResult<Vec<String>> {
    let by = admin.authorize()?;
    let mut store = admin.store;
    let room = current(&mut store, admin.org.id, room.id).await?;
    if admin.requester.is_some() && !room.tools.is_unlimited() {
        let refusal = say::rooms::room_still_limits_tools(&room.name);
        return Err(ToolError::forbidden(refusal).into());
    }
    Ok(removals.room(by, &room).await?)
}

async fn current(db: &mut impl Reader, org: OrgId, id: NamedRoomId) -> Result<NamedRoom> {
    let found = rooms::get(db, org, id).await?;
    found.ok_or_else(|| Error::not_found(say::rooms::room_is_gone()))
}

/// A room's tools, in words.
pub fn describe_tools(tools: &ToolLimit, is_shared: bool) -> String {
    match tools.patterns() {
        Some(patterns) => patterns.join(", "),
        None if is_shared => say::rooms::no_tools().into(),
        None => say::rooms::every_tool().into(),
    }
}

#[derive(Serialize, Deserialize)]
pub(super) struct SetRoom {
    room: NamedRoomId,
    to: RoomChange,
}

impl SetRoom {
    fn applied_to(&self, mut room: NamedRoom) -> Result<NamedRoom> {
        if let Some(tools) = &self.to.tools {
            room.tools = tools.clone();
        }
        if let Some(typed) = &self.to.instructions {
            let text = with_unix_line_ends(typed.trim());
            if text.chars().count() > MAX_INSTRUCTIONS_CHARS {
                let refusal = say::rooms::instructions_too_long(MAX_INSTRUCTIONS_CHARS);
                return Err(Error::invalid(refusal));
            }
            room.instructions = Some(text).filter(|text| !text.is_empty());
        }
        Ok(room)
    }
}

#[async_trait]
impl SettingsChange for SetRoom {
    const NAME: &'static str = "set_room";
    type Made = NamedRoom;

    async fn review(&self, db: &mut impl Reader, by: &Member) -> Result<Review> {
        let old = current(db, by.org.id, self.room).await?;
        let new = self.applied_to(old.clone())?;
        let is_shared = rooms::is_shared(db, old.bot_id, &old.room).await?;
        let describe = |room: &NamedRoom| {
            let instructions = room.instructions.clone();
            say::rooms::room_settings(
                &describe_tools(&room.tools, is_shared),
                &instructions.unwrap_or_else(|| say::gate::empty_value().into()),
            )
        };
        let preview = Preview::from_fn(|| {
            Preview::new(say::rooms::change_room(&old.name))
                .field(say::admin_changes::label_now(), describe(&old))
                .field(say::admin_changes::label_will_be(), describe(&new))
        });
        let opens_shared_room = is_shared && old.tools.is_unlimited() && !new.tools.is_unlimited();
        Ok(Review {
            preview,
            version: json!([old.tools, old.instructions, is_shared]),
            loosens: opens_shared_room || !new.tools.is_within(&old.tools),
        })
    }

    async fn apply(&self, tx: &mut Tx, context: ApplyContext<'_>) -> Result<NamedRoom> {
        let org = context.org.id;
        let room = self.applied_to(current(tx, org, self.room).await?)?;
        let detail = json!({
            "id": room.id,
            "name": room.name,
            "tools": room.tools,
            "instructions": room.instructions,
        });
        audit::record(tx, org, context.by, "room.set", detail).await?;
        rooms::save_settings(tx, &room).await?;
        Ok(room)
    }
}
