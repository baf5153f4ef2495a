//! One running Telegram bot, as an [`Adapter`].

use std::{collections::BTreeMap, time::Duration};

use assent_adapter::{
    AccountId, Adapter, Attachment, BotSetup, Buttons, Capabilities, Envelope, Error, ErrorKind,
    File, MenuCommand, MessageId, MessageOrder, Outbound, Part, Place, ReplyPlace, ReplyToken,
    Result, RoomId, Sent, Stream, Text, Transport, Webhook, markdown,
};
use async_trait::async_trait;
use bytes::Bytes;
use teloxide_core::{payloads::SetMyCommands, types::BotCommand};
use url::Url;

use crate::{
    api::Api,
    dialect::Html,
    errors::CallError,
    inbound::UpdateParser,
    outbound::{self, ChatAddress, UPLOAD_LIMIT},
    polling,
    receiver::Receiver,
    webhook::{self, WebhookSecret},
};

pub struct Bot {
    api: Api,
    receiver: Receiver,
    /// `None` for a bot that polls.
    secret: Option<WebhookSecret>,
    webhook_url: Option<Url>,
}

impl Bot {
    pub fn new(setup: BotSetup, secret: Option<WebhookSecret>) -> Result<Self> {
        let api = Api::new(&setup.settings)?;
        let receiver = Receiver {
            api: api.clone(),
            host: setup.host,
            parser: UpdateParser {
                profile: setup.profile,
                commands: setup.commands,
            },
        };
        Ok(Self {
            api,
            receiver,
            secret,
            webhook_url: setup.webhook_url,
        })
    }

    /// Makes a request to a place, and once more if the group turns out to have a new id.
    async fn follow_move<T, F>(
        &self,
        place: &Place,
        request: impl Fn(ChatAddress) -> F,
    ) -> Result<T>
    where
        F: Future<Output = Result<T, CallError>>,
    {
        let mut target = ChatAddress::of(place)?;
        target.chat = match request(target).await {
            Err(CallError::Moved(chat)) => chat,
            outcome => return Ok(outcome?),
        };
        self.receiver
            .host
            .room_moved(place.room.clone(), RoomId::new(target.chat))
            .await?;
        Ok(request(target).await?)
    }
}

#[async_trait]
impl Adapter for Bot {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            transport: if self.secret.is_some() {
                Transport::Webhook
            } else {
                Transport::Connection
            },
            command_prefix: '/',
            idempotent_send: false,
            // Edits count towards a group's twenty messages a minute.
            edit_every: Some(Duration::from_secs(3)),
            typing_every: Some(Duration::from_secs(4)),
            // A forum topic is a channel that many conversations share, so the bot soon stops
            // listening.
            follow_up_within: Duration::from_secs(120),
            catches_up: true,
            sends_per_second: 30,
            direct_gap: Duration::from_secs(1),
            group_gap: Duration::from_secs(3),
            batch_limit: 1,
            upload_limit: UPLOAD_LIMIT,
        }
    }

    fn render(&self, text: &Text) -> Vec<Part> {
        markdown::render(&Html, text)
    }

    async fn send(&self, envelope: Envelope<'_>, message: Outbound<'_>) -> Result<Sent> {
        let asked_in = ChatAddress::of(envelope.place)?.chat;
        let question = envelope
            .token_to_quote()
            .and_then(|token| outbound::message_id(&MessageId::new(&token.0)).ok());
        let sent = self
            .follow_move(envelope.place, |to| {
                // After a group's move, the same id is another message's.
                let question = question.filter(|_| to.chat == asked_in);
                outbound::send(&self.api, to, message, question)
            })
            .await?;
        Ok(Sent {
            id: MessageId::new(sent.message_id),
            order: Some(MessageOrder(sent.message_id.into())),
        })
    }

    async fn register(&self) -> Result<()> {
        match &self.secret {
            Some(secret) => webhook::register(&self.api, self.webhook_url.as_ref(), secret).await?,
            None => polling::register(&self.api).await?,
        }
        for menu in menus(&self.receiver.parser.commands) {
            if let Err(error) = self.api.execute(menu).await.map_err(Error::from) {
                tracing::warn!(%error, "the Telegram command menu was not set");
            }
        }
        Ok(())
    }

    async fn listen(&self) -> Result<()> {
        polling::listen(&self.receiver).await
    }

    async fn webhook(&self, request: Webhook<'_>) -> Result<String> {
        let secret = self.secret.as_ref();
        if !secret.is_some_and(|secret| secret.is_in(request)) {
            return Err(Error::new(
                ErrorKind::Forged,
                "the webhook's secret is wrong or missing",
            ));
        }
        let update = serde_json::from_slice(request.body);
        self.receiver.receive(update).await?;
        Ok(String::new())
    }

    /// Message ids do not survive a group's move, so an edit does not follow one.
    async fn edit(&self, place: &Place, message: &MessageId, part: &Part) -> Result<()> {
        let to = ChatAddress::of(place)?;
        let message = outbound::message_id(message)?;
        Ok(outbound::edit(&self.api, to, message, part, None).await?)
    }

    async fn edit_prompt(
        &self,
        place: &Place,
        message: &MessageId,
        part: &Part,
        buttons: Buttons<'_>,
    ) -> Result<()> {
        let to = ChatAddress::of(place)?;
        let message = outbound::message_id(message)?;
        Ok(outbound::edit(&self.api, to, message, part, Some(buttons)).await?)
    }

    async fn delete(&self, place: &Place, message: &MessageId) -> Result<()> {
        let to = ChatAddress::of(place)?;
        let message = outbound::message_id(message)?;
        Ok(outbound::delete(&self.api, to, message).await?)
    }

    async fn under(&self, room: &RoomId, message: &MessageId, _title: &str) -> ReplyPlace {
        ReplyPlace::replies(room, ReplyToken(message.to_string()))
    }

    async fn typing(&self, place: &Place, _token: Option<&ReplyToken>) -> Result<()> {
        Ok(outbound::typing(&self.api, ChatAddress::of(place)?).await?)
    }

    async fn start_stream(&self, envelope: Envelope<'_>, markdown: &str) -> Result<Stream> {
        if !ChatAddress::of(envelope.place)?.chat.is_user() {
            let cause = "Telegram shows drafts only in private chats";
            return Err(Error::new(ErrorKind::Refused, cause));
        }
        let stream = Stream {
            // A draft's id is the bot's to choose, and may not be 0.
            id: MessageId::new(envelope.key % i32::MAX as u128 + 1),
            leaves_message: false,
        };
        self.update_stream(envelope.place, &stream, "", markdown)
            .await?;
        Ok(stream)
    }

    /// The same text is sent again too, or the draft would expire. Of a text that needs several
    /// messages, the last is shown.
    async fn update_stream(
        &self,
        place: &Place,
        stream: &Stream,
        _shown: &str,
        markdown: &str,
    ) -> Result<()> {
        let to = ChatAddress::of(place)?;
        let draft = outbound::message_id(&stream.id)?;
        match self.render(&Text::Markdown(markdown.to_owned())).last() {
            Some(part) => Ok(outbound::show_draft(&self.api, to, draft, part).await?),
            None => Ok(()),
        }
    }

    /// A private chat has its person's id. Telegram refuses a send there until they have started
    /// the bot.
    async fn open_direct(&self, account: &AccountId) -> Result<Place> {
        Ok(Place::room(account))
    }

    async fn download(&self, attachment: &Attachment, limit: u64) -> Result<Bytes> {
        self.api.download(&attachment.handle, limit).await
    }

    async fn upload(&self, envelope: Envelope<'_>, file: &File) -> Result<()> {
        if file.bytes.len() as u64 > UPLOAD_LIMIT {
            return Err(Error::new(
                ErrorKind::Refused,
                format!("Telegram takes at most {UPLOAD_LIMIT} bytes a file"),
            ));
        }
        self.follow_move(envelope.place, |to| outbound::upload(&self.api, to, file))
            .await
    }
}

/// The English menu, and one for the clients that are set to each other language.
fn menus(commands: &[MenuCommand]) -> Vec<SetMyCommands> {
    let mut english = Vec::new();
    let mut others: BTreeMap<&str, Vec<BotCommand>> = BTreeMap::new();
    for command in commands {
        english.push(menu_entry(command.name, command.usage, &command.about));
        for words in &command.translations {
            let entry = menu_entry(command.name, &words.usage, &words.about);
            others.entry(words.language).or_default().push(entry);
        }
    }
    let mut menus = vec![SetMyCommands::new(english)];
    for (language, entries) in others {
        let mut menu = SetMyCommands::new(entries);
        menu.language_code = Some(language.to_owned());
        menus.push(menu);
    }
    menus
}

fn menu_entry(name: &str, usage: &str, about: &str) -> BotCommand {
    match usage {
        "" => BotCommand::new(name, about),
        usage => BotCommand::new(name, format!("{about}: /{name} {usage}")),
    }
}
