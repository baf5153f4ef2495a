use std::{
    sync::{Arc, atomic::AtomicBool},
    time::Duration,
};

use assent_adapter::{
    AccountId, Adapter, Attachment, Capabilities, Envelope, ErrorKind, File, Host, Inbound,
    MenuCommand, MessageId, Outbound, Part, Place, Quote, Result, Sent, Text, Transport, markdown,
};
use async_trait::async_trait;
use bytes::Bytes;
use reqwest::{Method, RequestBuilder};
use serde_json::json;
use serenity::all::{self as discord, ApplicationId, ChannelId, Route, UserId};

use crate::{
    api::{Api, TRANSFER_TIMEOUT, fetch, send},
    context,
    dialect::Markup,
    directory::Directory,
    gateway, inbound, outbound,
    progress::Progress,
    wire::{Identified, parse_id},
};

pub struct Bot {
    pub api: Api,
    pub host: Arc<dyn Host>,
    pub me: UserId,
    pub application: ApplicationId,
    pub commands: Vec<MenuCommand>,
    pub directory: Directory,
    pub progress: Progress,
    /// The gateway refused the message-content intent, though the app's flags promise it.
    pub content_refused: AtomicBool,
}

impl Bot {
    fn post_to(&self, place: &Place) -> Result<RequestBuilder> {
        Ok(self.api.request(
            Method::POST,
            Route::ChannelMessages {
                channel_id: channel(place)?,
            },
        ))
    }
}

fn channel(place: &Place) -> Result<ChannelId> {
    parse_id(
        place
            .topic
            .as_ref()
            .map_or(place.room.as_str(), |thread| thread.as_str()),
    )
}

#[async_trait]
impl Adapter for Bot {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            transport: Transport::Connection,
            command_prefix: '/',
            idempotent_send: true,
            edit_every: Some(Duration::from_millis(1200)),
            typing_every: Some(Duration::from_secs(8)),
            follow_up_within: Duration::from_secs(60 * 60),
            catches_up: true,
            // Of 50 requests a second; the rest is left for edits, typing and look-ups.
            sends_per_second: 30,
            direct_gap: Duration::from_secs(1),
            group_gap: Duration::from_secs(1),
            upload_limit: outbound::UPLOAD_LIMIT,
        }
    }

    fn render(&self, text: &Text) -> Vec<Part> {
        markdown::render(&Markup, text)
    }

    async fn send(&self, envelope: Envelope<'_>, message: Outbound<'_>) -> Result<Sent> {
        let request = self
            .post_to(envelope.place)?
            .json(&outbound::message(envelope.key, message));
        let sent: Identified<discord::MessageId> = fetch(request).await?;
        Ok(Sent {
            id: MessageId::new(sent.id),
            order: inbound::order(sent.id.get()),
        })
    }

    async fn register(&self) -> Result<()> {
        let commands: Vec<_> = self.commands.iter().map(outbound::command).collect();
        let route = Route::Commands {
            application_id: self.application,
        };
        match send(self.api.request(Method::PUT, route).json(&commands)).await {
            Err(error) if error.kind == ErrorKind::BadSettings => return Err(error),
            Err(error) => tracing::warn!(%error, "could not register the slash commands"),
            Ok(_) => {}
        }
        Ok(())
    }

    async fn listen(&self) -> Result<()> {
        gateway::listen(self).await
    }

    async fn edit(&self, place: &Place, message: &MessageId, part: &Part) -> Result<()> {
        let route = Route::ChannelMessage {
            channel_id: channel(place)?,
            message_id: parse_id(message.as_str())?,
        };
        send(
            self.api
                .request(Method::PATCH, route)
                .json(&outbound::edit(part)),
        )
        .await
        .map(drop)
    }

    async fn typing(&self, place: &Place) -> Result<()> {
        let request = self.api.request(
            Method::POST,
            Route::ChannelTyping {
                channel_id: channel(place)?,
            },
        );
        // Discord refuses a POST that states no length.
        send(request.json(&json!({}))).await.map(drop)
    }

    async fn context(&self, event: &Inbound) -> Result<Vec<Quote>> {
        context::thread(&self.api, self.me, event).await
    }

    async fn open_direct(&self, account: &AccountId) -> Result<Place> {
        let request = self
            .api
            .request(Method::POST, Route::UserMeDmChannels)
            .json(&json!({ "recipient_id": account }));
        let chat: Identified<ChannelId> = fetch(request).await?;
        self.progress.note_direct_chat(chat.id).await?;
        Ok(Place::room(chat.id))
    }

    async fn download(&self, attachment: &Attachment, limit: u64) -> Result<Bytes> {
        self.api.download(&attachment.handle, limit).await
    }

    async fn upload(&self, envelope: Envelope<'_>, file: &File) -> Result<()> {
        let form = outbound::upload(envelope.key, file)?;
        send(
            self.post_to(envelope.place)?
                .multipart(form)
                .timeout(TRANSFER_TIMEOUT),
        )
        .await
        .map(drop)
    }
}
