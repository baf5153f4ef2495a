//! What a watching routine's check needs from its chat platform.

use std::{collections::BTreeMap, sync::Arc};

use assent_adapter::{Overhears, Platform};
use assent_core::{
    delivery::bots,
    tenancy::{
        BotId,
        rooms::{self, NamedRoom},
    },
};
use assent_routines::{Routine, Trigger, storage};

use super::{
    context::{Preparation, by_name},
    rooms::find_bot,
    routines::clean_name,
};
use crate::{
    admin,
    settings_file::{
        fault::{At, Result},
        format::Settings,
    },
};

/// Asks the platform of each new or changed watch whose messages its bot hears. An entry that names
/// nothing is passed over, and refused later.
pub async fn prepare(
    preparation: &Preparation<'_>,
    settings: &Settings,
    platforms: &[Arc<dyn Platform>],
) -> Result<BTreeMap<BotId, Overhears>> {
    let mut store = preparation.store;
    let bots = bots::all(&mut store).await?;
    let mut stored = Vec::new();
    let mut stored_rooms = Vec::new();
    if let Some(org) = preparation.org {
        stored = storage::all(&mut store, org).await?;
        stored_rooms = rooms::all(&mut store, org).await?;
    }
    let mut overheard = BTreeMap::new();
    for (name, named) in by_name("routines", &settings.routines, clean_name)? {
        let entry = named.entry;
        if entry.watch.is_none() {
            continue;
        }
        let room = rooms::key(&entry.room);
        let in_file = settings.rooms.iter().find(|it| rooms::key(it.0) == room);
        let bot = match in_file {
            Some((_, room)) => find_bot(&bots, &room.bot).map(|bot| bot.id),
            None => stored_rooms
                .iter()
                .find(|it| it.name == room)
                .map(|it| it.bot_id),
        };
        let Some(bot) = bot.filter(|bot| !overheard.contains_key(bot)) else {
            continue;
        };
        let is_unchanged = |routine: &Routine| {
            let Trigger::Watch { from, .. } = &routine.definition.trigger else {
                return false;
            };
            let is_its_room = |it: &NamedRoom| Some(it.id) == routine.room && it.bot_id == bot;
            routine.name == name
                && from.iter().eq(entry.from.iter().map(|it| &it.0))
                && stored_rooms.iter().any(is_its_room)
        };
        if !stored.iter().any(is_unchanged) {
            let heard = admin::routines::overhears(store, platforms, bot).await;
            overheard.insert(bot, heard.at(&named.key.join("watch"))?);
        }
    }
    Ok(overheard)
}
