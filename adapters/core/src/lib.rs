//! The interface between assent and a chat platform.
//!
//! assent is a *gateway*: it reads what people say to a bot, and answers. An *adapter* connects it
//! to one platform, by turning that platform's payloads into [`Inbound`] events and [`Outbound`]
//! messages into its requests. An adapter knows no org, tool, model or database.
//!
//! # The three traits
//!
//! | Trait | Implemented by | Stands for |
//! |---|---|---|
//! | [`Platform`] | you | A kind of chat service. It checks settings, and opens bots |
//! | [`Adapter`] | you | One running bot. Four methods are required, and the rest are optional |
//! | [`Host`] | the gateway | Where a bot hands in its events, and keeps small values |
//!
//! # The life of a bot
//!
//! 1. An operator adds a bot. [`Platform::check`] proves its [`Settings`], and returns a
//!    [`Profile`], which the gateway stores.
//! 2. At each start, the gateway calls [`Platform::open`] and then [`Adapter::register`].
//! 3. Events arrive in [`Adapter::listen`] or [`Adapter::webhook`], as the bot's [`Transport`]
//!    says. The adapter passes each to [`Host::receive`].
//! 4. To answer, the gateway calls [`Adapter::render`], and then [`Adapter::send`] for each part.
//!
//! # What an adapter must guarantee
//!
//! - It acknowledges an event, or moves a cursor past it, only after [`Host::receive`] has returned
//!   `Ok`. Handing in an event twice is harmless, provided it has the same [`EventId`].
//! - It does not retry a failed send. It returns the [`ErrorKind`] that says what is known of the
//!   outcome, and the gateway does the ordering, pacing and retrying.
//! - A typed "yes" can approve an action. So it sets [`Message::secondhand`] on any words that the
//!   sender did not type, and [`Inbound::direct`] only where nobody else can read along.
//! - What it sends pings nobody, unfurls no link, and embeds no remote picture.
//! - It connects only through [`Settings::network`], and follows an address from a payload only
//!   after [`platform_address`] has accepted it.
//! - Its errors and logs hold no secret and no text of a message.
//! - Any of its futures may be dropped at any `await`.
//!
//! The `assent-contract` crate tests an adapter for these, against a fake of its platform.
//!
//! # Example
//!
//! The least that a platform needs. This one has a single chat, which is the terminal.
//!
//! ```
//! use std::{sync::Arc, time::Duration};
//!
//! use assent_adapter::{markdown::Dialect, *};
//! use async_trait::async_trait;
//!
//! struct Console;
//!
//! #[async_trait]
//! impl Platform for Console {
//!     fn name(&self) -> &'static str {
//!         "console"
//!     }
//!
//!     fn settings(&self) -> &'static [Setting] {
//!         &[]
//!     }
//!
//!     fn transport(&self, _: &Settings) -> Result<Transport> {
//!         Ok(Transport::Connection)
//!     }
//!
//!     async fn check(&self, _: &mut Settings) -> Result<Profile> {
//!         Ok(Profile {
//!             account: AccountId::new("bot"),
//!             handle: "@bot".to_owned(),
//!             detail: String::new(),
//!             next_steps: Vec::new(),
//!         })
//!     }
//!
//!     async fn open(&self, setup: BotSetup) -> Result<Arc<dyn Adapter>> {
//!         Ok(Arc::new(Bot { host: setup.host }))
//!     }
//! }
//!
//! struct PlainText;
//!
//! impl Dialect for PlainText {
//!     fn fits(&self, part: &Part) -> bool {
//!         part.markup.len() <= 2000
//!     }
//!
//!     fn text(&self, text: &str) -> String {
//!         text.to_owned()
//!     }
//! }
//!
//! struct Bot {
//!     host: Arc<dyn Host>,
//! }
//!
//! #[async_trait]
//! impl Adapter for Bot {
//!     fn capabilities(&self) -> Capabilities {
//!         Capabilities {
//!             transport: Transport::Connection,
//!             command_prefix: '/',
//!             idempotent_send: false,
//!             edit_every: None,
//!             typing_every: None,
//!             follow_up_within: Duration::ZERO,
//!             catches_up: false,
//!             sends_per_second: 100,
//!             direct_gap: Duration::ZERO,
//!             group_gap: Duration::ZERO,
//!             batch_limit: 1,
//!             upload_limit: 0,
//!         }
//!     }
//!
//!     fn render(&self, text: &Text) -> Vec<Part> {
//!         markdown::render(&PlainText, text)
//!     }
//!
//!     async fn send(&self, envelope: Envelope<'_>, message: Outbound<'_>) -> Result<Sent> {
//!         println!("{}", message.part.markup);
//!         Ok(Sent { id: MessageId::new(envelope.key), order: None })
//!     }
//!
//!     async fn open_direct(&self, _: &AccountId) -> Result<Place> {
//!         Ok(Place::room("console"))
//!     }
//!
//!     // A real adapter reads its platform's socket here, in a loop.
//!     async fn listen(&self) -> Result<()> {
//!         self.host.connected();
//!         let message = Message { text: "Hello".to_owned(), ..Message::default() };
//!         let event = Inbound {
//!             id: EventId::new(1),
//!             place: Place::room("console"),
//!             direct: true,
//!             sender: Some(Sender { id: AccountId::new("ana"), name: None }),
//!             reply_token: None,
//!             content: Content::Message(message),
//!         };
//!         self.host.receive(event).await?;
//!         std::future::pending().await
//!     }
//! }
//! ```
//!
//! # The layout of an adapter's crate
//!
//! | File | Job |
//! |---|---|
//! | `platform.rs` | The [`Platform`], with its settings |
//! | `bot.rs` | The [`Adapter`]: its capabilities, and methods that call the files below |
//! | `outbound.rs` | Sends a message, in `send`, and makes the other requests that change a chat |
//! | `inbound.rs` | Turns the platform's payloads into events |
//! | `dialect.rs` | The platform's markup, as a [`markdown::Dialect`] |
//! | `api.rs` | Authenticated HTTP requests |
//! | `errors.rs` | Gives each of the platform's failures an [`ErrorKind`] |

mod adapter;
mod address;
mod capabilities;
mod download;
mod error;
mod host;
mod ids;
mod inbound;
pub mod markdown;
mod network;
mod outbound;
mod overhearing;
mod platform;
mod proxies;
mod question;
mod settings;

pub use adapter::{Adapter, Webhook};
pub use address::platform_address;
pub use capabilities::{Capabilities, Transport};
pub use download::read_limited;
pub use error::{Error, ErrorKind, Result, unless_refused};
pub use host::{Health, Host, Sharing};
pub use ids::{
    AccountId, EventId, MessageId, MessageOrder, Place, ReplyToken, RoomId, TopicId, WorkspaceId,
};
pub use inbound::{
    AccountInfo, Attachment, Content, Edit, Inbound, Mention, Message, Piece, Press, Quote, Sender,
    mention_name,
};
pub use network::{AddressGuard, Network};
pub use outbound::{
    BatchItem, Button, Buttons, Envelope, File, OUTPUT_GUTTER, Outbound, Part, Purpose, Sent,
    Stream, Text, Verdict,
};
pub use overhearing::{BotMessage, Overhears, ReplyPlace};
pub use platform::{BotSetup, MenuCommand, MenuTranslation, Platform, Profile};
pub use proxies::Proxies;
pub use question::with_question_as_token;
pub use settings::{Setting, Settings};

/// Chooses the TLS implementation for the process. Call it before any client is built: the
/// platforms' SDKs enable two between them, and rustls panics rather than pick one.
pub fn install_tls() {
    // An error only means that this was called before.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
}
