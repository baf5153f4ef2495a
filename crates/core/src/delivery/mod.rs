//! Getting messages in and out: the running bots, the inbox and the outbox.

pub mod bot_setup;
pub mod bots;
mod conversation;
mod outbox;
mod pacing;
mod parcel;
mod progress;
mod retry;
mod running_bots;
mod sender;
pub mod sent_prompts;
mod supervisor;
pub mod undelivered;

pub use conversation::{Conversation, ThreadId};
pub use outbox::{Card, Localize, Outbox, Outgoing};
pub use progress::Draft;
pub use running_bots::{RunningBot, RunningBots};
pub use sender::OutboxSender;
pub use supervisor::{BotSupervisor, Intake};
