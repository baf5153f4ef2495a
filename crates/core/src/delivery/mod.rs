//! Getting messages in and out: the running bots, the inbox and the outbox.

pub mod bots;
mod conversation;
pub mod enrol;
mod fleet;
mod outbox;
mod pacing;
mod parcel;
mod progress;
mod retry;
mod sender;
pub mod sent_prompts;
pub mod stranded;
mod supervisor;

pub use conversation::{Conversation, ThreadId};
pub use fleet::{Fleet, RunningBot};
pub use outbox::{Card, Outbox, Outgoing};
pub use progress::Draft;
pub use sender::Sender;
pub use supervisor::{Intake, Supervisor};
