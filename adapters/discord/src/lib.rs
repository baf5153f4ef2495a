//! The Discord adapter, which gets its events over Discord's WebSocket gateway.
//!
//! - Events are stored in order, and a new connection resumes from the last one that was stored.
//! - If Discord will not resume, up to twelve hours of missed messages are fetched before any new
//!   message is handled. Presses and slash commands do not wait for that.
//! - Every send to a channel carries a nonce, so a repeated one is delivered once.
//! - A thread is reported as a topic of its parent channel.
//!
//! A message is sent in `outbound::send`, and an event is read in `inbound`. The files that every
//! adapter has are described in [`assent_adapter`]. Discord's own are `gateway` (the connection),
//! `progress` and `catch_up` (resuming), `context` (earlier messages), `threads` and `token`
//! (where an answer goes), `channel_cache`, `route`, `state` and `wire` (the payloads' types).
//!
//! serenity supplies the builders and ids, but its clients are not used. Its HTTP client
//! either retries without end or drops `Retry-After`, and its gateway client moves on before an
//! event is stored.

mod api;
mod bot;
mod catch_up;
mod channel_cache;
mod context;
mod dialect;
mod errors;
mod forwards;
mod gateway;
mod inbound;
mod outbound;
mod platform;
mod progress;
mod route;
mod state;
mod text;
mod threads;
mod token;
mod wire;

pub use platform::Discord;
