//! Getting messages to and from chat platforms.
//!
//! - [`bots`] stores the bots, and [`bot_setup`] adds one.
//! - The [`BotSupervisor`] keeps this node's bots running, and passes their events to the
//!   [`Intake`].
//! - A [`Conversation`] is one person in one place. It has one lane of jobs in, and one out.
//! - The [`Outbox`] queues a message in a transaction, and the [`OutboxSender`] sends it
//!   afterwards.

mod attached;
mod attempt;
mod batch;
mod best_effort;
pub mod bot_setup;
pub mod bots;
mod conversation;
mod host;
pub mod languages;
mod message;
mod outbox;
mod pacing;
mod progress;
mod render;
mod retry;
mod running_bots;
mod sender;
pub mod sent_prompts;
mod status;
mod supervisor;
pub mod undelivered;

pub use attached::file_messages;
pub use conversation::{Conversation, ThreadId};
pub use host::Intake;
pub use message::{Card, Outgoing};
pub use outbox::{Localize, Outbox};
pub use progress::Draft;
pub use running_bots::{RunningBot, RunningBots};
pub use sender::OutboxSender;
pub use status::StatusSender;
pub use supervisor::BotSupervisor;
