//! One running Discord bot, as an [`Adapter`].

use std::{sync::atomic::Ordering, time::Duration};

use assent_adapter::{
    AccountId, AccountInfo, Adapter, Attachment, Buttons, Capabilities, Envelope, ErrorKind, File,
    Inbound, MenuCommand, MessageId, Outbound, Part, Place, Quote, ReplyPlace, ReplyToken, Result,
    RoomId, Sent, Text, Transport, WorkspaceId, markdown, unless_refused,
};
use async_trait::async_trait;
use bytes::Bytes;
use reqwest::Method;
use serde_json::json;
use serenity::all::ChannelId;

use crate::{
    api::{self, fetch},
    context,
    dialect::Markup,
    gateway, outbound,
    route::Route,
    state::BotState,
    threads,
    wire::{Member, User, WithId, parse_id},
};

pub struct Bot {
    pub state: BotState,
    pub commands: Vec<MenuCommand>,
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
            batch_limit: 1,
            upload_limit: outbound::UPLOAD_LIMIT,
        }
    }

    fn render(&self, text: &Text) -> Vec<Part> {
        markdown::render(&Markup, text)
    }

    async fn send(&self, envelope: Envelope<'_>, message: Outbound<'_>) -> Result<Sent> {
        outbound::send(&self.state, envelope, message).await
    }

    async fn register(&self) -> Result<()> {
        let commands: Vec<_> = self.commands.iter().map(outbound::command).collect();
        let route = Route::Commands {
            application_id: self.state.application,
        };
        let request = self.state.api.request(Method::PUT, route).json(&commands);
        match api::send(request).await {
            Err(error) if error.kind == ErrorKind::BadSettings => return Err(error),
            Err(error) => tracing::warn!(%error, "could not register the slash commands"),
            Ok(_) => {}
        }
        Ok(())
    }

    async fn listen(&self) -> Result<()> {
        gateway::listen(&self.state).await
    }

    async fn edit(&self, place: &Place, message: &MessageId, part: &Part) -> Result<()> {
        outbound::edit(&self.state.api, place, message, part, None).await
    }

    async fn edit_prompt(
        &self,
        place: &Place,
        message: &MessageId,
        part: &Part,
        buttons: Buttons<'_>,
    ) -> Result<()> {
        outbound::edit(&self.state.api, place, message, part, Some(buttons)).await
    }

    async fn delete(&self, place: &Place, message: &MessageId) -> Result<()> {
        outbound::delete(&self.state.api, place, message).await
    }

    async fn under(&self, room: &RoomId, message: &MessageId, title: &str) -> ReplyPlace {
        threads::under(&self.state, room, message, title).await
    }

    async fn typing(&self, place: &Place, _token: Option<&ReplyToken>) -> Result<()> {
        outbound::typing(&self.state.api, place).await
    }

    async fn context(&self, event: &Inbound) -> Result<Vec<Quote>> {
        context::thread(&self.state.api, self.state.me, event).await
    }

    fn reads_rooms(&self) -> bool {
        self.state.reads_content.load(Ordering::Relaxed)
    }

    async fn latest_messages(&self, room: &RoomId, limit: u32) -> Result<Vec<Quote>> {
        context::latest(&self.state.api, self.state.me, room, limit).await
    }

    async fn open_direct(&self, account: &AccountId) -> Result<Place> {
        let request = self
            .state
            .api
            .request(Method::POST, Route::UserMeDmChannels)
            .json(&json!({ "recipient_id": account }));
        let chat: WithId<ChannelId> = fetch(request).await?;
        self.state.progress.note_direct_chat(chat.id).await?;
        Ok(Place::room(chat.id))
    }

    async fn account_info(&self, account: &AccountId) -> Result<AccountInfo> {
        let user_id = parse_id(account.as_str())?;
        let user: User = self.state.api.get(Route::User { user_id }).await?;
        Ok(AccountInfo {
            name: Some(user.name()),
            is_unreachable: user.bot,
        })
    }

    async fn is_full_member(&self, account: &AccountId, of: &WorkspaceId) -> Result<bool> {
        let route = Route::GuildMember {
            guild_id: parse_id(of.as_str())?,
            user_id: parse_id(account.as_str())?,
        };
        let member = unless_refused(self.state.api.get::<Member>(route).await)?;
        Ok(member.is_some_and(|member| member.is_full()))
    }

    async fn download(&self, attachment: &Attachment, limit: u64) -> Result<Bytes> {
        self.state.api.download(&attachment.handle, limit).await
    }

    async fn upload(&self, envelope: Envelope<'_>, file: &File) -> Result<()> {
        outbound::upload(&self.state.api, envelope, file).await
    }
}
