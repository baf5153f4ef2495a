//! A chat platform in memory. Like the real ones, it refuses an empty or overlong message.

use std::{collections::VecDeque, sync::Arc, time::Duration};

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
    pub files: Vec<File>,
    pub faults: VecDeque<SendFault>,
    pub refuses_files: bool,
    /// What commands start with, if not `/`. The gateway stores it when the bot starts.
    pub command_prefix: Option<char>,
    /// What is said while the bot is away never reaches it.
    pub loses_messages: bool,
    /// How many downloads find their file not ready yet.
    pub early_downloads: u32,
    /// Every send to this place is refused.
    pub blocked_in: Option<Place>,
    /// The thread so far, as the adapter would fetch it.
    pub context: Vec<Quote>,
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

    /// Hands an event to the node, as a webhook would.
    pub async fn deliver(&self, event: Inbound) {
        let host = self.state().host.clone().unwrap();
        host.receive(event).await.unwrap();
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

    async fn open(&self, setup: BotSetup) -> Result<Arc<dyn Adapter>> {
        self.state().host = Some(setup.host);
        Ok(Arc::new(self.clone()))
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
            typing_every: None,
            follow_up_within: Duration::from_hours(1),
            catches_up: !state.loses_messages,
            sends_per_second: 0,
            direct_gap: Duration::ZERO,
            group_gap: Duration::ZERO,
            upload_limit: 10 << 20,
        }
    }

    fn render(&self, text: &Text) -> Vec<Part> {
        let (Text::Markdown(text) | Text::Plain(text)) = text;
        let characters: Vec<char> = text.chars().collect();
        let parts = characters.chunks(MESSAGE_CHARS).map(String::from_iter);
        parts
            .map(|text| Part {
                markup: text.clone(),
                plain: text,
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
        state.posted.push(Posted {
            order,
            place: envelope.place.clone(),
            text,
            buttons: message.buttons.map(Into::into),
        });
        if fault.is_some() {
            return Err(Error::new(ErrorKind::Unknown, "no answer"));
        }
        Ok(Sent {
            id: MessageId::new(order),
            order: Some(MessageOrder(order)),
        })
    }

    async fn edit(&self, _: &Place, message: &MessageId, part: &Part) -> Result<()> {
        let mut state = self.state();
        let posted = state
            .posted
            .iter_mut()
            .find(|posted| MessageId::new(posted.order) == *message)
            .unwrap();
        posted.text = part.markup.clone();
        posted.buttons = None;
        Ok(())
    }

    async fn context(&self, _: &Inbound) -> Result<Vec<Quote>> {
        Ok(self.state().context.clone())
    }

    async fn open_direct(&self, account: &AccountId) -> Result<Place> {
        Ok(Place::room(account))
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
        Ok(attachment.handle.clone().into())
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
