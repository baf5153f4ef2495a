//! Turns a room's events into the gateway's, and fetches the earlier messages of a thread.

use assent_adapter::{
    AccountId, Attachment, BotMessage, Content, Edit, EventId, Inbound, Message, MessageId,
    MessageOrder, Place, Press, Quote, Result, RoomId, Sender, TopicId, Verdict,
};
use matrix_sdk::{
    Client, Room,
    ruma::{OwnedEventId, events::relation::RelationType},
};

use crate::{
    errors,
    event::{ACTION_FIELD, Event},
    files,
    future::SdkFuture,
    mention, rooms, timeline,
};

const UNDECRYPTABLE: &str = "I could not decrypt that message, as its key never reached me. \
                             Please send it again. If that fails too, check that your client \
                             sends to devices that you have not verified.";
const NOT_FETCHED: &str =
    "The homeserver would not show me what that answers. Please send it as a new message.";
const MAX_THREAD_MESSAGES: u32 = 20;

/// Reads a message, an edit that mentions the bot, or a reaction to a prompt. Returns `None` for
/// any other event.
pub async fn read(room: &Room, event: &Event) -> Result<Option<Inbound>> {
    if let Some(target) = event.edit_target() {
        return Box::pin(edit(room, event, target)).await;
    }
    let (content, thread) = if event.is_reaction() {
        let Some((press, thread)) = press(room, event).await? else {
            return Ok(None);
        };
        (Content::Press(press), thread)
    } else if !event.is_message() {
        return Ok(None);
    } else if event.is_undecrypted() {
        let content = Content::Unreadable(UNDECRYPTABLE.to_owned());
        (content, event.thread())
    } else if event.content()["msgtype"] == "m.notice" {
        let notice = BotMessage {
            id: MessageId::new(&event.id),
            author: rooms::display_name(room, &event.sender).await?,
            text: event.body().to_owned(),
            is_verified: false,
        };
        (Content::FromBot(notice), event.thread())
    } else {
        let message = message(room, event).await?;
        let content = message.map_or(Content::Chatter, Content::Message);
        (content, event.thread())
    };
    to_inbound(room, event, thread, content).await.map(Some)
}

async fn edit(room: &Room, edit: &Event, target: OwnedEventId) -> Result<Option<Inbound>> {
    // Other bots stream by edits, so the original is fetched only for an edit that names this one.
    let bot = room.own_user_id();
    let names_bot = edit.applied_to(edit).is_some_and(|new| {
        mention::is_listed(&new, bot) || mention::strip(&new, bot, None).is_some()
    });
    if !names_bot {
        return Ok(None);
    }
    // Homeservers pass on anyone's edit of anyone's message.
    let original = timeline::event(room, &target).await?;
    let original = original.filter(|it| it.sender == edit.sender && it.is_message());
    let Some(edited) = original.and_then(|original| edit.applied_to(&original)) else {
        return Ok(None);
    };
    let Some(mut message) = message(room, &edited).await?.filter(|it| it.mentioned) else {
        return Ok(None);
    };
    message.edit = Some(Edit {
        first_sent_at: edited.time / 1000,
    });
    let content = Content::Message(message);
    to_inbound(room, &edited, edited.thread(), content)
        .await
        .map(Some)
}

/// Stands in for an event that [`read`] keeps failing on.
pub async fn unreadable(room: &Room, event: &Event) -> Result<Inbound> {
    to_inbound(
        room,
        event,
        event.thread(),
        Content::Unreadable(NOT_FETCHED.to_owned()),
    )
    .await
}

/// Reports only that someone wrote. It is used while a message cannot be read yet, since other
/// people's messages may overtake it.
pub fn chatter(room: &Room, event: &Event) -> Inbound {
    Inbound {
        id: EventId::new(&event.id),
        place: Place {
            room: RoomId::new(room.room_id()),
            topic: event.thread().map(TopicId::new),
        },
        direct: false,
        sender: Some(Sender {
            id: AccountId::new(&event.sender),
            name: None,
        }),
        reply_token: None,
        content: Content::Chatter,
    }
}

async fn to_inbound(
    room: &Room,
    event: &Event,
    thread: Option<OwnedEventId>,
    content: Content,
) -> Result<Inbound> {
    let name = rooms::display_name(room, &event.sender).await?;
    Ok(Inbound {
        id: EventId::new(&event.id),
        place: Place {
            room: RoomId::new(room.room_id()),
            topic: thread.map(TopicId::new),
        },
        direct: rooms::is_alone_with(room, &event.sender).await?,
        sender: Some(Sender {
            id: AccountId::new(&event.sender),
            name,
        }),
        reply_token: None,
        content,
    })
}

async fn message(room: &Room, event: &Event) -> Result<Option<Message>> {
    let attachment = file_of(event);
    let typed = match event.content()["msgtype"].as_str() {
        Some("m.text") => true,
        Some("m.emote" | "m.location" | "m.image" | "m.file" | "m.audio" | "m.video") => false,
        // Notices are what bots say.
        _ => return Ok(None),
    };
    // A homeserver can write plain text in any of its users' names.
    let could_be_forged = !event.sealed_by_sender && rooms::is_encrypted(room).await?;
    let secondhand = !typed || could_be_forged;
    let reply_to = match event.reply_target() {
        // With an id, a YES that merely starts a thread under a prompt would pass for one that
        // quotes it.
        Some(id) if event.is_reply_implied() && !secondhand => Some(Quote {
            id: None,
            ..quote_by_id(room, id).await?
        }),
        Some(id) => Some(quote_by_id(room, id).await?),
        None => None,
    };
    let bot = room.own_user_id();
    let stripped = mention::strip(event, bot, rooms::display_name(room, bot).await?.as_deref());
    let answers_bot = reply_to.as_ref().is_some_and(|quote| quote.ours);
    let mentioned = stripped.is_some() || mention::is_listed(event, bot) && !answers_bot;
    // A file with no caption has its name for a body.
    let uncaptioned = attachment
        .as_ref()
        .is_some_and(|file| file.name.as_deref() == Some(event.body()));
    let text = if uncaptioned {
        ""
    } else {
        stripped.as_deref().unwrap_or_else(|| event.body())
    };
    Ok(Some(Message {
        id: Some(MessageId::new(&event.id)),
        order: Some(MessageOrder(event.time)),
        text: text.trim().to_owned(),
        mentioned,
        secondhand,
        reply_to,
        attachments: attachment.into_iter().collect(),
        mentions: mention::of_others(event, bot),
        ..Message::default()
    }))
}

fn file_of(event: &Event) -> Option<Attachment> {
    match event.content()["msgtype"].as_str()? {
        "m.image" | "m.file" | "m.audio" | "m.video" => files::attachment(event.content()),
        _ => None,
    }
}

/// A reaction to one of the bot's prompts, and the thread that the prompt is in.
async fn press(room: &Room, event: &Event) -> Result<Option<(Press, Option<OwnedEventId>)>> {
    let verdict = event.reaction_key().and_then(verdict);
    let Some((verdict, target)) = verdict.zip(event.related("m.annotation")) else {
        return Ok(None);
    };
    let prompt = timeline::event(room, &target)
        .await?
        .filter(|prompt| prompt.sender == room.own_user_id());
    // A prompt from the bot's last device may be closed to this one. The gateway knows it by its
    // id.
    let prompt = prompt
        .filter(|prompt| prompt.content().get(ACTION_FIELD).is_some() || prompt.is_undecrypted());
    let Some(prompt) = prompt else {
        return Ok(None);
    };
    let genuine = prompt.sealed_by_sender || !rooms::is_encrypted(room).await?;
    let action = prompt.content()[ACTION_FIELD]
        .as_str()
        .filter(|_| genuine)
        .map(str::to_owned);
    let press = Press {
        verdict,
        action,
        prompt: Some(MessageId::new(target)),
    };
    Ok(Some((press, prompt.thread())))
}

fn verdict(key: &str) -> Option<Verdict> {
    let presentation_or_skin_tone = |c| matches!(c, '\u{fe0f}' | '\u{1f3fb}'..='\u{1f3ff}');
    match key.trim_end_matches(presentation_or_skin_tone) {
        "✅" | "👍" => Some(Verdict::Yes),
        "❌" | "👎" => Some(Verdict::No),
        _ => None,
    }
}

/// The root of an event's thread, and the latest messages in it that came before the event.
pub fn context<'a>(client: &'a Client, inbound: &'a Inbound) -> SdkFuture<'a, Vec<Quote>> {
    Box::pin(async move {
        let room = rooms::find(client, &inbound.place)?;
        let Some(topic) = &inbound.place.topic else {
            return Ok(Vec::new());
        };
        let root = OwnedEventId::try_from(topic.as_str()).map_err(errors::refused)?;
        let mut latest =
            timeline::related(&room, &root, RelationType::Thread, MAX_THREAD_MESSAGES).await?;
        latest.reverse();
        let earlier = latest
            .into_iter()
            .take_while(|event| event.id != inbound.id.as_str());
        let root = timeline::event(&room, &root).await?;
        quotes(&room, root.into_iter().chain(earlier).collect()).await
    })
}

/// A room's latest messages, oldest first, with those in its threads.
pub fn latest<'a>(client: &'a Client, room: &'a RoomId, limit: u32) -> SdkFuture<'a, Vec<Quote>> {
    Box::pin(async move {
        let room = rooms::find(client, &Place::room(room))?;
        quotes(&room, timeline::latest_messages(&room, limit).await?).await
    })
}

async fn quotes(room: &Room, events: Vec<Event>) -> Result<Vec<Quote>> {
    let mut quotes = Vec::new();
    for event in events {
        if !event.latest_body().is_empty() {
            quotes.push(quote(room, &event).await?);
        }
    }
    Ok(quotes)
}

async fn quote_by_id(room: &Room, id: OwnedEventId) -> Result<Quote> {
    match timeline::event(room, &id).await? {
        Some(event) => quote(room, &event).await,
        None => Ok(Quote {
            id: Some(MessageId::new(id)),
            ..Quote::default()
        }),
    }
}

async fn quote(room: &Room, event: &Event) -> Result<Quote> {
    let name = rooms::display_name(room, &event.sender).await?;
    Ok(Quote {
        id: Some(MessageId::new(&event.id)),
        author: Some(name.unwrap_or_else(|| event.sender.to_string())),
        // A homeserver can write plain text in any of its users' names.
        account: (event.sealed_by_sender || !rooms::is_encrypted(room).await?)
            .then(|| AccountId::new(&event.sender)),
        sent_at: Some(event.time / 1000),
        ours: event.sender == room.own_user_id(),
        text: event.latest_body().to_owned(),
        attachments: file_of(event).into_iter().collect(),
    })
}
