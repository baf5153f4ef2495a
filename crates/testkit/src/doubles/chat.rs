//! A chat platform in memory. Like the real ones, it refuses an empty or overlong message.

use std::{
    collections::{HashMap, VecDeque},
    sync::Arc,
    time::Duration,
};

use assent_adapter::*;
use async_trait::async_trait;
use parking_lot::{Mutex, MutexGuard};

pub const MESSAGE_CHARS: usize = 2000;

/// A message from the bot.
#[derive(Clone, Debug)]
pub struct Posted {
    pub order: i64,
    pub place: Place,
    pub text: String,
    /// The action that its buttons name, while it has any.
    pub buttons: Option<String>,
    pub purpose: Purpose,
    /// The token of the event that it is shown as a reply to.
    pub replies_to: Option<ReplyToken>,
}

/// What becomes of one send.
#[derive(Clone, Copy)]
pub enum SendFault {
    Refuse(ErrorKind),
    /// It is delivered, and the answer is lost.
    LoseAnswer,
}

/// What the chat holds, and how it misbehaves. A test may change any of it.
#[derive(Default)]
pub struct ChatState {
    pub posted: Vec<Posted>,
    /// The text on the buttons of the latest prompt.
    pub button_labels: Vec<String>,
    pub files: Vec<File>,
    pub faults: VecDeque<SendFault>,
    pub refuses_files: bool,
    /// What commands start with, if not `/`. The gateway stores it when the bot starts.
    pub command_prefix: Option<char>,
    /// What is said while the bot is away never reaches it.
    pub loses_messages: bool,
    /// What it hears of a group, if not everything.
    pub overhears: Option<Overhears>,
    /// How many downloads find their file not ready yet.
    pub early_downloads: u32,
    /// Every send to this place is refused.
    pub blocked_in: Option<Place>,
    /// The thread so far, as the adapter would fetch it.
    pub context: Vec<Quote>,
    /// What each room holds, oldest first. While it is empty the platform cannot read rooms, as
    /// Telegram cannot.
    pub rooms: HashMap<RoomId, Vec<Quote>>,
    /// How the next edits will fail.
    pub edit_faults: VecDeque<ErrorKind>,
    /// Up to five messages go in one request, as on LINE.
    pub takes_batches: bool,
    /// How many messages each accepted batch held.
    pub batches: Vec<usize>,
    /// Sends are accepted although the quota is spent, as LINE's free replies are.
    pub is_quota_still_spent: bool,
    /// It has streams of its own, which leave no message, as on Telegram.
    pub streams: bool,
    /// What the open stream shows.
    pub stream: Option<String>,
    /// It has a typing signal, which shows until it is taken away, as on Slack.
    pub shows_typing: bool,
    pub is_typing: bool,
    /// What a look-up tells of each account.
    pub accounts: HashMap<AccountId, AccountInfo>,
    /// The workspace in which each account is a full member.
    pub workspaces: HashMap<AccountId, WorkspaceId>,
    pub fails_look_ups: bool,
    count: i64,
    host: Option<Arc<dyn Host>>,
}

/// Both a platform and its adapter, so that tests of the gateway need no wire format.
#[derive(Clone, Default)]
pub struct ChatDouble(Arc<Mutex<ChatState>>);

impl ChatDouble {
    pub fn state(&self) -> MutexGuard<'_, ChatState> {
        self.0.lock()
    }

    /// People's messages and the bot's are numbered together.
    pub fn next(&self) -> i64 {
        let mut state = self.state();
        state.count += 1;
        state.count
    }

    pub fn profile() -> Profile {
        Profile {
            account: AccountId::new("bot"),
            handle: "@bot".into(),
            detail: String::new(),
            next_steps: Vec::new(),
        }
    }

    /// Lets go of the node that it delivers to.
    pub fn disconnect(&self) {
        self.state().host = None;
    }

    /// The node's side of the adapter.
    pub fn host(&self) -> Arc<dyn Host> {
        self.state().host.clone().unwrap()
    }

    /// Hands an event to the node, as a webhook would.
    pub async fn deliver(&self, event: Inbound) {
        self.host().receive(event).await.unwrap();
    }
}

#[async_trait]
impl Platform for ChatDouble {
    fn name(&self) -> &'static str {
        "memory"
    }

    fn settings(&self) -> &'static [Setting] {
        &[]
    }

    fn transport(&self, _: &Settings) -> Result<Transport> {
        Ok(Transport::Webhook)
    }

    async fn check(&self, _: &mut Settings) -> Result<Profile> {
        Ok(Self::profile())
    }

    async fn overhears(&self, _: &Settings) -> Result<Overhears> {
        Ok(self.state().overhears.unwrap_or(Overhears::PeopleAndBots))
    }

    async fn open(&self, setup: BotSetup) -> Result<Arc<dyn Adapter>> {
        self.state().host = Some(setup.host);
        Ok(Arc::new(self.clone()))
    }

    fn workspace(&self, _: &Profile, typed: Option<&str>) -> Result<WorkspaceId> {
        Ok(WorkspaceId::new(typed.unwrap_or("home")))
    }

    fn connect_link(&self, _: &Profile, code: &str) -> Option<String> {
        Some(format!("https://chat.example/bot?start={code}"))
    }
}

#[async_trait]
impl Adapter for ChatDouble {
    fn capabilities(&self) -> Capabilities {
        let state = self.state();
        Capabilities {
            transport: Transport::Webhook,
            command_prefix: state.command_prefix.unwrap_or('/'),
            idempotent_send: false,
            edit_every: Some(Duration::from_secs(1)),
            typing_every: state.shows_typing.then_some(Duration::from_mins(1)),
            follow_up_within: Duration::from_hours(1),
            catches_up: !state.loses_messages,
            sends_per_second: 0,
            direct_gap: Duration::ZERO,
            group_gap: Duration::ZERO,
            batch_limit: if state.takes_batches { 5 } else { 1 },
            upload_limit: 10 << 20,
        }
    }

    fn render(&self, text: &Text) -> Vec<Part> {
        let is_verbatim = !matches!(text, Text::Markdown(_));
        let (Text::Markdown(text) | Text::Plain(text) | Text::WithOutput(text)) = text;
        let characters: Vec<char> = text.chars().collect();
        let parts = characters.chunks(MESSAGE_CHARS).map(String::from_iter);
        parts
            .map(|text| Part {
                markup: text.clone(),
                plain: text,
                is_verbatim,
            })
            .collect()
    }

    async fn send(&self, envelope: Envelope<'_>, message: Outbound<'_>) -> Result<Sent> {
        let text = message.part.markup.clone();
        assert!((1..=MESSAGE_CHARS).contains(&text.chars().count()));
        let order = self.next();
        let mut state = self.state();
        let blocked = (state.blocked_in.as_ref() == Some(envelope.place))
            .then_some(SendFault::Refuse(ErrorKind::Refused));
        let fault = blocked.or_else(|| state.faults.pop_front());
        if let Some(SendFault::Refuse(kind)) = fault {
            return Err(Error::new(kind, "refused"));
        }
        if let Some(buttons) = message.buttons {
            state.button_labels = vec![buttons.yes.to_owned(), buttons.no.to_owned()];
        }
        state.posted.push(Posted {
            order,
            place: envelope.place.clone(),
            text,
            buttons: message.buttons.map(|it| it.action.to_owned()),
            purpose: message.purpose,
            replies_to: envelope.token_to_quote().cloned(),
        });
        if fault.is_some() {
            return Err(Error::new(ErrorKind::Unknown, "no answer"));
        }
        Ok(Sent {
            id: MessageId::new(order),
            order: Some(MessageOrder(order)),
        })
    }

    async fn send_batch(
        &self,
        envelope: Envelope<'_>,
        items: &[BatchItem<'_>],
    ) -> Result<Vec<Sent>> {
        assert!(items.len() <= self.capabilities().batch_limit);
        let mut sent = Vec::new();
        for item in items {
            let BatchItem::Message(message) = item else {
                return Err(Error::new(ErrorKind::Refused, "no files in a batch"));
            };
            sent.push(self.send(envelope, *message).await?);
        }
        self.state().batches.push(items.len());
        Ok(sent)
    }

    fn is_quota_still_spent(&self) -> bool {
        self.state().is_quota_still_spent
    }

    async fn typing(&self, _: &Place, _: Option<&ReplyToken>) -> Result<()> {
        self.state().is_typing = true;
        Ok(())
    }

    async fn stop_typing(&self, _: &Place, _: Option<&ReplyToken>) -> Result<()> {
        self.state().is_typing = false;
        Ok(())
    }

    async fn start_stream(&self, _: Envelope<'_>, markdown: &str) -> Result<Stream> {
        let mut state = self.state();
        if !state.streams {
            return Err(Error::new(ErrorKind::Refused, "no streams here"));
        }
        state.stream = Some(markdown.into());
        Ok(Stream {
            id: MessageId::new("stream"),
            leaves_message: false,
        })
    }

    async fn update_stream(&self, _: &Place, _: &Stream, _: &str, markdown: &str) -> Result<()> {
        self.state().stream = Some(markdown.into());
        Ok(())
    }

    async fn end_stream(&self, _: &Place, _: &Stream) -> Result<()> {
        self.state().stream = None;
        Ok(())
    }

    async fn under(&self, room: &RoomId, message: &MessageId, _: &str) -> ReplyPlace {
        ReplyPlace::thread(room, message)
    }

    async fn delete(&self, _: &Place, message: &MessageId) -> Result<()> {
        let is_another = |posted: &Posted| MessageId::new(posted.order) != *message;
        self.state().posted.retain(is_another);
        Ok(())
    }

    async fn edit(&self, _: &Place, message: &MessageId, part: &Part) -> Result<()> {
        let mut state = self.state();
        if let Some(kind) = state.edit_faults.pop_front() {
            return Err(Error::new(kind, "refused"));
        }
        let posted = state
            .posted
            .iter_mut()
            .find(|posted| MessageId::new(posted.order) == *message)
            .unwrap();
        posted.text = part.markup.clone();
        posted.buttons = None;
        Ok(())
    }

    async fn edit_prompt(
        &self,
        place: &Place,
        message: &MessageId,
        part: &Part,
        buttons: Buttons<'_>,
    ) -> Result<()> {
        self.edit(place, message, part).await?;
        for posted in &mut self.state().posted {
            if MessageId::new(posted.order) == *message {
                posted.buttons = Some(buttons.action.to_owned());
            }
        }
        Ok(())
    }

    async fn context(&self, _: &Inbound) -> Result<Vec<Quote>> {
        Ok(self.state().context.clone())
    }

    fn reads_rooms(&self) -> bool {
        !self.state().rooms.is_empty()
    }

    async fn latest_messages(&self, room: &RoomId, limit: u32) -> Result<Vec<Quote>> {
        let state = self.state();
        let unknown = || Error::new(ErrorKind::Refused, "no such room");
        let all = state.rooms.get(room).ok_or_else(unknown)?;
        Ok(all[all.len().saturating_sub(limit as usize)..].to_vec())
    }

    async fn with_names(&self, text: &str) -> String {
        text.replace("@U1", "@Bob (U1)")
    }

    async fn open_direct(&self, account: &AccountId) -> Result<Place> {
        Ok(Place::room(account))
    }

    async fn account_info(&self, account: &AccountId) -> Result<AccountInfo> {
        Ok(self
            .state()
            .accounts
            .get(account)
            .cloned()
            .unwrap_or_default())
    }

    async fn is_full_member(&self, account: &AccountId, of: &WorkspaceId) -> Result<bool> {
        let state = self.state();
        if state.fails_look_ups {
            return Err(Error::new(ErrorKind::ServerError, "no answer"));
        }
        Ok(state.workspaces.get(account) == Some(of))
    }

    async fn download(&self, attachment: &Attachment, _: u64) -> Result<bytes::Bytes> {
        let mut state = self.state();
        if state.early_downloads > 0 {
            state.early_downloads -= 1;
            return Err(Error::new(
                ErrorKind::TryLater(Some(Duration::ZERO)),
                "not ready",
            ));
        }
        // A handle is the file's text, or its bytes after `hex:`.
        Ok(match attachment.handle.strip_prefix("hex:") {
            Some(digits) => hex::decode(digits).unwrap().into(),
            None => attachment.handle.clone().into(),
        })
    }

    async fn upload(&self, _: Envelope<'_>, file: &File) -> Result<()> {
        let mut state = self.state();
        if state.refuses_files {
            return Err(Error::new(ErrorKind::Refused, "no files here"));
        }
        state.files.push(file.clone());
        Ok(())
    }
}
