//! One running Slack bot, as an [`Adapter`].

use std::{sync::Arc, time::Duration};

use assent_adapter::{
    AccountId, AccountInfo, Adapter, Attachment, Buttons, Capabilities, Envelope, Error, ErrorKind,
    File, Host, Inbound, MessageId, Outbound, Part, Place, Quote, ReplyPlace, ReplyToken, Result,
    RoomId, Sent, Settings, Stream, Text, Transport, Webhook, WorkspaceId, markdown,
};
use async_trait::async_trait;
use bytes::Bytes;
use serde_json::{Value, json};
use slack_morphism::signature_verifier::SlackEventSignatureVerifier;

use crate::{
    accounts,
    api::{Api, field},
    context, dialect, files,
    inbound::{self, BotIdentity, SlashCommand},
    markdown_block::MarkdownBlock,
    names::{self, Names},
    outbound, socket, status, stream,
    token::Question,
    webhook,
};

/// Slack waits three seconds for an acknowledgement, and a command has yet to be stored by then.
const LOOKUP_TIMEOUT: Duration = Duration::from_secs(2);

pub struct Bot {
    pub api: Api,
    pub source: EventSource,
    pub me: BotIdentity,
    pub host: Arc<dyn Host>,
}

/// How events arrive, with the credential that it takes.
pub enum EventSource {
    /// Socket Mode, which uses the app-level token.
    Socket(Api),
    Webhook(SlackEventSignatureVerifier),
}

impl EventSource {
    pub fn new(transport: Transport, settings: &Settings) -> Result<Self> {
        Ok(match transport {
            Transport::Connection => Self::Socket(Api::new(settings, "app_token")?),
            Transport::Webhook => Self::Webhook(SlackEventSignatureVerifier::new(
                &settings.require("signing_secret")?.into(),
            )),
        })
    }
}

impl Bot {
    /// Hands a payload from either transport to the host. Returns a notice for the acknowledgement,
    /// if there is one, which only the sender will see.
    async fn accept(&self, payload: Value) -> Result<Option<String>> {
        if let Some(command) = inbound::command(&self.me, &payload) {
            return self.accept_command(command).await;
        }
        if inbound::is_revocation(&payload) {
            self.check_token().await;
        }
        if let Some(account) = inbound::deactivated_account(&self.me, &payload) {
            self.host.account_deactivated(account).await?;
        }
        if let Some((room, sharing)) = inbound::sharing(&self.me, &payload) {
            self.host.room_sharing(&room, sharing).await?;
        }
        if let Some(mut event) = inbound::event(&self.me, &payload) {
            event.reply_token = Question::from_payload(&payload).map(|it| it.to_token());
            self.host.receive(event).await?;
        }
        Ok(None)
    }

    /// Asks Slack whether the token still works. The event alone cannot tell: it may be about
    /// another workspace, or be delivered late, after the app was installed again.
    async fn check_token(&self) {
        let check = self.api.call("auth.test", json!({}));
        if let Ok(Err(error)) = tokio::time::timeout(LOOKUP_TIMEOUT, check).await
            && error.kind == ErrorKind::BadSettings
        {
            let cause = format!("the app was uninstalled, or its token revoked: {error}");
            self.host.credentials_revoked(cause);
        }
    }

    /// Treats a slash command as said in the sender's direct chat. It leaves no message to start a
    /// thread from, and it can be typed in a channel where the bot may not write.
    async fn accept_command(&self, command: SlashCommand<'_>) -> Result<Option<String>> {
        let lookup = self.open_direct(&command.sender.id);
        let direct = match tokio::time::timeout(LOOKUP_TIMEOUT, lookup).await {
            Ok(Ok(direct)) => direct,
            failed => {
                tracing::warn!(?failed, "could not open a direct chat for a command");
                return Ok(Some(
                    "I could not open our direct chat, so nothing was done. Please try again."
                        .into(),
                ));
            }
        };
        let elsewhere = command.typed_in != direct.room.as_str();
        self.host.receive(command.into_event(direct)).await?;
        Ok(elsewhere.then(|| {
            format!(
                "The answer is in your direct chat with <@{}>.",
                self.me.user
            )
        }))
    }
}

#[async_trait]
impl Adapter for Bot {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            transport: match self.source {
                EventSource::Socket(_) => Transport::Connection,
                EventSource::Webhook(_) => Transport::Webhook,
            },
            command_prefix: '!',
            idempotent_send: false,
            edit_every: Some(Duration::from_millis(1500)),
            typing_every: Some(Duration::from_secs(60)),
            follow_up_within: Duration::from_secs(60 * 60),
            catches_up: false,
            sends_per_second: 5,
            direct_gap: Duration::from_secs(1),
            group_gap: Duration::from_secs(1),
            batch_limit: 1,
            upload_limit: files::UPLOAD_LIMIT,
        }
    }

    fn render(&self, text: &Text) -> Vec<Part> {
        match text {
            Text::Markdown(_) => markdown::render(&MarkdownBlock, text),
            Text::Plain(_) | Text::WithOutput(_) => dialect::render(text),
        }
    }

    async fn send(&self, envelope: Envelope<'_>, message: Outbound<'_>) -> Result<Sent> {
        outbound::send(&self.api, envelope.place, message).await
    }

    async fn listen(&self) -> Result<()> {
        let EventSource::Socket(app) = &self.source else {
            return Err(Error::new(ErrorKind::Refused, "this bot takes webhooks"));
        };
        socket::listen(app, &*self.host, |payload| self.accept(payload)).await
    }

    async fn webhook(&self, request: Webhook<'_>) -> Result<String> {
        let EventSource::Webhook(verifier) = &self.source else {
            return Err(Error::new(
                ErrorKind::Forged,
                "this bot uses Socket Mode, and takes no webhooks",
            ));
        };
        let payload = webhook::verify(verifier, request)?;
        if payload["type"] == "url_verification" {
            return Ok(payload["challenge"].as_str().unwrap_or_default().to_owned());
        }
        Ok(self.accept(payload).await?.unwrap_or_default())
    }

    async fn edit(&self, place: &Place, message: &MessageId, part: &Part) -> Result<()> {
        outbound::edit(&self.api, place, message, part, None).await
    }

    async fn edit_prompt(
        &self,
        place: &Place,
        message: &MessageId,
        part: &Part,
        buttons: Buttons<'_>,
    ) -> Result<()> {
        outbound::edit(&self.api, place, message, part, Some(buttons)).await
    }

    async fn delete(&self, place: &Place, message: &MessageId) -> Result<()> {
        outbound::delete(&self.api, place, message).await
    }

    async fn under(&self, room: &RoomId, message: &MessageId, _title: &str) -> ReplyPlace {
        ReplyPlace::thread(room, message)
    }

    async fn typing(&self, place: &Place, token: Option<&ReplyToken>) -> Result<()> {
        status::set(&self.api, place, token, true).await
    }

    async fn stop_typing(&self, place: &Place, token: Option<&ReplyToken>) -> Result<()> {
        status::set(&self.api, place, token, false).await
    }

    async fn start_stream(&self, envelope: Envelope<'_>, markdown: &str) -> Result<Stream> {
        stream::start(&self.api, envelope, markdown).await
    }

    async fn update_stream(
        &self,
        place: &Place,
        stream: &Stream,
        shown: &str,
        markdown: &str,
    ) -> Result<()> {
        stream::update(&self.api, place, stream, shown, markdown).await
    }

    async fn end_stream(&self, place: &Place, stream: &Stream) -> Result<()> {
        stream::end(&self.api, place, stream).await
    }

    async fn context(&self, event: &Inbound) -> Result<Vec<Quote>> {
        context::thread(&self.api, &self.me, event).await
    }

    fn reads_rooms(&self) -> bool {
        true
    }

    async fn latest_messages(&self, room: &RoomId, limit: u32) -> Result<Vec<Quote>> {
        context::latest(&self.api, &self.me, room, limit).await
    }

    async fn with_names(&self, text: &str) -> String {
        let names = Names::of(&self.api, names::mentioned_in(text)).await;
        names.added_to(text)
    }

    async fn open_direct(&self, account: &AccountId) -> Result<Place> {
        let answer = self
            .api
            .call("conversations.open", json!({ "users": account }))
            .await?;
        field(&answer, "/channel/id").map(Place::room)
    }

    async fn account_info(&self, account: &AccountId) -> Result<AccountInfo> {
        let user = accounts::user(&self.api, account.as_str()).await?;
        Ok(accounts::info(&user))
    }

    async fn is_full_member(&self, account: &AccountId, of: &WorkspaceId) -> Result<bool> {
        let user = accounts::user(&self.api, account.as_str()).await?;
        Ok(accounts::is_full_member(&user, of, &self.me.installation))
    }

    async fn download(&self, attachment: &Attachment, limit: u64) -> Result<Bytes> {
        files::download(&self.api, attachment, limit).await
    }

    async fn upload(&self, envelope: Envelope<'_>, file: &File) -> Result<()> {
        files::upload(&self.api, envelope.place, file).await
    }
}
