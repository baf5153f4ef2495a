//! The HTTP routes.

pub mod a2a;
pub mod api;
pub mod console;
pub mod copilot;
pub mod durable;
pub mod feed;
pub mod files;
pub mod health;
pub mod hooks;
pub mod mcp;
pub mod media;
pub mod metrics;
pub mod oauth;
pub mod page;
pub mod server;
pub mod session;
pub mod sign_in;
