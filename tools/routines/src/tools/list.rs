//! `routineList`: the routines that a caller may see from where they are.

use assent_base::error::Result;
use assent_core::tenancy::{Role, rooms};
use assent_gate::{Caller, ToolResult, typed::NoArguments};
use assent_store::Store;
use serde::Serialize;

use crate::{
    describe::{Description, describe},
    routine::{Routine, Status},
    storage,
};

pub const NAME: &str = "routineList";
const MAX_LISTED: usize = 200;

/// The result of `routineList`.
#[derive(Serialize)]
pub struct Listed {
    pub routines: Vec<Description>,
    /// How many more there are.
    pub more: usize,
}

pub async fn list(store: Store, caller: Caller, _: NoArguments) -> ToolResult<Listed> {
    Ok(listed(&store, &caller).await?)
}

pub async fn listed(store: &Store, caller: &Caller) -> Result<Listed> {
    let mut visible = visible(store, caller).await?;
    visible.retain(|routine| routine.status != Status::Finished);
    // Their own come first, so that a long list leaves out others'.
    visible.sort_by_key(|routine| routine.owner != Some(caller.member.id));
    let mut routines = Vec::new();
    for routine in visible.iter().take(MAX_LISTED) {
        routines.push(describe(store, routine).await?);
    }
    let more = visible.len() - routines.len();
    Ok(Listed { routines, more })
}

/// In a group, that room's. Elsewhere a member's own, and for an admin every room's too.
async fn visible(mut store: &Store, caller: &Caller) -> Result<Vec<Routine>> {
    let org = caller.org();
    let member = &caller.member;
    if let Some((bot, group)) = caller.mode.group() {
        return match rooms::at(&mut store, org, bot, group).await? {
            Some(room) => storage::in_room(store, org, room.id).await,
            None => Ok(Vec::new()),
        };
    }
    if member.role != Role::Admin {
        return storage::owned_by(store, org, member.id).await;
    }
    let mut all = storage::all(&mut store, org).await?;
    all.retain(|routine| routine.may_be_changed_by(member));
    Ok(all)
}
