//! Starts a timed routine when its timer says so.

use assent_base::error::Result;
use assent_core::{
    jobs::{
        Queue,
        timers::{Due, TimedWork, Timer},
    },
    spell,
    tenancy::orgs,
    time::Schedule,
};
use assent_store::Tx;
use async_trait::async_trait;
use jiff::tz::TimeZone;

use crate::{
    log::{self, Cause},
    manage::{self, RoutineTimer},
    routine::{Routine, Status, Trigger},
    say,
    start::{self, Run},
    storage,
};

pub struct TimedRoutines(pub Queue);

#[async_trait]
impl TimedWork<RoutineTimer> for TimedRoutines {
    async fn zone(&self, tx: &mut Tx, key: &RoutineTimer) -> Result<Option<TimeZone>> {
        orgs::lock(tx, key.org).await?;
        let found = storage::get(tx, key.org, key.routine).await?;
        let Some(routine) =
            found.filter(|routine| routine.status == Status::Active && routine.owner == key.owner)
        else {
            return Ok(None);
        };
        // Someone who has no account just now may link another before the next time.
        if !routine.is_private && routine.conversation(tx).await?.is_none() {
            manage::pause_without_room(tx, &self.0, &routine).await?;
            return Ok(None);
        }
        let owner = routine.find_owner(tx).await?;
        Ok(owner.map(|owner| owner.zone().clone()))
    }

    async fn start(&self, tx: &mut Tx, key: &RoutineTimer, due: Due) -> Result<()> {
        let Some(routine) = storage::get(tx, key.org, key.routine).await? else {
            return Ok(());
        };
        let mut run = Run::new(&routine, Cause::Schedule, format!("{:.0}", due.at));
        run.due = Some(due);
        let Some(to) = routine.conversation(tx).await? else {
            if is_once(&routine) {
                storage::set_status(tx, &routine, Status::Held).await?;
            }
            let why = say::room_is_gone();
            return log::add_skipped(tx, routine.id, run.cause, &run.subject, why).await;
        };
        let outcome = start::admit(tx, &routine).await?;
        if is_once(&routine) {
            storage::set_status(tx, &routine, Status::Finished).await?;
        }
        run.start(tx, &self.0, &routine, &to, outcome).await
    }
}

fn is_once(routine: &Routine) -> bool {
    let Trigger::Timed { schedule, .. } = &routine.definition.trigger else {
        return false;
    };
    matches!(schedule, Schedule::Once(_))
}

/// For a restored backup, which does not know whether they ran: skips the times that are past, and
/// tells their owners. Returns a line for each.
pub async fn skip_due(tx: &mut Tx, queue: &Queue) -> Result<Vec<String>> {
    let now = tx.now();
    let mut held = Vec::new();
    for timer in queue.take_all::<Timer<RoutineTimer>>(tx, None).await? {
        if timer.due_at > now {
            timer.set(tx, queue).await?;
            continue;
        }
        let Some(routine) = storage::get(tx, timer.key.org, timer.key.routine).await? else {
            continue;
        };
        let Some(owner) = routine.find_owner(tx).await? else {
            continue;
        };
        let due = spell::instant(timer.due_at, owner.zone());
        held.push(format!("routine {}, due {due}", routine.name));
        let news = say::due_after_backup(&routine.name, &due);
        manage::tell_owner(tx, queue, &routine, &news).await?;
        match Timer::after(timer.key, timer.schedule, now, owner.zone()) {
            Some(next) => next.set(tx, queue).await?,
            None => storage::set_status(tx, &routine, Status::Held).await?,
        }
    }
    Ok(held)
}
