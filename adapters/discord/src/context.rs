//! Fetches the earlier messages of a thread or a channel, and turns messages into quotes.

use assent_adapter::{
    AccountId, Attachment, Content, Inbound, MessageId, Quote, Result, RoomId, unless_refused,
};
use reqwest::Method;
use serde_json::Value;
use serenity::all::{ChannelId, UserId};

use crate::{
    api::{Api, fetch},
    route::Route,
    text,
    wire::{self, Body, Message, parse_id},
};

/// How many messages follow the root.
const MAX_THREAD_MESSAGES: usize = 20;
/// Where embeds and components keep words, in the order shown.
const TEXT_FIELDS: [&str; 11] = [
    "author",
    "title",
    "name",
    "value",
    "url",
    "description",
    "content",
    "text",
    "fields",
    "components",
    "footer",
];

pub async fn thread(api: &Api, me: UserId, event: &Inbound) -> Result<Vec<Quote>> {
    let (Some(topic), Content::Message(_)) = (&event.place.topic, &event.content) else {
        return Ok(Vec::new());
    };
    let parent: ChannelId = parse_id(event.place.room.as_str())?;
    let thread: ChannelId = parse_id(topic.as_str())?;
    let query = [
        ("before", event.id.to_string()),
        ("limit", MAX_THREAD_MESSAGES.to_string()),
    ];
    let request = api
        .request(Method::GET, Route::ChannelMessages { channel_id: thread })
        .query(&query);
    let mut messages: Vec<Message> = fetch(request).await?;
    // A thread shares its root's id. The root is in the parent channel, or for a forum's post in
    // the thread itself.
    let message_id = thread.get().into();
    for channel_id in [parent, thread] {
        if !messages.iter().any(|message| message.id == message_id) {
            let route = Route::ChannelMessage {
                channel_id,
                message_id,
            };
            messages.extend(unless_refused(api.get(route).await)?);
        }
    }
    messages.retain(|message| message.id.to_string() != event.id.as_str());
    Ok(quotes(messages, me))
}

/// A channel's latest messages, oldest first. Those in its threads are not among them.
pub async fn latest(api: &Api, me: UserId, room: &RoomId, limit: u32) -> Result<Vec<Quote>> {
    let channel_id = parse_id(room.as_str())?;
    let request = api
        .request(Method::GET, Route::ChannelMessages { channel_id })
        .query(&[("limit", limit)]);
    Ok(quotes(fetch(request).await?, me))
}

fn quotes(mut messages: Vec<Message>, me: UserId) -> Vec<Quote> {
    messages.sort_by_key(|message| message.id);
    messages
        .iter()
        .map(|message| quote(message, me))
        .filter(|quote| !quote.text.is_empty())
        .collect()
}

pub fn quote(message: &Message, me: UserId) -> Quote {
    let forwarded = message.message_snapshots.first();
    let body = forwarded.map_or(&message.body, |forwarded| &forwarded.message);
    Quote {
        id: Some(MessageId::new(message.id)),
        author: Some(message.author.name()),
        account: Some(AccountId::new(message.author.id)),
        sent_at: Some(message.id.created_at().unix_timestamp()),
        ours: message.author.id == me,
        text: text::readable(&full_text(body), &message.mentions, &[]),
        attachments: body.attachments.iter().map(attachment).collect(),
    }
}

pub fn attachment(file: &wire::Attachment) -> Attachment {
    Attachment {
        name: Some(file.filename.clone()),
        media_type: file.content_type.clone(),
        size: Some(file.size),
        handle: file.url.clone(),
    }
}

/// All that a message shows: an alert keeps its substance in embeds or components.
pub fn full_text(body: &Body) -> String {
    let files = body
        .attachments
        .iter()
        .map(|file| format!("[file: {}]", file.filename));
    let lines = [body.content.clone()]
        .into_iter()
        .chain(words(&body.embeds))
        .chain(words(&body.components))
        .chain(files);
    lines
        .filter(|line| !line.trim().is_empty())
        .collect::<Vec<_>>()
        .join("\n")
}

fn words(node: &Value) -> Vec<String> {
    match node {
        Value::String(text) => vec![text.clone()],
        Value::Array(nodes) => nodes.iter().flat_map(words).collect(),
        Value::Object(_) => TEXT_FIELDS
            .iter()
            .flat_map(|field| words(&node[field]))
            .collect(),
        _ => Vec::new(),
    }
}
