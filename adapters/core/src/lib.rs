//! What assent asks of a chat platform.
//!
//! An adapter turns a platform's wire format into [`Inbound`] events and [`Outbound`] messages. It
//! knows no org, tool, model or database, and it never retries a send: ordering, pacing and retries
//! belong to the outbox.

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
mod platform;
mod settings;

pub use adapter::{Adapter, Webhook};
pub use address::platform_address;
pub use capabilities::{Capabilities, Transport};
pub use download::read_limited;
pub use error::{Error, ErrorKind, Result};
pub use host::{Health, Host};
pub use ids::{AccountId, EventId, MessageId, MessageOrder, Place, ReplyToken, RoomId, TopicId};
pub use inbound::{Attachment, Content, Inbound, Message, Press, Quote, Sender};
pub use network::{AddressGuard, Network};
pub use outbound::{Button, Envelope, File, Outbound, Part, Sent, Text, Verdict};
pub use platform::{BotSetup, MenuCommand, Platform, Profile};
pub use settings::{Setting, Settings};

/// Chooses the TLS implementation for the process. Call it before any client is built: the
/// platforms' SDKs enable two between them, and rustls panics rather than pick one.
pub fn install_tls() {
    // An error only means that this was called before.
    let _ = rustls::crypto::aws_lc_rs::default_provider().install_default();
}
