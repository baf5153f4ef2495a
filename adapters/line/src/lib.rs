//! The LINE adapter, which gets its events by webhook.
//!
//! - A webhook counts only with a valid signature, and is acknowledged only after the gateway has
//!   stored all of its events.
//! - A message goes as a free reply while its event's token is good, and otherwise as a push, which
//!   counts against the month's quota. Up to five messages go in one of either.
//! - A push carries an idempotency key. LINE cannot edit messages, and takes files only by address.
//!
//! A message is sent in `outbound::send`, and an event is read in `inbound`. The files that every
//! adapter has are described in [`assent_adapter`]. LINE's own are `webhook` (the signature),
//! `messages` (their JSON), `token` (replying and quoting) and `recent`
//! (the ids of the bot's latest messages).

mod api;
mod bot;
mod context;
mod dialect;
mod errors;
mod inbound;
mod messages;
mod outbound;
mod platform;
mod recent;
mod token;
mod webhook;

pub use platform::Line;
