//! Fetches the messages that came while the bot had no session. Snowflakes count time, so one
//! cursor serves for every channel.

use std::time::Duration;

use assent_adapter::{Error, ErrorKind, Result, unless_refused};
use jiff::Timestamp;
use reqwest::Method;
use serde::{Deserialize, de::DeserializeOwned};
use serde_json::Value;
use serenity::all::{ChannelId, ChannelType, GuildId, MessageId};

use crate::{
    api::fetch,
    inbound,
    route::Route,
    state::BotState,
    wire::{Channel, Message, WithId},
};

/// Older messages are left unanswered. It is also well within the time for which the host knows a
/// repeat.
const MAX_CATCH_UP: Duration = Duration::from_secs(12 * 60 * 60);
/// Events from different servers may arrive out of order by this much, in milliseconds.
const OVERLAP_MILLIS: u64 = 5000;
const PAGE_SIZE: usize = 100;
const MAX_PAGES: usize = 10;
const MAX_RATE_LIMIT_WAITS: usize = 3;
const MAX_RATE_LIMIT_WAIT: Duration = Duration::from_secs(30);
const DISCORD_EPOCH: u64 = 1_420_070_400_000;
/// A snowflake's low bits, under its milliseconds.
const SERIAL_BITS: u32 = 22;

#[derive(Deserialize)]
struct ActiveThreads {
    threads: Vec<Channel>,
}

/// The least id that a message of this age can have.
pub fn snowflake_ago(age: Duration) -> MessageId {
    let millis = u64::try_from((Timestamp::now() - age).as_millisecond()).unwrap_or(0);
    MessageId::new((millis.saturating_sub(DISCORD_EPOCH) << SERIAL_BITS).max(1))
}

/// Fetches the missed messages, if a session was lost. The cursor moves only once every channel is
/// done, so a failure part-way loses nothing.
pub async fn if_behind(bot: &BotState) -> Result<()> {
    let (cursor, direct_chats) = {
        let state = bot.progress.state().await;
        let Some(cursor) = state.cursor.filter(|_| state.behind) else {
            return Ok(());
        };
        (cursor, state.direct_chats.clone())
    };
    let overlapped = cursor.get().saturating_sub(OVERLAP_MILLIS << SERIAL_BITS);
    let since = MessageId::new(overlapped.max(snowflake_ago(MAX_CATCH_UP).get()));
    // What comes from now on also comes through the new session.
    let began = snowflake_ago(Duration::ZERO);
    let mut latest = since;
    for channel in direct_chats.into_iter().rev() {
        latest = latest.max(replay(bot, None, channel, since).await?);
    }
    let guilds: Option<Vec<WithId<GuildId>>> = get(bot, Route::UserMeGuilds, &[]).await?;
    for WithId { id: guild_id } in guilds.into_iter().flatten() {
        let channels: Option<Vec<Channel>> =
            get(bot, Route::GuildChannels { guild_id }, &[]).await?;
        let active: Option<ActiveThreads> =
            get(bot, Route::GuildThreadsActive { guild_id }, &[]).await?;
        let threads = active.into_iter().flat_map(|active| active.threads);
        for channel in channels.into_iter().flatten().chain(threads) {
            // A forum's messages are all in its threads.
            if channel.last_message_id > Some(since) && channel.kind != ChannelType::Forum {
                bot.channel_cache.insert_channel(&channel).await;
                latest = latest.max(replay(bot, Some(guild_id), channel.id, since).await?);
            }
        }
    }
    {
        let mut state = bot.progress.state().await;
        state.advance_cursor(latest.min(began));
        state.behind = false;
    }
    bot.progress.save().await
}

/// Stores a channel's messages, oldest first, and returns the id of the last.
async fn replay(
    bot: &BotState,
    guild_id: Option<GuildId>,
    channel_id: ChannelId,
    mut after: MessageId,
) -> Result<MessageId> {
    for _ in 0..MAX_PAGES {
        let query = [
            ("after", after.to_string()),
            ("limit", PAGE_SIZE.to_string()),
        ];
        let page: Vec<Value> = get(bot, Route::ChannelMessages { channel_id }, &query)
            .await?
            .unwrap_or_default();
        let is_last = page.len() < PAGE_SIZE;
        let mut messages: Vec<Message> = page.into_iter().filter_map(inbound::parse).collect();
        messages.sort_by_key(|message| message.id);
        for message in messages {
            after = message.id;
            let message = Message {
                guild_id,
                ..message
            };
            inbound::message(bot, &message).await?;
        }
        if is_last {
            return Ok(after);
        }
    }
    tracing::warn!(
        %channel_id,
        "too many messages were missed in a channel; the later ones are left unread"
    );
    Ok(after)
}

/// Waits out a short rate limit, since starting over would only meet it again.
async fn get<T: DeserializeOwned>(
    bot: &BotState,
    route: Route<'_>,
    query: &[(&str, String)],
) -> Result<Option<T>> {
    let request = || fetch(bot.api.request(Method::GET, route).query(query));
    for _ in 0..MAX_RATE_LIMIT_WAITS {
        let wait = match request().await {
            Err(Error {
                kind: ErrorKind::TryLater(Some(wait)),
                ..
            }) if wait <= MAX_RATE_LIMIT_WAIT => wait,
            result => return unless_refused(result),
        };
        tokio::time::sleep(wait).await;
    }
    unless_refused(request().await)
}
