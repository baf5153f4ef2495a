//! Whose a memory is, and where it applies.

use assent_adapter::RoomId;
use assent_base::error::Result;
use assent_core::tenancy::{BotId, MemberId, rooms};
use assent_gate::{Caller, Mode};
use assent_store::Reader;

/// Whose a memory is, within its org.
#[derive(Clone, Debug, PartialEq, Eq, Hash)]
pub enum Scope {
    Person(MemberId),
    /// A group, named or not, with all of its threads.
    Room(BotId, RoomId),
    Org,
}

impl Scope {
    /// The room that the caller is in, or else the caller themselves. `None` for a run whose answer
    /// may go to anyone.
    pub(crate) fn nearest(caller: &Caller) -> Option<Self> {
        if let Some((bot, room)) = caller.mode.group() {
            return Some(Self::Room(bot, room.clone()));
        }
        let has_no_reader = matches!(caller.mode, Mode::Headless | Mode::ConnectCode);
        (!has_no_reader).then_some(Self::Person(caller.member.id))
    }

    /// Those that apply to a caller, the nearest first. A room that is shared with another
    /// organisation has only its own.
    pub(crate) async fn applying(db: &mut impl Reader, caller: &Caller) -> Result<Vec<Self>> {
        let mut scopes = Vec::from_iter(Self::nearest(caller));
        let is_shared = match caller.mode.group() {
            Some((bot, room)) => rooms::is_shared(db, bot, room).await?,
            None => false,
        };
        scopes.extend((!is_shared).then_some(Self::Org));
        Ok(scopes)
    }

    /// Its name in JSON.
    pub fn kind(&self) -> &'static str {
        match self {
            Self::Person(_) => "person",
            Self::Room(..) => "room",
            Self::Org => "org",
        }
    }
}
