//! The routines of an org's rooms. Those that do not belong in a file are never changed or removed.

use std::collections::BTreeMap;

use assent_adapter::Overhears;
use assent_base::error::Error;
use assent_core::{
    audit::Actor,
    tenancy::{BotId, Member, clean_handle, rooms::NamedRoom},
};
use assent_gate::Call;
use assent_routines::{
    DEFAULT_MAX_RUNS, DEFAULT_WAIT, Definition, Routine, Status, Trigger, Webhooks, Work,
    manage::{self, NewRoutine},
    storage,
};
use url::Url;

use super::{
    context::{Context, Named, by_name},
    roster::Roster,
    routine_entry::{call_line, entry_of, one_time, stored_entry, trigger_of},
    tool_list::ToolList,
};
use crate::{
    admin,
    settings_file::{
        fault::{At, Key, Result},
        format::{Part, RoutineEntry, SecretValue, Settings},
    },
};

const BY: Actor<'static> = Actor::Operator;

/// What the routines are checked against.
pub struct Surroundings<'a> {
    pub all: &'a Roster,
    /// What remains of `all` once the file is applied.
    pub left: &'a Roster,
    pub tools: &'a ToolList<'a>,
    pub overheard: &'a BTreeMap<BotId, Overhears>,
    /// The gateway's own address. `None` in a dry run, whose ids are never used.
    pub base_url: Option<&'a Url>,
}

pub fn clean_name(typed: &str) -> std::result::Result<String, Error> {
    clean_handle("routine", typed)
}

/// Adds and changes routines, and with `--prune` removes the others.
pub async fn apply(
    context: &mut Context<'_>,
    settings: &Settings,
    around: &Surroundings<'_>,
) -> Result<()> {
    let org = context.org();
    let stored = storage::all(&mut context.tx, org).await?.into_iter();
    let mut unseen: BTreeMap<_, _> = stored.map(|it| (it.name.clone(), it)).collect();
    for (name, named) in by_name("routines", &settings.routines, clean_name)? {
        apply_one(context, &name, &named, unseen.remove(&name), around).await?;
    }
    if !context.prunes {
        return Ok(());
    }
    let now = context.tx.now();
    for (name, routine) in unseen {
        if let Some(old) = stored_entry(&routine, around.all, around.tools, now) {
            manage::remove(&mut context.tx, BY, &routine).await?;
            context.log.record("routines", &name, Some(&old), None);
        }
    }
    Ok(())
}

async fn apply_one(
    context: &mut Context<'_>,
    name: &str,
    named: &Named<'_, RoutineEntry>,
    stored: Option<Routine>,
    around: &Surroundings<'_>,
) -> Result<()> {
    let Named { key, entry, .. } = named;
    if stored.as_ref().is_some_and(|routine| routine.is_private) {
        return Err(key.fault("a private routine has this name; choose another"));
    }
    let now = context.tx.now();
    let owner = around.left.member(&entry.owner).at(&key.join("owner"))?;
    let room = around.left.room(&entry.room).at(&key.join("room"))?;
    let earlier = stored.as_ref().map(|routine| &routine.definition);
    let old = stored
        .as_ref()
        .and_then(|it| stored_entry(it, around.all, around.tools, now));
    let trigger = trigger_of(entry, key, earlier.map(|it| &it.trigger), now, owner.zone())?;
    // The file goes on applying after a routine's one time.
    if old.is_none() && one_time(&trigger).is_some_and(|at| at <= now) {
        let warning = "its time has passed, so it is left out";
        context.log.warn(&key.join("at"), [warning]);
        return Ok(());
    }
    let work = work_of(context, named, earlier, room, around.tools).await?;
    let definition = Definition {
        max_runs: entry.max_runs.map_or(DEFAULT_MAX_RUNS, |count| count.0),
        wait: entry.wait.map_or(DEFAULT_WAIT, |length| length.0),
        ..Definition::new(trigger, work)
    };
    let mut new = entry_of(&definition, owner, room, around.tools);
    new.paused = old.as_ref().is_some_and(|old| old.paused);

    let mut notes = Vec::new();
    let routine = match stored {
        Some(routine) if old.as_ref() == Some(&new) => routine,
        _ => {
            let place = (owner, room);
            let added = add(context, name, key, definition, place, around).await?;
            if added.secret.is_some() {
                notes.extend(webhook_note(&added.routine, around.base_url));
            }
            if added.secret.is_some() && secret_part(entry).is_none() {
                let warning = "its webhook has a secret that nobody knows, since apply prints \
                               none; give it one with secret = \"env:NAME\"";
                context.log.warn(key, [warning]);
            }
            added.routine
        }
    };
    new.paused = entry.paused;
    set_paused(context, &routine, named).await?;
    if set_secret(context, &routine, named).await? && old.is_some() {
        notes.push("its webhook has a new secret".to_owned());
    }
    if old.as_ref() != Some(&new) || !notes.is_empty() {
        context
            .log
            .record("routines", name, old.as_ref(), Some(&new))
            .notes = notes;
    }
    Ok(())
}

async fn add(
    context: &mut Context<'_>,
    name: &str,
    key: &Key,
    definition: Definition,
    (owner, room): (&Member, &NamedRoom),
    around: &Surroundings<'_>,
) -> Result<manage::Added> {
    if let Trigger::Watch { from, .. } = &definition.trigger
        && let Some(overhears) = around.overheard.get(&room.bot_id)
    {
        let key = key.join("watch");
        let checked = admin::routines::check_watch(&mut context.tx, room, *overhears, from).await;
        context.log.warn(&key, checked.at(&key)?);
    }
    let routine = NewRoutine {
        name: Some(name),
        owner,
        room: Some(room),
        definition,
        wants_new_secret: false,
    };
    let queue = &context.removals.queue;
    manage::add(&mut context.tx, queue, BY, routine)
        .await
        .at(key)
}

fn webhook_note(routine: &Routine, base_url: Option<&Url>) -> Option<String> {
    let url = base_url?.join(&Webhooks::path(routine.id)).ok()?;
    Some(format!("its webhook is at {url}"))
}

async fn work_of(
    context: &Context<'_>,
    named: &Named<'_, RoutineEntry>,
    stored: Option<&Definition>,
    room: &NamedRoom,
    tools: &ToolList<'_>,
) -> Result<Work> {
    let Named { key, entry, .. } = named;
    let typed = match (&entry.prompt, &entry.run, &entry.say) {
        (None, None, None) => return Ok(Work::PostOnly),
        (None, None, Some(text)) => return Ok(Work::Say(text.clone())),
        (Some(text), None, None) => {
            let text = context.references.text(text).at(&key.join("prompt"))?;
            return Ok(Work::Prompt(text));
        }
        (None, Some(typed), None) => typed,
        _ => return Err(key.fault("a routine has only one of prompt, run and say")),
    };
    // A stored call is kept, even if its tool has changed or gone since.
    if let Some(stored) = stored.filter(|it| is_call(&it.work, typed, tools)) {
        return Ok(stored.work.clone());
    }
    if tools.cannot_check(typed) {
        return Ok(Work::Run(Call {
            tool: typed.clone(),
            args: serde_json::json!({}),
        }));
    }
    let call = admin::routines::read_call(tools, room, typed).await;
    call.map(Work::Run).at(&key.join("run"))
}

/// Whether the work is the call that was typed, of a tool that the file does not remove.
fn is_call(work: &Work, typed: &str, tools: &ToolList<'_>) -> bool {
    let Work::Run(call) = work else {
        return false;
    };
    !tools.leaving.contains(&call.tool) && call_line(call, tools) == typed
}

async fn set_paused(
    context: &mut Context<'_>,
    routine: &Routine,
    named: &Named<'_, RoutineEntry>,
) -> Result<()> {
    let tx = &mut context.tx;
    match (routine.status, named.entry.paused) {
        (Status::Paused, true) | (Status::Active, false) => {}
        (_, true) => manage::pause(tx, BY, routine).await?,
        (Status::Paused, false) => {
            let queue = &context.removals.queue;
            manage::resume(tx, queue, BY, routine)
                .await
                .at(&named.key)?;
        }
        (_, false) => {
            let warning = "it has stopped after failures; `assent routine resume` starts it again";
            context.log.warn(&named.key, [warning]);
        }
    }
    Ok(())
}

/// What the entry gives as its secret, unless it leaves that out.
fn secret_part(entry: &RoutineEntry) -> Option<&[Part]> {
    let SecretValue(text) = entry.secret.as_ref()?;
    Some(text.0.as_slice()).filter(|parts| !parts.contains(&Part::LeftOut))
}

/// Returns whether the secret is a new one.
async fn set_secret(
    context: &mut Context<'_>,
    routine: &Routine,
    named: &Named<'_, RoutineEntry>,
) -> Result<bool> {
    let key = named.key.join("secret");
    let Some(parts) = secret_part(named.entry) else {
        return Ok(false);
    };
    let nothing = Part::Plain(String::new());
    let parts: Vec<_> = parts.iter().filter(|part| **part != nothing).collect();
    let [Part::Reference(reference)] = parts[..] else {
        return Err(key.fault("a secret is not written out; write env:NAME or @FILE"));
    };
    let secret = context.references.secret(reference).at(&key)?;
    manage::set_secret(&mut context.tx, BY, routine, &secret)
        .await
        .at(&key)
}
