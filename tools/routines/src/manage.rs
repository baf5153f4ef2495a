//! Each change to a routine, with its timer and its audit entry. The caller has checked who may
//! make it.

use std::{ops::RangeInclusive, time::Duration};

use assent_base::{
    error::{Error, Result},
    language::Localized,
};
use assent_core::{
    audit::{self, Actor},
    catalogue::Phrase,
    delivery::Outbox,
    jobs::{
        Queue,
        timers::{self, Timer, TimerKey},
    },
    spell,
    tenancy::{Member, MemberId, OrgId, clean_handle, links, orgs, rooms::NamedRoom},
};
use assent_store::{CREDENTIALS, Reader, Tx};
use secrecy::SecretString;
use serde::{Deserialize, Serialize};
use serde_json::json;

use crate::{
    pattern::Pattern,
    routine::{Definition, Routine, RoutineId, Status, Trigger, Work},
    say, storage,
};

const MAX_TEXT_CHARS: usize = 4000;
/// The most that one member can make in chat.
const MAX_OWNED: u32 = 200;
/// One a second.
const HIGHEST_MAX_RUNS: u32 = 3600;
const SECRET_CHARS: RangeInclusive<usize> = 16..=256;
const LONGEST_WAIT: Duration = Duration::from_hours(7 * 24);

/// The key of a timed routine's timer.
#[derive(Clone, Serialize, Deserialize)]
pub(crate) struct RoutineTimer {
    pub org: OrgId,
    pub owner: Option<MemberId>,
    pub routine: RoutineId,
}

impl RoutineTimer {
    fn of(routine: &Routine) -> Self {
        Self {
            org: routine.org,
            owner: routine.owner,
            routine: routine.id,
        }
    }
}

impl TimerKey for RoutineTimer {
    const KIND: &'static str = "routine_timer";

    fn group(&self) -> String {
        let owner = self.owner.map(String::from).unwrap_or_default();
        format!("{}:{owner}", self.org)
    }

    fn name(&self) -> String {
        self.routine.to_string()
    }
}

/// A routine to [`add`].
pub struct NewRoutine<'a> {
    /// `None` names it after its id.
    pub name: Option<&'a str>,
    pub owner: &'a Member,
    /// `None` makes it private.
    pub room: Option<&'a NamedRoom>,
    pub definition: Definition,
    /// A routine that it replaces gives up the secret of its webhook.
    pub wants_new_secret: bool,
}

/// A routine that has been stored.
pub struct Added {
    pub routine: Routine,
    pub is_replacement: bool,
    /// The secret of its webhook, if that is new. Nothing shows it again.
    pub secret: Option<SecretString>,
}

/// Adds a routine, or gives new settings to the one of that name, which keeps its log and its
/// webhook's address.
pub async fn add(tx: &mut Tx, queue: &Queue, by: Actor<'_>, new: NewRoutine<'_>) -> Result<Added> {
    check(&new.definition)?;
    let org = new.owner.org.id;
    orgs::lock(tx, org).await?;
    let new_id = RoutineId::for_new_routine();
    let name = match new.name {
        Some(name) => clean_handle("routine", name)?,
        None => new_id.to_string(),
    };
    let before = storage::find(tx, org, &name).await?;
    let routine = Routine {
        id: before.as_ref().map_or(new_id, |before| before.id),
        org,
        name,
        owner: Some(new.owner.id),
        room: new.room.map(|room| room.id),
        is_private: new.room.is_none(),
        status: Status::Active,
        definition: new.definition,
    };
    storage::save(tx, &routine).await?;
    let has_webhook = |it: &Routine| matches!(it.definition.trigger, Trigger::Webhook(_));
    let keeps_secret = !new.wants_new_secret && before.as_ref().is_some_and(has_webhook);
    let mut secret = None;
    if has_webhook(&routine) && !keeps_secret {
        secret = Some(storage::new_secret(tx, routine.id).await?);
    }

    let mut detail = json!({ "name": routine.name, "owner": new.owner.name });
    if let Some(room) = new.room {
        detail["room"] = json!(room.name);
        detail["definition"] = json!(routine.definition);
    }
    audit::record(tx, org, by, "routine.added", detail).await?;
    if let Some(before) = &before {
        disarm(tx, before).await?;
    }
    arm(tx, queue, &routine, new.owner).await?;
    Ok(Added {
        routine,
        is_replacement: before.is_some(),
        secret,
    })
}

/// Gives a routine's webhook a secret that the operator chose. Returns whether it had another.
pub async fn set_secret(
    tx: &mut Tx,
    by: Actor<'_>,
    routine: &Routine,
    secret: &str,
) -> Result<bool> {
    if !SECRET_CHARS.contains(&secret.len()) || !secret.bytes().all(|it| it.is_ascii_graphic()) {
        return Err(Error::invalid(format!(
            "a webhook's secret is {} to {} ASCII characters, with no space",
            SECRET_CHARS.start(),
            SECRET_CHARS.end()
        )));
    }
    if storage::has_secret(tx, routine.id, secret).await? {
        return Ok(false);
    }
    let detail = json!({ "name": routine.name });
    audit::record(tx, routine.org, by, "routine.secret_set", detail).await?;
    storage::save_secret(tx, routine.id, secret).await?;
    tx.signal_settings_of(CREDENTIALS).await?;
    Ok(true)
}

/// Refuses a definition that is past a limit, or that would do nothing.
pub(crate) fn check(definition: &Definition) -> Result<()> {
    if let Trigger::Watch { pattern, .. } = &definition.trigger {
        Pattern::parse(pattern)?;
    }
    let has_webhook = matches!(definition.trigger, Trigger::Webhook(_));
    let refusal = match &definition.work {
        Work::PostOnly if !has_webhook => say::nothing_to_do(),
        Work::Prompt(text) | Work::Say(text) if text.trim().is_empty() => say::empty_text(),
        Work::Prompt(text) | Work::Say(text) if text.chars().count() > MAX_TEXT_CHARS => {
            say::text_too_long(MAX_TEXT_CHARS)
        }
        _ if !(1..=HIGHEST_MAX_RUNS).contains(&definition.max_runs) => {
            say::bad_max_runs(HIGHEST_MAX_RUNS)
        }
        _ if definition.wait > LONGEST_WAIT => say::wait_too_long(spell::duration(LONGEST_WAIT)),
        _ => return Ok(()),
    };
    Err(Error::invalid(refusal))
}

/// Refuses a member who has as many routines as they may make in chat.
pub(crate) async fn require_below_limit(db: &mut impl Reader, member: &Member) -> Result<()> {
    if storage::count_owned(db, member.org.id, member.id).await? >= MAX_OWNED {
        return Err(Error::invalid(say::too_many_routines(MAX_OWNED)));
    }
    Ok(())
}

pub async fn pause(tx: &mut Tx, by: Actor<'_>, routine: &Routine) -> Result<()> {
    stop(tx, by, routine, Status::Paused).await
}

/// A routine goes on from its next time. What fell due meanwhile is not made up for.
pub async fn resume(tx: &mut Tx, queue: &Queue, by: Actor<'_>, routine: &Routine) -> Result<()> {
    orgs::lock(tx, routine.org).await?;
    let Some(owner) = routine.find_owner(tx).await? else {
        return Err(Error::invalid(say::has_no_owner(&routine.name)));
    };
    if routine.conversation(tx).await?.is_none() {
        return Err(Error::invalid(say::has_no_room(&routine.name)));
    }
    storage::set_status(tx, routine, Status::Active).await?;
    let detail = json!({ "name": routine.name });
    audit::record(tx, routine.org, by, "routine.resumed", detail).await?;
    if routine.status == Status::Active {
        return Ok(());
    }
    arm(tx, queue, routine, &owner).await
}

/// Deletes a routine with its log. A proposal that it has made goes on waiting.
pub async fn remove(tx: &mut Tx, by: Actor<'_>, routine: &Routine) -> Result<()> {
    let detail = json!({ "name": routine.name });
    audit::record(tx, routine.org, by, "routine.removed", detail).await?;
    storage::delete(tx, routine).await?;
    disarm(tx, routine).await
}

/// Pauses a routine that cannot go on, and tells its owner why, or else the org's admins.
pub(crate) async fn pause_because(
    tx: &mut Tx,
    queue: &Queue,
    routine: &Routine,
    status: Status,
    cause: &Localized,
) -> Result<()> {
    stop(tx, Actor::Gateway, routine, status).await?;
    let news = match status {
        Status::NoOwner | Status::NoRoom => say::paused_until_added_again(&routine.name, cause),
        _ => say::paused_until_resumed(&routine.name, cause),
    };
    tell_owner(tx, queue, routine, &news).await
}

/// Pauses a routine that is found to have nowhere to speak.
pub(crate) async fn pause_without_room(
    tx: &mut Tx,
    queue: &Queue,
    routine: &Routine,
) -> Result<()> {
    if routine.status == Status::NoRoom {
        return Ok(());
    }
    let cause = Localized::new(say::room_is_gone());
    pause_because(tx, queue, routine, Status::NoRoom, &cause).await
}

/// The admins stand in for an owner who cannot be reached, unless the routine is private.
pub(crate) async fn tell_owner(
    tx: &mut Tx,
    queue: &Queue,
    routine: &Routine,
    news: &Phrase,
) -> Result<()> {
    let outbox = Outbox::new(queue);
    if let Some(owner) = routine.owner
        && !links::list(tx, routine.org, Some(owner)).await?.is_empty()
    {
        return outbox.tell_member(tx, routine.org, owner, news).await;
    }
    if routine.is_private {
        return Ok(());
    }
    outbox.tell_admins(tx, routine.org, news).await
}

async fn stop(tx: &mut Tx, by: Actor<'_>, routine: &Routine, status: Status) -> Result<()> {
    let detail = json!({ "name": routine.name, "status": status });
    audit::record(tx, routine.org, by, "routine.paused", detail).await?;
    storage::set_status(tx, routine, status).await?;
    // A timer may be the very job that is pausing its routine, so it is left to end by itself.
    if !matches!(routine.definition.trigger, Trigger::Timed { .. }) {
        tx.signal_settings_of(storage::WATCHES).await?;
    }
    Ok(())
}

/// Starts its timer, or has every node read its watch or its secret.
async fn arm(tx: &mut Tx, queue: &Queue, routine: &Routine, owner: &Member) -> Result<()> {
    let Trigger::Timed { schedule, .. } = &routine.definition.trigger else {
        return tx.signal_credentials_of(storage::WATCHES).await;
    };
    let key = RoutineTimer::of(routine);
    match Timer::after(key, schedule.clone(), tx.now(), owner.zone()) {
        Some(timer) => timer.set(tx, queue).await,
        None => Err(Error::invalid(say::time_has_passed())),
    }
}

async fn disarm(tx: &mut Tx, routine: &Routine) -> Result<()> {
    match routine.definition.trigger {
        Trigger::Timed { .. } => timers::cancel(tx, &RoutineTimer::of(routine)).await,
        Trigger::Webhook(_) | Trigger::Watch { .. } => {
            tx.signal_settings_of(storage::WATCHES).await
        }
    }
}
