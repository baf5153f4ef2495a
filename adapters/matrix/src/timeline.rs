//! Reads a room's events from the homeserver, decrypted where the bot has the key.

use assent_adapter::{Result, unless_refused};
use matrix_sdk::{
    Room,
    room::{IncludeRelations, MessagesOptions, RelationsOptions},
    ruma::{
        EventId,
        api::Direction,
        events::{relation::RelationType, room::history_visibility::HistoryVisibility},
    },
};

use crate::{errors, event::Event};

const PAGE_SIZE: u32 = 100;
const EVENTS_PER_MESSAGE: u32 = 5;
/// How far back the bot reads in one room after an absence.
const MAX_MISSED: usize = 10_000;

/// Fetches one event. Returns `None` if it is gone, or hidden from the bot.
pub async fn event(room: &Room, id: &EventId) -> Result<Option<Event>> {
    let event = unless_refused(room.event(id, None).await.map_err(errors::sdk))?;
    Ok(event.as_ref().and_then(Event::read))
}

/// The latest events with that relation to another, newest first.
pub async fn related(
    room: &Room,
    to: &EventId,
    relation: RelationType,
    limit: u32,
) -> Result<Vec<Event>> {
    let options = RelationsOptions {
        dir: Direction::Backward,
        limit: Some(limit.into()),
        include_relations: IncludeRelations::RelationsOfType(relation),
        ..Default::default()
    };
    let page = unless_refused(
        room.relations(to.to_owned(), options)
            .await
            .map_err(errors::sdk),
    )?;
    Ok(page
        .iter()
        .flat_map(|page| &page.chunk)
        .filter_map(Event::read)
        .collect())
}

/// Up to `limit` messages among a room's latest events, oldest first. If the room hides its history
/// from newcomers, only those since its members last changed, which everyone there may read.
pub async fn latest_messages(room: &Room, limit: u32) -> Result<Vec<Event>> {
    let mut options = MessagesOptions::backward();
    // Edits, reactions and changes of state are events too.
    options.limit = (limit * EVENTS_PER_MESSAGE).into();
    let page = room.messages(options).await.map_err(errors::sdk)?;
    let is_open_to_newcomers = matches!(
        room.history_visibility_or_default(),
        HistoryVisibility::Shared | HistoryVisibility::WorldReadable
    );
    let events = page.chunk.iter().filter_map(Event::read);
    let events = events.take_while(|event| is_open_to_newcomers || !event.is("m.room.member"));
    let readable = events.filter(|event| event.is_message() && !event.is_undecrypted());
    let mut messages: Vec<_> = readable.take(limit as usize).collect();
    messages.reverse();
    Ok(messages)
}

/// What happened between two sync tokens, oldest first, but nothing from before the bot was
/// invited.
pub async fn between(room: &Room, earlier: &str, later: &str) -> Result<Vec<Event>> {
    let mut events = Vec::new();
    let mut from = Some(later.to_owned()).filter(|later| later != earlier);
    while let Some(token) = from.take() {
        let mut options = MessagesOptions::backward().from(token.as_str());
        options.to = Some(earlier.to_owned());
        options.limit = PAGE_SIZE.into();
        let Some(page) = unless_refused(room.messages(options).await.map_err(errors::sdk))? else {
            tracing::warn!(
                room = %room.room_id(),
                "the homeserver refused a room's missed messages"
            );
            break;
        };
        from = page.end.filter(|end| *end != token);
        for event in page.chunk.iter().filter_map(Event::read) {
            let is_first = event.adds_member(room.own_user_id());
            events.push(event);
            if is_first {
                from = None;
                break;
            }
        }
        if events.len() >= MAX_MISSED && from.take().is_some() {
            tracing::warn!(
                room = %room.room_id(),
                "skipping what came before the last {MAX_MISSED} missed events"
            );
        }
    }
    events.reverse();
    Ok(events)
}

/// Tries an undecrypted event again. `None` if its key has still not come.
pub async fn decrypt(room: &Room, event: &Event) -> Option<Event> {
    let again = room
        .decrypt_event(event.raw.cast_ref_unchecked(), None)
        .await
        .ok()?;
    Event::read(&again).filter(|event| !event.is_undecrypted())
}
