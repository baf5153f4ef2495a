//! The HTTP routes: webhooks, health and metrics, the console, the API, MCP, A2A and their OAuth
//! server.
//!
//! A route holds no rule of its own. It finds out who is asking, and then calls the gate for a tool
//! or [`crate::admin`] for a setting. No write is acknowledged before it is on the disk.

pub mod a2a;
pub mod advice;
pub mod api;
mod capital;
pub mod console;
pub mod copilot;
pub mod durable;
#[cfg(feature = "social")]
pub mod feed;
pub mod files;
pub mod health;
pub mod hooks;
pub mod mcp;
#[cfg(feature = "media")]
pub mod media;
pub mod menu;
pub mod metrics;
pub mod oauth;
pub mod page;
pub mod routines;
pub mod server;
pub mod session;
pub mod sign_in;
