//! A routine in words, for a list.

use assent_base::{error::Result, language::Localized, text::one_line};
use assent_core::{
    spell,
    tenancy::{
        Member,
        rooms::{self, NamedRoom},
    },
    time::{Schedule, recurrence, when::local_time},
};
use assent_store::Store;
use jiff::{Timestamp, tz::TimeZone};
use serde::{Serialize, Serializer};

use crate::{
    routine::{Routine, Status, Trigger, Work},
    say,
};

const NEXT_TIMES: usize = 3;

/// What a list shows of a routine. It holds no secret. A model and the command line get it in
/// English.
#[derive(Serialize)]
pub struct Description {
    pub name: String,
    pub owner: Option<String>,
    /// `None` for one in its owner's direct chat.
    pub room: Option<String>,
    #[serde(serialize_with = "in_english")]
    pub starts: Localized,
    #[serde(serialize_with = "in_english")]
    pub does: Localized,
    pub status: Status,
    /// Its next time, in its owner's zone.
    #[serde(serialize_with = "in_english_if_any")]
    pub next: Option<Localized>,
}

fn in_english<S: Serializer>(text: &Localized, to: S) -> Result<S::Ok, S::Error> {
    text.english().serialize(to)
}

fn in_english_if_any<S: Serializer>(text: &Option<Localized>, to: S) -> Result<S::Ok, S::Error> {
    text.as_ref().map(Localized::english).serialize(to)
}

/// Whoever calls this decides who may see what a private routine does.
pub async fn describe(mut store: &Store, routine: &Routine) -> Result<Description> {
    let owner = routine.find_owner(&mut store).await?;
    let room = match routine.room {
        Some(room) => rooms::get(&mut store, routine.org, room).await?,
        None => None,
    };
    let now = store.clock().now();
    Ok(describe_with(routine, owner.as_ref(), room.as_ref(), now).0)
}

/// Describes a routine whose owner and room have been looked up. It also returns its next times.
pub(crate) fn describe_with(
    routine: &Routine,
    owner: Option<&Member>,
    room: Option<&NamedRoom>,
    now: Timestamp,
) -> (Description, Vec<Timestamp>) {
    let zone = owner.map_or(TimeZone::UTC, |it| it.zone().clone());
    // It is paused only when it next has something to say.
    let has_lost_room = routine.status == Status::Active && !routine.is_private && room.is_none();
    let status = if has_lost_room {
        Status::NoRoom
    } else {
        routine.status
    };
    let next_times: Vec<Timestamp> = match &routine.definition.trigger {
        Trigger::Timed { schedule, .. } if status == Status::Active => {
            schedule.upcoming(now, &zone).take(NEXT_TIMES).collect()
        }
        _ => Vec::new(),
    };
    let description = Description {
        name: routine.name.clone(),
        owner: owner.map(|owner| owner.name.clone()),
        room: room.map(|room| room.name.clone()),
        starts: Localized::from_fn(|| one_line(&starts(&routine.definition.trigger, &zone))),
        does: Localized::from_fn(|| does(&routine.definition.work)),
        status,
        next: next_times
            .first()
            .map(|at| spell::instant(*at, &zone).into()),
    };
    (description, next_times)
}

pub(crate) fn starts(trigger: &Trigger, zone: &TimeZone) -> String {
    let phrase = match trigger {
        Trigger::Timed {
            schedule: Schedule::Once(at),
            ..
        } => say::starts_once(&local_time(*at, zone)),
        Trigger::Timed { every, .. } => {
            let every = every.as_deref().unwrap_or_default();
            if recurrence::says_every(every) {
                return every.to_owned();
            }
            say::starts_every(every)
        }
        Trigger::Webhook(format) => say::starts_on_webhook(format),
        Trigger::Watch { pattern, from } if from.is_empty() => say::starts_on_message(pattern),
        Trigger::Watch { pattern, from } => say::starts_on_message_from(pattern, &from.join(", ")),
    };
    phrase.into()
}

/// A tool's arguments are left out, since they are only for those who may call it.
pub(crate) fn does(work: &Work) -> String {
    let phrase = match work {
        Work::Prompt(text) => say::does_prompt(text),
        Work::Run(call) => say::does_run(&call.tool),
        Work::Say(text) => say::does_say(text),
        Work::PostOnly => say::does_post(),
    };
    phrase.into()
}
