//! The MCP pack: an org's own MCP servers, as tools.
//!
//! - What a server offers is kept in the database, and turns read it from there. A server that is
//!   down costs only the calls to its own tools.
//! - A tool runs with no approval only if it is read-only *and* is still, word for word, what an
//!   admin accepted.
//! - A write is sent once. Unless it is certain that the server did not act on it, a failure is
//!   `OutcomeUnknown`. `failure` is where that is decided.

mod address;
pub mod authorize;
mod call;
mod compiled;
mod connection;
mod failure;
mod handshake;
mod http_client;
mod lines;
mod listing;
pub mod login;
mod pack;
mod program;
mod result;
pub mod say;
pub mod servers;
mod session;
mod sse;
#[cfg(test)]
mod tests;
mod tool;

pub use address::ServerAddress;
pub use failure::McpFailure;
pub use listing::{Catalog, ListedTool, ToolChoices, ToolRules, ToolStatus};
pub use pack::McpServers;
pub use session::{probe, probe_stored};
