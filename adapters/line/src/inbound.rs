//! Turns LINE's webhook events into the gateway's.

use assent_adapter::{
    AccountId, Attachment, Button, Content, Edit, EventId, Inbound, Mention, Message, MessageId,
    MessageOrder, Piece, Place, Press, Quote, ReplyToken, Sender,
};
use serde::Deserialize;

use crate::token;

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
pub struct Event {
    #[serde(rename = "type")]
    kind: String,
    mode: String,
    webhook_event_id: String,
    /// In milliseconds, and the same on a redelivery.
    timestamp: i64,
    source: Option<Source>,
    reply_token: Option<ReplyToken>,
    message: Option<WireMessage>,
    postback: Option<Postback>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Source {
    user_id: Option<String>,
    #[serde(alias = "roomId")]
    group_id: Option<String>,
}

#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct WireMessage {
    id: String,
    #[serde(rename = "type")]
    kind: String,
    #[serde(default)]
    text: String,
    mention: Option<WireMentions>,
    quote_token: Option<String>,
    quoted_message_id: Option<MessageId>,
    content_provider: Option<ContentProvider>,
    file_name: Option<String>,
    file_size: Option<u64>,
    image_set: Option<ImageSet>,
}

/// Pictures that were sent together. Each has an event of its own, and they come in any order.
#[derive(Deserialize)]
struct ImageSet {
    id: String,
    /// Old Android clients leave out this and `total`.
    index: Option<u32>,
    total: Option<u32>,
}

#[derive(Deserialize)]
struct WireMentions {
    mentionees: Vec<Mentionee>,
}

/// A stretch of the text, in UTF-16 units.
#[derive(Deserialize)]
#[serde(rename_all = "camelCase")]
struct Mentionee {
    index: usize,
    length: usize,
    #[serde(default)]
    is_self: bool,
    /// Left out for `@All`, and for someone who has not let bots see their profile.
    user_id: Option<AccountId>,
}

impl Mentionee {
    /// The mention, as it stands in this text.
    fn in_text(&self, text: &str) -> Mention {
        let units = text.encode_utf16().skip(self.index).take(self.length);
        let words = String::from_utf16_lossy(&units.collect::<Vec<_>>());
        Mention {
            id: self.user_id.clone(),
            name: words.strip_prefix('@').map(str::to_owned),
            text: words,
        }
    }
}

#[derive(Deserialize)]
struct ContentProvider {
    #[serde(rename = "type")]
    kind: String,
}

#[derive(Deserialize)]
struct Postback {
    data: String,
}

impl Event {
    pub fn into_inbound(self) -> Option<Inbound> {
        // On standby, another module of the account is answering this chat.
        let source = self.source.filter(|_| self.mode != "standby")?;
        let direct = source.group_id.is_none();
        let in_group = self.message.as_ref().filter(|_| !direct);
        let quote = in_group.and_then(|message| message.quote_token.as_deref());
        let reply_token = self.reply_token.map(|it| token::with_quote(it, quote));
        let content = match self.kind.as_str() {
            "message" => self
                .message?
                .into_content(MessageOrder(self.timestamp), direct),
            "messageEdited" => self.message?.into_edit(self.timestamp)?,
            "follow" => Content::Added,
            "postback" => {
                let data = self.postback?.data;
                let Button { verdict, action } = Button::from_data(&data)?;
                Content::Press(Press {
                    verdict,
                    action: Some(action.to_owned()),
                    prompt: None,
                })
            }
            _ => return None,
        };
        Some(Inbound {
            id: EventId::new(self.webhook_event_id),
            place: Place::room(source.group_id.as_ref().or(source.user_id.as_ref())?),
            direct,
            sender: source.user_id.map(|id| Sender {
                id: AccountId::new(id),
                name: None,
            }),
            reply_token,
            content,
        })
    }
}

impl WireMessage {
    /// Returns `None` unless the message now mentions the bot. LINE tells only when it was edited,
    /// so that stands for when it was sent.
    fn into_edit(self, timestamp: i64) -> Option<Content> {
        let Content::Message(mut message) = self.into_content(MessageOrder(timestamp), false)
        else {
            return None;
        };
        message.edit = Some(Edit {
            first_sent_at: timestamp / 1000,
        });
        message.mentioned.then_some(Content::Message(message))
    }

    fn into_content(self, order: MessageOrder, direct: bool) -> Content {
        let kept_by_line = self
            .content_provider
            .is_none_or(|provider| provider.kind == "line");
        let attachments = match self.kind.as_str() {
            "text" => Vec::new(),
            "image" | "video" | "audio" | "file" if kept_by_line => {
                vec![Attachment {
                    name: self.file_name,
                    media_type: None,
                    size: self.file_size,
                    handle: self.id.clone(),
                }]
            }
            _ if direct => {
                return Content::unsupported();
            }
            _ => return Content::Chatter,
        };
        let mentionees = self.mention.iter().flat_map(|all| &all.mentionees);
        let (bot_mentions, others): (Vec<_>, Vec<_>) = mentionees.partition(|one| one.is_self);
        let mentions = others.iter().map(|one| one.in_text(&self.text)).collect();
        Content::Message(Message {
            id: Some(MessageId::new(self.id)),
            order: Some(order),
            mentioned: !bot_mentions.is_empty(),
            text: if bot_mentions.is_empty() {
                self.text
            } else {
                without_mentions(&self.text, &bot_mentions)
            },
            secondhand: !attachments.is_empty(),
            reply_to: self.quoted_message_id.map(|id| Quote {
                id: Some(id),
                ..Quote::default()
            }),
            attachments,
            mentions,
            piece: self
                .image_set
                .map(|ImageSet { id, index, total }| Piece::Album { id, index, total }),
            ..Message::default()
        })
    }
}

/// Removes these mentions from the text, each with the space that follows it.
fn without_mentions(text: &str, mentions: &[&Mentionee]) -> String {
    let removed = |at: usize, unit: u16| {
        let mut offsets = mentions
            .iter()
            .filter_map(|mention| Some((at.checked_sub(mention.index)?, mention.length)));
        offsets.any(|(offset, length)| {
            offset < length || (offset == length && unit == u16::from(b' '))
        })
    };
    let kept = text
        .encode_utf16()
        .enumerate()
        .filter(|&(at, unit)| !removed(at, unit))
        .map(|(_, unit)| unit);
    String::from_utf16_lossy(&kept.collect::<Vec<_>>())
        .trim()
        .to_owned()
}
