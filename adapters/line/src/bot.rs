//! One running LINE bot, as an [`Adapter`].

use std::{sync::Arc, time::Duration};

use assent_adapter::{
    AccountId, AccountInfo, Adapter, Attachment, BatchItem, BotSetup, Capabilities, Content,
    Envelope, File, Host, Inbound, Outbound, Part, Place, Quote, ReplyToken, Result, Sent, Text,
    Transport, Webhook, markdown, unless_refused,
};
use async_trait::async_trait;
use bytes::Bytes;
use url::Url;

use crate::{
    api::Api,
    context,
    dialect::PlainText,
    inbound::Event,
    messages::{UPLOAD_LIMIT, is_direct},
    outbound::{self, BATCH_LIMIT, LOADING_SECONDS, Quota},
    recent,
    webhook::{self, ChannelSecret},
};

pub struct Bot {
    api: Api,
    host: Arc<dyn Host>,
    quota: Quota,
    secret: ChannelSecret,
    webhook_url: Option<Url>,
}

impl Bot {
    pub fn new(setup: BotSetup) -> Result<Self> {
        let BotSetup {
            settings,
            host,
            webhook_url,
            ..
        } = setup;
        Ok(Self {
            api: Api::new(&settings)?,
            secret: ChannelSecret::read(&settings)?,
            quota: Quota::default(),
            host,
            webhook_url,
        })
    }

    /// Hands an event to the host, after finding out whether it replies to the bot.
    async fn receive(&self, mut event: Inbound) -> Result<()> {
        if let Content::Message(message) = &mut event.content
            && let Some(quote) = &mut message.reply_to
            && let Some(id) = &quote.id
        {
            quote.ours = recent::contains(&*self.host, &event.place.room, id).await?;
        }
        self.host.receive(event).await
    }
}

#[async_trait]
impl Adapter for Bot {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            transport: Transport::Webhook,
            command_prefix: '/',
            // A reply takes no key, but its token works once: a repeat becomes a push, and so one
            // more copy at most.
            idempotent_send: true,
            edit_every: None,
            typing_every: Some(Duration::from_secs(LOADING_SECONDS - 2)),
            follow_up_within: Duration::ZERO,
            catches_up: false,
            sends_per_second: 2000,
            direct_gap: Duration::ZERO,
            group_gap: Duration::ZERO,
            batch_limit: BATCH_LIMIT,
            upload_limit: UPLOAD_LIMIT,
        }
    }

    fn render(&self, text: &Text) -> Vec<Part> {
        match text {
            Text::WithOutput(text) => markdown::render(&PlainText, &Text::Plain(text.clone())),
            Text::Markdown(_) | Text::Plain(_) => markdown::render(&PlainText, text),
        }
    }

    async fn send(&self, envelope: Envelope<'_>, message: Outbound<'_>) -> Result<Sent> {
        let items = [BatchItem::Message(message)];
        // There is a `Sent` for each item, whatever LINE answered.
        Ok(self.send_batch(envelope, &items).await?.remove(0))
    }

    /// In a group the ids are kept, so that a reply to one of these messages can be recognised.
    async fn send_batch(
        &self,
        envelope: Envelope<'_>,
        items: &[BatchItem<'_>],
    ) -> Result<Vec<Sent>> {
        let sent = outbound::send(&self.api, &self.quota, envelope, items).await?;
        // The messages are out, so this must not look like a failed send.
        if !is_direct(envelope.place)
            && let Err(error) = recent::add(&*self.host, &envelope.place.room, &sent).await
        {
            tracing::warn!(%error, "a reply to this LINE message will need a mention");
        }
        Ok(sent)
    }

    fn is_quota_still_spent(&self) -> bool {
        self.quota.is_spent()
    }

    async fn register(&self) -> Result<()> {
        webhook::register(&self.api, self.webhook_url.as_ref()).await
    }

    async fn webhook(&self, request: Webhook<'_>) -> Result<String> {
        let events = self.secret.verify(request)?;
        for event in events.into_iter().filter_map(Event::into_inbound) {
            self.receive(event).await?;
        }
        Ok(String::new())
    }

    /// Groups have no loading indicator.
    async fn typing(&self, place: &Place, _token: Option<&ReplyToken>) -> Result<()> {
        if is_direct(place) {
            outbound::show_loading(&self.api, place).await
        } else {
            Ok(())
        }
    }

    async fn context(&self, event: &Inbound) -> Result<Vec<Quote>> {
        Ok(Vec::from_iter(
            context::quoted_file(&self.api, event).await?,
        ))
    }

    async fn open_direct(&self, account: &AccountId) -> Result<Place> {
        Ok(Place::room(account))
    }

    /// LINE accepts a push to someone who has not added the bot, and then drops it. Only their
    /// missing profile shows that.
    async fn account_info(&self, account: &AccountId) -> Result<AccountInfo> {
        let profile = unless_refused(self.api.profile(account.as_str()).await)?;
        Ok(AccountInfo {
            is_unreachable: profile.is_none(),
            name: profile.map(|profile| profile.display_name),
        })
    }

    async fn download(&self, attachment: &Attachment, limit: u64) -> Result<Bytes> {
        self.api.download(&attachment.handle, limit).await
    }

    async fn upload(&self, envelope: Envelope<'_>, file: &File) -> Result<()> {
        let items = [BatchItem::File(file)];
        self.send_batch(envelope, &items).await.map(drop)
    }
}
