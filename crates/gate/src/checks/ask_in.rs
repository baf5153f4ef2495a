//! The rooms in which policy wants an action's seconders asked.

use std::iter::once;

use assent_core::tenancy::{Role, rooms::NamedRoomId};

use super::org_rules::OrgRules;
use crate::action::{Action, Step};

/// The rooms that the action's policies name. A card shows every step, so a room is left out if
/// another step is kept from it.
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
    let fitting: Vec<_> = rules.fitting(once(step)).collect();
    let is_asked_there = fitting.iter().any(|rule| rule.ask_in == Some(room));
    is_asked_there
        || fitting.iter().all(|rule| match &rule.rooms {
            Some(rooms) => rooms.contains(&room),
            None => rule.callers.includes_role(Role::Member),
        })
}
