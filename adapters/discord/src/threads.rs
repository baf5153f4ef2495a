//! Where the answer to a message in a server goes: in a reply to it, or in a thread under it.

use assent_adapter::{Content, Inbound, Message, MessageId, Place, ReplyPlace, RoomId};
use reqwest::Method;
use serde_json::json;
use serenity::all::{self as discord, ChannelId};

use crate::{api, route::Route, state::BotState, token::Question, wire};

/// Discord allows 100 characters, which this many are however it counts them.
const MAX_NAME_CHARS: usize = 50;
/// For a question that has no words, such as a picture.
const DEFAULT_NAME: &str = "assent";
const ARCHIVE_AFTER_MINUTES: u32 = 1440;

/// Moves a question at the top of a channel into a new thread, if the bot opens threads and may.
/// Any other message there gets the token with which its answer replies to it.
pub async fn choose_place(bot: &BotState, source: &wire::Message, event: &mut Inbound) {
    let Content::Message(message) = &event.content else {
        return;
    };
    if event.direct || event.place.topic.is_some() {
        return;
    }
    if bot.opens_threads
        && starts_conversation(message)
        && !bot.host.is_answer(&message.text)
        && let Some(thread) = open(bot, source.channel_id, source.id, &message.text).await
    {
        event.place = thread;
    } else {
        event.reply_token = Some(Question::Message(source.id).to_token());
    }
}

/// A command may be about the channel itself, and a reply to the bot may be a YES to its prompt. An
/// edit may be of a message that was answered before, and would leave its thread empty.
fn starts_conversation(message: &Message) -> bool {
    let answers_bot = message.reply_to.as_ref().is_some_and(|quote| quote.ours);
    let is_command = message.text.starts_with(['/', '!']);
    message.mentioned && !answers_bot && !is_command && message.edit.is_none()
}

/// A thread under the message, if the bot opens threads and may, or else replies to it.
pub async fn under(bot: &BotState, room: &RoomId, message: &MessageId, title: &str) -> ReplyPlace {
    let channel_id = wire::parse_id(room.as_str());
    let message_id = wire::parse_id(message.as_str());
    let (Ok(channel_id), Ok(message_id)) = (channel_id, message_id) else {
        return Place::room(room).into();
    };
    if bot.opens_threads
        && let Some(thread) = open(bot, channel_id, message_id, title).await
    {
        return thread.into();
    }
    ReplyPlace::replies(room, Question::Message(message_id).to_token())
}

async fn open(
    bot: &BotState,
    channel_id: ChannelId,
    message_id: discord::MessageId,
    question: &str,
) -> Option<Place> {
    let route = Route::MessageThreads {
        channel_id,
        message_id,
    };
    let first_line = question.trim().lines().next().unwrap_or(DEFAULT_NAME);
    let name: String = first_line.chars().take(MAX_NAME_CHARS).collect();
    let body = json!({ "name": name, "auto_archive_duration": ARCHIVE_AFTER_MINUTES });
    if let Err(error) = api::send(bot.api.request(Method::POST, route).json(&body)).await {
        tracing::warn!(%error, "could not open a thread");
    }
    // A thread has its message's id. It may exist despite an error, as when an event is replayed.
    let thread = ChannelId::new(message_id.get());
    bot.channel_cache.place(&bot.api, thread).await.ok()?
}
