//! Sends, edits and deletes messages, shows drafts, and sends files.

use std::str::FromStr;

use assent_adapter::{
    Button, Buttons, Error, ErrorKind, File, MessageId, Outbound, Part, Place, Result,
    markdown::utf16_len,
};
use serde::Serialize;
use teloxide_core::{
    payloads::{
        DeleteMessage, EditMessageText, SendChatAction, SendDocument, SendMessage, SendPhoto,
    },
    requests::Payload,
    types::{
        self, ChatAction, ChatId, InlineKeyboardButton, InputFile, LinkPreviewOptions,
        MessageEntity, ParseMode, ReplyMarkup, ReplyParameters, ThreadId,
    },
};

use crate::{api::Api, dialect, errors::CallError, wire::SentMessage};

pub const UPLOAD_LIMIT: u64 = 50_000_000;
const MAX_PHOTO_BYTES: usize = 10_000_000;
const NO_PREVIEW: LinkPreviewOptions = LinkPreviewOptions {
    is_disabled: true,
    url: None,
    prefer_small_media: false,
    prefer_large_media: false,
    show_above_text: false,
};

/// A [`Place`] in Telegram's own types.
#[derive(Clone, Copy)]
pub struct ChatAddress {
    pub chat: ChatId,
    topic: Option<ThreadId>,
}

impl ChatAddress {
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

/// Sends one message with `sendMessage`, as a reply to `question` if that still exists.
pub async fn send(
    api: &Api,
    to: ChatAddress,
    message: Outbound<'_>,
    question: Option<types::MessageId>,
) -> Result<SentMessage, CallError> {
    let Outbound { part, buttons, .. } = message;
    let reply_to = |id| ReplyParameters::new(id).allow_sending_without_reply();
    let request = |body: Body| SendMessage {
        message_thread_id: to.topic,
        parse_mode: body.parse_mode,
        entities: body.entities,
        link_preview_options: Some(NO_PREVIEW),
        reply_parameters: question.map(reply_to),
        reply_markup: buttons.map(keyboard).map(ReplyMarkup::InlineKeyboard),
        ..SendMessage::new(to.chat, body.text)
    };
    with_fallback(part, |body| api.call(request(body))).await
}

fn keyboard(buttons: Buttons<'_>) -> types::InlineKeyboardMarkup {
    let button =
        |(button, label): (Button<'_>, &str)| InlineKeyboardButton::callback(label, button.data());
    types::InlineKeyboardMarkup::new([buttons.both().map(button)])
}

/// Telegram removes the buttons from a message whose edit names none.
pub async fn edit(
    api: &Api,
    to: ChatAddress,
    message: types::MessageId,
    part: &Part,
    buttons: Option<Buttons<'_>>,
) -> Result<(), CallError> {
    let request = |body: Body| EditMessageText {
        reply_markup: buttons.map(keyboard),
        parse_mode: body.parse_mode,
        entities: body.entities,
        link_preview_options: Some(NO_PREVIEW),
        ..EditMessageText::new(to.chat, message, body.text)
    };
    match with_fallback(part, |body| api.execute(request(body))).await {
        Err(CallError::NotModified) => Ok(()),
        outcome => outcome,
    }
}

pub async fn delete(
    api: &Api,
    to: ChatAddress,
    message: types::MessageId,
) -> Result<(), CallError> {
    api.execute(DeleteMessage::new(to.chat, message)).await
}

/// teloxide does not have this method yet.
#[derive(Serialize)]
struct SendMessageDraft {
    chat_id: ChatId,
    draft_id: i32,
    text: String,
    #[serde(skip_serializing_if = "Option::is_none")]
    message_thread_id: Option<ThreadId>,
    #[serde(skip_serializing_if = "Option::is_none")]
    parse_mode: Option<ParseMode>,
    #[serde(skip_serializing_if = "Option::is_none")]
    entities: Option<Vec<MessageEntity>>,
}

impl Payload for SendMessageDraft {
    type Output = bool;
    const NAME: &'static str = "sendMessageDraft";
}

/// Shows a draft in a private chat. It goes after 30 seconds, or at the bot's next message.
pub async fn show_draft(
    api: &Api,
    to: ChatAddress,
    draft: types::MessageId,
    part: &Part,
) -> Result<(), CallError> {
    let request = |body: Body| SendMessageDraft {
        chat_id: to.chat,
        draft_id: draft.0,
        text: body.text,
        message_thread_id: to.topic,
        parse_mode: body.parse_mode,
        entities: body.entities,
    };
    with_fallback(part, |body| api.execute(request(body))).await
}

pub async fn typing(api: &Api, to: ChatAddress) -> Result<(), CallError> {
    let request = SendChatAction {
        message_thread_id: to.topic,
        ..SendChatAction::new(to.chat, ChatAction::Typing)
    };
    api.execute(request).await
}

pub async fn upload(api: &Api, to: ChatAddress, file: &File) -> Result<(), CallError> {
    let input = || InputFile::memory(file.bytes.clone()).file_name(file.name.clone());
    if matches!(file.media_type.as_str(), "image/jpeg" | "image/png")
        && file.bytes.len() <= MAX_PHOTO_BYTES
    {
        let photo = SendPhoto {
            message_thread_id: to.topic,
            ..SendPhoto::new(to.chat, input())
        };
        match api.upload(photo).await {
            // A very tall or wide picture is taken only as a document.
            Err(CallError::Other(error)) if error.kind == ErrorKind::Refused => {}
            outcome => return outcome,
        }
    }
    let document = SendDocument {
        message_thread_id: to.topic,
        ..SendDocument::new(to.chat, input())
    };
    api.upload(document).await
}

struct Body {
    text: String,
    parse_mode: Option<ParseMode>,
    entities: Option<Vec<MessageEntity>>,
}

/// Tries a part as HTML and, if Telegram cannot read that, once more as plain text.
async fn with_fallback<T, F>(part: &Part, request: impl Fn(Body) -> F) -> Result<T, CallError>
where
    F: Future<Output = Result<T, CallError>>,
{
    let html = Body {
        text: part.markup.clone(),
        parse_mode: Some(ParseMode::Html),
        entities: None,
    };
    match request(html).await {
        Err(CallError::BadMarkup) => {
            tracing::warn!("Telegram refused a message's markup, so it goes as plain text")
        }
        outcome => return outcome,
    }
    let text = &part.plain;
    let names = dialect::usernames(text)
        .map(|name| MessageEntity::code(utf16_len(&text[..name.start]), name.len()));
    let plain = Body {
        text: text.clone(),
        parse_mode: None,
        entities: Some(names.collect()),
    };
    request(plain).await
}
