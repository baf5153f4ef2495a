//! Hands the gateway every message, at least once and in each sender's order.
//!
//! The SDK saves its sync token before anyone has seen the events, so the bot keeps a cursor of its
//! own, which moves only past what the gateway has stored. Each connection first reads every room
//! from that cursor up to the SDK's token; the gaps in later syncs are filled the same way. What
//! came before the bot's first start, or before its invite to a room, is never read.
//!
//! A message that cannot be read yet, mostly because its key has not come, waits. It holds back the
//! cursor and that sender's later messages in the room, and nothing else. After
//! [`UNREADABLE_AFTER`] it is handed over as unreadable.

use std::{mem, time::Duration};

use assent_adapter::{ErrorKind, Result, unless_refused};
use futures::{StreamExt, TryStreamExt, stream};
use matrix_sdk::{
    Client, Room,
    config::{SyncSettings, SyncToken},
    ruma::api::client::filter::{Filter, FilterDefinition, RoomEventFilter},
    sync::SyncResponse,
};
use serde::{Deserialize, Serialize};
use tokio::{sync::Notify, time::Instant};

use crate::{
    errors, event::Event, future::SdkFuture, inbound, invites, rooms, stored::StoredValues,
    timeline,
};

pub const CURSOR: &str = "cursor";
const LONG_POLL: Duration = Duration::from_secs(30);
const UNREADABLE_AFTER: Duration = Duration::from_secs(10);
const POLL_WHILE_WAITING: Duration = Duration::from_secs(1);
const ROOMS_AT_ONCE: usize = 8;

/// How far the bot has read, as sync tokens.
#[derive(Serialize, Deserialize)]
struct Cursor {
    /// Nothing from before this is ever read.
    first_start: String,
    /// The gateway has stored every event before this.
    stored_up_to: String,
}

/// Learns the rooms and devices as they now are, and uploads the bot's keys, so that it can send.
pub async fn start(client: &Client, stored: &StoredValues) -> Result<()> {
    let now = sync(client, Duration::ZERO).await?.next_batch;
    cursor(stored, &now).await.map(drop)
}

pub fn listen<'a>(client: &'a Client, stored: &'a StoredValues) -> SdkFuture<'a, ()> {
    Box::pin(async move {
        let synced = Notify::new();
        tokio::select! {
            ended = read(client, stored, &synced) => ended,
            never = invites::accept(client, &synced) => match never {},
        }
    })
}

async fn read(client: &Client, stored: &StoredValues, synced: &Notify) -> Result<()> {
    let now = sync(client, Duration::ZERO).await?.next_batch;
    let cursor = cursor(stored, &now).await?;
    let mut events = EventQueue {
        stored,
        position: cursor.stored_up_to.clone(),
        cursor,
        queue: Vec::new(),
    };
    events.catch_up(client, now).await?;
    stored.host.connected();
    loop {
        synced.notify_one();
        events.hand_over().await?;
        let timeout = if events.queue.is_empty() {
            LONG_POLL
        } else {
            POLL_WHILE_WAITING
        };
        events
            .enqueue_sync(client, sync(client, timeout).await?)
            .await?;
    }
}

async fn cursor(stored: &StoredValues, now: &str) -> Result<Cursor> {
    if let Some(cursor) = stored.recall(CURSOR).await? {
        return Ok(cursor);
    }
    let cursor = Cursor {
        first_start: now.to_owned(),
        stored_up_to: now.to_owned(),
    };
    stored.remember(CURSOR, &cursor).await?;
    Ok(cursor)
}

async fn sync(client: &Client, timeout: Duration) -> Result<SyncResponse> {
    let mut filter = FilterDefinition::with_lazy_loading();
    filter.presence = Filter::ignore_all();
    filter.room.ephemeral = RoomEventFilter::ignore_all();
    let settings = SyncSettings::new()
        .token(SyncToken::ReusePrevious)
        .filter(filter.into())
        .timeout(timeout);
    Box::pin(client.sync_once(settings))
        .await
        .map_err(errors::sdk)
}

/// The events that have been read from the homeserver, and not yet handed to the gateway.
struct EventQueue<'a> {
    stored: &'a StoredValues,
    cursor: Cursor,
    /// The sync token up to which events have been queued.
    position: String,
    queue: Vec<Queued>,
}

struct Queued {
    room: Room,
    event: Event,
    /// A sync token from which it would be read again.
    after: String,
    give_up_at: Instant,
}

impl EventQueue<'_> {
    async fn catch_up(&mut self, client: &Client, now: String) -> Result<()> {
        let missed: Vec<_> = stream::iter(client.joined_rooms())
            .map(async |room| {
                timeline::between(&room, &self.position, &now)
                    .await
                    .map(|events| (room, events))
            })
            .buffered(ROOMS_AT_ONCE)
            .try_collect()
            .await?;
        for (room, events) in missed {
            self.enqueue(&room, events, &now).await?;
        }
        self.position = now;
        Ok(())
    }

    async fn enqueue_sync(&mut self, client: &Client, response: SyncResponse) -> Result<()> {
        let now = response.next_batch;
        for (id, update) in response.rooms.joined {
            let Some(room) = client.get_room(&id) else {
                continue;
            };
            let events = if update.timeline.limited {
                timeline::between(&room, &self.position, &now).await?
            } else {
                update
                    .timeline
                    .events
                    .iter()
                    .filter_map(Event::read)
                    .collect()
            };
            self.enqueue(&room, events, &now).await?;
        }
        self.position = now;
        Ok(())
    }

    async fn enqueue(&mut self, room: &Room, mut events: Vec<Event>, now: &str) -> Result<()> {
        let bot = room.own_user_id();
        if events.iter().any(|event| event.joins(bot)) {
            rooms::follow_upgrade(room, &*self.stored.host).await?;
            // Clients start a chat by sending the invite and the first message together, before the
            // bot can join.
            events = timeline::between(room, &self.cursor.first_start, now).await?;
        }
        events.retain(|event| {
            let is_read =
                event.is_message() || event.is_reaction() || event.edit_target().is_some();
            is_read && event.sender != bot
        });
        let give_up_at = Instant::now() + UNREADABLE_AFTER;
        let queued = |event| Queued {
            room: room.clone(),
            event,
            after: self.position.clone(),
            give_up_at,
        };
        self.queue.extend(events.into_iter().map(queued));
        Ok(())
    }

    async fn hand_over(&mut self) -> Result<()> {
        // Taken once, so that the time spent on a long backlog does not count as waiting.
        let now = Instant::now();
        for mut next in mem::take(&mut self.queue) {
            let is_before = |held: &Queued| {
                held.event.sender == next.event.sender && held.room.room_id() == next.room.room_id()
            };
            if self.queue.iter().any(is_before) || !self.try_hand_over(&mut next, now).await? {
                if next.event.is_message() {
                    self.stored
                        .host
                        .receive(inbound::chatter(&next.room, &next.event))
                        .await?;
                }
                self.queue.push(next);
            }
        }
        let stored_up_to = self
            .queue
            .first()
            .map_or(&self.position, |oldest| &oldest.after);
        if self.cursor.stored_up_to != *stored_up_to {
            self.cursor.stored_up_to.clone_from(stored_up_to);
            self.stored.remember(CURSOR, &self.cursor).await?;
        }
        Ok(())
    }

    /// Whether the event is done with.
    async fn try_hand_over(&self, next: &mut Queued, now: Instant) -> Result<bool> {
        let Queued {
            room,
            event,
            give_up_at,
            ..
        } = next;
        let may_wait = now < *give_up_at;
        if event.is_undecrypted() {
            match timeline::decrypt(room, event).await {
                Some(decrypted) => *event = decrypted,
                None if may_wait => return Ok(false),
                None => {}
            }
        }
        let inbound = match inbound::read(room, event).await {
            Ok(inbound) => inbound,
            Err(error) if error.kind == ErrorKind::BadSettings => return Err(error),
            Err(_) if may_wait => return Ok(false),
            Err(error) => {
                tracing::warn!(room = %room.room_id(), %error, "could not read an event");
                unless_refused(inbound::unreadable(room, event).await)?
            }
        };
        if let Some(inbound) = inbound {
            let inbound = assent_adapter::with_question_as_token(inbound);
            self.stored.host.receive(inbound).await?;
        }
        Ok(true)
    }
}
