//! The trait of a running bot.

use async_trait::async_trait;
use bytes::Bytes;
use http::HeaderMap;

use crate::{
    capabilities::Capabilities,
    error::{Error, Result},
    ids::{AccountId, MessageId, Place, ReplyToken, RoomId, WorkspaceId},
    inbound::{AccountInfo, Attachment, Inbound, Quote},
    outbound::{BatchItem, Buttons, Envelope, File, Outbound, Part, Sent, Stream, Text},
    overhearing::ReplyPlace,
};

/// One running bot.
///
/// The gateway calls its methods concurrently, and may drop any of their futures part-way. The
/// crate's documentation lists what an implementation must guarantee.
#[async_trait]
pub trait Adapter: Send + Sync {
    /// What this bot can do. The answer must not change while it runs.
    fn capabilities(&self) -> Capabilities;

    /// Renders text in the platform's markup, split into parts that each fit one message. The same
    /// text must always give the same parts. [`markdown::render`](crate::markdown::render) does all
    /// of that for a dialect.
    fn render(&self, text: &Text) -> Vec<Part>;

    /// Makes one try at sending one message. The error's kind tells the gateway whether to try
    /// again.
    async fn send(&self, envelope: Envelope<'_>, message: Outbound<'_>) -> Result<Sent>;

    /// Makes one try at sending several things in one request, of which all or none arrive. It
    /// returns a [`Sent`] for each. If an earlier try with this key was accepted, it returns only
    /// as many as that held. Required if [`Capabilities::batch_limit`] is more than 1.
    async fn send_batch(
        &self,
        _envelope: Envelope<'_>,
        _items: &[BatchItem<'_>],
    ) -> Result<Vec<Sent>> {
        Err(Error::unsupported("send several messages at once"))
    }

    /// Whether the allowance that was last reported as spent still is. Only a platform on which
    /// some sends are free needs this, since any accepted send otherwise shows that it is not.
    fn is_quota_still_spent(&self) -> bool {
        false
    }

    /// Tells the platform about the bot, such as its webhook and its commands. It is called at each
    /// start. The failure of an optional part, such as a command menu, should be logged and not
    /// returned.
    async fn register(&self) -> Result<()> {
        Ok(())
    }

    /// Holds the connection, and hands events to the host. Required for
    /// [`Transport::Connection`](crate::Transport::Connection).
    ///
    /// Return `Ok` when the platform asks for a fresh connection, and this is called again at once.
    /// After an error it is called again with growing pauses.
    async fn listen(&self) -> Result<()> {
        Err(Error::unsupported("hold a connection"))
    }

    /// Checks a webhook's signature, hands its events to the host, and returns the body of the
    /// acknowledgement. Required for [`Transport::Webhook`](crate::Transport::Webhook).
    async fn webhook(&self, _request: Webhook<'_>) -> Result<String> {
        Err(Error::unsupported("take webhooks"))
    }

    /// Replaces a message's text, and removes its buttons. Required if [`Capabilities::edit_every`]
    /// is set.
    async fn edit(&self, _place: &Place, _message: &MessageId, _part: &Part) -> Result<()> {
        Err(Error::unsupported("edit a message"))
    }

    /// Replaces the text of a prompt that still waits, and keeps these buttons on it.
    /// Required if [`Capabilities::edit_every`] is set.
    async fn edit_prompt(
        &self,
        _place: &Place,
        _message: &MessageId,
        _part: &Part,
        _buttons: Buttons<'_>,
    ) -> Result<()> {
        Err(Error::unsupported("edit a message"))
    }

    /// Where to answer a message at the top of a group: in its thread, or else in replies to it.
    /// `title` is for a platform whose threads have names. It may be called again for one message.
    async fn under(&self, room: &RoomId, _message: &MessageId, _title: &str) -> ReplyPlace {
        Place::room(room).into()
    }

    /// Removes one of the bot's messages, such as a draft that could not be edited into its answer.
    async fn delete(&self, _place: &Place, _message: &MessageId) -> Result<()> {
        Err(Error::unsupported("delete a message"))
    }

    /// Shows that the bot is working on an answer to the event that `token` came with. It is
    /// repeated at [`Capabilities::typing_every`].
    async fn typing(&self, _place: &Place, _token: Option<&ReplyToken>) -> Result<()> {
        Ok(())
    }

    /// Takes away what [`Self::typing`] showed, where that does not end by itself.
    async fn stop_typing(&self, _place: &Place, _token: Option<&ReplyToken>) -> Result<()> {
        Ok(())
    }

    /// Starts to show an unfinished answer in the platform's own way. If this is refused, the
    /// gateway sends a message and edits it. `markdown` has been through
    /// [`markdown::defuse`](crate::markdown::defuse).
    async fn start_stream(&self, _envelope: Envelope<'_>, _markdown: &str) -> Result<Stream> {
        Err(Error::unsupported("stream an answer here"))
    }

    /// Makes a stream that was last given `shown` show `markdown`, which mostly starts with it. It
    /// is called at intervals, even if the two are the same.
    async fn update_stream(
        &self,
        _place: &Place,
        _stream: &Stream,
        _shown: &str,
        _markdown: &str,
    ) -> Result<()> {
        Err(Error::unsupported("stream an answer here"))
    }

    /// Ends a stream. The answer follows, unless its turn was stopped.
    async fn end_stream(&self, _place: &Place, _stream: &Stream) -> Result<()> {
        Ok(())
    }

    /// Fetches what came before an event, oldest first: the message that it replies to, or its
    /// thread's root and latest messages. Return nothing where
    /// [`Message::reply_to`](crate::Message::reply_to) already holds all that is known.
    async fn context(&self, _event: &Inbound) -> Result<Vec<Quote>> {
        Ok(Vec::new())
    }

    /// Whether [`Self::latest_messages`] works. It may depend on what the platform granted when the
    /// bot last connected.
    fn reads_rooms(&self) -> bool {
        false
    }

    /// Fetches up to `limit` of a room's latest messages, oldest first. `limit` is 100 at most.
    async fn latest_messages(&self, _room: &RoomId, _limit: u32) -> Result<Vec<Quote>> {
        Err(Error::unsupported("read a room"))
    }

    /// Adds the names of the people whom a received text mentions by id alone. It is called only
    /// for text that a model will read, and leaves a mention as it is if the name cannot be had.
    async fn with_names(&self, text: &str) -> String {
        text.to_owned()
    }

    /// Finds or starts a chat that holds only this person and the bot.
    async fn open_direct(&self, account: &AccountId) -> Result<Place>;

    /// Asks the platform about an account, where its events leave that out.
    async fn account_info(&self, _account: &AccountId) -> Result<AccountInfo> {
        Ok(AccountInfo::default())
    }

    /// Whether the account is a person who is a full member of the workspace: no guest, no bot, and
    /// nobody from another organisation. Where in doubt, it is not. Required if
    /// [`Platform::workspace`](crate::Platform::workspace) names one.
    async fn is_full_member(&self, _account: &AccountId, _of: &WorkspaceId) -> Result<bool> {
        Err(Error::unsupported("tell who belongs to a team"))
    }

    /// Fetches a received file. A file of more than `limit` bytes must be refused without being
    /// read whole, as [`read_limited`](crate::read_limited) does.
    async fn download(&self, _attachment: &Attachment, _limit: u64) -> Result<Bytes> {
        Err(Error::unsupported("receive files"))
    }

    /// Makes one try at sending a file of at most [`Capabilities::upload_limit`] bytes.
    async fn upload(&self, _envelope: Envelope<'_>, _file: &File) -> Result<()> {
        Err(Error::unsupported("send files"))
    }
}

/// An HTTP request that claims to come from the platform. Its signature has not been checked yet.
#[derive(Clone, Copy)]
pub struct Webhook<'a> {
    pub headers: &'a HeaderMap,
    pub body: &'a [u8],
}
