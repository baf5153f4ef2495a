use async_trait::async_trait;
use bytes::Bytes;
use http::HeaderMap;

use crate::{
    AccountId, Attachment, Capabilities, Envelope, Error, File, Inbound, MessageId, Outbound, Part,
    Place, Quote, Result, Sent, Text,
};

/// One running bot. Any of its futures may be dropped part-way. It never pings anyone, unfurls a
/// link or embeds a remote picture.
#[async_trait]
pub trait Adapter: Send + Sync {
    fn capabilities(&self) -> Capabilities;

    /// Renders text in the platform's dialect, as messages that each fit. The same text gives the
    /// same parts.
    fn render(&self, text: &Text) -> Vec<Part>;

    /// Makes one try at sending one message.
    async fn send(&self, envelope: Envelope<'_>, message: Outbound<'_>) -> Result<Sent>;

    /// Tells the platform about the bot at each start: its webhook, its commands. A failure of an
    /// optional part, such as a command menu, is logged and not returned.
    async fn register(&self) -> Result<()> {
        Ok(())
    }

    /// Holds the connection and hands events to the host. Returns `Ok` when the platform asks for a
    /// fresh connection, and is then called again at once; after an error it is called again
    /// with backoff.
    async fn listen(&self) -> Result<()> {
        Err(Error::unsupported("hold a connection"))
    }

    /// Checks a webhook and hands its events to the host. Returns the body of the acknowledgement.
    async fn webhook(&self, _request: Webhook<'_>) -> Result<String> {
        Err(Error::unsupported("take webhooks"))
    }

    /// Replaces a message's text, and removes its buttons.
    async fn edit(&self, _place: &Place, _message: &MessageId, _part: &Part) -> Result<()> {
        Err(Error::unsupported("edit a message"))
    }

    async fn typing(&self, _place: &Place) -> Result<()> {
        Ok(())
    }

    /// What came before an event, oldest first: the message it replies to, or its thread's root and
    /// latest messages. Empty where [`Message::reply_to`](crate::Message::reply_to) already
    /// says all that is known.
    async fn context(&self, _event: &Inbound) -> Result<Vec<Quote>> {
        Ok(Vec::new())
    }

    /// Finds or starts a chat that holds this person and the bot alone.
    async fn open_direct(&self, account: &AccountId) -> Result<Place>;

    /// Fetches a received file. One of more than `limit` bytes is refused, without being read
    /// whole.
    async fn download(&self, _attachment: &Attachment, _limit: u64) -> Result<Bytes> {
        Err(Error::unsupported("receive files"))
    }

    async fn upload(&self, _envelope: Envelope<'_>, _file: &File) -> Result<()> {
        Err(Error::unsupported("send files"))
    }
}

/// An HTTP request from the platform, not yet trusted.
#[derive(Clone, Copy)]
pub struct Webhook<'a> {
    pub headers: &'a HeaderMap,
    pub body: &'a [u8],
}
