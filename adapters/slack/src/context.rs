//! Fetches the messages of a thread that came before an event, and the latest of a channel.

use assent_adapter::{
    AccountId, Content, Inbound, Message, MessageId, MessageOrder, Quote, Result, RoomId,
};
use serde_json::{Value, json};

use crate::{
    api::Api,
    inbound::{BotIdentity, files, order},
    names::{self, Names},
    text,
};

/// How many messages follow the root.
const MAX_THREAD_MESSAGES: usize = 20;
/// Slack gives a thread from its start, so its end is found by paging.
const PAGE_SIZE: usize = 200;
const MAX_PAGES: usize = 5;
const MICROS_PER_SECOND: i64 = 1_000_000;

/// The thread's root and its latest messages before the event, oldest first.
pub async fn thread(api: &Api, me: &BotIdentity, event: &Inbound) -> Result<Vec<Quote>> {
    let (Some(root), Content::Message(Message { id: Some(ts), .. })) =
        (&event.place.topic, &event.content)
    else {
        return Ok(Vec::new());
    };
    if root.as_str() == ts.as_str() {
        return Ok(Vec::new());
    }
    let mut request =
        json!({ "channel": event.place.room, "ts": root, "latest": ts, "limit": PAGE_SIZE });
    let mut messages = Vec::new();
    for _ in 0..MAX_PAGES {
        let page = match api.call("conversations.replies", &request).await {
            Ok(page) => page,
            // Some apps get one page a minute, and the root is worth more than an error.
            Err(_) if !messages.is_empty() => break,
            Err(error) => return Err(error),
        };
        // Each page starts with the root again.
        let after = messages.last().and_then(position);
        let fresh =
            |message: &&Value| after < position(message) && position(message) < order(ts.as_str());
        messages.extend(text::items(&page["messages"]).filter(fresh).cloned());
        match page["response_metadata"]["next_cursor"].as_str() {
            Some(cursor) if !cursor.is_empty() => request["cursor"] = cursor.into(),
            _ => break,
        }
    }
    if messages.len() > MAX_THREAD_MESSAGES + 1 {
        messages.drain(1..messages.len() - MAX_THREAD_MESSAGES);
    }
    Ok(quotes(api, me, &messages).await)
}

/// The latest messages at the top of a channel, oldest first. Replies in threads are not among
/// them.
pub async fn latest(api: &Api, me: &BotIdentity, room: &RoomId, limit: u32) -> Result<Vec<Quote>> {
    let request = json!({ "channel": room, "limit": limit });
    let page = api.call("conversations.history", &request).await?;
    let mut messages: Vec<_> = text::items(&page["messages"]).cloned().collect();
    messages.sort_by_key(position);
    Ok(quotes(api, me, &messages).await)
}

async fn quotes(api: &Api, me: &BotIdentity, messages: &[Value]) -> Vec<Quote> {
    let names = names_in(api, messages).await;
    let quotes = messages.iter().map(|message| quote(me, message, &names));
    quotes.collect()
}

fn position(message: &Value) -> Option<MessageOrder> {
    order(message["ts"].as_str()?)
}

/// The names of the people who wrote these, and of those whom they mention.
async fn names_in(api: &Api, messages: &[Value]) -> Names {
    let texts: Vec<_> = messages.iter().map(text::full_text).collect();
    let mut people: Vec<_> = messages
        .iter()
        .filter(|message| message["bot_id"].is_null())
        .filter_map(|message| message["user"].as_str())
        .collect();
    people.extend(texts.iter().flat_map(|text| names::mentioned_in(text)));
    Names::of(api, people).await
}

fn quote(me: &BotIdentity, message: &Value, names: &Names) -> Quote {
    let user = message["user"].as_str();
    let bot = message["username"]
        .as_str()
        .or(message["bot_profile"]["name"].as_str());
    let person = user.map(|user| names.get(user).unwrap_or(user));
    let mut attachments = files(message);
    attachments.extend(text::items(&message["attachments"]).flat_map(files));
    Quote {
        id: message["ts"].as_str().map(MessageId::new),
        author: bot.or(person).map(str::to_owned),
        account: user.or(message["bot_id"].as_str()).map(AccountId::new),
        sent_at: position(message).map(|micros| micros.0 / MICROS_PER_SECOND),
        ours: user == Some(&me.user),
        text: names.added_to(&text::full_text(message)),
        attachments,
    }
}
