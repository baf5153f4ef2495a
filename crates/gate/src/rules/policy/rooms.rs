//! The part of a rule that is about rooms. It keeps their ids, so a room that is removed opens
//! nothing, and nor does a later room of the same name.

use assent_base::error::{Error, Result};
use assent_core::{
    say, spell,
    tenancy::{
        OrgId, Role,
        rooms::{self, NamedRoom, NamedRoomId},
    },
};
use assent_store::Reader;

use super::Rule;

impl Rule {
    pub fn names_room(&self, room: NamedRoomId) -> bool {
        self.rooms.as_ref().is_some_and(|ids| ids.contains(&room))
    }

    /// The names of the only rooms that it allows, less those that have been removed. `all` are the
    /// org's rooms.
    pub fn room_names(&self, all: &[NamedRoom]) -> Option<Vec<String>> {
        let allowed = all.iter().filter(|room| self.names_room(room.id));
        let names = allowed.map(|room| room.name.clone());
        self.rooms.is_some().then(|| names.collect())
    }

    /// The name of the room that it asks in, unless that has been removed.
    pub fn ask_in_name(&self, all: &[NamedRoom]) -> Option<String> {
        let room = all.iter().find(|room| Some(room.id) == self.ask_in)?;
        Some(room.name.clone())
    }

    /// Whether it shuts out anyone whose role alone would let them call a read, or a write.
    pub fn keeps_from_some_members(&self, is_write: bool) -> bool {
        let least = if is_write { Role::Member } else { Role::Viewer };
        !self.callers.includes_role(least)
    }

    /// Whether it lets a call be made, or shown, anywhere that `old` did not.
    pub(super) fn reaches_further_rooms_than(&self, old: &Self) -> bool {
        let is_allowed_further = match (&self.rooms, &old.rooms) {
            (None, None) => false,
            (None, Some(_)) => true,
            (Some(new), Some(old)) => new.iter().any(|room| !old.contains(room)),
            (Some(_), None) => old.keeps_from_some_members(false),
        };
        is_allowed_further || (self.ask_in.is_some() && self.ask_in != old.ask_in)
    }
}

/// Reads rooms' names between commas or spaces.
pub(super) async fn parse(
    db: &mut impl Reader,
    org: OrgId,
    typed: &str,
) -> Result<Vec<NamedRoomId>> {
    let is_separator = |c: char| c.is_whitespace() || ",;，、".contains(c);
    let mut names: Vec<_> = typed.split(is_separator).map(rooms::key).collect();
    names.retain(|name| !name.is_empty());
    names.sort();
    names.dedup();
    if names.is_empty() {
        return Err(Error::invalid("name at least one room"));
    }
    let mut ids = Vec::new();
    for name in names {
        ids.push(rooms::named(db, org, &name).await?.id);
    }
    Ok(ids)
}

/// The rooms with these ids, in words. `all` are the org's rooms.
pub fn describe_rooms(ids: &[NamedRoomId], all: &[NamedRoom]) -> String {
    let left = all.iter().filter(|room| ids.contains(&room.id));
    let names: Vec<_> = left.map(|room| format!("#{}", room.name)).collect();
    if names.is_empty() {
        return say::rooms::removed_room().into();
    }
    spell::list(&names).into()
}
