//! The rooms in which policy wants an action's seconders asked.

use std::iter::once;

use assent_base::error::Result;
use assent_core::tenancy::rooms::{self, NamedRoom, NamedRoomId};
use assent_store::Reader;

use super::org_rules::OrgRules;
use crate::action::{Action, Step};

/// The rooms that the action's policies name. A card shows every step, so a room is left out if
/// another policy keeps one of them from it.
pub fn rooms_for(rules: &OrgRules, action: &Action) -> Vec<NamedRoomId> {
    let fitting = rules.fitting(action.chosen_steps());
    let with_seconders = fitting.filter(|rule| rule.approvals > 1);
    let mut rooms: Vec<_> = with_seconders.filter_map(|rule| rule.ask_in).collect();
    rooms.sort();
    rooms.dedup();
    rooms.retain(|room| {
        let mut steps = action.chosen_steps();
        steps.all(|step| may_be_shown_in(rules, step, *room))
    });
    rooms
}

fn may_be_shown_in(rules: &OrgRules, step: &Step, room: NamedRoomId) -> bool {
    rules.fitting(once(step)).all(|rule| {
        let keeps_it_nowhere = rule.rooms.is_none() && !rule.keeps_from_some_members(true);
        rule.ask_in == Some(room) || rule.names_room(room) || keeps_it_nowhere
    })
}

/// Those of the action's rooms that still exist. One that is shared with another organisation must
/// also have all of its tools.
pub async fn open_rooms(db: &mut impl Reader, action: &Action) -> Result<Vec<NamedRoom>> {
    let mut open = Vec::new();
    for id in &action.ask_in_rooms {
        let Some(room) = rooms::get(db, action.org, *id).await? else {
            continue;
        };
        let settings = rooms::settings_at(db, action.org, room.bot_id, &room.room).await?;
        let mut steps = action.chosen_steps();
        if !settings.is_shared || steps.all(|step| settings.permits(&step.tool)) {
            open.push(room);
        }
    }
    Ok(open)
}
