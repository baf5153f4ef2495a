//! One running Telegram bot.

use std::{sync::Arc, time::Duration};

use assent_adapter::{
    AccountId, Adapter, Attachment, BotSetup, Capabilities, Envelope, Error, ErrorKind, File, Host,
    MenuCommand, MessageId, MessageOrder, Outbound, Part, Place, Result, RoomId, Sent, Text,
    Transport, Webhook, markdown,
};
use async_trait::async_trait;
use bytes::Bytes;
use teloxide_core::{
    payloads::{AnswerCallbackQuery, SetMyCommands},
    types::{AllowedUpdate, BotCommand, CallbackQueryId},
};
use url::Url;

use crate::{
    api::Api,
    dialect::Html,
    errors::Failure,
    inbound::{self, Reader},
    outbound::{self, LARGEST_FILE, Target},
    polling,
    webhook::{self, Secret},
    wire::Update,
};

/// Always named: Telegram would otherwise keep whatever list the token was last used with.
pub const ALLOWED_UPDATES: [AllowedUpdate; 2] =
    [AllowedUpdate::Message, AllowedUpdate::CallbackQuery];

pub struct Bot {
    pub api: Api,
    pub host: Arc<dyn Host>,
    reader: Reader,
    /// `None` for a bot that polls.
    secret: Option<Secret>,
    webhook_url: Option<Url>,
}

impl Bot {
    pub fn new(setup: BotSetup, secret: Option<Secret>) -> Result<Self> {
        let BotSetup {
            settings,
            profile,
            host,
            webhook_url,
            commands,
            ..
        } = setup;
        Ok(Self {
            api: Api::new(&settings)?,
            host,
            reader: Reader { profile, commands },
            secret,
            webhook_url,
        })
    }

    /// Hands an update to the host. `Ok` means that Telegram may forget it, as it may one that
    /// cannot be read.
    pub async fn take(&self, update: serde_json::Result<Update>) -> Result<()> {
        let Ok(update) = update else {
            // serde's description could quote the message.
            tracing::warn!("skipped a Telegram update that could not be read");
            return Ok(());
        };
        if let Some((from, to)) = inbound::migration(&update) {
            self.host.room_moved(from, to).await?;
        }
        if let Some(event) = self.reader.event(&update) {
            self.host.receive(event).await?;
        }
        if let Some(query) = update.callback_query {
            self.stop_spinner(query.id);
        }
        Ok(())
    }

    /// A pressed button spins until it is answered. Later updates do not wait for that.
    fn stop_spinner(&self, query: String) {
        let api = self.api.clone();
        tokio::spawn(async move {
            if let Err(failure) = api
                .tell(AnswerCallbackQuery::new(CallbackQueryId(query)))
                .await
            {
                tracing::debug!(error = %Error::from(failure), "a Telegram button press was not answered");
            }
        });
    }

    /// Makes a request to a place, and once more if the group turns out to have a new id.
    async fn reach<T, F>(&self, place: &Place, request: impl Fn(Target) -> F) -> Result<T>
    where
        F: Future<Output = Result<T, Failure>>,
    {
        let mut target = Target::of(place)?;
        target.chat = match request(target).await {
            Err(Failure::Moved(chat)) => chat,
            outcome => return Ok(outcome?),
        };
        self.host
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
            upload_limit: LARGEST_FILE,
        }
    }

    fn render(&self, text: &Text) -> Vec<Part> {
        markdown::render(&Html, text)
    }

    async fn send(&self, envelope: Envelope<'_>, message: Outbound<'_>) -> Result<Sent> {
        let sent = self
            .reach(envelope.place, |to| {
                outbound::send(&self.api, to, message.part, message.buttons)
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
        if let Err(failure) = self
            .api
            .tell(SetMyCommands::new(
                self.reader.commands.iter().map(menu_entry),
            ))
            .await
        {
            tracing::warn!(error = %Error::from(failure), "the Telegram command menu was not set");
        }
        Ok(())
    }

    async fn listen(&self) -> Result<()> {
        polling::listen(self).await
    }

    async fn webhook(&self, request: Webhook<'_>) -> Result<String> {
        if !self
            .secret
            .as_ref()
            .is_some_and(|secret| secret.admits(request))
        {
            return Err(Error::new(
                ErrorKind::Forged,
                "the webhook's secret is wrong or missing",
            ));
        }
        self.take(serde_json::from_slice(request.body)).await?;
        Ok(String::new())
    }

    /// Message ids do not survive a group's move, so an edit does not follow one.
    async fn edit(&self, place: &Place, message: &MessageId, part: &Part) -> Result<()> {
        Ok(outbound::edit(
            &self.api,
            Target::of(place)?,
            outbound::message_id(message)?,
            part,
        )
        .await?)
    }

    async fn typing(&self, place: &Place) -> Result<()> {
        Ok(outbound::typing(&self.api, Target::of(place)?).await?)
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
        if file.bytes.len() as u64 > LARGEST_FILE {
            return Err(Error::new(
                ErrorKind::Refused,
                format!("Telegram takes at most {LARGEST_FILE} bytes a file"),
            ));
        }
        self.reach(envelope.place, |to| outbound::upload(&self.api, to, file))
            .await
    }
}

fn menu_entry(command: &MenuCommand) -> BotCommand {
    match command.usage {
        "" => BotCommand::new(command.name, &command.about),
        usage => BotCommand::new(
            command.name,
            format!("{}: /{} {usage}", command.about, command.name),
        ),
    }
}
