//! Rooms. One is known by its bot and its id, so that a new name keeps its memory and its routines.

use std::collections::BTreeMap;

use assent_adapter::RoomId;
use assent_base::{error::Error, text::with_unix_line_ends};
use assent_core::{
    audit::Actor,
    delivery::bots::{self, Bot},
    tenancy::{
        ToolLimit,
        rooms::{self, NamedRoom},
    },
};
use assent_gate::rule_check;
use assent_store::Tx;

use super::{
    context::{Context, Named, by_name},
    roster::Roster,
    tool_list::ToolList,
};
use crate::{
    admin::{self, rooms::RoomChange},
    settings_file::{
        fault::{At, Key, Result},
        format::{RoomEntry, Scalar, Settings, Text},
    },
};

/// A room of the file's, and the group that it is.
struct Wanted<'a> {
    name: String,
    named: Named<'a, RoomEntry>,
    bot: &'a Bot,
    id: RoomId,
}

impl Wanted<'_> {
    fn is(&self, room: &NamedRoom) -> bool {
        room.bot_id == self.bot.id && room.room == self.id
    }
}

pub async fn export(tx: &mut Tx, roster: &Roster) -> Result<BTreeMap<String, RoomEntry>> {
    let bots = bots::all(tx).await?;
    let entry = |room: &NamedRoom| (room.name.clone(), entry_of(room, &bots));
    Ok(roster.rooms.values().map(entry).collect())
}

fn entry_of(room: &NamedRoom, bots: &[Bot]) -> RoomEntry {
    let bot = bots.iter().find(|bot| bot.id == room.bot_id);
    RoomEntry {
        bot: bot.map(|bot| bot.name.clone()).unwrap_or_default(),
        id: Scalar(room.room.to_string()),
        tools: room.tools.patterns().map(<[String]>::to_vec),
        instructions: room.instructions.as_deref().map(Text::literal),
    }
}

pub fn find_bot<'a>(bots: &'a [Bot], name: &str) -> Option<&'a Bot> {
    let name = name.trim();
    bots.iter().find(|bot| bot.name.eq_ignore_ascii_case(name))
}

pub async fn apply(
    context: &mut Context<'_>,
    settings: &Settings,
    tools: &ToolList<'_>,
) -> Result<()> {
    let org = context.org();
    let bots = bots::all(&mut context.tx).await?;
    let wanted = read(settings, &bots)?;
    let stored = rooms::all(&mut context.tx, org).await?;
    for room in &stored {
        let heir = wanted.iter().find(|it| it.name == room.name);
        let Some(heir) = heir.filter(|heir| !heir.is(room)) else {
            continue;
        };
        if wanted.iter().any(|it| it.is(room)) {
            // It gets its own new name below, and two rooms may be swapping theirs.
            let meanwhile = room.id.to_string();
            rooms::name(&mut context.tx, org, room.bot_id, &room.room, &meanwhile).await?;
        } else if context.prunes {
            remove(context, room).await?;
        } else {
            return Err(heir.named.key.join("id").fault(format!(
                "#{} is now the group {}; write that id, or remove that room with --prune",
                room.name, room.room
            )));
        }
    }
    for room in &wanted {
        let stored = stored.iter().find(|it| room.is(it));
        let now = apply_one(context, room, stored, tools).await?;
        let old = stored.map(|room| entry_of(room, &bots));
        let new = entry_of(&now, &bots);
        let earlier_name = stored.map(|it| &it.name).filter(|it| **it != now.name);
        if old.as_ref() != Some(&new) || earlier_name.is_some() {
            let change = context
                .log
                .record("rooms", &now.name, old.as_ref(), Some(&new));
            let note = earlier_name.map(|name| format!("it was named {name}"));
            change.notes.extend(note);
        }
    }
    Ok(())
}

fn read<'a>(settings: &'a Settings, bots: &'a [Bot]) -> Result<Vec<Wanted<'a>>> {
    let clean = |name: &str| Ok::<_, Error>(rooms::key(name));
    let mut all: Vec<Wanted<'a>> = Vec::new();
    for (name, named) in by_name("rooms", &settings.rooms, clean)? {
        let RoomEntry { bot, id, .. } = named.entry;
        let Some(bot) = find_bot(bots, bot) else {
            let words = format!("there is no bot named {bot}; `assent bot list` shows them");
            return Err(named.key.join("bot").fault(words));
        };
        let id = RoomId::new(id.0.trim());
        let twin = all.iter().find(|it| it.bot.id == bot.id && it.id == id);
        let refusal = match twin {
            Some(twin) => Some(format!("the room {} has this id too", twin.name)),
            None if id.as_str().is_empty() => Some("`!room` shows a group's id".to_owned()),
            None => None,
        };
        if let Some(refusal) = refusal {
            return Err(named.key.join("id").fault(refusal));
        }
        all.push(Wanted {
            name,
            named,
            bot,
            id,
        });
    }
    Ok(all)
}

async fn apply_one(
    context: &mut Context<'_>,
    wanted: &Wanted<'_>,
    stored: Option<&NamedRoom>,
    tools: &ToolList<'_>,
) -> Result<NamedRoom> {
    let Named { name, key, entry } = &wanted.named;
    let room = match stored {
        Some(room) if room.name == wanted.name => room.clone(),
        _ => {
            let Context { admin, tx, .. } = context;
            let named = admin::rooms::name_in(admin, tx, wanted.bot, &wanted.id, name).await;
            named.at(key)?
        }
    };
    let limit = match &entry.tools {
        Some(typed) => read_limit(context, typed, &room, tools, &key.join("tools"))?,
        None => ToolLimit::default(),
    };
    let key = key.join("instructions");
    let instructions = match &entry.instructions {
        Some(text) => context.references.text(text).at(&key)?,
        None => String::new(),
    };
    let instructions = with_unix_line_ends(instructions.trim());
    if limit == room.tools && instructions == room.instructions.as_deref().unwrap_or_default() {
        return Ok(room);
    }
    let change = RoomChange {
        tools: Some(limit),
        instructions: Some(instructions),
    };
    let set = admin::rooms::set_in(&context.admin, &mut context.tx, &room, change).await;
    Ok(set.at(&key)?.into_made()?)
}

/// A pattern that the room has already is never refused, as its tool may have gone since.
fn read_limit(
    context: &mut Context<'_>,
    typed: &[String],
    room: &NamedRoom,
    tools: &ToolList<'_>,
    key: &Key,
) -> Result<ToolLimit> {
    let (limit, _) = rule_check::read_limit(typed, &[]).at(key)?;
    let stored = room.tools.patterns().unwrap_or_default();
    for pattern in limit.patterns().unwrap_or_default() {
        let problem = rule_check::of_firewall_rule(pattern, &tools.tools);
        let Some(problem) = problem.filter(|_| !tools.cannot_check(pattern)) else {
            continue;
        };
        let warning = if stored.contains(pattern) {
            problem.to_string()
        } else {
            problem.into_warning().at(key)?
        };
        context.log.warn(key, [warning]);
    }
    Ok(limit)
}

pub async fn prune(context: &mut Context<'_>, all: &Roster, left: &Roster) -> Result<()> {
    for (name, room) in &all.rooms {
        if !left.rooms.contains_key(name) {
            remove(context, room).await?;
        }
    }
    Ok(())
}

async fn remove(context: &mut Context<'_>, room: &NamedRoom) -> Result<()> {
    let tx = &mut context.tx;
    let old = entry_of(room, &bots::all(tx).await?);
    let ended = context.removals.room_in(tx, Actor::Operator, room).await?;
    context
        .log
        .record("rooms", &room.name, Some(&old), None)
        .ended = ended;
    Ok(())
}
