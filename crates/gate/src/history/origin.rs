//! Where an action came from, as its first entry in the audit log records it.

use assent_adapter::RoomId;
use assent_base::error::Result;
use assent_core::tenancy::{BotId, members, rooms::NamedRoom};
use assent_store::Tx;
use serde::{Deserialize, Serialize};
use serde_json::{Value, json};

use crate::{
    action::{Action, ProposedKind},
    caller::Mode,
};

/// What an entry's `via` does not tell. Entries of earlier versions have none.
#[derive(Serialize, Deserialize)]
#[serde(rename_all = "snake_case")]
pub(super) enum Place {
    DirectChat,
    /// A room's name is looked up when the log is read, which spares each request a statement.
    Group {
        bot: BotId,
        room: RoomId,
    },
    /// The agent's chat in the console.
    AgentChat,
}

impl Place {
    fn of(action: &Action) -> Option<Self> {
        let card = action.cards.first().map(|card| &card.conversation);
        let Some(chat) = action.origin.shown_in().or(card) else {
            return matches!(action.origin, Mode::User(Some(_))).then_some(Self::AgentChat);
        };
        Some(match chat.group() {
            Some(room) => Self::Group {
                bot: chat.account.bot,
                room: room.clone(),
            },
            None => Self::DirectChat,
        })
    }

    /// A group that has no name by now is shown by its platform's id.
    pub(super) fn describe(&self, rooms: &[NamedRoom]) -> String {
        match self {
            Self::DirectChat => "direct chat".to_owned(),
            Self::AgentChat => "agent chat".to_owned(),
            Self::Group { bot, room } => {
                let mut named = rooms.iter();
                match named.find(|it| it.bot_id == *bot && it.room == *room) {
                    Some(named) => format!("#{}", named.name),
                    None => format!("group {room}"),
                }
            }
        }
    }
}

/// Adds where a new action came from to its entry's detail, and for a script's question whose token
/// asked it.
pub(crate) async fn record_origin(tx: &mut Tx, action: &Action, detail: &mut Value) -> Result<()> {
    if let Some(place) = Place::of(action) {
        detail["place"] = json!(place);
    }
    let kind = action.proposed.as_ref().map(|proposed| proposed.kind);
    if let Some(ProposedKind::Question { owner: Some(owner) }) = kind
        && let Some(member) = members::get(tx, action.org, owner).await?
    {
        detail["member"] = member.name.into();
    }
    Ok(())
}
