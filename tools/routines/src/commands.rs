//! `/remind`, `/every` and `/routines`.

use assent_base::{
    error::Result,
    text::{clip, one_line},
};
use assent_core::{
    jobs::Queue,
    tenancy::orgs,
    time::{recurrence, when},
};
use assent_gate::{
    Call,
    pack::{Command, CommandContext, CommandResponse, WhoMayUse},
};
use jiff::{Timestamp, tz::TimeZone};
use serde_json::json;

use crate::{
    describe::{self, Description},
    manage::{self, NewRoutine},
    routine::{Definition, Status, Trigger, Work},
    say,
    tools::{create, list, remove},
};

const LISTED_TEXT_CHARS: usize = 100;
/// The most words that a time at the end of a reminder has.
const TRAILING_WORDS: usize = 6;

pub static COMMANDS: &[Command] = &[
    Command {
        name: "remind",
        usage: "WHEN TEXT",
        about: say::about_remind,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        works_in_shared_rooms: true,
        run: |context| Box::pin(remind(context)),
    },
    Command {
        name: "every",
        usage: "SCHEDULE TASK",
        about: say::about_every,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        works_in_shared_rooms: true,
        run: |context| Box::pin(every(context)),
    },
    Command {
        name: "routines",
        usage: "[pause|resume|remove NAME]",
        about: say::about_routines,
        who: WhoMayUse::Anyone,
        takes_pictures: false,
        works_in_shared_rooms: true,
        run: |context| Box::pin(routines(context)),
    },
];

/// It needs no YES, since it only ever writes to the person who typed it.
async fn remind(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let member = context.member();
    let zone = member.zone();
    let now = context.store.clock().now();
    let typed = without_word(context.rest, "me");
    let says_every = |(schedule, _): (&str, &str)| recurrence::says_every(schedule);
    let repeats = without_word(typed, "every") != typed
        || recurrence::split(typed, now).is_some_and(says_every);
    let split = if repeats {
        split_schedule(typed, now)
    } else {
        when::split(typed, now, zone).or_else(|| time_at_end(typed, now, zone))
    };
    let Some((time, text)) = split.filter(|(_, text)| !text.is_empty()) else {
        return Err(context.refuse(say::remind_usage()));
    };
    let trigger = if repeats {
        when::refuse_translated_sequel(typed, text)?;
        Trigger::timed(Some(time), None, now, zone)?
    } else {
        when::refuse_sequel(typed, text)?;
        Trigger::timed(None, Some(time), now, zone)?
    };
    let starts = context.write(|| describe::starts(&trigger, zone));
    let mut definition = Definition::new(trigger, Work::Say(without_word(text, "to").to_owned()));
    definition.account = context.caller.conversation().map(|it| it.account.clone());
    let new = NewRoutine {
        name: None,
        owner: member,
        room: None,
        definition,
        wants_new_secret: false,
    };

    let mut tx = context.store.begin().await?;
    manage::require_below_limit(&mut tx, member).await?;
    let (queue, _) = Queue::new(context.store);
    let added = manage::add(&mut tx, &queue, member.into(), new).await?;
    let answer = match context.caller.mode.group() {
        Some(_) => say::will_remind_directly(&starts),
        None => say::will_remind(&starts, &added.routine.name),
    };
    Ok(context.commit(tx, answer))
}

/// Splits off a schedule. In `day 9:00 and 17:30 pills` the second time belongs to it, although
/// the two do not go together, so that the person is told why and does not lose one.
fn split_schedule(typed: &str, now: Timestamp) -> Option<(&str, &str)> {
    let (schedule, text) = recurrence::split(typed, now)?;
    let further = without_word(text, "and");
    if further == text || !further.starts_with(|c: char| c.is_ascii_digit()) {
        return Some((schedule, text));
    }
    let (_, text) = further.split_once(char::is_whitespace)?;
    let schedule = typed.trim().strip_suffix(text)?;
    Some((schedule.trim(), text.trim()))
}

/// The text without its first word, if that is `word`.
fn without_word<'a>(text: &'a str, word: &str) -> &'a str {
    match text.split_once(char::is_whitespace) {
        Some((first, rest)) if first.eq_ignore_ascii_case(word) => rest.trim_start(),
        _ => text,
    }
}

/// Splits `call Bo in 10 minutes` into the time that it ends with, if any, and what comes before.
fn time_at_end<'a>(typed: &'a str, now: Timestamp, zone: &TimeZone) -> Option<(&'a str, &'a str)> {
    let spaces = typed
        .rmatch_indices(char::is_whitespace)
        .take(TRAILING_WORDS);
    let splits = spaces.map(|(at, _)| typed.split_at(at));
    let is_time =
        |time: &str| when::split(time, now, zone).is_some_and(|(_, rest)| rest.is_empty());
    let (text, time) = splits.filter(|(_, time)| is_time(time)).last()?;
    Some((time.trim(), text.trim()))
}

async fn every(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let split = split_schedule(context.rest, context.store.clock().now());
    let Some((every, prompt)) = split.filter(|(_, prompt)| !prompt.is_empty()) else {
        return Err(context.refuse(say::every_usage()));
    };
    when::refuse_translated_sequel(context.rest, prompt)?;
    Ok(CommandResponse::Call(vec![Call {
        tool: create::NAME.to_owned(),
        args: json!({ "every": every, "prompt": prompt }),
    }]))
}

async fn routines(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let words: Vec<_> = context.rest.split_whitespace().collect();
    let (verb, name) = match words[..] {
        [] => return show(context).await,
        [verb, name] => (verb.to_lowercase(), name),
        _ => return Err(context.wrong_usage()),
    };
    let member = context.member();
    let mut tx = context.store.begin().await?;
    orgs::lock(&mut tx, member.org.id).await?;
    let routine = remove::changeable(&mut tx, context.caller, name).await?;
    let answer = match verb.as_str() {
        "pause" => {
            manage::pause(&mut tx, member.into(), &routine).await?;
            say::now_paused(&routine.name)
        }
        "resume" => {
            let (queue, _) = Queue::new(context.store);
            manage::resume(&mut tx, &queue, member.into(), &routine).await?;
            say::now_resumed(&routine.name)
        }
        // What needed no YES to make needs none to remove.
        "remove" if routine.is_private => {
            manage::remove(&mut tx, member.into(), &routine).await?;
            say::now_removed(&routine.name)
        }
        "remove" => {
            return Ok(CommandResponse::Call(vec![Call {
                tool: remove::NAME.to_owned(),
                args: json!({ "name": routine.name }),
            }]));
        }
        _ => return Err(context.wrong_usage()),
    };
    Ok(context.commit(tx, answer))
}

async fn show(context: &CommandContext<'_>) -> Result<CommandResponse> {
    let listed = list::listed(context.store, context.caller).await?;
    if listed.routines.is_empty() {
        return Ok(context.say(say::no_routines()));
    }
    let mut lines: Vec<_> = context.write(|| listed.routines.iter().map(line).collect());
    if listed.more > 0 {
        lines.push(context.text(say::and_more(listed.more)));
    }
    Ok(CommandResponse::Say(lines.join("\n")))
}

fn line(routine: &Description) -> String {
    let mut parts = vec![routine.name.clone()];
    parts.extend(routine.room.as_ref().map(|room| format!("#{room}")));
    parts.push(routine.starts.to_string());
    parts.push(one_line(&clip(&routine.does, LISTED_TEXT_CHARS)));
    parts.extend(say_status(routine.status));
    let next = routine
        .next
        .as_ref()
        .filter(|at| !routine.starts.contains(at.as_str()));
    parts.extend(next.map(|at| say::next_at(at).to_string()));
    format!("• {}", parts.join(" · "))
}

fn say_status(status: Status) -> Option<String> {
    let phrase = match status {
        Status::Active | Status::Finished => return None,
        Status::Paused => say::status_paused(),
        Status::Held => say::status_missed(),
        Status::Failing => say::status_failing(),
        Status::NoOwner => say::owner_is_gone(),
        Status::NoRoom => say::room_is_gone(),
    };
    Some(phrase.into())
}
