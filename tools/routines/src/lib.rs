//! Routines: work that starts by itself, on a schedule, from a webhook or from a message in a room.
//!
//! - **A routine never writes.** It reads with its owner's rights of that moment, within its room's
//!   tools. A write is put to the room as a proposal, and whoever says YES becomes its requester.
//! - **Once.** A due time or an event is logged in the transaction that queues its run, and all that
//!   the run says commits with its end. A repeat of an event starts nothing.
//! - **An event's text is data.** Code posts it as plain text, and a model gets it as a quote.
//! - **Bounded.** Runs are held to an hourly limit, a storm of events becomes a count, and five
//!   failures in a row pause a routine.
//!
//! Each transaction here takes its org's lock first.
//!
//! | Path | Job |
//! |---|---|
//! | `routine.rs`, `storage.rs`, `manage.rs` | What a routine is, its SQL, and each change to one |
//! | `timer.rs`, `webhook/`, `watch.rs` | The three things that start a run |
//! | `start.rs`, `log.rs`, `seen.rs` | Queue a run, record it, and know a repeat |
//! | `describe.rs`, `summary.rs` | A routine in words, with its next times and its last run |
//! | `runner/` | Makes a run, and tells the room |
//! | `tools/`, `commands.rs`, `pack.rs` | The agent's tools, the chat commands, and the pack |

mod commands;
mod describe;
pub mod log;
pub mod manage;
mod pack;
mod pattern;
mod routine;
mod runner;
mod say;
mod seen;
mod start;
pub mod storage;
pub mod summary;
mod timer;
mod tools;
mod watch;
mod webhook;

pub use describe::{Description, describe};
pub use pack::Routines;
pub use routine::{
    DEFAULT_MAX_RUNS, DEFAULT_WAIT, Definition, Format, Routine, RoutineId, Status, Trigger, Work,
};
pub use runner::RoutineRunner;
pub use start::by_hand;
pub use tools::{create::NAME as CREATE_TOOL, remove::NAME as REMOVE_TOOL};
pub use webhook::{Accepted, Rejection, Webhooks};
