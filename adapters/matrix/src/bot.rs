//! One running Matrix bot, as an [`Adapter`].

use std::{borrow::Borrow, time::Duration};

use assent_adapter::{
    AccountId, Adapter, Attachment, BotSetup, Buttons, Capabilities, Envelope, File, Inbound,
    MessageId, Outbound, Part, Place, Quote, ReplyPlace, ReplyToken, Result, RoomId, Sent, Text,
    Transport, markdown,
};
use async_trait::async_trait;
use bytes::Bytes;
use matrix_sdk::Client;
use tokio::sync::Mutex;

use crate::{
    cross_signing, device,
    dialect::Html,
    files::{self, Files},
    future::SdkFuture,
    inbound,
    login::Login,
    outbound, rooms,
    stored::StoredValues,
    sync,
};

pub struct Bot {
    /// Behind `dyn` for the reason given at [`SdkFuture`].
    client: Box<dyn Borrow<Client> + Send + Sync>,
    stored: StoredValues,
    files: Files,
    /// Held while a direct chat is looked for, so that two callers do not make one each.
    opening_direct: Mutex<()>,
}

impl Bot {
    pub fn open(setup: BotSetup) -> SdkFuture<'static, Self> {
        Box::pin(async move {
            let login = Login::from_settings(&setup.settings)?;
            let stored = StoredValues {
                host: setup.host.clone(),
                account: setup.profile.account.clone(),
            };
            let (client, session) = device::open(&login, &setup, &stored).await?;
            sync::start(&client, &stored).await?;
            // Most clients talk to an unsigned device, with a warning. The next start tries again.
            if let Err(error) = cross_signing::sign_device(&client, &login, &session, &stored).await
            {
                tracing::warn!(
                    account = %session.user_id,
                    %error,
                    "could not finish cross-signing the Matrix device"
                );
            }
            let files = Files {
                api: login.api,
                access_token: session.access_token,
            };
            Ok(Self {
                client: Box::new(client),
                stored,
                files,
                opening_direct: Mutex::new(()),
            })
        })
    }

    fn client(&self) -> &Client {
        (*self.client).borrow()
    }
}

#[async_trait]
impl Adapter for Bot {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            transport: Transport::Connection,
            command_prefix: '!',
            idempotent_send: true,
            // Every edit is an event, and Synapse's default allowance grows by one in five seconds.
            edit_every: Some(Duration::from_secs(5)),
            // The SDK's signal lasts four seconds, and it drops a renewal within three.
            typing_every: Some(Duration::from_millis(3500)),
            follow_up_within: Duration::from_secs(3600),
            catches_up: true,
            // Each homeserver sets its own limit, for the whole account, and says how long to wait.
            sends_per_second: 10,
            direct_gap: Duration::ZERO,
            group_gap: Duration::ZERO,
            batch_limit: 1,
            upload_limit: files::UPLOAD_LIMIT,
        }
    }

    fn render(&self, text: &Text) -> Vec<Part> {
        markdown::render(&Html, text)
    }

    async fn send(&self, envelope: Envelope<'_>, message: Outbound<'_>) -> Result<Sent> {
        outbound::send(self.client(), envelope, message).await
    }

    async fn listen(&self) -> Result<()> {
        sync::listen(self.client(), &self.stored).await
    }

    async fn edit(&self, place: &Place, message: &MessageId, part: &Part) -> Result<()> {
        outbound::edit(self.client(), place, message, part, None).await
    }

    async fn edit_prompt(
        &self,
        place: &Place,
        message: &MessageId,
        part: &Part,
        buttons: Buttons<'_>,
    ) -> Result<()> {
        outbound::edit(self.client(), place, message, part, Some(buttons.action)).await
    }

    async fn delete(&self, place: &Place, message: &MessageId) -> Result<()> {
        outbound::delete(self.client(), place, message).await
    }

    async fn under(&self, room: &RoomId, message: &MessageId, _title: &str) -> ReplyPlace {
        ReplyPlace::thread(room, message)
    }

    async fn typing(&self, place: &Place, _token: Option<&ReplyToken>) -> Result<()> {
        outbound::typing(self.client(), place).await
    }

    async fn context(&self, event: &Inbound) -> Result<Vec<Quote>> {
        inbound::context(self.client(), event).await
    }

    fn reads_rooms(&self) -> bool {
        true
    }

    async fn latest_messages(&self, room: &RoomId, limit: u32) -> Result<Vec<Quote>> {
        inbound::latest(self.client(), room, limit).await
    }

    async fn open_direct(&self, account: &AccountId) -> Result<Place> {
        let _one_at_a_time = self.opening_direct.lock().await;
        let person = rooms::user_id(account)?;
        rooms::find_or_create_direct(self.client(), &person).await
    }

    async fn download(&self, attachment: &Attachment, limit: u64) -> Result<Bytes> {
        self.files.download(attachment, limit).await
    }

    async fn upload(&self, envelope: Envelope<'_>, file: &File) -> Result<()> {
        self.files.upload(self.client(), envelope, file).await
    }
}
