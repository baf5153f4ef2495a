//! The Matrix adapter, with end-to-end encryption.
//!
//! - Every message is handed to the gateway at least once, in its sender's order, also after a
//!   crash.
//! - The bot keeps to one device, whose keys are encrypted on the disk.
//! - In an encrypted room, a typed "yes" counts only if its sender encrypted it.
//! - Every send carries a transaction id, so a repeated one is delivered once.
//!
//! A message is sent in `outbound::send`, and an event is read in `inbound`. The files that every
//! adapter has are described in [`assent_adapter`]. Matrix's own are `sync` and `invites` (the
//! connection), `login`, `device` and `cross_signing` (the bot's identity), `event`, `mention`,
//! `timeline` and `rooms` (reading rooms), `files`, and `stored` (what the gateway keeps for the
//! bot).
//!
//! matrix-sdk does the cryptography and keeps track of rooms.

// The SDK's futures nest deeply.
#![recursion_limit = "256"]

mod api;
mod bot;
mod cross_signing;
mod device;
mod dialect;
mod errors;
mod event;
mod files;
mod future;
mod inbound;
mod invites;
mod login;
mod mention;
mod outbound;
mod platform;
mod rooms;
mod stored;
mod sync;
mod timeline;

pub use dialect::Html;
pub use platform::Matrix;
