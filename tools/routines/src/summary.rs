//! The routines that a member may see outside chat: their own, and for an admin every room's too.

use std::collections::HashMap;

use assent_base::error::{Error, Result};
use assent_core::tenancy::{Member, members, rooms};
use assent_gate::FAILED_LATELY;
use assent_store::Store;
use jiff::Timestamp;

use crate::{
    describe::{Description, describe_with},
    log::{self, Entry, Outcome},
    routine::{Routine, Status},
    say, storage,
};

/// A routine, with where it stands.
pub struct Summary {
    pub routine: Routine,
    pub description: Description,
    /// Its next three times, if it has a schedule and is active.
    pub next_times: Vec<Timestamp>,
    /// The latest entry of its log.
    pub last_run: Option<Entry>,
    has_failed: bool,
}

impl Summary {
    /// Whether it has stopped by itself, or its last run failed this week and nobody paused it.
    pub fn has_failed(&self) -> bool {
        self.has_failed
    }
}

/// By name. It takes four statements, however many there are.
pub async fn visible_to(mut store: &Store, member: &Member) -> Result<Vec<Summary>> {
    let mut routines = storage::all(&mut store, member.org.id).await?;
    routines.retain(|routine| routine.may_be_changed_by(member));
    summarise(store, member, routines).await
}

/// A routine that the member may not see is not found.
pub async fn named(mut store: &Store, member: &Member, name: &str) -> Result<Summary> {
    let found = storage::find(&mut store, member.org.id, name).await?;
    let found = found.filter(|routine| routine.may_be_changed_by(member));
    let summary = summarise(store, member, Vec::from_iter(found)).await?.pop();
    summary.ok_or_else(|| Error::not_found(say::no_such_routine(name.trim())))
}

async fn summarise(
    mut store: &Store,
    member: &Member,
    routines: Vec<Routine>,
) -> Result<Vec<Summary>> {
    if routines.is_empty() {
        return Ok(Vec::new());
    }
    let org = member.org.id;
    let members = members::all(&mut store, org).await?;
    let rooms = rooms::all(&mut store, org).await?;
    let mut last_runs = log::last_of_each(store, org).await?;
    let members: HashMap<_, _> = members.iter().map(|it| (it.id, it)).collect();
    let rooms: HashMap<_, _> = rooms.iter().map(|it| (it.id, it)).collect();
    let now = store.clock().now();
    let since = store.clock().ago(FAILED_LATELY);

    let summary_of = |routine: Routine| {
        let owner = routine.owner.and_then(|id| members.get(&id).copied());
        let room = routine.room.and_then(|id| rooms.get(&id).copied());
        let (description, next_times) = describe_with(&routine, owner, room, now);
        let last_run = last_runs.remove(&routine.id);
        let is_recent_failure = |run: &Entry| run.outcome == Outcome::Failed && run.at > since;
        let has_failed = match description.status {
            Status::Failing | Status::NoOwner | Status::NoRoom | Status::Held => true,
            Status::Active | Status::Finished => last_run.as_ref().is_some_and(is_recent_failure),
            Status::Paused => false,
        };
        Summary {
            routine,
            description,
            next_times,
            last_run,
            has_failed,
        }
    };
    Ok(routines.into_iter().map(summary_of).collect())
}
