//! Turns Telegram's updates into events.

use assent_adapter::{
    AccountId, Attachment, Button, Content, Edit, EventId, Inbound, MenuCommand, Message,
    MessageId, MessageOrder, Piece, Place, Press, Profile, Quote, RoomId, Sender, TopicId,
};
use serde_json::Value;

use crate::{
    mentions, rich,
    wire::{self, Entity, Update, User},
};

/// The stand-ins for Telegram itself, for channels and for anonymous admins. Many people share
/// each.
const SHARED_ACCOUNTS: [i64; 3] = [777_000, 136_817_688, 1_087_968_824];

/// The most that a message holds, in UTF-16 units. Clients split a longer text, and some look for a
/// line break as early as half-way.
const MESSAGE_UNITS: usize = 4096;

/// Reads updates for one bot, which it must know in order to find mentions and commands.
pub struct UpdateParser {
    pub profile: Profile,
    pub commands: Vec<MenuCommand>,
}

impl UpdateParser {
    pub fn event(&self, update: &Update) -> Option<Inbound> {
        let (message, sender, content) = if let Some(message) = &update.message {
            if self.is_me(message.from.as_ref()) {
                return None;
            }
            match author_of(message) {
                Author::Person(sender) => (message, sender, self.content(message)?),
                Author::Automated => (message, None, Content::Chatter),
            }
        } else if let Some(edited) = update.edited_message.as_deref() {
            let Author::Person(sender) = author_of(edited) else {
                return None;
            };
            (edited, sender, self.edit(edited)?)
        } else {
            let query = update.callback_query.as_ref()?;
            let prompt = query.message.as_deref()?;
            let button = Button::from_data(query.data.as_deref()?)?;
            let press = Press {
                verdict: button.verdict,
                action: Some(button.action.to_owned()),
                prompt: Some(MessageId::new(prompt.message_id)),
            };
            (prompt, person(&query.from), Content::Press(press))
        };
        // A reply outside a forum has a thread id too, which Telegram would refuse in a send.
        let topic = message
            .message_thread_id
            .filter(|_| message.is_topic_message)
            .map(TopicId::new);
        Some(Inbound {
            id: EventId::new(update.update_id),
            place: Place {
                room: RoomId::new(message.chat.id),
                topic,
            },
            direct: is_direct(message),
            sender,
            reply_token: None,
            content,
        })
    }

    /// Returns `None` unless the message now mentions the bot.
    fn edit(&self, edited: &wire::Message) -> Option<Content> {
        let Content::Message(message) = self.content(edited)? else {
            return None;
        };
        let edit = Edit {
            first_sent_at: edited.date,
        };
        message.mentioned.then_some(Content::Message(Message {
            edit: Some(edit),
            piece: None,
            ..message
        }))
    }

    fn content(&self, message: &wire::Message) -> Option<Content> {
        let attachments = attachments(message);
        let Some((mut text, mentioned)) = self.addressed_text(message) else {
            return Some(Content::Chatter);
        };
        if text.is_empty() && !mentioned && attachments.is_empty() {
            let others = [
                &message.sticker,
                &message.location,
                &message.contact,
                &message.poll,
            ];
            let unread = if is_direct(message) {
                Content::unsupported()
            } else {
                Content::Chatter
            };
            return others.iter().any(|other| other.is_some()).then_some(unread);
        }
        let secondhand = is_secondhand(message) || !attachments.is_empty();
        // A file's caption is otherwise taken for the sender's own words.
        let shared = (message.forward_origin.is_some() && !attachments.is_empty()).then(|| Quote {
            text: std::mem::take(&mut text),
            ..Quote::default()
        });
        Some(Content::Message(Message {
            id: Some(MessageId::new(message.message_id)),
            order: Some(MessageOrder(message.message_id.into())),
            text,
            mentioned,
            secondhand,
            reply_to: shared.or_else(|| self.quote(message)),
            attachments,
            piece: piece(message),
            mentions: mentions::of_others(message, &self.profile),
            ..Message::default()
        }))
    }

    /// Returns the text without the bot's name, and whether it is addressed to the bot. Returns
    /// `None` for another bot's command.
    fn addressed_text(&self, message: &wire::Message) -> Option<(String, bool)> {
        if let Some(blocks) = &message.rich_message {
            let names_me = |node: &Value| self.is_mention_of_me(node);
            return Some((
                rich::text(blocks, &names_me).trim().to_owned(),
                rich::has(blocks, &names_me),
            ));
        }
        let mut mentioned = false;
        let mut foreign = false;
        let text = rewrite(message, |entity, words| match entity.kind.as_str() {
            "bot_command" if entity.offset == 0 => {
                let (command, bot) = words.split_at(words.find('@').unwrap_or(words.len()));
                let name = command.trim_start_matches('/');
                foreign = !bot.is_empty() && !self.is_handle(bot);
                mentioned |= !bot.is_empty()
                    || self
                        .commands
                        .iter()
                        .any(|ours| ours.name.eq_ignore_ascii_case(name));
                Some(command.to_owned())
            }
            _ if (entity.kind == "mention" && self.is_handle(words))
                || self.is_me(entity.user.as_ref()) =>
            {
                mentioned = true;
                Some(String::new())
            }
            _ => with_target(entity, words),
        });
        (!foreign).then_some((text, mentioned))
    }

    fn quote(&self, message: &wire::Message) -> Option<Quote> {
        // Every message in a forum topic seems to reply to the notice that opened it.
        let replied_to = message.reply_to_message.as_deref();
        match replied_to.filter(|earlier| earlier.forum_topic_created.is_none()) {
            Some(earlier) => Some(Quote {
                id: Some(MessageId::new(earlier.message_id)),
                author: earlier
                    .sender_chat
                    .as_ref()
                    .map_or(earlier.from.as_ref().map(User::name), |chat| {
                        chat.title.clone()
                    }),
                account: earlier.from.as_ref().map(|user| AccountId::new(user.id)),
                sent_at: Some(earlier.date).filter(|date| *date > 0),
                ours: self.is_me(earlier.from.as_ref()),
                text: rewrite(earlier, with_target),
                attachments: attachments(earlier),
            }),
            None => message.quote.as_ref().map(|quote| Quote {
                text: quote.text.clone(),
                ..Quote::default()
            }),
        }
    }

    fn is_handle(&self, words: &str) -> bool {
        words.eq_ignore_ascii_case(&self.profile.handle)
    }

    fn is_mention_of_me(&self, node: &Value) -> bool {
        let handle = node["username"]
            .as_str()
            .filter(|_| node["type"] == "mention");
        let account = node["user"]["id"].as_i64().map(AccountId::new);
        handle.is_some_and(|name| self.is_handle(&format!("@{}", name.trim_start_matches('@'))))
            || account.as_ref() == Some(&self.profile.account)
    }

    fn is_me(&self, user: Option<&User>) -> bool {
        user.is_some_and(|user| AccountId::new(user.id) == self.profile.account)
    }
}

/// The old and new id of a group that this update says has become a supergroup.
pub fn migration(update: &Update) -> Option<(RoomId, RoomId)> {
    let message = update.message.as_ref()?;
    let here = message.chat.id;
    let (from, to) = message
        .migrate_to_chat_id
        .map(|to| (here, to))
        .or(message.migrate_from_chat_id.zip(Some(here)))?;
    Some((RoomId::new(from), RoomId::new(to)))
}

fn piece(message: &wire::Message) -> Option<Piece> {
    if message.forward_origin.is_some() {
        return Some(Piece::Forward);
    }
    if let Some(id) = &message.media_group_id {
        return Some(Piece::Album {
            id: id.clone(),
            index: None,
            total: None,
        });
    }
    let units = message.text.encode_utf16().count();
    (units >= MESSAGE_UNITS / 2).then_some(Piece::Paste {
        is_full: units >= MESSAGE_UNITS,
    })
}

fn is_direct(message: &wire::Message) -> bool {
    message.chat.kind == "private"
}

/// Whether the text was forwarded, quoted, scheduled, or written by an inline bot.
fn is_secondhand(message: &wire::Message) -> bool {
    let has_quote_block = message
        .rich_message
        .as_ref()
        .is_some_and(|blocks| rich::has(blocks, &rich::is_quote));
    let has_quote_entity = message
        .entities
        .iter()
        .any(|entity| entity.kind.ends_with("blockquote"));
    message.forward_origin.is_some()
        || message.via_bot.is_some()
        || message.is_from_offline
        || has_quote_block
        || has_quote_entity
}

enum Author {
    /// The sender is `None` for a person who writes in a chat's name, such as an anonymous admin.
    Person(Option<Sender>),
    /// A bot, or Telegram forwarding a channel's post.
    Automated,
}

fn author_of(message: &wire::Message) -> Author {
    if message.is_automatic_forward {
        return Author::Automated;
    }
    if message.sender_chat.is_some() {
        return Author::Person(None);
    }
    match &message.from {
        Some(user) if !user.is_bot => Author::Person(person(user)),
        _ => Author::Automated,
    }
}

fn person(user: &User) -> Option<Sender> {
    (!SHARED_ACCOUNTS.contains(&user.id)).then(|| Sender {
        id: AccountId::new(user.id),
        name: Some(user.name()),
    })
}

/// A message's text, with the entities that `replace` answers for replaced.
fn rewrite(
    message: &wire::Message,
    mut replace: impl FnMut(&Entity, &str) -> Option<String>,
) -> String {
    if let Some(blocks) = &message.rich_message {
        return rich::text(blocks, &|_| false).trim().to_owned();
    }
    if message.entities.is_empty() {
        return message.text.clone();
    }
    let units: Vec<u16> = message.text.encode_utf16().collect();
    let mut text = String::new();
    let mut at = 0;
    for entity in &message.entities {
        let end = entity.offset.saturating_add(entity.length);
        let (Some(before), Some(words)) =
            (units.get(at..entity.offset), units.get(entity.offset..end))
        else {
            continue;
        };
        let Some(words) = replace(entity, &String::from_utf16_lossy(words)) else {
            continue;
        };
        text += &(String::from_utf16_lossy(before) + &words);
        at = end;
        if words.is_empty() {
            // What set a removed name apart goes with it.
            let separators: &[u8] = if text.is_empty() { b" ,:" } else { b" " };
            at += units[end..]
                .iter()
                .take_while(|&&unit| separators.iter().any(|&s| unit == u16::from(s)))
                .count();
        }
    }
    (text + &String::from_utf16_lossy(&units[at..]))
        .trim()
        .to_owned()
}

/// A link's label says little without its address.
fn with_target(entity: &Entity, words: &str) -> Option<String> {
    entity.url.as_ref().map(|url| format!("{words} ({url})"))
}

fn attachments(message: &wire::Message) -> Vec<Attachment> {
    let photo = message.photo.last().map(|photo| Attachment {
        media_type: Some("image/jpeg".into()),
        ..file(photo)
    });
    let others = [
        &message.document,
        &message.audio,
        &message.voice,
        &message.video,
        &message.video_note,
    ];
    photo
        .into_iter()
        .chain(others.into_iter().flatten().map(file))
        .collect()
}

fn file(file: &wire::File) -> Attachment {
    Attachment {
        name: file.file_name.clone(),
        media_type: file.mime_type.clone(),
        size: file.file_size,
        handle: file.file_id.clone(),
    }
}
