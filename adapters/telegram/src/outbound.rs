//! The requests that put something in a chat.

use std::str::FromStr;

use assent_adapter::{
    Button, Error, ErrorKind, File, MessageId, Part, Place, Result, markdown::utf16_len,
};
use teloxide_core::{
    payloads::{EditMessageText, SendChatAction, SendDocument, SendMessage, SendPhoto},
    types::{
        self, ChatAction, ChatId, InlineKeyboardButton, InputFile, LinkPreviewOptions,
        MessageEntity, ParseMode, ReplyMarkup, ThreadId,
    },
};

use crate::{api::Api, dialect, errors::Failure, wire::Receipt};

pub const LARGEST_FILE: u64 = 50_000_000;
const LARGEST_PHOTO: usize = 10_000_000;
const NO_PREVIEW: LinkPreviewOptions = LinkPreviewOptions {
    is_disabled: true,
    url: None,
    prefer_small_media: false,
    prefer_large_media: false,
    show_above_text: false,
};

#[derive(Clone, Copy)]
pub struct Target {
    pub chat: ChatId,
    topic: Option<ThreadId>,
}

impl Target {
    pub fn of(place: &Place) -> Result<Self> {
        let topic = place
            .topic
            .as_ref()
            .map(|topic| number(topic.as_str()))
            .transpose()?;
        Ok(Self {
            chat: ChatId(number(place.room.as_str())?),
            topic: topic.map(|id| ThreadId(types::MessageId(id))),
        })
    }
}

pub fn message_id(id: &MessageId) -> Result<types::MessageId> {
    number(id.as_str()).map(types::MessageId)
}

fn number<T: FromStr>(id: &str) -> Result<T> {
    id.parse()
        .map_err(|_| Error::new(ErrorKind::Refused, format!("{id} is not a Telegram id")))
}

pub async fn send(
    api: &Api,
    to: Target,
    part: &Part,
    buttons: Option<&str>,
) -> Result<Receipt, Failure> {
    let button = |choice: Button| InlineKeyboardButton::callback(choice.label(), choice.data());
    let request = |body: Body| SendMessage {
        message_thread_id: to.topic,
        parse_mode: body.parse_mode,
        entities: body.entities,
        link_preview_options: Some(NO_PREVIEW),
        reply_markup: buttons
            .map(|action| ReplyMarkup::inline_kb([Button::both(action).map(button)])),
        ..SendMessage::new(to.chat, body.text)
    };
    with_fallback(part, |body| api.call(request(body))).await
}

/// Telegram removes the buttons from a message whose edit names none.
pub async fn edit(
    api: &Api,
    to: Target,
    message: types::MessageId,
    part: &Part,
) -> Result<(), Failure> {
    let request = |body: Body| EditMessageText {
        parse_mode: body.parse_mode,
        entities: body.entities,
        link_preview_options: Some(NO_PREVIEW),
        ..EditMessageText::new(to.chat, message, body.text)
    };
    match with_fallback(part, |body| api.tell(request(body))).await {
        Err(Failure::NotModified) => Ok(()),
        outcome => outcome,
    }
}

pub async fn typing(api: &Api, to: Target) -> Result<(), Failure> {
    api.tell(SendChatAction {
        message_thread_id: to.topic,
        ..SendChatAction::new(to.chat, ChatAction::Typing)
    })
    .await
}

pub async fn upload(api: &Api, to: Target, file: &File) -> Result<(), Failure> {
    let input = || InputFile::memory(file.bytes.clone()).file_name(file.name.clone());
    if matches!(file.media_type.as_str(), "image/jpeg" | "image/png")
        && file.bytes.len() <= LARGEST_PHOTO
    {
        match api
            .upload(SendPhoto {
                message_thread_id: to.topic,
                ..SendPhoto::new(to.chat, input())
            })
            .await
        {
            // A very tall or wide picture is taken only as a document.
            Err(Failure::Other(error)) if error.kind == ErrorKind::Refused => {}
            outcome => return outcome,
        }
    }
    api.upload(SendDocument {
        message_thread_id: to.topic,
        ..SendDocument::new(to.chat, input())
    })
    .await
}

struct Body {
    text: String,
    parse_mode: Option<ParseMode>,
    entities: Option<Vec<MessageEntity>>,
}

/// Tries a part as HTML and, if Telegram cannot read that, once more as plain text.
async fn with_fallback<T, F>(part: &Part, request: impl Fn(Body) -> F) -> Result<T, Failure>
where
    F: Future<Output = Result<T, Failure>>,
{
    match request(Body {
        text: part.markup.clone(),
        parse_mode: Some(ParseMode::Html),
        entities: None,
    })
    .await
    {
        Err(Failure::BadMarkup) => {
            tracing::warn!("Telegram refused a message's markup, so it goes as plain text")
        }
        outcome => return outcome,
    }
    let text = &part.plain;
    let names = dialect::usernames(text)
        .map(|name| MessageEntity::code(utf16_len(&text[..name.start]), name.len()));
    request(Body {
        text: text.clone(),
        parse_mode: None,
        entities: Some(names.collect()),
    })
    .await
}
