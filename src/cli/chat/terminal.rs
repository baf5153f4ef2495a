//! The terminal's adapter.

use std::{sync::Arc, time::Duration};

use assent_adapter::{
    AccountId, Adapter, BotSetup, Capabilities, Content, Envelope, Error, ErrorKind, EventId, File,
    Host, Inbound, Message, MessageId, Outbound, Part, Place, Platform, Profile, Result, Sender,
    Sent, Setting, Settings, Text, Transport,
};
use assent_core::{delivery::Conversation, tenancy::Account};
use assent_store::RandomId;
use async_trait::async_trait;
use parking_lot::Mutex;
use tokio::sync::watch;

pub const NAME: &str = "terminal";

/// Shows one of the bot's messages.
pub type Printer = Box<dyn FnMut(&str) + Send>;

/// The terminal as a chat platform, with one person on it.
#[derive(Clone)]
pub struct Terminal(Arc<Inner>);

struct Inner {
    speaker: Account,
    print: Mutex<Printer>,
    host: Mutex<Option<Arc<dyn Host>>>,
    listening: watch::Sender<bool>,
}

impl Terminal {
    pub(super) fn new(speaker: Account, print: Printer) -> Self {
        Self(Arc::new(Inner {
            speaker,
            print: Mutex::new(print),
            host: Mutex::default(),
            listening: watch::Sender::new(false),
        }))
    }

    pub(super) fn profile() -> Profile {
        Profile {
            account: AccountId::new(NAME),
            handle: "assent chat".to_owned(),
            detail: String::new(),
            next_steps: Vec::new(),
        }
    }

    /// The one conversation that the terminal has.
    pub(super) fn conversation(&self) -> Conversation {
        let mut conversation = Conversation::direct_with(self.0.speaker.clone());
        conversation.place = Some(Place::room(&self.0.speaker.id));
        conversation
    }

    /// Returns once the gateway has started the terminal's bot.
    pub(super) async fn ready(&self) {
        let mut listening = self.0.listening.subscribe();
        let _ = listening.wait_for(|listening| *listening).await;
    }

    /// Hands a typed line to the gateway.
    pub(super) async fn say(&self, text: &str) -> Result<()> {
        self.ready().await;
        let host = self
            .0
            .host
            .lock()
            .clone()
            .ok_or_else(|| Error::new(ErrorKind::NotStored, "the gateway has stopped"))?;
        let event = Inbound {
            id: EventId::new(RandomId::generate()),
            place: Place::room(&self.0.speaker.id),
            direct: true,
            sender: Some(Sender {
                id: self.0.speaker.id.clone(),
                name: None,
            }),
            reply_token: None,
            content: Content::Message(Message {
                text: text.to_owned(),
                ..Message::default()
            }),
        };
        host.receive(event).await
    }
}

#[async_trait]
impl Platform for Terminal {
    fn name(&self) -> &'static str {
        NAME
    }

    fn settings(&self) -> &'static [Setting] {
        &[]
    }

    fn transport(&self, _: &Settings) -> Result<Transport> {
        Ok(Transport::Connection)
    }

    async fn check(&self, _: &mut Settings) -> Result<Profile> {
        Ok(Self::profile())
    }

    async fn open(&self, setup: BotSetup) -> Result<Arc<dyn Adapter>> {
        *self.0.host.lock() = Some(setup.host);
        Ok(Arc::new(self.clone()))
    }
}

#[async_trait]
impl Adapter for Terminal {
    fn capabilities(&self) -> Capabilities {
        Capabilities {
            transport: Transport::Connection,
            command_prefix: '/',
            idempotent_send: false,
            edit_every: None,
            typing_every: None,
            follow_up_within: Duration::ZERO,
            catches_up: true,
            sends_per_second: 0,
            direct_gap: Duration::ZERO,
            group_gap: Duration::ZERO,
            batch_limit: 1,
            upload_limit: u64::MAX,
        }
    }

    /// Markdown reads well as it is. Control characters go, since a terminal would obey them.
    fn render(&self, text: &Text) -> Vec<Part> {
        let (Text::Markdown(text) | Text::Plain(text) | Text::WithOutput(text)) = text;
        let plain = text.replace(|c: char| c.is_control() && c != '\n' && c != '\t', "");
        vec![Part {
            is_verbatim: true,
            markup: plain.clone(),
            plain,
        }]
    }

    async fn send(&self, _: Envelope<'_>, message: Outbound<'_>) -> Result<Sent> {
        (self.0.print.lock())(&message.part.markup);
        Ok(Sent {
            id: MessageId::new(RandomId::generate()),
            order: None,
        })
    }

    async fn listen(&self) -> Result<()> {
        self.0.host.lock().iter().for_each(|host| host.connected());
        self.0.listening.send_replace(true);
        std::future::pending().await
    }

    async fn open_direct(&self, account: &AccountId) -> Result<Place> {
        Ok(Place::room(account))
    }

    /// Leaves the file in a private temporary one, and says where.
    async fn upload(&self, _: Envelope<'_>, file: &File) -> Result<()> {
        let name: String = file
            .name
            .chars()
            .filter(|c| c.is_alphanumeric() || "._-".contains(*c))
            .collect();
        let save = || -> std::io::Result<_> {
            let (_, path) = tempfile::Builder::new()
                .prefix("assent-")
                .suffix(&format!("-{name}"))
                .tempfile()?
                .keep()?;
            std::fs::write(&path, &file.bytes).map(|()| path)
        };
        let path = save().map_err(|cause| Error::new(ErrorKind::Refused, cause))?;
        (self.0.print.lock())(&format!("Saved {name} as {}", path.display()));
        Ok(())
    }
}
