//! A routine as the file has it, and back.

use std::time::Duration;

use assent_core::{
    tenancy::{Member, rooms::NamedRoom},
    time::{
        Schedule,
        when::{When, rfc3339},
    },
};
use assent_gate::{Call, usage};
use assent_routines::{DEFAULT_MAX_RUNS, DEFAULT_WAIT, Definition, Routine, Status, Trigger, Work};
use jiff::{Timestamp, tz::TimeZone};
use serde_json::Value;

use super::{context::unless_default, roster::Roster, tool_list::ToolList};
use crate::settings_file::{
    fault::{At, Key, Result},
    format::{Count, Length, RoutineEntry, Scalar, Text},
};

/// Over a year, so that a date with no year reads differently after it.
const MUCH_LATER: Duration = Duration::from_hours(400 * 24);

/// The owner and the room of a routine that belongs in a file.
///
/// A private one does not, nor a reminder that someone made in chat. Nor does one that cannot run
/// again, since it has lost its owner or its room, or its one time has passed.
pub fn place_of<'a>(
    routine: &Routine,
    roster: &'a Roster,
    now: Timestamp,
) -> Option<(&'a Member, &'a NamedRoom)> {
    let is_from_chat = routine.name == routine.id.to_string();
    let once = one_time(&routine.definition.trigger);
    if routine.is_private || once.is_some_and(|at| is_from_chat || at <= now) {
        return None;
    }
    let owner = roster
        .members
        .values()
        .find(|it| Some(it.id) == routine.owner)?;
    let room = roster
        .rooms
        .values()
        .find(|it| Some(it.id) == routine.room)?;
    Some((owner, room))
}

pub fn one_time(trigger: &Trigger) -> Option<Timestamp> {
    match trigger {
        Trigger::Timed {
            schedule: Schedule::Once(at),
            ..
        } => Some(*at),
        _ => None,
    }
}

/// `None` if it does not belong in a file.
pub fn stored_entry(
    routine: &Routine,
    roster: &Roster,
    tools: &ToolList<'_>,
    now: Timestamp,
) -> Option<RoutineEntry> {
    let (owner, room) = place_of(routine, roster, now)?;
    Some(RoutineEntry {
        paused: routine.status == Status::Paused,
        ..entry_of(&routine.definition, owner, room, tools)
    })
}

pub fn entry_of(
    definition: &Definition,
    owner: &Member,
    room: &NamedRoom,
    tools: &ToolList<'_>,
) -> RoutineEntry {
    let mut entry = RoutineEntry {
        owner: owner.name.clone(),
        room: room.name.clone(),
        max_runs: unless_default(definition.max_runs, DEFAULT_MAX_RUNS).map(Count),
        wait: unless_default(definition.wait, DEFAULT_WAIT).map(Length),
        ..RoutineEntry::default()
    };
    match &definition.trigger {
        Trigger::Timed { schedule, every } => {
            entry.every.clone_from(every);
            entry.at = schedule.start().map(|at| Scalar(rfc3339(at, owner.zone())));
        }
        Trigger::Webhook(format) => entry.webhook = Some(format.to_string()),
        Trigger::Watch { pattern, from } => {
            entry.watch = Some(pattern.clone());
            entry.from = from.iter().cloned().map(Scalar).collect();
        }
    }
    match &definition.work {
        Work::Prompt(text) => entry.prompt = Some(Text::literal(text)),
        Work::Run(call) => entry.run = Some(call_line(call, tools)),
        Work::Say(text) => entry.say = Some(text.clone()),
        Work::PostOnly => {}
    }
    entry
}

/// `pods namespace=prod` if that reads back as the same call, and otherwise the arguments as JSON.
pub fn call_line(call: &Call, tools: &ToolList<'_>) -> String {
    let mut words = Vec::new();
    for (name, value) in call.args.as_object().into_iter().flatten() {
        words.push(match value {
            Value::String(text) if !text.contains(' ') => format!("{name}={text}"),
            other => format!("{name}={other}"),
        });
    }
    let words = words.join(" ");
    let tool = tools.tools.iter().find(|tool| tool.name() == call.tool);
    let read_back = tool.and_then(|tool| usage::read_arguments(tool, words.trim()).ok());
    if (words.is_empty() && tool.is_none()) || read_back.as_ref() == Some(&call.args) {
        return format!("{} {words}", call.tool).trim_end().to_owned();
    }
    format!("{} {}", call.tool, call.args)
}

/// What starts the entry's routine. An interval with no first time keeps that of `stored`.
pub fn trigger_of(
    entry: &RoutineEntry,
    key: &Key,
    stored: Option<&Trigger>,
    now: Timestamp,
    zone: &TimeZone,
) -> Result<Trigger> {
    let is_timed = entry.every.is_some() || entry.at.is_some();
    let starts = [is_timed, entry.webhook.is_some(), entry.watch.is_some()];
    if starts.iter().filter(|is_given| **is_given).count() != 1 {
        return Err(key.fault("a routine has one of these: every or at, webhook, watch"));
    }
    if entry.watch.is_none() && !entry.from.is_empty() {
        return Err(key.join("from").fault("this routine watches no room"));
    }
    if entry.webhook.is_none() && entry.secret.is_some() {
        return Err(key.join("secret").fault("this routine has no webhook"));
    }
    if let Some(typed) = &entry.webhook {
        let format = typed.trim().parse().ok();
        let format = format.ok_or("it is one of alertmanager, grafana, github and json");
        return Ok(Trigger::Webhook(format.at(&key.join("webhook"))?));
    }
    if let Some(pattern) = entry.watch.clone() {
        let from = entry.from.iter().map(|it| it.0.trim().to_owned()).collect();
        return Ok(Trigger::Watch { pattern, from });
    }
    timed(entry, key, stored, now, zone)
}

fn timed(
    entry: &RoutineEntry,
    key: &Key,
    stored: Option<&Trigger>,
    now: Timestamp,
    zone: &TimeZone,
) -> Result<Trigger> {
    let at = entry.at.as_ref().map(|at| at.0.as_str());
    if let Some(typed) = at {
        let key = key.join("at");
        let read = |now: Timestamp| When::parse(typed, now, zone).map(|when| when.instant(now));
        let instant = read(now).at(&key)?;
        if read(now + MUCH_LATER).ok() != Some(instant) {
            return Err(key.fault(
                "this would be another time whenever the file is applied; write a whole date, \
                 like 2027-03-02 09:00",
            ));
        }
        if entry.every.is_none() && instant <= now {
            return Ok(Trigger::Timed {
                schedule: Schedule::Once(instant),
                every: None,
            });
        }
    }
    let key = key.join(if entry.every.is_some() { "every" } else { "at" });
    let mut trigger = Trigger::timed(entry.every.as_deref(), at, now, zone).at(&key)?;
    if let Trigger::Timed { schedule, .. } = &mut trigger
        && let Some(Trigger::Timed {
            schedule: earlier, ..
        }) = stored
        && at.is_none()
        && period(schedule).is_some_and(|new| Some(new) == period(earlier))
    {
        schedule.clone_from(earlier);
    }
    Ok(trigger)
}

fn period(schedule: &Schedule) -> Option<Duration> {
    match schedule {
        Schedule::Interval { period, .. } => Some(*period),
        Schedule::Once(_) | Schedule::Cron(_) => None,
    }
}
