//! The Slack adapter, which gets its events over Socket Mode or the Events API.
//!
//! - An event is acknowledged only after the gateway has stored it.
//! - A webhook counts only with a valid, recent signature. Events for another installation of the
//!   same app are dropped.
//! - The bot's token is sent only to Slack's own hosts, or to `api_url`.
//! - Slack has no idempotency key, and does not replay all that the bot missed while it was away.
//!
//! A message is sent in `outbound::send`, and an event is read in `inbound`. The files that every
//! adapter has are described in [`assent_adapter`]. Slack's own are `socket` and `webhook` (the two
//! transports), `text` (decoding what people wrote), `context` (earlier messages of a thread),
//! `names` and `files`. An answer uses `markdown_block`, and while it is written `status`, `stream`
//! and `token`.
//!
//! slack-morphism builds the requests and checks signatures. Events are read from their JSON,
//! because its types leave out which installation an event is for and whether a bot wrote it.

mod accounts;
mod api;
mod bot;
mod context;
mod dialect;
mod errors;
mod files;
mod inbound;
mod markdown_block;
mod names;
mod outbound;
mod platform;
mod socket;
mod status;
mod stream;
mod text;
mod token;
mod webhook;

pub use platform::Slack;
