//! The Telegram adapter, which gets its events by long polling or by webhook.
//!
//! - An update is confirmed only after the gateway has stored it, so after a crash it comes again.
//! - A webhook counts only if it carries the bot's secret.
//! - The token is part of every URL, so it is removed from every error.
//! - When a group becomes a supergroup, the gateway is told its new id, and the send is repeated
//!   there.
//!
//! A message is sent in `outbound::send`, and an event is read in `inbound`. The files that every
//! adapter has are described in [`assent_adapter`]. Telegram's own are `polling` and `webhook` (the
//! two transports), `receiver` (what both do with an update), `wire` (the payloads' types) and
//! `rich` (messages made of blocks).

mod api;
mod bot;
mod dialect;
mod errors;
mod inbound;
mod mentions;
mod outbound;
mod platform;
mod polling;
mod receiver;
mod rich;
mod webhook;
mod wire;

pub use platform::Telegram;
